package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"

	"github.com/minio/minio-go/v7"
)

const (
	markHeader = "X-Amz-Meta-Millrace-Source"

	// partSize is how much of an object is in memory, unless it would need too many parts.
	partSize = 8 << 20
	maxParts = 10000
)

// Content is what an object is made from.
type Content struct {
	io.ReaderAt
	Size int64
	// Mark is stored with the object, and tells this content from any other. So a write whose
	// answer was lost, or whose writer was killed, can be repeated.
	Mark string
}

// Put makes an object of data, whether or not the key is taken.
func (b *Bucket) Put(key string, data []byte) error { return b.put(key, data, b.putOptions("")) }

// Write makes an object, unless the key has this content already. Without mayReplace it fails
// with fs.ErrExist if the key has another.
func (b *Bucket) Write(key string, content Content, mayReplace bool) error {
	// Looking first spares an upload, and some servers ignore the condition.
	switch there, err := b.Stat(key); {
	case err == nil && there.mark == content.Mark:
		return nil
	case err == nil && !mayReplace:
		return &fs.PathError{Op: "write", Path: "/" + key, Err: fs.ErrExist}
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	options := b.putOptions(content.Mark)
	var condition minio.PutObjectOptions
	if b.isConditional && !mayReplace {
		options.SetMatchETagExcept("*")
		condition.SetMatchETagExcept("*")
	}
	var err error
	if content.Size > partSize {
		err = b.putInParts(key, content, condition)
	} else {
		data := make([]byte, content.Size)
		if err = content.fill(data, 0); err == nil {
			err = b.put(key, data, options)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		// The library may have sent it twice.
		if there, err := b.Stat(key); err != nil && !errors.Is(err, fs.ErrNotExist) || there.mark == content.Mark {
			return err
		}
	}
	return err
}

func (c Content) fill(data []byte, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(c, offset, int64(len(data))), data)
	return err
}

func (b *Bucket) putOptions(mark string) minio.PutObjectOptions {
	headers := map[string]string{}
	if mark != "" {
		headers[markHeader] = mark
	}
	if b.acl != "" {
		headers["X-Amz-Acl"] = b.acl
	}
	// The data is at hand, so it is signed whole and not in chunks.
	return minio.PutObjectOptions{UserMetadata: headers, ServerSideEncryption: b.encryption, DisableContentSha256: true}
}

// checksums has MD5 too, which buckets with Object Lock demand.
func checksums(data []byte) (md5Base64, sha256Hex string) {
	short, long := md5.Sum(data), sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(short[:]), hex.EncodeToString(long[:])
}

func (b *Bucket) put(key string, data []byte, options minio.PutObjectOptions) error {
	return b.request("write", key, len(data), func(ctx context.Context) error {
		md5Base64, sha256Hex := checksums(data)
		_, err := b.client.PutObject(ctx, b.name, key, bytes.NewReader(data), int64(len(data)), md5Base64, sha256Hex, options)
		return err
	})
}

func (b *Bucket) putInParts(key string, content Content, condition minio.PutObjectOptions) (err error) {
	b.abortUploads(key)
	var upload string
	if err := b.request("write", key, 0, func(ctx context.Context) (err error) {
		upload, err = b.client.NewMultipartUpload(ctx, b.name, key, b.putOptions(content.Mark))
		return err
	}); err != nil {
		return err
	}
	defer func() {
		if err != nil && !errors.Is(err, ErrUnavailable) {
			b.abortUpload(key, upload)
		}
	}()
	var parts []minio.CompletePart
	buffer := make([]byte, max(partSize, content.Size/maxParts+1))
	for offset := int64(0); offset < content.Size; offset += int64(len(buffer)) {
		data := buffer[:min(int64(len(buffer)), content.Size-offset)]
		if err := content.fill(data, offset); err != nil {
			return err
		}
		if err := b.request("write", key, len(data), func(ctx context.Context) error {
			options := minio.PutObjectPartOptions{DisableContentSha256: true}
			options.Md5Base64, options.Sha256Hex = checksums(data)
			part, err := b.client.PutObjectPart(ctx, b.name, key, upload, len(parts)+1, bytes.NewReader(data), int64(len(data)), options)
			parts = append(parts, minio.CompletePart{PartNumber: len(parts) + 1, ETag: part.ETag})
			return err
		}); err != nil {
			return err
		}
	}
	// Joining the parts can take minutes.
	return b.request("write", key, len(parts)*bytesPerTimeout, func(ctx context.Context) error {
		_, err := b.client.CompleteMultipartUpload(ctx, b.name, key, upload, parts, condition)
		return err
	})
}

// abortUploads frees the parts that earlier attempts have left, which no listing of objects shows.
// That takes permissions of its own, and is no reason to hold data back.
func (b *Bucket) abortUploads(key string) {
	var found minio.ListMultipartUploadsResult
	_ = b.request("list", key, 0, func(ctx context.Context) (err error) {
		found, err = b.client.ListMultipartUploads(ctx, b.name, key, "", "", "", 1000)
		return err
	})
	for _, upload := range found.Uploads {
		if upload.Key == key {
			b.abortUpload(key, upload.UploadID)
		}
	}
}

func (b *Bucket) abortUpload(key, upload string) {
	_ = b.request("delete", key, 0, func(ctx context.Context) error { return b.client.AbortMultipartUpload(ctx, b.name, key, upload) })
}
