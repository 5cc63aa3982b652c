package elasticsearch

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace/millrace/sdk/settings"
)

func TestDocuments(t *testing.T) {
	t.Parallel()
	const stamp = `"@timestamp":"2024-05-17T23:30:00.250Z"`
	asLogstash := settings.Values{"serializer": "logstash"}
	for _, c := range []struct {
		values  settings.Values
		body    string
		headers []string
		want    string
	}{
		{asLogstash, "", nil, `{"@message":"",` + stamp + `,"@fields":{}}`},
		{asLogstash, "hi", []string{"timestamp", "1000", "source", "s", "type", "t", "host", "h", "src_path", "p"},
			`{"@message":"hi","@timestamp":"1970-01-01T00:00:01.000Z","@source":"s","@type":"t","@source_host":"h","@source_path":"p",` +
				`"@fields":{"timestamp":"1000","source":"s","type":"t","host":"h","src_path":"p"}}`},
		{asLogstash, "hi", []string{"host", " ", "type", "a", "@type", "b"}, `{"@message":"hi",` + stamp + `,"@fields":{"host":" ","type":"a","@type":"b"}}`},
		{nil, "say \"hi\"\n\x00\xff", []string{`a"`, `{"b":1}`}, `{"body":"say \"hi\"\n\u0000` + "\uFFFD" + `","a\"":{"b":1}}`},
		{nil, "\ufeff {\r\n\"a\": [1,\n2]}\n", nil, `{"body":{"a": [1,2]}}`},
		{nil, "{\"a\":\"\xff\"}", nil, "{\"body\":{\"a\":\"\uFFFD\"}}"},
		{nil, `{},"b":{}`, nil, `{"body":"{},\"b\":{}"}`},
		{nil, "{}\n{}", nil, `{"body":"{}\n{}"}`},
		{nil, "[1]", nil, `{"body":"[1]"}`},
		{settings.Values{"embedJson": "false"}, "{}", nil, `{"body":"{}"}`},
	} {
		got, err := newSink(t, "localhost", c.values).appendAction(nil, withHeaders(c.body, c.headers...).At(0))
		if _, document, _ := strings.Cut(string(got), "\n"); err != nil || document != c.want+"\n" {
			t.Errorf("%q:\n got %s, %v\nwant %s", c.body, document, err, c.want)
		}
	}
}

func TestIndexNames(t *testing.T) {
	t.Parallel()
	byApp := settings.Values{"indexName": "%{App}", "indexNameBuilder": "simple"}
	for _, c := range []struct {
		values        settings.Values
		headers       []string
		want, refusal string
	}{
		{want: "flume-2024-05-17"},
		{headers: []string{"timestamp", "0", "@timestamp", "86400000"}, want: "flume-1970-01-01"},
		{headers: []string{"timestamp", " ", "@timestamp", "-1"}, want: "flume-1969-12-31"},
		{headers: []string{"@timestamp", "2020-01-01T00:30:00+01:00"}, want: "flume-2019-12-31"},
		{headers: []string{"timestamp", "noon"}, refusal: `the timestamp header "noon"`},
		{headers: []string{"timestamp", "1715988600250000"}, refusal: "years 1 to 9999"},
		{values: settings.Values{dateKey: "yyyy.MM.dd.HH", zoneKey: "GMT+2"}, want: "flume-2024.05.18.01"},
		{values: settings.Values{"indexName": "logs-%Y", "indexNameBuilder": "simple"}, want: "logs-2024"},
		{values: settings.Values{"indexName": ".own"}, want: ".own-2024-05-17"},
		{values: settings.Values{"indexName": "%{App}"}, refusal: "must not begin with '-'"},
		{values: byApp, headers: []string{"App", "größe", "timestamp", "unused"}, want: "größe"},
		{values: byApp, refusal: "is empty"},
		{values: byApp, headers: []string{"App", "Ärger"}, refusal: "lower case"},
		{values: byApp, headers: []string{"App", ".kibana"}, refusal: "begins with a dot"},
		{values: byApp, headers: []string{"App", "<a-{now}>"}, refusal: "must not hold '<'"},
		{values: byApp, headers: []string{"App", `a","_id":"1`}, refusal: `must not hold '"'`},
		{values: byApp, headers: []string{"App", strings.Repeat("a", 256)}, refusal: "255 bytes"},
	} {
		got, err := newSink(t, "localhost", c.values).appendAction(nil, withHeaders("", c.headers...).At(0))
		if c.want != "" && !strings.HasPrefix(string(got), `{"create":{"_index":"`+c.want+"\"}}\n") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%v with %q: %s, %v", c.values, c.headers, got, err)
		}
	}
}

// checkStaysText holds an event to one action and one document, with each value in its own field.
func checkStaysText(t rapid.TB, s *sink, body, name, value string) {
	e := withHeaders(body, "h"+name, value).At(0)
	got, err := s.appendAction(nil, e)
	if err != nil {
		if name != "" {
			t.Fatalf("refused, though the header is not in the index name: %v", err)
		}
		return
	}
	decode := func(text string) (object map[string]any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); !json.Valid([]byte(text)) || decoder.Decode(&object) != nil {
			return nil
		}
		return object
	}
	valid := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	field := func(text string) any {
		if object := decode(valid(strings.TrimPrefix(text, "\ufeff"))); object != nil {
			return object
		}
		return valid(text)
	}
	lines := strings.Split(string(got), "\n")
	if len(lines) != 3 || lines[2] != "" ||
		!reflect.DeepEqual(decode(lines[0]), map[string]any{"create": map[string]any{"_index": string(s.indexes.name)}}) ||
		!reflect.DeepEqual(decode(lines[1]), map[string]any{"body": field(body), valid("h" + name): field(value)}) {
		t.Fatalf("%q", got)
	}
}

func TestTextFromEventsStaysText(t *testing.T) {
	t.Parallel()
	s := newSink(t, "localhost", settings.Values{"indexName": "x%{h}"})
	pieces := rapid.SampledFrom([]string{"{", "}", `{"a":`, `"b"`, `"`, `\`, ",", "1", "\n", "\r", " ", "\xff", "\x00", "é", "\ufeff", "{}"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		checkStaysText(t, s, text.Draw(t, "body"), text.Draw(t, "name"), text.Draw(t, "value"))
	})
}

func FuzzTextFromEventsStaysText(f *testing.F) {
	f.Add("{\n\"a\":1}", "", "app")
	f.Add("}\n{\"delete\":{}}", `"`, `{"a":"\n"}`)
	s := newSink(f, "localhost", settings.Values{"indexName": "x%{h}"})
	f.Fuzz(func(t *testing.T, body, name, value string) {
		if len(body)+len(value) < 1000 { // The two parsers allow different depths.
			checkStaysText(t, s, body, name, value)
		}
	})
}

func TestEncodingAllocatesNothing(t *testing.T) {
	s := newSink(t, "localhost", settings.Values{"serializer": "logstash", "indexName": "logs-%{host}"})
	e := withHeaders(strings.Repeat("text ", 40), "timestamp", fmt.Sprint(takenIn), "host", "web1", "user", `{"id":1}`).At(0)
	buffer := make([]byte, 0, 1024)
	if count := testing.AllocsPerRun(100, func() { _, _ = s.appendAction(buffer, e) }); count != 0 {
		t.Errorf("%v allocations for an event", count)
	}
}
