package sandbox

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheRecipeHoldsThePackagesThatItUses(t *testing.T) {
	const project = "github.com/millrace/millrace/"
	must(t, fs.WalkDir(recipe, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		must(t, err)
		for _, spec := range file.Imports {
			used, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), project)
			if _, err := recipe.ReadDir(strings.TrimPrefix(used, "core/sandbox/")); isOurs && err != nil {
				t.Errorf("%s uses %s, so a change there would leave stale entries in use; add it to the recipe", path, used)
			}
		}
		return nil
	}))
}

func TestAnEntryOfAnotherWazeroIsReplaced(t *testing.T) {
	cacheDir := t.TempDir()
	r, _ := newRuntime(t, cacheDir)
	expectToRun(t, r, 1)
	entry := entriesOf(t, cacheDir)[0]
	code, err := codeFileIn(entry)
	must(t, err)
	former := filepath.Join(entry, "wazero-v0.0.1")
	must(t, os.Rename(filepath.Dir(code), former))
	expectToRun(t, r, 1)
	if _, err := os.Stat(former); err == nil {
		t.Error("the old code is still there")
	}
	must(t, r.Close()) // Now only the cache can serve.
	expectToRun(t, r, 1)
}

func TestAgentsShareACacheThatOneOfThemDeletes(t *testing.T) {
	cacheDir := t.TempDir()
	t.Run("together", func(t *testing.T) {
		for agent := range 3 {
			t.Run(fmt.Sprint(agent), func(t *testing.T) {
				t.Parallel()
				r, _ := newRuntime(t, cacheDir)
				for n := range 6 {
					expectToRun(t, r, n%3)
					if agent == 0 {
						_ = os.RemoveAll(cacheDir) // It fails if another writes there meanwhile.
					}
				}
			})
		}
	})
	r, _ := newRuntime(t, cacheDir)
	expectToRun(t, r, 1)
	must(t, r.Close()) // Now only the cache can serve.
	expectToRun(t, r, 1)
}
