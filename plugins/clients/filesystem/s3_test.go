package filesystem

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace/millrace/plugins/clients/s3/s3test"
)

func inBucket(t *testing.T) (*FileSystem, *s3test.Server) {
	server := s3test.Start(t)
	files, _, err := Access{Properties: server.Properties()}.Locate("s3a://logs")
	must(t, err)
	return files, server
}

func stageFile(t *testing.T, files *FileSystem, name string, writes ...[]byte) {
	t.Helper()
	file, err := files.Create(t.Context(), name)
	must(t, err)
	for _, data := range writes {
		must(t, file.Append(t.Context(), data))
	}
	must(t, file.Finish(t.Context(), nil))
}

func TestBucketsAreLocatedWithoutTheirKeys(t *testing.T) {
	withoutHadoop(t)
	properties := s3test.Start(t).Properties()
	properties["flume.conf.dir"] = hadoopFolder(t, "", "fs.defaultFS=s3a://ID:hid/den@logs")
	for text, want := range map[string]string{
		"s3n://ID:hid/den@logs/a b/": "s3n://logs/a b",
		"S3A://logs":                 "s3a://logs/",
		"/data":                      "s3a://logs/data, because fs.defaultFS is s3a://logs in",
		"s3a://ID:hid/den/data":      "the bucket's name must be",
		"s3a:///data":                "the bucket's name must be",
	} {
		files, name, err := Access{Properties: properties}.Locate(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = files.Describe(name)
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "hid") {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestAStagedFileHoldsItsNameAndReplacesNothing(t *testing.T) {
	files, server := inBucket(t)
	server.Put("d/taken", "theirs")
	stageFile(t, files, "/d/a")
	for _, name := range []string{"/d/a", "/d/taken"} {
		if _, err := files.Create(t.Context(), name); !errors.Is(err, fs.ErrExist) {
			t.Errorf("creating %s: %v", name, err)
		}
	}
	if entries, err := files.List(t.Context(), "/d"); err != nil || len(entries) != 2 || entries[0].Name() != "a" {
		t.Errorf("the folder has %v, %v", entries, err)
	}
	if err := files.Rename(t.Context(), "/d/a", "/d/taken"); !errors.Is(err, fs.ErrExist) {
		t.Error(err)
	}
	must(t, files.Rename(t.Context(), "/d/a", "/d/b"))
	if got := fmt.Sprint(server.Objects()); got != "map[d/b: d/taken:theirs]" {
		t.Error(got)
	}
}

func TestANameIsOneWritersEvenIfTheServerIgnoresConditions(t *testing.T) {
	// The second writer does all of its work just before one of the first's requests.
	for turn, isOver := int32(1), false; !isOver; turn++ {
		first, server := inBucket(t)
		second, _, err := Access{Properties: server.Properties()}.Locate("s3a://logs")
		must(t, err)
		var requests, winners atomic.Int32
		create := func(files *FileSystem) {
			if _, err := files.Create(t.Context(), "/a"); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		}
		server.SetFilter(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			if requests.Add(1) == turn {
				create(second)
			}
			r.Header.Del("If-None-Match")
			serve(w, r)
		})
		create(first)
		if got := fmt.Sprint(server.Objects()); winners.Load() != 1 || got != "map[_staged/a.claim:]" {
			t.Errorf("before request %d: %d writers have the name, and the bucket holds %s", turn, winners.Load(), got)
		}
		isOver = requests.Load() < turn
	}
}

func TestAWriteThatIsNotFoundDoesNotCallItsSourceGone(t *testing.T) {
	files, server := inBucket(t)
	stageFile(t, files, "/a", []byte("one\n"))
	server.SetFilter(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method == http.MethodPut {
			serve = http.NotFound
		}
		serve(w, r)
	})
	if err := files.Rename(t.Context(), "/a", "/b"); !IsOutage(err) || errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestALargeFileIsJoinedInPartsAndReadAnywhere(t *testing.T) {
	files, server := inBucket(t)
	source := rand.NewChaCha8([32]byte{})
	random, content := rand.New(source), make([]byte, 9<<20)
	_, _ = source.Read(content)
	stageFile(t, files, "/a", append([][]byte{content[:5<<20]}, slices.Collect(slices.Chunk(content[5<<20:], 70_001))...)...)
	expectContent := func(name string) {
		t.Helper()
		file, err := files.Open(t.Context(), name)
		must(t, err)
		if got, err := io.ReadAll(file); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("read %d other bytes: %v", len(got), err)
		}
		for range 20 {
			got, at := make([]byte, 1+random.IntN(200_000)), random.IntN(len(content))
			if n, _ := file.ReadAt(got, int64(at)); !bytes.Equal(got[:n], content[at:min(at+len(got), len(content))]) {
				t.Fatalf("other bytes at %d", at)
			}
		}
	}
	expectContent("/a")

	// The first attempt cannot even abort its upload.
	server.SetFilter(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.URL.Query().Has("uploadId") {
			server.Break()
		}
		serve(w, r)
	})
	if files.Rename(t.Context(), "/a", "/b") == nil {
		t.Fatal("renamed in an outage")
	}
	server.SetFilter(nil)
	must(t, files.Rename(t.Context(), "/a", "/b"))
	expectContent("/b")
	if keys := slices.Collect(maps.Keys(server.Objects())); len(keys) != 1 {
		t.Errorf("the bucket holds %q", keys)
	}
}

func TestAFileWithAMissingPieceIsNeitherPublishedNorRemoved(t *testing.T) {
	files, server := inBucket(t)
	server.Put("_staged/a.parts/_000000000000004", "two\n")
	err := files.Rename(t.Context(), "/a", "/b")
	if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "_000000000000000 has been removed") || len(server.Objects()) != 1 {
		t.Errorf("%v, and the bucket holds %q", err, server.Objects())
	}
}
