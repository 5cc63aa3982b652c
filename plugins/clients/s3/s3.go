// Package s3 reads and writes the objects of a bucket, with the settings of Hadoop's S3A and
// AWS's usual credentials. Package filesystem makes files of them.
//
// The time-out is for each request, so that no object is too large for it.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	// tries gets past a lone "slow down". Longer trouble is the agent's to wait out.
	tries = 3
	// bytesPerTimeout is how much data earns a request another time-out.
	bytesPerTimeout = 4 << 20
	maxKeySize      = 1024
)

var (
	// ErrUnavailable marks a failure that any other request would meet too. The request may have
	// been carried out.
	ErrUnavailable = errors.New("S3 cannot be used")

	// ErrBadKey marks a key that the server will never take.
	ErrBadKey = errors.New("S3 takes no such name")
)

// Bucket is safe for concurrent use. A missing object is fs.ErrNotExist, but a missing bucket is not.
type Bucket struct {
	ctx       context.Context
	name      string
	client    *minio.Core
	transport *http.Transport
	chain     *chain
	timeout   time.Duration

	encryption    encrypt.ServerSide
	acl           string
	isConditional bool
	// heedsConditions holds nil until the server has been tried.
	heedsConditions *atomic.Pointer[bool]
}

// Open touches neither the network nor a file. LookUp gives Hadoop's settings, and a zero
// timeout means none.
func Open(name string, keys Keys, lookUp func(string) string, timeout time.Duration) (*Bucket, error) {
	// What is there instead may be keys, so it is not quoted.
	if s3utils.CheckValidBucketName(name) != nil || strings.Contains(name, ":") {
		return nil, errors.New("the bucket's name must be 3 to 63 letters, digits, dots and hyphens; write s3a://BUCKET/FOLDER, and set the server in fs.s3a.endpoint")
	}
	s := settings{name, lookUp}
	endpoint, options, serverErr := s.server()
	links, linksErr := s.links(keys)
	encryption, encryptionErr := s.encryption()
	acl, aclErr := s.acl()
	isConditional, flagErr := s.flag("create.conditional.enabled", true)
	if err := cmp.Or(s.refuseUnbuilt(), serverErr, linksErr, encryptionErr, aclErr, flagErr); err != nil {
		return nil, err
	}
	b := &Bucket{
		ctx: context.Background(), name: name, chain: &chain{links: links}, timeout: timeout, encryption: encryption, acl: acl, isConditional: isConditional,
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute, DisableCompression: true},
	}
	b.heedsConditions = new(atomic.Pointer[bool])
	options.Creds, options.Transport = credentials.New(b.chain), b.transport
	var err error
	if b.client, err = minio.NewCore(endpoint, options); err != nil {
		return nil, fmt.Errorf("fs.s3a.endpoint: %w", err)
	}
	b.client.SetS3EnableDualstack(false) // As in AWS's own clients.
	return b, nil
}

// Within returns the same bucket, with requests that end when ctx does.
func (b *Bucket) Within(ctx context.Context) *Bucket {
	within := *b
	within.ctx = ctx
	return &within
}

// Close drops the idle connections. The bucket can still be used.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

// Object is what a listing or Stat says of one.
type Object struct {
	Key, ETag string
	Size      int64
	Modified  time.Time
	// mark is that of its Content, and only Stat gives it.
	mark string
}

// Stat describes an object.
func (b *Bucket) Stat(key string) (object Object, err error) {
	err = b.request("look at", key, 0, func(ctx context.Context) error {
		info, err := b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
		object = Object{key, info.ETag, info.Size, info.LastModified, info.Metadata.Get(markHeader)}
		return err
	})
	return object, err
}

// List returns up to limit objects whose keys begin with prefix, or all if that is zero. Those
// with a slash after the prefix are summed up in one, whose key ends at that slash.
func (b *Bucket) List(prefix string, limit int) (objects []Object, err error) {
	ctx, cancel := context.WithCancelCause(b.ctx)
	defer cancel(nil)
	progress := func() {}
	if b.timeout > 0 {
		patience := time.AfterFunc(b.timeout, func() { cancel(context.DeadlineExceeded) })
		defer patience.Stop()
		progress = func() { patience.Reset(b.timeout) }
	}
	if err = CheckKey(prefix); err != nil {
		return nil, err
	}
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: limit}) {
		if err = info.Err; err != nil {
			break
		}
		if objects = append(objects, Object{Key: info.Key, ETag: info.ETag, Size: info.Size, Modified: info.LastModified}); len(objects) == limit {
			break
		}
		progress()
	}
	// The library ends a listing without an error when its context ends.
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, b.explain("list", prefix, err)
	}
	return objects, nil
}

// ReadAt fills data from an object, and fails if that has been replaced since it was described.
func (b *Bucket) ReadAt(object Object, data []byte, offset int64) error {
	return b.request("read", object.Key, len(data), func(ctx context.Context) error {
		var options minio.GetObjectOptions
		if err := options.SetRange(offset, offset+int64(len(data))-1); err != nil {
			return err
		}
		body, info, _, err := b.client.GetObject(ctx, b.name, object.Key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		if info.ETag != object.ETag {
			return minio.ErrorResponse{Code: "Replaced", Message: "the object changed while it was being read"}
		}
		_, err = io.ReadFull(body, data)
		return err
	})
}

// Delete removes an object, if it is there.
func (b *Bucket) Delete(key string) error {
	err := b.request("delete", key, 0, func(ctx context.Context) error {
		return b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// CheckKey finds the keys that no server takes.
func CheckKey(key string) error {
	if len(key) > maxKeySize || !utf8.ValidString(key) {
		return fmt.Errorf("%w as %.200q: a key is up to %d bytes of UTF-8", ErrBadKey, key, maxKeySize)
	}
	return nil
}

// request makes one that carries size bytes.
func (b *Bucket) request(verb, key string, size int, send func(context.Context) error) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	ctx := b.ctx
	if b.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, b.timeout*time.Duration(1+size/bytesPerTimeout))
		defer cancel()
	}
	if err := send(ctx); err != nil {
		return b.explain(verb, key, err)
	}
	return nil
}

// explain leaves the key out of an outage, which would otherwise be logged as new trouble for each.
func (b *Bucket) explain(verb, key string, err error) error {
	unavailable := func(cause error) error {
		return fmt.Errorf("%w at %s: %w", ErrUnavailable, b.client.EndpointURL(), cause)
	}
	answer, isAnswer := errors.AsType[minio.ErrorResponse](err)
	switch {
	case b.ctx.Err() != nil:
		return b.ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return unavailable(fmt.Errorf("no answer within %v: %w", b.timeout, os.ErrDeadlineExceeded))
	case !isAnswer:
		return unavailable(errors.New(withoutURL(err).Error())) // An io.EOF in there is not an object's end.
	}
	cause := fmt.Errorf("%.300s", strings.Join(strings.Fields(b.chain.hide(answer.Code+" "+answer.Message)), " "))
	switch {
	case answer.Code == minio.NoSuchKey && verb == "write":
		// The library calls any bare 404 that. A caller would take its source for gone, and forget it.
		return unavailable(errors.New("a write is answered with 404 Not Found; check fs.s3a.endpoint, and any proxy before it"))
	case answer.Code == minio.NoSuchKey:
		cause = fs.ErrNotExist
	case answer.Code == minio.PreconditionFailed:
		cause = fs.ErrExist
	case answer.Code == "KeyTooLongError", answer.Code == "XMinioInvalidObjectName":
		cause = fmt.Errorf("%w: %w", ErrBadKey, cause)
	case answer.Code == minio.NoSuchBucket:
		return unavailable(errors.New("the bucket does not exist; create it, or correct its name"))
	case answer.Code == minio.NotImplemented && verb == "write":
		return unavailable(fmt.Errorf("%w; for a server without conditional writes, set fs.s3a.create.conditional.enabled to false", cause))
	case answer.StatusCode >= http.StatusInternalServerError, answer.StatusCode == http.StatusTooManyRequests:
		return unavailable(cause)
	case answer.StatusCode == http.StatusMovedPermanently, answer.Code == minio.AuthorizationHeaderMalformed:
		return unavailable(fmt.Errorf("%w; set fs.s3a.endpoint.region to %s", cause, cmp.Or(answer.Region, "the bucket's region")))
	case answer.StatusCode == http.StatusForbidden:
		cause = fmt.Errorf("%w (%w); check the credentials, and what they may do in the bucket", fs.ErrPermission, cause)
	}
	return &fs.PathError{Op: verb, Path: "/" + key, Err: cause}
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
