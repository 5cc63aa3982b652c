// Package page is the agent's web page: plain ES modules and style sheets, embedded as
// they are written. It holds no data of its own, and asks /api for all that it shows.
package page

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed static
var embedded embed.FS

// Handler serves the page at "/", and the files that it loads.
func Handler() http.Handler {
	files, _ := fs.Sub(embedded, "static") // It fails only on a malformed name.
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && strings.HasSuffix(r.URL.Path, "/") {
			http.NotFound(w, r)
			return
		}
		// After an upgrade, a browser must not mix old modules with new ones.
		w.Header().Set("Cache-Control", "no-cache")
		server.ServeHTTP(w, r)
	})
}
