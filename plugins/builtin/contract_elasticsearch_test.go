//go:build unix

package builtin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/sdk/settings"
)

// toBulkAPI needs only Go. The integration tests run the same suite against OpenSearch.
func toBulkAPI(t *testing.T, _ string, _ *component.Setup) componenttest.Destination {
	var (
		mu     sync.Mutex
		bodies []string
		isBusy bool
	)
	setBusy := func(busy bool) {
		mu.Lock()
		defer mu.Unlock()
		isBusy = busy
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var items []string
		var document struct{ Body string }
		for lines := json.NewDecoder(r.Body); lines.Decode(new(any)) == nil && lines.Decode(&document) == nil; {
			status := http.StatusTooManyRequests
			if !isBusy || len(items)%2 == 1 {
				status, bodies = http.StatusCreated, append(bodies, document.Body)
			}
			items = append(items, fmt.Sprintf(`{"create":{"status":%d}}`, status))
		}
		fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
	}))
	t.Cleanup(server.Close)
	return componenttest.Destination{
		Values: settings.Values{"hostNames": server.URL, "serializer": "dynamic", "maxRequestBytes": "20000", "connectTimeout": "60000"},
		Read: func() []string {
			mu.Lock()
			defer mu.Unlock()
			return slices.Clone(bodies)
		},
		Break: func() (mend func()) {
			setBusy(true)
			return func() { setBusy(false) }
		},
	}
}
