package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/millrace/millrace/plugins/clients/s3"
)

// objectStore is an S3 bucket. A file that was made by create is staged, and a rename makes an
// object of it. Until then stat does not find it, and list shows it as empty.
type objectStore struct{ bucket *s3.Bucket }

func keyOf(name string) string { return strings.TrimPrefix(name, "/") }

// prefixOf is also the key of the empty object by which Hadoop keeps a folder that has no files.
func prefixOf(folder string) string { return keyOf(strings.TrimSuffix(folder, "/") + "/") }

func (o objectStore) create(name string) (handle, error) {
	if _, err := o.bucket.Stat(keyOf(name)); err == nil {
		return nil, &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The writer outlasts this operation.
	return &stagedWriter{stage: stage{o.bucket.Within(context.Background()), name}}, stage{o.bucket, name}.claim()
}

func (o objectStore) makeFolders(name string) error {
	if _, err := o.statFolder(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return o.bucket.Put(prefixOf(name), nil)
}

func (objectStore) syncFolder(string) error { return nil }

func (o objectStore) stat(name string) (fs.FileInfo, error) {
	if name != "/" {
		if object, err := o.bucket.Stat(keyOf(name)); !errors.Is(err, fs.ErrNotExist) {
			return objectInfo{object}, err
		}
	}
	return o.statFolder(name)
}

func (o objectStore) statFolder(name string) (fs.FileInfo, error) {
	objects, err := o.bucket.List(prefixOf(name), 1)
	if err == nil && len(objects) == 0 && name != "/" {
		err = &fs.PathError{Op: "find", Path: name, Err: fs.ErrNotExist}
	}
	return objectInfo{s3.Object{Key: name + "/"}}, err
}

func (o objectStore) list(name string) (entries []fs.FileInfo, _ error) {
	prefix := prefixOf(name)
	objects, err := o.bucket.List(prefix, 0)
	if err == nil && len(objects) == 0 && name != "/" {
		err = &fs.PathError{Op: "list", Path: name, Err: fs.ErrNotExist}
	}
	for _, object := range objects {
		switch object.Key {
		case prefix:
		case prefix + stagingFolder + "/":
			staged, err := listStaged(o.bucket, object.Key)
			if err != nil {
				return nil, err
			}
			entries = append(entries, staged...)
		default:
			entries = append(entries, objectInfo{object})
		}
	}
	return entries, err
}

func (o objectStore) open(name string) (Reader, error) {
	if name == "/" {
		return nil, fmt.Errorf("%w: a bucket is not a file", ErrBadName)
	}
	// Asking for the object first lets those read it who may not list.
	if object, err := o.bucket.Stat(keyOf(name)); !errors.Is(err, fs.ErrNotExist) {
		return newObjectReader(joined{o.bucket, []piece{{Object: object}}}), err
	}
	pieces, err := stage{o.bucket, name}.find()
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = o.statFolder(name); err == nil {
			err = fmt.Errorf("%w: %s is not a file", ErrBadName, name)
		}
	}
	return newObjectReader(joined{o.bucket, pieces}), err
}

// find returns the content of a file, and what removes the file.
func (o objectStore) find(name string) (content joined, remove func() error, err error) {
	file := stage{o.bucket, name}
	if pieces, err := file.find(); !errors.Is(err, fs.ErrNotExist) {
		return joined{o.bucket, pieces}, func() error { return file.discard(pieces) }, err
	}
	object, err := o.bucket.Stat(keyOf(name))
	return joined{o.bucket, []piece{{Object: object}}}, func() error { return o.bucket.Delete(object.Key) }, err
}

func (o objectStore) rename(from, to string) error { return o.move(from, to, true) }

func (o objectStore) renameIfFree(from, to string) error { return o.move(from, to, false) }

// move can be repeated after a crash at any step, since the new object is marked with its source.
func (o objectStore) move(from, to string, mayReplace bool) error {
	content, remove, err := o.find(from)
	if err != nil {
		return err
	}
	if len(content.pieces) == 0 {
		// It was never written to, or only its claim has outlasted an earlier move.
		if err := remove(); err != nil {
			return err
		}
		return &fs.PathError{Op: "rename", Path: from, Err: fs.ErrNotExist}
	}
	if err := o.bucket.Write(keyOf(to), s3.Content{ReaderAt: content, Size: content.size(), Mark: content.mark()}, mayReplace); err != nil {
		return err
	}
	return remove()
}

func (o objectStore) remove(name string) error {
	switch _, remove, err := o.find(name); {
	case err == nil:
		return remove()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	// Where folders are real, an empty one lists as missing but shows in the one above.
	switch entries, err := o.list(name); {
	case errors.Is(err, fs.ErrNotExist):
		return o.bucket.Delete(prefixOf(name))
	case err != nil:
		return err
	case len(entries) > 0:
		return &fs.PathError{Op: "remove", Path: name, Err: syscall.ENOTEMPTY}
	}
	if err := removeEmptiedFolders(o.bucket, prefixOf(name)+stagingFolder+"/"); err != nil {
		return err
	}
	return o.bucket.Delete(prefixOf(name))
}

func (o objectStore) reclaim(name string) (fs.FileInfo, error) {
	content, _, err := o.find(name)
	return objectInfo{s3.Object{Key: name, Size: content.size()}}, err
}

// truncate drops whole writes, the last first, so that it never leaves a gap.
func (o objectStore) truncate(name string, from, to int64) error {
	if from == to {
		return nil
	}
	content, _, err := o.find(name)
	for i := len(content.pieces) - 1; err == nil && i >= 0 && content.pieces[i].end() > to; i-- {
		if content.pieces[i].start < to {
			return fmt.Errorf("%s cannot be cut at %d bytes, which is inside an object", name, to)
		}
		err = o.bucket.Delete(content.pieces[i].Key)
	}
	return err
}

func (o objectStore) close() { o.bucket.Close() }

// objectInfo is a folder if its key ends in a slash.
type objectInfo struct{ object s3.Object }

func (i objectInfo) Name() string       { return path.Base(i.object.Key) }
func (i objectInfo) Size() int64        { return i.object.Size }
func (i objectInfo) ModTime() time.Time { return i.object.Modified }
func (i objectInfo) IsDir() bool        { return strings.HasSuffix(i.object.Key, "/") }
func (objectInfo) Sys() any             { return nil }

func (i objectInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir
	}
	return 0
}
