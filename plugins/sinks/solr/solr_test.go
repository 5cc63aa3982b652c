package solr

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/solr/solrtest"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	lines    = "{ readLine {} }\n"
	load     = "\n{ loadSolr { solrLocator : ${L} } }\n"
	sanitize = "\n{ sanitizeUnknownSolrFields { solrLocator : ${L} } }\n"
	sequence = "\n{ generateSolrSequenceKey { solrLocator : ${L} } }\n"
)

type bench struct {
	*testing.T
	server *solrtest.Server
	setup  *component.Setup
	sink   component.Sink
	// locator is the inside of ${L}.
	locator string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, server: solrtest.New(t), setup: componenttest.NewSetup(t)}
	b.server.Start()
	b.locator = fmt.Sprintf("solrUrl : %q", b.server.URL+"/solr/events")
	solrtest.AllowMorphlines(t, b.setup)
	return b
}

func (b *bench) write(name, text string) string {
	path := filepath.Join(filepath.Dir(b.setup.StateDir), name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) build(commands string, more settings.Values) (err error) {
	values := settings.Values{"connectTimeout": "60000", "morphlineFile": b.write("m.conf", "L : { "+b.locator+" }\nmorphlines : [{ commands : ["+commands+"] }]")}
	maps.Copy(values, more)
	b.sink, err = Declaration.Build(values, b.setup)
	return err
}

// deliver takes events as "body" or "body|name=value|…", and returns the refusals by index.
func (b *bench) deliver(events ...string) (map[int]string, error) {
	var batch event.Batch
	for _, text := range events {
		parts := strings.Split(text, "|")
		batch.Add(0, []byte(parts[0]))
		for _, header := range parts[1:] {
			name, value, _ := strings.Cut(header, "=")
			batch.AddHeader(name, value)
		}
	}
	var delivery component.Delivery
	delivery.Begin(&batch)
	err := b.sink.Deliver(b.Context(), &delivery)
	refused := map[int]string{}
	for _, refusal := range delivery.Refusals() {
		if refused[refusal.Index] != "" {
			b.Errorf("event %d was refused twice", refusal.Index)
		}
		refused[refusal.Index] = refusal.Reason
	}
	return refused, err
}

func (b *bench) expect(updates ...string) {
	b.Helper()
	for i, update := range updates {
		if update[0] == '{' {
			updates[i] = `add {"doc":` + update + "}"
		}
	}
	if got := b.server.Updates(); !slices.Equal(got, updates) {
		b.Errorf("Solr has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(updates, "\n"))
	}
}

func (b *bench) warnings() string {
	return strings.Join(b.setup.Advisor.(*componenttest.Remarks).Warnings, "\n")
}

func TestWhatTheCommandsSend(t *testing.T) {
	const json = `{ readJson {} }, { extractJsonPaths { paths { a : /a, b : "/b[]" } } }, { removeFields { blacklist : ["glob:_att*"] } }`
	for name, c := range map[string]struct {
		commands     string
		events, want []string
	}{
		"a row is a document":      {lines + load, []string{"a\nb|h=1"}, []string{`{"h":"1","message":"a"}`, `{"h":"1","message":"b"}`}},
		"bytes are base64":         {load, []string{"hi"}, []string{`{"_attachment_body":"aGk="}`}},
		"types and several values": {json + load, []string{`{"a":1.5,"b":[1,true,null,"x"]}`}, []string{`{"a":1.5,"b":1,"b":true,"b":"x"}`}},
		"an object stays text":     {strings.Replace(json, "paths", "flatten : false, paths", 1) + load, []string{`{"a":{"inc":1}}`}, []string{`{"a":"{\"inc\":1}"}`}},
		"later commands run":       {lines + load + "{ setValues { message : again } }" + load, []string{"a"}, []string{`{"message":"a"}`, `{"message":"again"}`}},
		"filters":                  {lines + "{ equals { message : b } }" + load, []string{"a", "b"}, []string{`{"message":"b"}`}},
		"unknown fields go":        {lines + sanitize + load, []string{"a|x=1|x_s=2|extra_y=3"}, []string{`{"x_s":"2","extra_y":"3","message":"a"}`}},
		"or are renamed": {lines + `{ sanitizeUnknownSolrFields { solrLocator : ${L}, renameToPrefix : " extra_" } }` + load,
			[]string{"a|x=1"}, []string{`{"extra_x":"1","message":"a"}`}},
		"keys count within an event": {lines + sequence + sanitize + load, []string{"a\nb|base_id=f", "c|base_id=g", "d|key=own"},
			[]string{`{"message":"a","key":"f#0"}`, `{"message":"b","key":"f#1"}`, `{"message":"c","key":"g#0"}`, `{"key":"own","message":"d"}`}},
		"the key's options": {`{ sanitizeUniqueSolrKey { solrLocator : ${L}, baseIdField : key, preserveExisting : false, idPrefix : p } }` + load,
			[]string{"|key=k"}, []string{`{"key":"pk#0"}`}},
		"deletes keep their place": {lines + `{ setValues { _loadSolr_deleteById : "@{gone}", _loadSolr_deleteByQuery : "@{query}" } }` + sanitize + load,
			[]string{"a", `b|gone="1"|query=x:y`, "c"}, []string{`{"message":"a"}`, `delete {"id":"\"1\""}`, `delete {"query":"x:y"}`, `{"message":"c"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.must(b.build(c.commands, nil))
			if refused, err := b.deliver(c.events...); err != nil || len(refused) > 0 {
				t.Fatal(refused, err)
			}
			b.expect(c.want...)
		})
	}
}

func TestFailuresAreDeadLettersAndOtherRowsGoOn(t *testing.T) {
	const commands = lines + `{ grok { expressions { message : ".+=.+" } } }, { splitKeyValue { inputField : message } }, { setValues { message : [] } }` + load
	events := []string{"a=1\nno pair\nb=2", "c=3|_loadSolr_deleteByQuery=*:*", "_loadSolr_deleteByQuery=*:*", "_loadSolr_deleteById=1", "d=" + solrtest.Poison}
	reasons := []string{"grok", "only the morphline may", "names that field", "names that field", "400 Bad Request: Error adding field"}
	for _, drops := range []bool{false, true} {
		b := newBench(t)
		b.must(b.build(commands, settings.Values{"isProductionMode": fmt.Sprint(drops)}))
		refused, err := b.deliver(events...)
		b.must(err)
		for i, reason := range reasons {
			if kept := !drops || i == len(reasons)-1; strings.Contains(refused[i], reason) != kept {
				t.Errorf("with isProductionMode = %t, %q was refused for %q", drops, events[i], refused[i])
			}
		}
		b.expect(`{"a":"1"}`, `{"b":"2"}`)
	}
}

func TestRefusedDocumentsAreFoundAmongAny(t *testing.T) {
	b := newBench(t)
	rapid.Check(t, func(t *rapid.T) {
		b.must(b.build(lines+load, settings.Values{"morphlineVariable.L.batchSize": fmt.Sprint(rapid.IntRange(1, 12).Draw(t, "batchSize"))}))
		defer b.sink.Close(b.Context())
		var events, want []string
		var poisoned []int
		for i, rows := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 7), 1, 3), 1, 10).Draw(t, "events") {
			text := ""
			for j, draw := range rows {
				if row := fmt.Sprintf("%d.%d", i, j); draw < 7 {
					text, want = text+row+"\n", append(want, `add {"doc":{"message":"`+row+`"}}`)
				} else {
					text, poisoned = text+solrtest.Poison+"\n", append(poisoned, i)
				}
			}
			events = append(events, text)
		}
		before := len(b.server.Updates())
		refused, err := b.deliver(events...)
		if got := b.server.Updates()[before:]; err != nil || !slices.Equal(got, want) || !slices.Equal(slices.Sorted(maps.Keys(refused)), slices.Compact(poisoned)) {
			t.Fatalf("Solr has %q, want %q; refused %v, want %v; %v", got, want, refused, poisoned, err)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	b := newBench(t)
	b.must(b.build(load, nil))
	pieces := rapid.SliceOf(rapid.OneOf(rapid.StringMatching(`[^|=]{0,4}`), rapid.SampledFrom([]string{`"`, `\`, "\n", "\x00", "\xff", `}},"delete":{"query":"*:*"`})))
	rapid.Check(t, func(t *rapid.T) {
		name, value := "n"+strings.Join(pieces.Draw(t, "name"), ""), strings.Join(pieces.Draw(t, "value"), "")
		before := len(b.server.Updates())
		refused, err := b.deliver("|" + name + "=" + value)
		got := b.server.Updates()[before:]
		var add struct{ Doc map[string]string }
		if err != nil || len(refused) > 0 || len(got) != 1 || json.Unmarshal([]byte(strings.TrimPrefix(got[0], "add ")), &add) != nil ||
			!maps.Equal(add.Doc, map[string]string{string([]rune(name)): string([]rune(value))}) {
			t.Fatalf("Solr has %q; %v, %v", got, refused, err)
		}
	})
}

func TestWhatIsNotTheDocumentsFaultIsRetried(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusOK:                  "not as Solr does",
		http.StatusFound:               "redirects are not followed",
		http.StatusBadRequest:          "400",
		http.StatusUnauthorized:        "username and password",
		http.StatusForbidden:           "commit = none",
		http.StatusNotFound:            "collection exists",
		http.StatusTooManyRequests:     "429",
		http.StatusInternalServerError: "500",
	} {
		for _, commands := range []string{lines + load, lines + sanitize + load} {
			b := newBench(t)
			b.must(b.build(commands, settings.Values{"isProductionMode": "true"}))
			mend := b.server.Break(status, "<html>")
			if refused, err := b.deliver("a", "b"); err == nil || !strings.Contains(err.Error(), want) || len(refused) > 0 {
				t.Errorf("%d: got %v, and refused %v", status, err, refused)
			}
			mend()
			_, err := b.deliver("a", "b")
			b.must(err)
			b.expect(`{"message":"a"}`, `{"message":"b"}`)
		}
	}
}

func TestADocumentThatAlwaysCausesAnExceptionIsRefusedInTheEnd(t *testing.T) {
	b := newBench(t)
	b.must(b.build(lines+load, nil))
	for range 2 {
		for range patience - 1 {
			if refused, err := b.deliver("a", solrtest.Crash, "b"); err == nil || len(refused) > 0 {
				t.Fatal(refused, err)
			}
		}
		if refused, err := b.deliver("a", solrtest.Crash, "b"); err != nil || len(refused) != 1 || !strings.Contains(refused[1], "500") {
			t.Fatal(refused, err)
		}
		_, err := b.deliver("c")
		b.must(err)
	}
	b.expect(slices.Repeat([]string{`{"message":"a"}`, `{"message":"b"}`, `{"message":"c"}`}, 2)...)
}

func TestExceptionsOfTheServerMakeNoDeadLetters(t *testing.T) {
	b := newBench(t)
	b.must(b.build(lines+load, nil))
	staysInChannel := func(events ...string) {
		for range 2 * patience {
			if refused, err := b.deliver(events...); err == nil || len(refused) > 0 {
				t.Fatal(refused, err)
			}
		}
	}
	staysInChannel(slices.Repeat([]string{solrtest.Crash}, maxBlamed+1)...)
	b.server.Break(http.StatusInternalServerError, `{"error": {"msg": "this IndexWriter is closed", "code": 500}}`)
	staysInChannel("a")
}

// The server is like a node that passes updates on to one that restarts: only the first arrives.
func TestNothingIsLostByANodeThatPassesUpdatesOn(t *testing.T) {
	var mu sync.Mutex
	var arrived []string
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages := regexp.MustCompile(`m\d`).FindAllString(string(body), -1)
		if len(messages) == 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		arrived = append(arrived, messages[0])
		fmt.Fprintf(w, `{"responseHeader": {"status": 0}, "adds": ["k", 0%s]}`, strings.Repeat(`, "k", 0`, len(messages)-1))
	}))
	defer node.Close()
	b := newBench(t)
	b.locator = fmt.Sprintf("solrUrl : %q", node.URL+"/solr/events")
	b.must(b.build(lines+load, nil))
	if _, err := b.deliver("m1", "m2", "m3"); err == nil {
		t.Error("the answer was believed")
	}
	_, err := b.deliver("m1", "m2", "m3")
	mu.Lock()
	defer mu.Unlock()
	if err != nil || !slices.Equal(arrived, []string{"m1", "m1", "m2", "m3"}) {
		t.Error(arrived, err)
	}
}

func TestRequestsAreBoundedAndCommit(t *testing.T) {
	for commit, want := range map[string]string{"durable": "wt=json&commit=true&openSearcher=false", "visible": "wt=json&commit=true&openSearcher=true", "none": "wt=json"} {
		b := newBench(t)
		b.must(b.build(lines+load, settings.Values{"commit": commit, "morphlineVariable.L.batchSize": "2"}))
		_, err := b.deliver("1\n2\n3\n4\n5")
		b.must(err)
		if requests := b.server.Requests(); len(requests) != 1+3 || requests[3].URL.RawQuery != want {
			t.Errorf("%s: %d requests, the last to %s", commit, len(requests), requests[len(requests)-1].URL)
		}
	}
}

func TestALoginIsSentAndNeverShown(t *testing.T) {
	for _, inURL := range []bool{false, true} {
		b := newBench(t)
		values := settings.Values{"username": "ana", "password": "hunter/2"}
		if inURL {
			b.locator, values = strings.Replace(b.locator, "//", "//ana:hunter%2F2@", 1), nil
		}
		b.must(b.build(load, values))
		b.server.Break(http.StatusUnauthorized, "")
		if _, err := b.deliver("a"); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v", err)
		}
		if user, password, _ := b.server.Requests()[0].BasicAuth(); user != "ana" || password != "hunter/2" {
			t.Errorf("sent %s:%s", user, password)
		}
	}
}

func TestTLSNeedsATrustedServer(t *testing.T) {
	b := newBench(t)
	b.server = solrtest.New(t)
	b.server.StartTLS()
	b.locator = fmt.Sprintf("solrUrl : %q, collection : events", b.server.URL)
	b.must(b.build(lines+load, nil))
	if _, err := b.deliver("a"); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: b.server.Certificate().Raw})
	values := settings.Values{"truststore": b.write("ca.pem", string(trusted))}
	b.must(b.build(lines+load, values))
	_, err := b.deliver("a")
	b.must(err)
	b.expect(`{"message":"a"}`)

	b.locator = strings.Replace(b.locator, "https", "http", 1)
	if err := b.build(load, values); err == nil || !strings.Contains(err.Error(), "https://") {
		t.Errorf("a truststore with plain HTTP gave %v", err)
	}
}

func TestSolrHomeDirSuppliesTheSchema(t *testing.T) {
	for _, file := range []string{"conf/schema.xml", "events/conf/managed-schema", "missing"} {
		b := newBench(t)
		path := b.write("home/"+file, `<schema><field name="x"/></schema>`)
		b.locator += fmt.Sprintf(", collection : events, solrHomeDir : %q", strings.TrimSuffix(path, filepath.FromSlash(file)))
		b.must(b.build(lines+sanitize+load, nil))
		_, err := b.deliver("a|x=1")
		b.must(err)
		if file != "missing" {
			b.expect(`{"x":"1"}`)
		} else if b.expect(`{"message":"a"}`); !strings.Contains(b.warnings(), "must come from the server") {
			t.Errorf("warned %q", b.warnings())
		}
	}
}

func TestMistakesInALocatorAreExplained(t *testing.T) {
	for locator, want := range map[string]string{
		`solrHomeDir : x`:                              "needs solrUrl, or zkHost",
		`zkHost : "127.0.0.1:1/solr"`:                  "needs a collection",
		`zkHost : "$ZK_HOST", collection : c`:          "Cloudera Manager",
		`zkHost : "127.0.0.1:x", collection : c`:       "not host:port",
		`zkHost : "127.0.0.1:1", collection : "c/../"`: "a name alone",
		`zkHost : [a, b]`:                              "one string",
		`solrURL : x`:                                  `did you mean "solrUrl"`,
		`solrUrl : "127.0.0.1:1/solr/c"`:               "must be a URL",
		`solrUrl : "http://ana:1/hunter@127.0.0.1/c"`:  "must be a URL",
		`solrUrl : "http://127.0.0.1:1/solr/#/c"`:      "admin UI",
		`solrUrl : "http://127.0.0.1:1/solr/"`:         "names no collection",
		`solrUrl : x, batchSize : 0`:                   "at least 1",
	} {
		b := newBench(t)
		b.locator = locator
		if err := b.build(load, nil); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "m.conf:3:") || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want %s", locator, err, want)
		}
	}
}

func TestWhatHasNoEffectIsPointedOut(t *testing.T) {
	for commands, want := range map[string]string{
		lines: "no loadSolr",
		"{ loadSolr { solrLocator : ${L}, boosts : { id : 2.0 } } }":         "boosts have no effect",
		"{ loadSolr { solrLocator : ${L} { zkClientSessionTimeout : 1 } } }": "zkClientSessionTimeout has no effect",
	} {
		b := newBench(t)
		if b.must(b.build(commands, nil)); !strings.Contains(b.warnings(), want) {
			t.Errorf("%s: warned %q", commands, b.warnings())
		}
	}
}
