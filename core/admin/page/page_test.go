package page

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func get(target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, target, nil))
	return answer
}

var reference = regexp.MustCompile(`(?:<link .*href=|<script .*src=|import\(|import .* from )"([^"]+)"`)

func TestThePageLoadsEveryEmbeddedFileAndNoOther(t *testing.T) {
	// Browsers refuse a module or a style sheet of another type.
	types := map[string]string{"": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	loaded := map[string]bool{"/index.html": true}
	var load func(target string)
	load = func(target string) {
		if loaded[target] {
			return
		}
		loaded[target] = true
		answer := get(target)
		if got := answer.Header().Get("Content-Type"); answer.Code != http.StatusOK || !strings.HasPrefix(got, types[path.Ext(target)]) {
			t.Errorf("%s is answered %d, as %s", target, answer.Code, got)
		}
		for _, match := range reference.FindAllStringSubmatch(answer.Body.String(), -1) {
			load(path.Join(path.Dir(target), match[1]))
		}
	}
	load("/")

	err := fs.WalkDir(embedded, "static", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !loaded[strings.TrimPrefix(name, "static")] {
			t.Errorf("nothing loads %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFoldersAreNotListed(t *testing.T) {
	if answer := get("/views/"); answer.Code != http.StatusNotFound {
		t.Errorf("a folder is answered %d: %s", answer.Code, answer.Body)
	}
}
