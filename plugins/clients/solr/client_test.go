package solr

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/plugins/clients/zookeeper"
)

const success = `{"responseHeader": {"status": 0}`

// nodeThatSays answers by path, and with 403 for any other.
func nodeThatSays(t *testing.T, answers map[string]string) url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answers[r.URL.Path] == "" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, answers[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

func clientOf(nodes ...url.URL) (*Client, *strings.Builder) {
	log := new(strings.Builder)
	options := Options{RequestTimeout: time.Minute, Log: hclog.New(&hclog.LoggerOptions{Output: log})}
	return &Client{collection: "c", nodes: nodes, transport: new(http.Transport), options: options}, log
}

func cloud(router string) map[string]string {
	return map[string]string{
		"/admin/collections": success + `, "cluster": {"collections": {"c": {"router": ` + router + `, "shards": {
			"a": {"range": "80000000-ffffffff", "state": "active", "replicas": {"1": {"core": "a1"}, "2": {"core": "a2", "leader": "true"}}},
			"b": {"range": "0-7fffffff", "state": "active", "replicas": {"3": {"core": "b1", "leader": "true"}}},
			"b_0": {"range": "0-3fffffff", "state": "construction"}}}}}}`,
		"/c/schema":  success + `, "schema": {"uniqueKey": "key", "fields": [{"name": "key"}]}}`,
		"/a2/update": success + `, "adds": ["0", 1886103364256661504], "deletes": ["x", -1886103364256661505]}`,
		"/b1/update": success + `, "adds": ["x", 1886103364256661504, "y", 0]}`,
	}
}

func update(t *testing.T, c *Client, shard Shard) error {
	if err := c.Locate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return c.Update(t.Context(), shard, []byte("{}"), 2, CommitDurable)
}

// Solr 9.10 keeps the key "a" in the range from 0 up, and "b" in the other.
func TestAnUpdateBelongsToTheShardOfItsKey(t *testing.T) {
	values := []string{`{"doc": {"key": "\u0061", "f": "b"}}`, `{"doc": {"key": "b!a"}}`, `{"doc": {}}`, `{"id": "b"}`, `{"query": "b"}`}
	for router, want := range map[string][]Shard{
		`{"name": "compositeId"}`:               {1, 0, AnyShard, 0, AllShards},
		`{"name": "compositeId", "field": "f"}`: {0, AnyShard, AnyShard, AllShards, AllShards},
		`{"name": "implicit"}`:                  {AnyShard, AnyShard, AnyShard, AnyShard, AllShards},
		`{"name": "implicit", "field": "f"}`:    {1, AnyShard, AnyShard, AllShards, AllShards},
	} {
		c, log := clientOf(nodeThatSays(t, cloud(router)))
		if err := c.Locate(t.Context()); err != nil || (c.layout.obstacle != nil) != (router == `{"name": "implicit"}`) {
			t.Fatal(err, log)
		}
		for i, value := range values {
			if got := c.ShardOf([]byte(value), !strings.Contains(value, "doc")); got != want[i] {
				t.Errorf("%s: %s goes to %d, want %d", router, value, got, want[i])
			}
		}
	}
}

func TestUpdatesThatALeaderPassesOnAreSentAgainAndThenAlone(t *testing.T) {
	c, log := clientOf(nodeThatSays(t, cloud(`{"name": "compositeId"}`)))
	for try := 1; try <= maxForwards; try++ {
		if err := update(t, c, 0); err != nil || log.Len() > 0 {
			t.Fatal(err, log)
		}
		if err := update(t, c, 1); err == nil {
			t.Errorf("try %d was believed", try)
		}
		if err := c.Locate(t.Context()); err != nil || c.GoesAlone(1) != (try == maxForwards) {
			t.Errorf("try %d: alone is %t; %v", try, c.GoesAlone(1), err)
		}
	}
	if !strings.Contains(log.String(), "b1 does not take") {
		t.Errorf("logged %q", log)
	}
}

func TestANodeThatFailsIsPassedOver(t *testing.T) {
	c, _ := clientOf(nodeThatSays(t, nil), nodeThatSays(t, cloud(`{"name": "compositeId"}`)))
	c.ensemble = new(zookeeper.Ensemble)
	if _, err := c.Schema(t.Context()); err != nil || len(c.nodes) != 1 {
		t.Errorf("got %v, with %d nodes left", err, len(c.nodes))
	}
}

func TestWithoutRoutingOnlyVersionsAreBelieved(t *testing.T) {
	for adds, believed := range map[string]bool{`["a", 1, "b", 2]`: true, `["a", 1, "b", 0]`: false, `["a", 1]`: false} {
		c, log := clientOf(nodeThatSays(t, map[string]string{"/c/update": success + `, "adds": ` + adds + "}"}))
		if err := update(t, c, AnyShard); (err == nil) != believed || strings.Contains(log.String(), "collection-admin-read") == believed {
			t.Error(adds, err, log)
		}
		if err := c.Locate(t.Context()); err != nil || c.GoesAlone(AnyShard) == believed {
			t.Error(adds, err)
		}
	}
}

func TestDocumentsWithoutAKeyGoAloneFromTheStart(t *testing.T) {
	c, _ := clientOf(nodeThatSays(t, cloud(`{"name": "compositeId"}`)))
	if err := c.Locate(t.Context()); err != nil || !c.GoesAlone(c.ShardOf([]byte(`{"doc": {}}`), false)) {
		t.Error(err)
	}
}

func TestAnUpdateThatATolerantProcessorSkipsIsRejected(t *testing.T) {
	c, _ := clientOf(nodeThatSays(t, map[string]string{"/c/update": `{"responseHeader": {"status": 0, "errors": [{"id": "1", "message": "unknown field"}]}}`}))
	err := update(t, c, AnyShard)
	if _, isRejected := errors.AsType[*Rejection](err); !isRejected || !strings.Contains(err.Error(), "unknown field") {
		t.Errorf("got %v", err)
	}
}
