// Package metrics serves an agent's figures in two forms: Flume's JSON, for the dashboards
// that exist, and Prometheus's text. They are open to anyone who reaches the port, so they
// hold no reasons and nothing of an event.
package metrics

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/millrace/millrace/core/status"
)

// Handler answers each request with the figures of one call of current.
func Handler(current func() status.Agent) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(current), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// One figure that cannot be read should not cost the others.
	text := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Accept")
		if wantsPrometheus(r) {
			text.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json;charset=utf-8")
		_ = json.NewEncoder(w).Encode(flumeCounters(current())) // A client that has gone needs no answer.
	})
}

// wantsPrometheus looks for the types that scrapers name. JSON wins wherever it is named,
// since Flume's readers may list text/plain after it, as axios and Spring do.
func wantsPrometheus(r *http.Request) bool {
	accept := strings.ToLower(strings.Join(r.Header.Values("Accept"), ","))
	names := func(kind string) bool { return strings.Contains(accept, kind) }
	return !names("application/json") &&
		(names("text/plain") || names("application/openmetrics-text") || names("application/vnd.google.protobuf"))
}
