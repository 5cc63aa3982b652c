package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
)

// settings are Hadoop's for one bucket.
type settings struct {
	bucket string
	lookUp func(name string) string
}

// get takes a name without its prefix, and prefers the bucket's own value.
func (s settings) get(name string) string {
	return strings.TrimSpace(cmp.Or(s.lookUp("fs.s3a.bucket."+s.bucket+"."+name), s.lookUp("fs.s3a."+name)))
}

func (s settings) flag(name string, fallback bool) (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(cmp.Or(s.get(name), strconv.FormatBool(fallback))))
	if err != nil {
		return false, fmt.Errorf("fs.s3a.%s must be true or false, not %.40q", name, s.get(name))
	}
	return value, nil
}

// refuseUnbuilt finds the settings without which requests would go by another way or as someone else.
func (s settings) refuseUnbuilt() error {
	for _, unbuilt := range [][2]string{
		{"assumed.role.arn", "give the agent that role by web identity, or by a profile's credential_process"},
		{"delegation.token.binding", "give the agent keys or a role of its own"},
		{"security.credential.provider.path", "put the keys in the environment or in a profile"},
		{"accesspoint.arn", "write the access point's alias in place of the bucket"},
		{"proxy.host", "set HTTPS_PROXY in the environment"},
	} {
		if s.get(unbuilt[0]) != "" {
			return fmt.Errorf("fs.s3a.%s is not supported; remove it, and %s", unbuilt[0], unbuilt[1])
		}
	}
	return nil
}

// server returns the endpoint, and the options that say how to talk to it.
func (s settings) server() (string, *minio.Options, error) {
	isSecure, err := s.flag("connection.ssl.enabled", true)
	if err != nil {
		return "", nil, err
	}
	region := cmp.Or(s.get("endpoint.region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	// The library puts the region into this name.
	text := cmp.Or(s.get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	if !strings.Contains(text, "://") {
		text = map[bool]string{true: "https://", false: "http://"}[isSecure] + text
	}
	endpoint, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Hostname() == "" ||
		endpoint.User != nil || endpoint.Path != "" || endpoint.RawQuery != "" {
		return "", nil, errors.New("fs.s3a.endpoint, or else AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL, must be like https://HOST:PORT, without a user or a path")
	}
	options := &minio.Options{Secure: endpoint.Scheme == "https", Region: region, MaxRetries: tries}
	switch inPath, err := s.flag("path.style.access", false); {
	case err != nil:
		return "", nil, err
	case inPath || net.ParseIP(endpoint.Hostname()) != nil:
		options.BucketLookup = minio.BucketLookupPath
	case s.get("path.style.access") != "":
		options.BucketLookup = minio.BucketLookupDNS
	}
	return endpoint.Host, options, nil
}

func (s settings) encryption() (encrypt.ServerSide, error) {
	switch algorithm := cmp.Or(s.get("encryption.algorithm"), s.get("server-side-encryption-algorithm")); strings.ToUpper(algorithm) {
	case "":
		return nil, nil
	case "AES256":
		return encrypt.NewSSE(), nil
	case "SSE-KMS":
		return encrypt.NewSSEKMS(cmp.Or(s.get("encryption.key"), s.get("server-side-encryption.key")), nil)
	}
	return nil, errors.New("fs.s3a.encryption.algorithm must be AES256 or SSE-KMS; other kinds of encryption are not supported")
}

// acl turns Hadoop's name for a canned ACL into S3's.
func (s settings) acl() (string, error) {
	name := s.get("acl.default")
	for _, acl := range []string{"", "private", "public-read", "public-read-write", "authenticated-read", "aws-exec-read", "bucket-owner-read", "bucket-owner-full-control"} {
		if strings.EqualFold(name, strings.ReplaceAll(acl, "-", "")) || name == acl {
			return acl, nil
		}
	}
	return "", fmt.Errorf("fs.s3a.acl.default must be a canned ACL such as Private or BucketOwnerFullControl, not %.40q", name)
}
