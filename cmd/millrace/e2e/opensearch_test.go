//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/plugins/sinks/elasticsearch"
	"github.com/millrace/millrace/sdk/settings"
)

// searchNode is a real OpenSearch that takes requests of up to 1 MB.
type searchNode struct {
	dir, address string
	args         []string
	kill         func()
}

func startOpenSearch(t *testing.T) *searchNode {
	// Under root the server is another user, who could not enter t.TempDir.
	dir, err := os.MkdirTemp("", "opensearch")
	must(t, err)
	port := freePort(t)
	n := &searchNode{dir: dir, address: loopback + ":" + port, args: []string{dir, port, freePort(t), "http.max_content_length=1mb"}, kill: func() {}}
	t.Cleanup(func() {
		n.kill()
		if log, err := os.ReadFile(filepath.Join(dir, "log")); err == nil && t.Failed() {
			t.Logf("the end of OpenSearch's log:\n%s", log[max(0, len(log)-4000):])
		}
		must(t, os.RemoveAll(dir))
	})
	n.start(t)
	return n
}

func (n *searchNode) start(t *testing.T) {
	t.Helper()
	log, err := os.Create(filepath.Join(n.dir, "log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command(checkout+"/.ci/opensearch/run", n.args...)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends only by a kill, or with a log that says why.
		close(ended)
	}()
	n.kill = func() {
		_ = cmd.Process.Kill() // It may have ended.
		<-ended
	}
	for deadline := time.After(javaPatience); ; {
		if _, err := n.try("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s", ""); err == nil {
			return
		}
		select {
		case <-ended:
			t.Fatal("OpenSearch ended")
		case <-deadline:
			t.Fatal("OpenSearch did not start")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (n *searchNode) try(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, "http://"+n.address+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return answer, err
}

func (n *searchNode) do(t *testing.T, method, path, body string) []byte {
	t.Helper()
	answer, err := n.try(method, path, body)
	must(t, err)
	return answer
}

// values returns a field of an index's documents, in the order in which they were stored.
func (n *searchNode) values(t *testing.T, index, field string) (values []string) {
	t.Helper()
	n.do(t, "POST", "/"+index+"/_refresh", "")
	for last := -1; ; {
		var page struct {
			Hits struct {
				Hits []struct {
					Source map[string]any `json:"_source"`
					Sort   [1]int
				}
			}
		}
		query := fmt.Sprintf(`{"size":10000,"sort":[{"_seq_no":{"unmapped_type":"long"}}],"search_after":[%d]}`, last)
		must(t, json.Unmarshal(n.do(t, "POST", "/"+index+"/_search", query), &page))
		if len(page.Hits.Hits) == 0 {
			return values
		}
		for _, hit := range page.Hits.Hits {
			values, last = append(values, fmt.Sprint(hit.Source[field])), hit.Sort[0]
		}
	}
}

func TestOpenSearch(t *testing.T) {
	t.Parallel()
	node := startOpenSearch(t)
	begin := func(t *testing.T, keys ...string) (*workspace, *agent) {
		w := newWorkspace(t)
		w.mkdir("in")
		w.write("a.conf", searchFlow+"a1.sinks.k1.hostNames = "+node.address+"\na1."+strings.Join(keys, "\na1.")+"\n")
		return w, w.start("agent", "-f", "a.conf")
	}
	// send waits until every row is delivered or a dead letter, which is when the file is renamed.
	send := func(w *workspace, a *agent, name, rows string) {
		w.spoolIn(name, rows)
		a.await(name+" to be sent", func() bool { return len(w.glob("in/"+name+".COMPLETED")) == 1 })
	}
	expect := func(t *testing.T, index, field string, want ...string) {
		t.Helper()
		if got := node.values(t, index, field); !slices.Equal(got, want) {
			t.Errorf("%s holds %d documents, not %d: %.60q", index, len(got), len(want), got[:min(len(got), 5)])
		}
	}
	const simple = "sinks.k1.indexNameBuilder = simple"

	t.Run("the contract", func(t *testing.T) {
		count := 0
		componenttest.CheckSink(t, elasticsearch.Declaration, func(t *testing.T, _ string, _ *component.Setup) componenttest.Destination {
			count++
			index := fmt.Sprint("contract", count)
			node.do(t, "PUT", "/"+index, "")
			t.Cleanup(func() { node.do(t, "DELETE", "/"+index, "") })
			return componenttest.Destination{
				Values: settings.Values{"hostNames": node.address, "indexName": index, "indexNameBuilder": "simple", "connectTimeout": "60000"},
				Read:   func() []string { return node.values(t, index, "@message") },
				Break: func() (mend func()) {
					node.do(t, "PUT", "/"+index+"/_settings", `{"index.blocks.write":true}`)
					return func() { node.do(t, "PUT", "/"+index+"/_settings", `{"index.blocks.write":false}`) }
				},
			}
		})
	})

	t.Run("headers choose dated indexes, and what is refused is a dead letter", func(t *testing.T) {
		node.do(t, "PUT", "/shut-1970-01-01", `{"settings":{"index.blocks.write":true}}`)
		const extractor = "sources.r1.interceptors.i."
		w, a := begin(t, "sinks.k1.indexName = %{app}", "sources.r1.deserializer.maxLineLength = 9000000",
			"sources.r1.interceptors = i", extractor+"type = regex_extractor", extractor+"regex = ^([^ ]+) ([0-9]+)",
			extractor+"serializers = a t", extractor+"serializers.a.name = app", extractor+"serializers.t.name = timestamp")
		const awkward = "web 1 \"},{\"delete\":{}} \\ \t\x01 Grüße"
		send(w, a, "rows", awkward+"\n<web> 1\nshut 1\nweb 2 "+strings.Repeat("x", 3<<20)+"\nweb 86400000\n")
		a.stop()
		expect(t, "web-1970-01-01", "@message", awkward)
		expect(t, "web-1970-01-02", "@timestamp", "1970-01-02T00:00:00.000Z")
		w.expect(0, "dead-letters list -n a1", "must not hold '<'", "cluster_block_exception", "http.max_content_length")
	})

	t.Run("a document against the mapping is refused alone", func(t *testing.T) {
		w, a := begin(t, "sinks.k1.indexName = typed", simple, "sinks.k1.serializer = dynamic")
		send(w, a, "rows", "{\"n\":1}\n{\"n\":\"one\"}\ntext\n{\"n\":2}\n")
		a.stop()
		expect(t, "typed", "body", "map[n:1]", "map[n:2]")
		w.expect(0, "dead-letters list -n a1", "failed to parse field [body.n]", "object mapping for [body]")
	})

	t.Run("a data stream takes more than fits in a request", func(t *testing.T) {
		node.do(t, "PUT", "/_index_template/stream", `{"index_patterns":["stream"],"data_stream":{}}`)
		w, a := begin(t, "sinks.k1.indexName = stream", simple)
		// Each of these bytes takes six in JSON, so that one batch is beyond the node's limit.
		rows := numbered(strings.Repeat("\x01", 1000), 500)
		send(w, a, "rows", rows)
		a.awaitLog("refused a request as too large")
		a.stop()
		expect(t, "stream", "@message", strings.Fields(rows)...)
	})

	t.Run("what an operator can mend is waited for", func(t *testing.T) {
		w, a := begin(t, "sinks.k1.indexName = mended", simple)
		var want []string
		for i, c := range []struct{ cause, path, harm, mend string }{
			{"validation_exception", "/_cluster/settings", `{"transient":{"cluster.max_shards_per_node":1}}`, `{"transient":{"cluster.max_shards_per_node":null}}`},
			{"flood-stage", "/mended/_settings", `{"index.blocks.read_only_allow_delete":true}`, `{"index.blocks.read_only_allow_delete":null}`},
			{"pipeline with id", "/mended/_settings", `{"index.default_pipeline":"missing"}`, `{"index.default_pipeline":null}`},
		} {
			name := fmt.Sprint("row", i)
			node.do(t, "PUT", c.path, c.harm)
			w.spoolIn(name, name+"\n")
			a.awaitLog(c.cause)
			node.do(t, "PUT", c.path, c.mend)
			a.await(name, func() bool { return len(w.glob("in/"+name+".COMPLETED")) == 1 })
			want = append(want, name)
		}
		a.stop()
		expect(t, "mended", "@message", want...)
	})

	t.Run("killing the node mid-stream loses nothing", func(t *testing.T) {
		w, a := begin(t, "sinks.k1.indexName = killed", simple, "sinks.k1.maxRequestBytes = 50000")
		before, during, after := numbered("before", 1000), numbered("during", 8000), numbered("after", 1000)
		send(w, a, "before", before)
		w.spoolIn("during", during)
		a.await("the stream to be under way", func() bool {
			var index struct{ Count int }
			node.do(t, "POST", "/killed/_refresh", "")
			must(t, json.Unmarshal(node.do(t, "GET", "/killed/_count", ""), &index))
			return index.Count > 1500
		})
		node.kill()
		w.spoolIn("after", after)
		a.awaitLog("a1.sinks.k1: unhealthy")
		sentAtKill := len(w.glob("in/*.COMPLETED"))
		node.start(t)
		a.await("every file to be sent", func() bool { return len(w.glob("in/*.COMPLETED")) == 3 })
		a.stop()
		rows := strings.Fields(before + during + after)
		repeats := componenttest.Audit(t, rows, rows, node.values(t, "killed", "@message"))
		t.Logf("%d rows arrived with %d repeats; %d of 3 files were sent before the kill", len(rows), repeats, sentAtKill)
	})
}
