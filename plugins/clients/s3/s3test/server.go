// Package s3test is a bucket in memory, for tests that must need only Go or must fail a chosen
// request. It checks no signature. The integration tests use a real server.
package s3test

import (
	"bytes"
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Bucket is the name of the only bucket.
const Bucket = "logs"

// pageSize is small, so that listings have several pages.
const pageSize = 50

// Server is on loopback.
type Server struct {
	URL string

	mu       sync.Mutex
	objects  map[string]*object
	uploads  map[string]*object
	filter   Filter
	requests int
	received int64
}

type object struct {
	key, etag string
	data      []byte
	header    http.Header
	modified  time.Time
}

// Filter stands before the bucket, which serve passes a request on to. Calls may run at once.
type Filter func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

// Start returns a server that ends with the test.
func Start(t testing.TB) *Server {
	s := &Server{objects: map[string]*object{}, uploads: map[string]*object{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		filter := s.filter
		s.mu.Unlock()
		if filter != nil {
			filter(w, r, s.serve)
		} else {
			s.serve(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Properties lead to this server, and leave no way to other credentials than their own.
func (s *Server) Properties() map[string]string {
	return map[string]string{
		"fs.s3a.endpoint": s.URL, "fs.s3a.endpoint.region": "us-east-1",
		"fs.s3a.bucket." + Bucket + ".endpoint": s.URL,
		"fs.s3a.aws.credentials.provider":       "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
		"fs.s3a.access.key":                     "ana", "fs.s3a.secret.key": "open-sesame",
	}
}

// SetFilter takes nil for none.
func (s *Server) SetFilter(filter Filter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filter = filter
}

// Break refuses every request, in a way that the client does not retry.
func (s *Server) Break() (mend func()) {
	s.SetFilter(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		Refuse(w, http.StatusForbidden, "AccessDenied", "")
	})
	return func() { s.SetFilter(nil) }
}

// Objects returns the content of each key. An unfinished upload is under its key and "?uploads".
func (s *Server) Objects() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := map[string]string{}
	for key, o := range s.objects {
		objects[key] = string(o.data)
	}
	for _, o := range s.uploads {
		objects[o.key+"?uploads"] = ""
	}
	return objects
}

// Put adds an object.
func (s *Server) Put(key, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(&object{key: key, data: []byte(content)})
}

// Traffic returns the number of requests so far, and the bytes that they have brought.
func (s *Server) Traffic() (requests int, received int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, s.received
}

// Refuse answers with an error of S3's.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	answer(w, "Error", struct{ Code, Message string }{code, message})
}

func answer(w io.Writer, name string, value any) {
	_ = xml.NewEncoder(w).EncodeElement(value, xml.StartElement{Name: xml.Name{Local: name}})
}

func (s *Server) store(o *object) {
	o.etag, o.modified = fmt.Sprintf(`"%x"`, md5.Sum(o.data)), time.Now()
	s.objects[o.key] = o
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		Refuse(w, http.StatusBadRequest, "IncompleteBody", "")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests, s.received = s.requests+1, s.received+int64(len(body))
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	query, there := r.URL.Query(), s.objects[key]
	switch {
	case bucket != Bucket:
		Refuse(w, http.StatusNotFound, "NoSuchBucket", "")
	case r.Header.Get("If-None-Match") == "*" && there != nil:
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
	case query.Has("uploads") || query.Has("uploadId"):
		s.serveUpload(w, r, key, body)
	case key == "":
		s.list(w, query)
	case r.Method == http.MethodPut:
		s.store(&object{key: key, data: body, header: r.Header})
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case there == nil:
		Refuse(w, http.StatusNotFound, "NoSuchKey", "")
	default:
		for name, values := range there.header {
			if strings.HasPrefix(name, "X-Amz-Meta-") {
				w.Header()[name] = values
			}
		}
		w.Header().Set("ETag", there.etag)
		http.ServeContent(w, r, "", there.modified, bytes.NewReader(there.data))
	}
}

type entry struct {
	Key, Prefix, ETag string `xml:",omitempty"`
	UploadID          string `xml:"UploadId,omitempty"`
	Size              int
	LastModified      time.Time
}

// serveUpload takes parts in their order, each once.
func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	id := r.URL.Query().Get("uploadId")
	switch upload := s.uploads[id]; {
	case r.Method == http.MethodGet:
		var page struct{ Upload []entry }
		for id, o := range s.uploads {
			page.Upload = append(page.Upload, entry{Key: o.key, UploadID: id})
		}
		answer(w, "ListMultipartUploadsResult", page)
	case id == "":
		id = strconv.Itoa(s.requests)
		s.uploads[id] = &object{key: key, header: r.Header}
		answer(w, "InitiateMultipartUploadResult", entry{UploadID: id})
	case upload == nil:
		Refuse(w, http.StatusNotFound, "NoSuchUpload", "")
	case r.Method == http.MethodPut:
		upload.data = append(upload.data, body...)
	case r.Method == http.MethodPost:
		s.store(upload)
		delete(s.uploads, id)
		answer(w, "CompleteMultipartUploadResult", struct{ Bucket string }{Bucket})
	default:
		delete(s.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Server) list(w http.ResponseWriter, query url.Values) {
	var page struct {
		Contents, CommonPrefixes []entry
		IsTruncated              bool
		NextContinuationToken    string
	}
	prefix, last := query.Get("prefix"), query.Get("continuation-token")
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		rest, matches := strings.CutPrefix(key, prefix)
		folder, _, isBelow := strings.Cut(rest, "/")
		if isBelow {
			key = prefix + folder + "/"
		}
		if !matches || key <= last {
			continue
		}
		if page.IsTruncated = len(page.Contents)+len(page.CommonPrefixes) == pageSize; page.IsTruncated {
			page.NextContinuationToken = last
			break
		}
		if last = key; isBelow {
			page.CommonPrefixes = append(page.CommonPrefixes, entry{Prefix: key})
		} else {
			o := s.objects[key]
			page.Contents = append(page.Contents, entry{Key: key, ETag: o.etag, Size: len(o.data), LastModified: o.modified})
		}
	}
	answer(w, "ListBucketResult", page)
}
