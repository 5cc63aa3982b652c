// Package page is the agent's web page: plain ES modules and style sheets, embedded as
// they are written. It holds no data of its own, and asks /api for all that it shows.
package page

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed static
var embedded embed.FS

// Handler serves the page at "/", and the files that it loads.
func Handler() http.Handler {
	files, _ := fs.Sub(embedded, "static") // It fails only on a malformed name.
	return http.FileServerFS(files)
}
