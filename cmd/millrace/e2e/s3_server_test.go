//go:build integration

package e2e

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const s3KeyID, s3Secret, s3Bucket = "MILLRACETEST", "hush/hush+7", "logs"

// s3Server is a real one, with an empty bucket. It is looked at through a client of its own.
type s3Server struct {
	t      *testing.T
	dir    string
	ports  []string
	cmd    *exec.Cmd
	client *minio.Client
}

func startS3(t *testing.T) *s3Server {
	s := &s3Server{t: t, dir: t.TempDir()}
	for range 8 {
		s.ports = append(s.ports, freePort(t))
	}
	var err error
	s.client, err = minio.New(loopback+":"+s.ports[0], &minio.Options{Creds: credentials.NewStaticV4(s3KeyID, s3Secret, ""), Region: "us-east-1", MaxRetries: 1})
	must(t, err)
	t.Cleanup(func() {
		if s.kill(); t.Failed() {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			t.Logf("the end of the S3 server's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	s.start()
	return s
}

// start returns once the server takes objects.
func (s *s3Server) start() {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	must(s.t, err)
	defer log.Close()
	s.cmd = exec.Command(checkout+"/.ci/s3/run", append([]string{filepath.Join(s.dir, "data"), s3KeyID, s3Secret}, s.ports...)...)
	s.cmd.Stdout, s.cmd.Stderr = log, log
	must(s.t, s.cmd.Start())
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * pollInterval) {
		ctx, cancel := context.WithDeadline(s.t.Context(), deadline)
		_ = s.client.MakeBucket(ctx, s3Bucket, minio.MakeBucketOptions{}) // It is there after a restart.
		_, err := s.client.PutObject(ctx, s3Bucket, "probe", strings.NewReader(strings.Repeat("x", 4096)), 4096, minio.PutObjectOptions{})
		if cancel(); err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatal("the S3 server takes no objects: ", err)
		}
	}
}

func (s *s3Server) kill() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
	}
}

// admit leads a workspace to this server, and leaves it no credentials and nowhere to ask for any.
func (s *s3Server) admit(w *workspace) {
	w.setenv("AWS_ENDPOINT_URL=http://" + loopback + ":" + s.ports[0])
	w.setenv("AWS_EC2_METADATA_DISABLED=true")
}

// keys leaves out folders.
func (s *s3Server) keys(prefix string) (keys []string) {
	s.t.Helper()
	for object := range s.client.ListObjectsIter(s.t.Context(), s3Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if must(s.t, object.Err); !strings.HasSuffix(object.Key, "/") {
			keys = append(keys, object.Key)
		}
	}
	return keys
}

func (s *s3Server) isTidy(prefix string) bool {
	keys := strings.Join(s.keys(prefix), " ")
	return !strings.Contains(keys, "/_staged/") && !strings.Contains(keys, "/.staging/")
}

func (s *s3Server) read(key string) string {
	s.t.Helper()
	object, err := s.client.GetObject(s.t.Context(), s3Bucket, key, minio.GetObjectOptions{})
	must(s.t, err)
	defer object.Close()
	content, err := io.ReadAll(object)
	must(s.t, err)
	return string(content)
}

func (s *s3Server) put(key, content string) {
	s.t.Helper()
	_, err := s.client.PutObject(s.t.Context(), s3Bucket, key, strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	must(s.t, err)
}
