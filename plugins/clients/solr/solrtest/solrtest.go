// Package solrtest stands in for Solr in tests that may need only Go. The integration tests hold
// the sink to a real one.
package solrtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/plugins/stock"
)

// Poison makes the server refuse an update that holds it.
const Poison = "POISON"

// Crash makes it answer with an exception.
const Crash = "CRASH"

const schema = `{"responseHeader": {"status": 0}, "schema": {"uniqueKey": "key",
	"fields": [{"name": "key"}, {"name": "message"}], "dynamicFields": [{"name": "*_s"}, {"name": "extra_*"}]}}`

// Server has the collection "events", with the fields key, message, *_s and extra_*.
// It keeps only the updates of a request that succeeds and commits.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	updates   []string
	requests  []*http.Request
	intercept http.HandlerFunc
}

// New returns a server that is yet to be started, and that ends with the test.
func New(t testing.TB) *Server {
	s := new(Server)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.Close)
	return s
}

// Updates returns what was committed, each as its command's name, a space and its JSON.
func (s *Server) Updates() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.updates)
}

// Requests returns all that were received.
func (s *Server) Requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Break answers every request with this status and text until mend is called.
func (s *Server) Break(status int, text string) (mend func()) {
	set := func(handler http.HandlerFunc) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.intercept = handler
	}
	set(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, status) })
	return func() { set(nil) }
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	switch {
	case s.intercept != nil:
		s.intercept(w, r)
	case r.URL.Path == "/solr/admin/collections":
		http.Error(w, `{"error": {"msg": "Solr instance is not running in SolrCloud mode."}}`, http.StatusBadRequest)
	case r.URL.Path == "/solr/events/schema":
		fmt.Fprint(w, schema)
	case r.URL.Path != "/solr/events/update":
		http.NotFound(w, r)
	case err != nil || !json.Valid(body):
		http.Error(w, `{"error": {"msg": "Cannot parse provided JSON"}}`, http.StatusBadRequest)
	case strings.Contains(string(body), Poison):
		http.Error(w, `{"responseHeader": {"status": 400}, "error": {"msg": "Error adding field"}}`, http.StatusBadRequest)
	case strings.Contains(string(body), Crash):
		http.Error(w, `{"error": {"trace": "java.lang.NullPointerException", "code": 500}}`, http.StatusInternalServerError)
	default:
		if r.URL.Query().Get("commit") == "true" {
			s.updates = append(s.updates, members(body)...)
		}
		fmt.Fprint(w, `{"responseHeader": {"status": 0}}`)
	}
}

// members takes valid JSON, so it has no errors to mind.
func members(object []byte) (all []string) {
	decoder := json.NewDecoder(strings.NewReader(string(object)))
	for _, _ = decoder.Token(); decoder.More(); {
		name, _ := decoder.Token()
		var value json.RawMessage
		_ = decoder.Decode(&value)
		all = append(all, fmt.Sprintf("%s %s", name, value))
	}
	return all
}

// AllowMorphlines lets sinks that are built with the setup run morphlines, outside the sandbox.
func AllowMorphlines(t testing.TB, setup *component.Setup) {
	loader := transform.NewLoader(sandbox.NewRuntime("", hclog.NewNullLogger()), stock.Modules(), true)
	setup.Embed = func(wanted component.Embedding) (component.Embedded, error) {
		runner, err := loader.Begin(new(watch.Files)).Embed(setup, wanted)
		if err != nil {
			return nil, err
		}
		t.Cleanup(runner.Close)
		return runner, nil
	}
}
