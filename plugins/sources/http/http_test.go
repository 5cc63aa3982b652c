package http

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/sdk/settings"
)

type (
	headers = map[string]string
	events  = []componenttest.Received
)

type fixture struct {
	*testing.T
	intake  componenttest.Intake
	address string
	stop    func()
}

func start(t *testing.T, values settings.Values) *fixture {
	all := settings.Values{"bind": "127.0.0.1", "port": "0"}
	maps.Copy(all, values)
	f := &fixture{T: t}
	built := componenttest.Build(t, Declaration, componenttest.NewSetup(t), all)
	f.stop = componenttest.RunSource(t, built, &f.intake)
	f.address = built.(*source).port.Addr().String()
	return f
}

// begin sends the start of a request, as it goes over the wire.
func (f *fixture) begin(line, header, body string) net.Conn {
	conn, err := net.Dial("tcp", f.address)
	if err == nil {
		_, err = io.WriteString(conn, line+" HTTP/1.1\r\nHost: test\r\n"+header+"\r\n\r\n"+body)
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { conn.Close() })
	return conn
}

func (f *fixture) request(line, contentType, body string) net.Conn {
	return f.begin(line, fmt.Sprintf("Content-Type: %s\r\nContent-Length: %d", contentType, len(body)), body)
}

func (f *fixture) expect(conn net.Conn, status int, reason string) {
	f.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(text), reason) {
		f.Errorf("got %s: %s; want %d: %s", response.Status, text, status, reason)
	}
}

func (f *fixture) expectEvents(want events) {
	f.Helper()
	if diff := cmp.Diff(want, f.intake.Events()); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

func TestAcceptedRequests(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	core := settings.Values{"handler": "org.apache.flume.source.http.BLOBHandler", "handler.mandatoryParameters": "a"}
	morphline := settings.Values{"handler": "blob"}
	for name, c := range map[string]struct {
		values                  settings.Values
		line, contentType, body string
		want                    events
	}{
		"events":      {nil, "POST /any/path", "application/json", `[{"headers": {"città": "Forlì"}, "body": "a\n\"b\""}, {}]`, events{{Body: "a\n\"b\"", Headers: headers{"città": "Forlì"}}, {}}},
		"no events":   {nil, "GET /", "", "[]", nil},
		"a BOM":       {nil, "POST /", "", "\uFEFF[{\"body\": \"a\xff\"}]\r\n", events{{Body: "a\xff"}}},
		"surrogates":  {nil, "POST /", "", `[{"body": "\ud83d\ude9a \ud800!"}]`, events{{Body: "🚚 ?!"}}},
		"liberties":   {nil, "POST /", form, `/* c */ [{headers: {a: 1.50, b: true, c: null}, body: 'it\'s', x: [{y: 1}]}] # c`, events{{Body: "it's", Headers: headers{"a": "1.50", "b": "true"}}}},
		"pairs":       {nil, "POST /", "", `[{"headers": [["k", "v"]], "body": 12}, {"headers": [], "body": null}]`, events{{Body: "12", Headers: headers{"k": "v"}}, {}}},
		"UTF-16":      {nil, "POST /", "text/json; charset=UTF-16", "\xff\xfe" + strings.Join(strings.Split("[{body:a}]", ""), "\x00") + "\x00", events{{Body: "\xfe\xff\x00a"}}},
		"UTF-32":      {nil, "POST /", "text/json; charset=utf-32", "\x00\x00\x00" + strings.Join(strings.Split("[{body:a}]", ""), "\x00\x00\x00"), events{{Body: "\x00\x00\x00a"}}},
		"BLOBHandler": {core, "POST /?a=1;2&a=3", form, "\uFEFFb=2\r\n", events{{Body: "\uFEFFb=2\r\n", Headers: headers{"a": "1;2"}}}},
		"BlobHandler": {morphline, "POST /?a=1", form, "b=2", events{{Body: "b=2", Headers: headers{"a": "1", "b": "2", "Content-Type": form}}}},
		"at limit":    {settings.Values{"handler": "blob", "maxEventBytes": "5000"}, "POST /", "", strings.Repeat("x", 5000), events{{Body: strings.Repeat("x", 5000)}}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, c.values)
			f.expect(f.request(c.line, c.contentType, c.body), 200, "")
			f.expectEvents(c.want)
		})
	}
}

func TestRefusedRequestsAddNothing(t *testing.T) {
	for name, c := range map[string]struct {
		values                  settings.Values
		line, contentType, body string
		status                  int
		reason                  string
	}{
		"cut off":      {nil, "POST /", "", `[{"body": "a"}, {"body": `, 400, "ends after 25 bytes"},
		"no array":     {nil, "POST /", "", `{"body": "a"}`, 400, "at byte 1: expected an array of events"},
		"empty":        {nil, "POST /", "", "", 400, "expected an array"},
		"null event":   {nil, "POST /", "", "[null]", 400, "expected an event"},
		"object body":  {nil, "POST /", "", `[{"body": {}}]`, 400, "the body as a string"},
		"same header":  {nil, "POST /", "", `[{"headers": {"a": "1", "a": "2"}}]`, 400, "distinct names"},
		"trailing":     {nil, "POST /", "", "[] []", 400, "nothing after the array"},
		"nesting":      {nil, "POST /", "", `[{"x": ` + strings.Repeat("[", 999), 400, "1000 (handler.maxNesting)"},
		"charset":      {nil, "POST /", "text/plain; charset=ISO-8859-1", "[]", 400, "UTF-8, UTF-16 and UTF-32"},
		"gzip":         {nil, "POST /", "text/json\r\nContent-Encoding: gzip", "\x1f\x8b", 400, "uncompressed"},
		"PUT":          {nil, "PUT /", "", "[{}]", 405, "POST"},
		"OPTIONS":      {nil, "OPTIONS /", "", "[{}]", 403, "POST"},
		"PATCH":        {nil, "PATCH /", "", "[{}]", 501, "POST"},
		"large event":  {settings.Values{"maxEventBytes": "2"}, "POST /", "", "[{body: ab}, {body: abc}]", 413, "event 2: the event is larger than the limit of 2 bytes (maxEventBytes)"},
		"many events":  {settings.Values{"maxBufferedBytes": "100"}, "POST /", "", "[{},{},{},{},{},{},{}]", 413, "maxBufferedBytes"},
		"large blob":   {settings.Values{"handler": "blob", "handler.maxBlobLength": "2"}, "POST /", "", "abc", 413, "handler.maxBlobLength"},
		"no parameter": {settings.Values{"handler": "blob", "handler.mandatoryParameters": "a, b"}, "POST /?a=1", "", "", 400, `"b" is missing`},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, c.values)
			f.expect(f.request(c.line, c.contentType, c.body), c.status, c.reason)
			f.expectEvents(nil)
		})
	}
}

func TestALimitRefusesBeforeTheBodyEnds(t *testing.T) {
	f := start(t, settings.Values{"handler": "blob", "maxEventBytes": "4", "ServerConnector.idleTimeout": "0"})
	f.expect(f.begin("POST /", "Content-Length: 5", ""), 413, "maxEventBytes")
	f.expect(f.begin("POST /", "Transfer-Encoding: chunked", "6\r\nabcdef\r\n"), 413, "maxEventBytes")
}

func TestWaitingForTheChannelsIsNoTimeOut(t *testing.T) {
	f := start(t, settings.Values{"ServerConnector.idleTimeout": "400"})
	unblock := f.intake.Block()
	defer unblock()
	waiting := f.request("POST /", "", "[{body: a}]")
	componenttest.WaitFor(t, "a send", func() bool { return f.intake.Sends() == 1 })
	f.expect(f.begin("POST /", "Content-Length: 9", "["), 408, "ServerConnector.idleTimeout")
	unblock()
	f.expect(waiting, 200, "")
	f.expectEvents(events{{Body: "a"}})
}

func TestALargeBodyThatTricklesIsRefused(t *testing.T) {
	f := start(t, settings.Values{"handler": "blob", "ServerConnector.idleTimeout": "400"})
	conn := f.begin("POST /", fmt.Sprint("Content-Length: ", unpacedSize+1000), strings.Repeat("x", unpacedSize))
	go func() {
		for range time.Tick(50 * time.Millisecond) {
			if _, err := io.WriteString(conn, "x"); err != nil {
				return
			}
		}
	}()
	f.expect(conn, 408, "fell that far behind")
}

func TestABusySourceAsksForARetry(t *testing.T) {
	for key, value := range map[string]string{"maxConnections": "1", "maxBufferedBytes": "5"} {
		f := start(t, settings.Values{"handler": "blob", key: value})
		unblock := f.intake.Block()
		waiting := f.request("POST /", "", "abc")
		componenttest.WaitFor(t, "a send", func() bool { return f.intake.Sends() == 1 })
		f.expect(f.request("POST /", "", "def"), 503, key)
		unblock()
		f.expect(waiting, 200, "")
	}
}

func TestAStopAnswersWhatWasReadAndWaitsForNoPeer(t *testing.T) {
	f := start(t, settings.Values{"ServerConnector.idleTimeout": "0"})
	unblock := f.intake.Block()
	defer unblock()
	stalled := f.begin("POST /", "Content-Length: 9", "[")
	waiting := f.request("POST /", "", "[{body: a}]")
	componenttest.WaitFor(t, "a send", func() bool { return f.intake.Sends() == 1 })
	go f.stop()
	_, _ = io.ReadAll(stalled) // It ends with a refusal or a reset, as the stop finds it.
	unblock()
	f.expect(waiting, 200, "")
	f.expectEvents(events{{Body: "a"}})
}

func TestEventsThatAreNotTakenInGet503(t *testing.T) {
	f := start(t, nil)
	f.intake.Refuse()
	f.expect(f.request("POST /", "", "[{}]"), 503, "stopping")
}
