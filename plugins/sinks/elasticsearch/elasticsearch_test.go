package elasticsearch

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/tlsconfig/tlstest"
	"github.com/millrace/millrace/sdk/settings"
)

// takenIn is 2024-05-17T23:30:00.250Z.
const takenIn = 1715988600250

// server gives the answers that a real cluster is hard to bring to. A body such as
// "429 type reason" names its own outcome, and any other is stored.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	stored   []string
	requests []*http.Request
}

func newServer(t *testing.T, maxRequest int64) *server {
	s := new(server)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.requests = append(s.requests, r); r.ContentLength > maxRequest {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		var items []string
		var document struct{ Body string }
		for lines := json.NewDecoder(r.Body); lines.Decode(new(any)) == nil && lines.Decode(&document) == nil; {
			if words := strings.SplitN(document.Body, " ", 3); len(words) == 3 {
				items = append(items, fmt.Sprintf(`{"create":{"status":%s,"error":{"type":%q,"reason":%q}}}`, words[0], words[1], words[2]))
			} else {
				items, s.stored = append(items, `{"create":{"status":201}}`), append(s.stored, document.Body)
			}
		}
		fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
	}))
	s.Config.ErrorLog = log.New(t.Output(), "", 0)
	t.Cleanup(s.Close)
	return s
}

func startServer(t *testing.T) *server {
	s := newServer(t, 1<<30)
	s.Start()
	return s
}

func answering(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

func tryBuild(t testing.TB, hosts string, values settings.Values) (*sink, *componenttest.Remarks, error) {
	all := settings.Values{"hostNames": hosts, "serializer": "dynamic", "connectTimeout": "60000"}
	maps.Copy(all, values)
	setup := componenttest.NewSetup(t)
	built, err := Declaration.Build(all, setup)
	if err != nil {
		return nil, nil, err
	}
	t.Cleanup(func() { _ = built.Close(context.Background()) })
	return built.(*sink), setup.Advisor.(*componenttest.Remarks), nil
}

func newSink(t testing.TB, hosts string, values settings.Values) *sink {
	t.Helper()
	s, _, err := tryBuild(t, hosts, values)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func batchOf(bodies ...string) *event.Batch {
	batch := new(event.Batch)
	for _, body := range bodies {
		batch.Add(takenIn, []byte(body))
	}
	return batch
}

func withHeaders(body string, pairs ...string) *event.Batch {
	batch := batchOf(body)
	for pair := range slices.Chunk(pairs, 2) {
		batch.AddHeader(pair[0], pair[1])
	}
	return batch
}

// deliver spells each event's fate: d for done, r for refused, and - for neither.
func deliver(ctx context.Context, s *sink, batch *event.Batch) (string, error) {
	var delivery component.Delivery
	delivery.Begin(batch)
	err := s.Deliver(ctx, &delivery)
	fates := slices.Repeat([]byte("-"), batch.Len())
	for i, done := range delivery.Settled() {
		if done {
			fates[i] = 'd'
		}
	}
	for _, refusal := range delivery.Refusals() {
		fates[refusal.Index] = 'r'
	}
	return string(fates), err
}

func TestEachItemMeetsItsOwnFate(t *testing.T) {
	t.Parallel()
	url := startServer(t).URL
	// The fates are in the sink's own index, and in one that the event chose.
	for answer, fates := range map[string]string{
		"400 mapper_parsing_exception failed to parse":                     "rr",
		"400 document_parsing_exception no write index is what it says":    "rr",
		"400 illegal_argument_exception Limit of total fields":             "rr",
		"409 version_conflict_engine_exception document already exists":    "rr",
		"500 fail_processor_exception unwanted":                            "rr",
		"400 index_closed_exception closed":                                "-r",
		"400 illegal_argument_exception no write index is defined":         "-r",
		"403 cluster_block_exception index [a] blocked by: [FORBIDDEN/8]":  "-r",
		"403 security_exception action is unauthorized":                    "-r",
		"404 index_not_found_exception no such index":                      "-r",
		"400 validation_exception this action would add [2] total shards":  "--",
		"400 illegal_argument_exception pipeline with id [p] is not there": "--",
		"403 cluster_block_exception blocked by: [FORBIDDEN/6]":            "--",
		"429 cluster_block_exception index [a] blocked by: disk usage":     "--",
		"429 rejected_execution_exception queue is full":                   "--",
		"503 unavailable_shards_exception primary shard is not active":     "--",
		"500 null_pointer_exception oops":                                  "--",
		"0 nothing known":                                                  "--",
	} {
		for _, c := range []struct {
			index, timestamp string
			want             byte
		}{{"logs", fmt.Sprint(takenIn - 1000), fates[0]}, {"logs", "0", fates[1]}, {"logs%{app}", "", fates[1]}} {
			batch := batchOf("before", answer)
			batch.AddHeader("timestamp", c.timestamp)
			batch.Add(takenIn, []byte("after"))
			got, err := deliver(t.Context(), newSink(t, url, settings.Values{"indexName": c.index}), batch)
			if got != fmt.Sprintf("d%cd", c.want) || (err != nil) != (c.want == '-') || err != nil && !strings.Contains(err.Error(), strings.Fields(answer)[1]) {
				t.Errorf("%s, in %s at %q: %s, %v", answer, c.index, c.timestamp, got, err)
			}
		}
	}
}

func TestAnEventThatCannotBeSentLeavesItsNeighboursInStep(t *testing.T) {
	t.Parallel()
	batch := withHeaders("a", "timestamp", "soon")
	batch.AppendRange(batchOf("b", "429 busy now", "c"), 0, 3)
	if got, _ := deliver(t.Context(), newSink(t, startServer(t).URL, nil), batch); got != "rd-d" {
		t.Error(got)
	}
}

func TestARequestThatIsTooLargeIsSplit(t *testing.T) {
	t.Parallel()
	server := newServer(t, 1000)
	server.Start()
	s, small := newSink(t, server.URL, nil), strings.Fields(strings.Repeat("small ", 50))
	got, err := deliver(t.Context(), s, batchOf(slices.Concat(small, []string{strings.Repeat("x", 2*askFirst)}, small)...))
	if done := strings.Repeat("d", 50); err != nil || got != done+"r"+done || len(server.stored) != 100 {
		t.Fatalf("%s, %v, with %d stored", got, err, len(server.stored))
	}
	if s.maxRequest < 500 || s.maxRequest > 1100 {
		t.Errorf("it settled on requests of %d bytes", s.maxRequest)
	}
}

func TestAnAnswerThatAccountsForNothingSettlesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status       int
		answer, want string
	}{
		{200, "<html>Sign in</html>", "does not list the 2 documents"},
		{200, `{"items":[{"create":{"status":201}}]}`, "does not list the 2 documents"},
		{200, `{"items":[{},{}]}`, "put off 2 of 2"},
		{302, "", "redirects are not followed"},
		{400, `{"error":{"type":"parse_exception","reason":"two\nlines"}}`, `parse_exception: two\nlines`},
		{401, "Unauthorized", "401 Unauthorized; check username"},
		{403, `{"error":"no"}`, "the login needs the right"},
		{429, "", "429 Too Many Requests"},
	} {
		url := answering(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.answer)
		})
		if got, err := deliver(t.Context(), newSink(t, url, nil), batchOf("a", "b")); got != "--" || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%d %s: %s, %v", c.status, c.answer, got, err)
		}
	}
}

func TestNodesTakeTurnsAndOneThatFailsRests(t *testing.T) {
	t.Parallel()
	first, second, failures := startServer(t), startServer(t), make(chan bool, 10)
	broken := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		failures <- true
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	s := newSink(t, broken+" "+first.URL+" "+second.URL, settings.Values{"maxRequestBytes": "1"})
	got, err := deliver(t.Context(), s, batchOf("a", "b", "c", "d", "e", "f"))
	if got != "dddddd" || err != nil || len(failures) != 1 || len(first.stored) < 2 || len(second.stored) < 2 {
		t.Errorf("%s, %v; %d failures, and %q and %q stored", got, err, len(failures), first.stored, second.stored)
	}
}

func TestASilentNodeIsGivenUp(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	url := answering(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/stop/_bulk" {
			stop()
		}
		<-r.Context().Done()
	})
	if _, err := deliver(ctx, newSink(t, url, settings.Values{"requestTimeout": "20"}), batchOf("a")); !strings.Contains(fmt.Sprint(err), "requestTimeout") {
		t.Error(err)
	}
	if _, err := deliver(ctx, newSink(t, url+"/stop/", nil), batchOf("a")); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestLoginsOverTLS(t *testing.T) {
	t.Parallel()
	authority, server := tlstest.NewAuthority(t), newServer(t, 1<<30)
	pem := authority.Issue("127.0.0.1").Keystore(tlstest.PEM)
	certificate, err := tls.LoadX509KeyPair(pem, pem)
	if err != nil {
		t.Fatal(err)
	}
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authority.Trusting().RootCAs}
	server.StartTLS()
	for _, c := range []struct {
		login settings.Values
		want  string
	}{
		{settings.Values{}, ""},
		{settings.Values{"username": "flume", "password": "p:ä@ss"}, "Basic Zmx1bWU6cDrDpEBzcw=="},
		{settings.Values{"apiKey": "id:key"}, "ApiKey aWQ6a2V5"},
		{settings.Values{"apiKey": "aWQ6a2V5\n"}, "ApiKey aWQ6a2V5"},
	} {
		maps.Copy(c.login, settings.Values{
			"ssl": "true", "truststore": authority.Truststore(tlstest.PEM),
			"keystore": authority.Issue("agent").Keystore(tlstest.JKS), "keystore-password": tlstest.Password,
		})
		if _, err := deliver(t.Context(), newSink(t, server.Listener.Addr().String(), c.login), batchOf("a")); err != nil {
			t.Fatal(err)
		}
		if got := server.requests[len(server.requests)-1].Header.Get("Authorization"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	stranger := settings.Values{"truststore": tlstest.NewAuthority(t).Truststore(tlstest.PEM)}
	if got, err := deliver(t.Context(), newSink(t, server.URL, stranger), batchOf("a")); got != "-" || !strings.Contains(fmt.Sprint(err), "truststore") {
		t.Errorf("a server that nobody vouches for: %s, %v", got, err)
	}
}

func TestHostNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ host, want, warning string }{
		{"localhost", "http://localhost:9200/_bulk", ""},
		{"127.0.0.1:9201", "http://127.0.0.1:9201/_bulk", ""},
		{"[::1]", "http://[::1]:9200/_bulk", ""},
		{"[::1]:9300", "http://[::1]:9200/_bulk", "it uses [::1]:9200"},
		{"HTTPS://es.invalid/search/", "https://es.invalid/search/_bulk", ""},
		{"es.invalid", "http://es.invalid:9200/_bulk", "unencrypted"},
	} {
		s, remarks, err := tryBuild(t, c.host, settings.Values{"apiKey": "key"})
		if err != nil {
			t.Fatal(err)
		}
		got, _, _ := strings.Cut(s.cluster.nodes[0].bulkURL, "?")
		if warned := strings.Join(remarks.Warnings, ""); got != c.want || !strings.Contains(warned, c.warning) || (warned == "") != (c.warning == "") {
			t.Errorf("%s: %s, with the warning %q", c.host, got, warned)
		}
	}
}

func TestMistakesAreNamedWithoutSecrets(t *testing.T) {
	t.Parallel()
	for want, mistakes := range map[string][]settings.Values{
		"is not a host":          {{"hostNames": "a:b"}, {"hostNames": "a:99999"}, {"hostNames": "tcp://a"}, {"hostNames": "http://"}, {"hostNames": "a/?b"}, {"hostNames": "::1"}},
		"must not hold a login":  {{"hostNames": "https://u:hunter2@a"}, {"hostNames": "https://u:hunter2 x@a"}},
		"reached without TLS":    {{"truststore": "ca.pem"}, {"ssl": "true", "hostNames": "http://a"}},
		"keep one login":         {{"apiKey": "hunter2", "username": "u"}},
		"the key alone":          {{"apiKey": "ApiKey hunter2"}},
		"needs a username":       {{"password": "hunter2"}},
		"needs a password":       {{"username": "u"}},
		"must be in lower case":  {{"indexName": "Logs-%{App}"}, {"indexName": "logs-%b"}, {dateKey: "MMM"}},
		"must not hold":          {{"indexName": "<logs-{now}>"}, {dateKey: "yyyy/MM"}},
		"unknown time zone":      {{zoneKey: "Mars"}},
		"must not begin with '_": {{"indexName": "_all"}},
	} {
		for _, values := range mistakes {
			if _, _, err := tryBuild(t, "localhost", values); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%v: got %v, want %q", values, err, want)
			}
		}
	}
}
