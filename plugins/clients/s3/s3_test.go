package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/millrace/millrace/plugins/clients/s3/s3test"
)

const secret = "s3cr3t/of+ana"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig has S3, STS and both metadata services on loopback, and nothing of this machine's own AWS settings.
type rig struct {
	*s3test.Server
	t          *testing.T
	home, auth string
	values     map[string]string

	issued atomic.Int32
	// lifetime is that of a role's credentials. With none, they are refused.
	lifetime atomic.Int64

	mu   sync.Mutex
	last http.Header
}

// newRig takes NAME=VALUE for variables and Hadoop's settings, and /NAME=CONTENT for files at home.
func newRig(t *testing.T, lines ...string) *rig {
	r := &rig{Server: s3test.Start(t), t: t, home: t.TempDir()}
	r.lifetime.Store(int64(time.Hour))
	auth := httptest.NewServer(http.HandlerFunc(r.issue))
	t.Cleanup(auth.Close)
	r.auth, r.values = auth.URL, map[string]string{}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, line := range append([]string{
		"HOME=@HOME", "USERPROFILE=@HOME", "AWS_ENDPOINT_URL=" + r.URL, "AWS_REGION=eu-west-1",
		"AWS_ENDPOINT_URL_STS=@AUTH/sts", "AWS_EC2_METADATA_SERVICE_ENDPOINT=@AUTH/",
	}, lines...) {
		name, value, _ := strings.Cut(strings.NewReplacer("@HOME", r.home, "@AUTH", r.auth, "@SECRET", secret).Replace(line), "=")
		switch {
		case strings.HasPrefix(name, "fs."):
			r.values[name] = value
		case strings.HasPrefix(name, "/"):
			must(t, os.MkdirAll(filepath.Dir(r.home+name), 0o700))
			must(t, os.WriteFile(r.home+name, []byte(value), 0o600))
		default:
			t.Setenv(name, value)
		}
	}
	r.SetFilter(func(w http.ResponseWriter, request *http.Request, serve http.HandlerFunc) {
		r.mu.Lock()
		r.last = request.Header
		r.mu.Unlock()
		serve(w, request)
	})
	return r
}

func (r *rig) issue(w http.ResponseWriter, request *http.Request) {
	expiry := time.Now().Add(time.Duration(r.lifetime.Load())).Format(time.RFC3339)
	grant := func(who string) {
		fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":"%s%d","SecretAccessKey":%q,"Token":"token-of-%[1]s","Expiration":%[4]q}`, who, r.issued.Add(1), secret, expiry)
	}
	switch path := request.URL.Path; {
	case r.lifetime.Load() == 0:
		w.WriteHeader(http.StatusNotFound)
	case path == "/sts" && request.FormValue("WebIdentityToken") == "jwt" && request.FormValue("RoleArn") == "arn":
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>`+
			`<AccessKeyId>web</AccessKeyId><SecretAccessKey>x1x1</SecretAccessKey><Expiration>%s</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, expiry)
	case path == "/sts":
		s3test.Refuse(w, http.StatusBadRequest, "InvalidIdentityToken", request.FormValue("WebIdentityToken"))
	case path == "/container" && request.Header.Get("Authorization") == "pass":
		grant("container")
	case path == "/latest/api/token":
		fmt.Fprint(w, "session")
	case request.Header.Get("X-aws-ec2-metadata-token") != "session":
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasSuffix(path, "/writer"):
		grant("instance")
	default:
		fmt.Fprint(w, "writer")
	}
}

func (r *rig) open(path string, timeout time.Duration) (*Bucket, error) {
	keys, _ := CutKeys(path)
	return Open(s3test.Bucket, keys, func(name string) string { return r.values[name] }, timeout)
}

func (r *rig) bucket() *Bucket {
	b, err := r.open("", time.Minute)
	must(r.t, err)
	return b
}

func (r *rig) header(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last.Get(name)
}

// signer makes a request, and says who has signed it or why none was made.
func (r *rig) signer(b *Bucket) string {
	if err := b.Put("k", nil); err != nil {
		return "error: " + err.Error()
	}
	return regexp.MustCompile(`Credential=([^/]*)/`).FindStringSubmatch(r.header("Authorization"))[1]
}

func TestWhoseCredentialsAreUsed(t *testing.T) {
	const (
		site      = "fs.s3a.access.key=site|fs.s3a.secret.key=@SECRET|"
		env       = "AWS_ACCESS_KEY_ID=env|AWS_SECRET_ACCESS_KEY=@SECRET|"
		profile   = "/.aws/credentials=\uFEFF[default]\r\naws_access_key_id = file\r\naws_secret_access_key = @SECRET\r\n[b]\naws_access_key_id=other\naws_secret_access_key=x1x1|"
		web       = "/token=jwt|AWS_WEB_IDENTITY_TOKEN_FILE=@HOME/token|AWS_ROLE_ARN=arn|"
		container = "AWS_CONTAINER_CREDENTIALS_FULL_URI=@AUTH/container|AWS_CONTAINER_AUTHORIZATION_TOKEN=pass|"
		provider  = "fs.s3a.aws.credentials.provider="
	)
	for _, c := range []struct{ path, lines, want string }{
		{"s3a://path:" + secret + "@logs/x", site + env, "path"},
		{"s3a://path:" + secret + "@elsewhere/x", site, "site"},
		{"", site + env + profile + web + container, "site"},
		{"", site + "fs.s3a.bucket.logs.access.key=own", "own"},
		{"", "fs.s3n.awsAccessKeyId=old|fs.s3n.awsSecretAccessKey=@SECRET|" + env, "old"},
		{"", env + profile + web + container, "env"},
		{"", profile + web + container, "file"},
		{"", profile + "AWS_PROFILE=b", "other"},
		{"", web + container, "web"},
		{"", container, "container1"},
		{"", "", "instance1"},
		{"", "HOME=|USERPROFILE=", "instance1"},
		{"", "/.aws/config=[profile b]\nregion=x", "instance1"},
		{"", site + env + provider + "com.amazonaws.auth.ProfileCredentialsProvider,\n com.amazonaws.auth.InstanceProfileCredentialsProvider", "instance1"},

		{"", "AWS_EC2_METADATA_DISABLED=true", "there are no credentials"},
		{"", env + provider + "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider", "there are no credentials"},
		{"", provider + "com.example.Vault", "com.example.Vault, which is not supported"},
		{"s3a://:" + secret + "@logs", env, "one of the keys"},
		{"", "fs.s3a.secret.key=@SECRET", "go together"},
		{"", "AWS_SECRET_ACCESS_KEY=@SECRET", "go together"},
		{"", profile + "AWS_PROFILE=absent", `AWS_PROFILE names "absent"`},
		{"", "/.aws/credentials=[default]\n@SECRET\n", `the AWS profile "default" cannot be used`},
		{"", web + "/token=@SECRET", "STS answers InvalidIdentityToken"},
		{"", web + "AWS_WEB_IDENTITY_TOKEN_FILE=@HOME/absent", "the web identity"},
		{"", container + "AWS_CONTAINER_AUTHORIZATION_TOKEN=@SECRET", "the container's role cannot be had: 401"},
	} {
		t.Run(c.want, func(t *testing.T) {
			r := newRig(t, strings.FieldsFunc(c.lines, func(r rune) bool { return r == '|' })...)
			b, err := r.open(c.path, time.Minute)
			got := fmt.Sprint("error: ", err)
			if err == nil {
				got = r.signer(b)
			}
			if isError := strings.Contains(c.want, " "); got != c.want && (!isError || !strings.Contains(got, c.want)) || strings.Contains(got, "s3cr3t") {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestARolesCredentialsAreRenewedAndOutlastAFailedRenewal(t *testing.T) {
	r := newRig(t)
	b := r.bucket()
	expect := func(want string) {
		t.Helper()
		if got := r.signer(b); !strings.Contains(got, want) || r.header("X-Amz-Security-Token") != "token-of-instance" {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	expect("instance1")
	expect("instance1")
	if !b.chain.renewAt.Before(b.chain.current.Expiration.Add(-10 * time.Minute)) {
		t.Errorf("the renewal is due at %v", b.chain.renewAt)
	}
	b.chain.renewAt = time.Now()
	expect("instance2")
	r.lifetime.Store(0)
	b.chain.renewAt = time.Now()
	expect("instance2")
	b.chain.renewAt, b.chain.current.Expiration = time.Now(), time.Now()
	expect("the instance's role cannot be had")
}

// No request is made here.
func TestWhereRequestsWouldGo(t *testing.T) {
	auto, inHost, inPath := minio.BucketLookupAuto, minio.BucketLookupDNS, minio.BucketLookupPath
	for lines, want := range map[string]string{
		"fs.s3a.endpoint=store.test":                                                          fmt.Sprint("store.test true eu-west-1 ", auto),
		"fs.s3a.endpoint=store.test:9000|fs.s3a.connection.ssl.enabled=FALSE":                 fmt.Sprint("store.test:9000 false eu-west-1 ", auto),
		"fs.s3a.endpoint=http://store.test/|fs.s3a.path.style.access=true":                    fmt.Sprint("store.test false eu-west-1 ", inPath),
		"AWS_ENDPOINT_URL_S3=https://store.test|fs.s3a.path.style.access=false":               fmt.Sprint("store.test true eu-west-1 ", inHost),
		"fs.s3a.endpoint=a.test|fs.s3a.bucket.logs.endpoint=[::1]:9|fs.s3a.endpoint.region=x": fmt.Sprint("[::1]:9 true x ", inPath),
	} {
		t.Run(lines, func(t *testing.T) {
			r := newRig(t, strings.Split(lines, "|")...)
			host, options, err := settings{"logs", func(name string) string { return r.values[name] }}.server()
			must(t, err)
			if got := fmt.Sprintf("%s %v %s %v", host, options.Secure, options.Region, options.BucketLookup); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestSettingsThatCannotBeFollowedAreRefusedByName(t *testing.T) {
	for _, line := range []string{
		"endpoint=https://ana:@SECRET@store.test", "endpoint=ftp://store.test", "endpoint=store.test/logs", "path.style.access=yes",
		"encryption.algorithm=SSE-C", "assumed.role.arn=arn", "proxy.host=proxy.test", "acl.default=Mine", "security.credential.provider.path=jceks://x",
	} {
		name, _, _ := strings.Cut(line, "=")
		if _, err := newRig(t, "fs.s3a."+line).open("", 0); err == nil || !strings.Contains(err.Error(), "fs.s3a."+name) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestObjectsGetTheConfiguredEncryptionAndACL(t *testing.T) {
	r := newRig(t, "fs.s3a.server-side-encryption-algorithm=SSE-KMS", "fs.s3a.encryption.key=mine", "fs.s3a.acl.default=BucketOwnerFullControl")
	must(t, r.bucket().Put("k", nil))
	got := []string{r.header("X-Amz-Server-Side-Encryption"), r.header("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"), r.header("X-Amz-Acl")}
	if fmt.Sprint(got) != "[aws:kms mine bucket-owner-full-control]" {
		t.Error(got)
	}
}

func TestAnObjectThatAppearsDuringAWriteIsKept(t *testing.T) {
	for _, size := range []int{5, partSize + 1} {
		r := newRig(t)
		r.SetFilter(func(w http.ResponseWriter, request *http.Request, serve http.HandlerFunc) {
			if request.Method != http.MethodHead {
				r.Put("k", "theirs")
			}
			serve(w, request)
		})
		err := r.bucket().Write("k", Content{strings.NewReader(strings.Repeat("x", size)), int64(size), "mine"}, false)
		if objects := r.Objects(); !errors.Is(err, fs.ErrExist) || len(objects) != 1 || objects["k"] != "theirs" {
			t.Errorf("%v, and the bucket holds %.20q", err, objects)
		}
	}
}

func TestAWriteWhoseAnswerIsLostSucceeds(t *testing.T) {
	r := newRig(t)
	var isLost atomic.Bool
	r.SetFilter(func(w http.ResponseWriter, request *http.Request, serve http.HandlerFunc) {
		if request.Method == http.MethodPut && !isLost.Swap(true) {
			serve(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		}
		serve(w, request)
	})
	must(t, r.bucket().Write("k", Content{strings.NewReader("text"), 4, "mine"}, false))
}

func TestFailuresSayWhatToDoAndHoldNoSecret(t *testing.T) {
	r := newRig(t)
	b := r.bucket()
	for _, c := range []struct {
		status     int
		code, want string
		is         error
	}{
		{403, "SignatureDoesNotMatch", "check the credentials", fs.ErrPermission},
		{404, "NoSuchBucket", "create it", ErrUnavailable},
		{301, "PermanentRedirect", "fs.s3a.endpoint.region", ErrUnavailable},
		{501, "NotImplemented", "fs.s3a.create.conditional.enabled", ErrUnavailable},
		{400, "KeyTooLongError", "no such name", ErrBadKey},
	} {
		r.SetFilter(func(w http.ResponseWriter, request *http.Request, _ http.HandlerFunc) {
			s3test.Refuse(w, c.status, c.code, "you sent\n"+request.Header.Get("X-Amz-Security-Token"))
		})
		if err := b.Put("k", nil); !errors.Is(err, c.is) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "token-of") {
			t.Errorf("%s: %v", c.code, err)
		}
	}
}

func TestASilentServerIsGivenUpAndNotTakenForAnEmptyOne(t *testing.T) {
	r := newRig(t, "AWS_ACCESS_KEY_ID=env", "AWS_SECRET_ACCESS_KEY=@SECRET")
	r.SetFilter(func(_ http.ResponseWriter, request *http.Request, _ http.HandlerFunc) { <-request.Context().Done() })
	b, err := r.open("", 20*time.Millisecond)
	must(t, err)
	_, listErr := b.List("a/", 0)
	for _, err := range []error{listErr, b.Delete("k")} {
		if !errors.Is(err, os.ErrDeadlineExceeded) || !errors.Is(err, ErrUnavailable) {
			t.Error(err)
		}
	}
}

func TestKeysInAPath(t *testing.T) {
	for text, want := range map[string]string{
		"s3a://logs/a:b@c":              "|||s3a://logs/a:b@c",
		"s3n://ID:a/b+c@logs/%Y/x@y":    "logs|ID|a/b+c|s3n://logs/%Y/x@y",
		"S3A://ID:a%2Fb%2B@logs":        "logs|ID|a/b+|S3A://logs",
		"s3://ID:a%%2Fb@logs/":          "logs|ID|a/b|s3://logs/",
		"s3a://ID:p@ss:100%@logs/d?k=v": "logs|ID|p@ss:100%|s3a://logs/d?k=v",
	} {
		if keys, rest := CutKeys(text); strings.Join([]string{keys.bucket, keys.id, keys.secret, rest}, "|") != want {
			t.Errorf("%s gives %v and %s", text, keys, rest)
		}
	}
}

func FuzzASecretIsCutWhole(f *testing.F) {
	f.Add("a/b+c=", "x/%Y@")
	f.Fuzz(func(t *testing.T, secret, folder string) {
		if strings.ContainsAny(secret, "@% \t\n\f\r") || strings.Contains(folder, "://") {
			t.Skip()
		}
		text, want := "s3a://ID:"+secret+"@logs/"+folder, "s3a://logs/"+folder
		if keys, rest := CutKeys(text); keys.secret != secret || rest != want || Redact(text+" "+text) != want+" "+want {
			t.Errorf("%q gives %v and %q", text, keys, rest)
		}
	})
}
