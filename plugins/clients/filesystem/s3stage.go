package filesystem

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/plugins/clients/s3"
)

const (
	// stagingFolder and the names of pieces begin with _, which hides them from Hive and Spark.
	stagingFolder = "_staged"
	claimSuffix   = ".claim"

	// requestsAtOnce is how many pieces of one file are read or removed side by side.
	requestsAtOnce = 16
)

// stage is where a file is until it becomes an object. For FOLDER/NAME that is:
//
//	FOLDER/_staged/NAME.claim          empty; made first and removed last, it makes the name one writer's
//	FOLDER/_staged/NAME.claim-bid-ID   empty; is there for a moment, while the claim is being made
//	FOLDER/_staged/NAME.parts/_OFFSET  a piece: what one sync has made durable
//	FOLDER/_staged/NAME.parts/_done    empty; says that the pieces are being removed
type stage struct {
	bucket *s3.Bucket
	name   string
}

func (s stage) key(suffix string) string {
	folder, name := path.Split(keyOf(s.name))
	return folder + stagingFolder + "/" + name + suffix
}

func (s stage) piecePrefix() string { return s.key(".parts/") }

func (s stage) pieceKey(offset int64) string { return fmt.Sprintf("%s_%015d", s.piecePrefix(), offset) }

// doneKey sorts last, so that a listing which misses a removed piece has it.
func (s stage) doneKey() string { return s.piecePrefix() + "_done" }

func (s stage) claim() error {
	// SeaweedFS reads one as a slash in a key but not in a listing, so the pieces would never be found.
	if strings.Contains(s.name, `\`) {
		return fmt.Errorf("%w as %.200q: some servers take a backslash for a slash", s3.ErrBadKey, s.name)
	}
	if err := s3.CheckKey(s.pieceKey(0)); err != nil {
		return err
	}
	return s.bucket.Claim(s.key(claimSuffix))
}

// find returns the pieces in order. It ends a removal, or a bid, that was cut short.
func (s stage) find() ([]piece, error) {
	objects, err := s.bucket.List(s.piecePrefix(), 0)
	if err != nil {
		return nil, err
	}
	var pieces []piece
	for _, object := range objects {
		if start, err := strconv.ParseInt(strings.TrimPrefix(object.Key, s.piecePrefix()+"_"), 10, 64); err == nil {
			pieces = append(pieces, piece{object, start})
		}
	}
	if slices.ContainsFunc(objects, func(o s3.Object) bool { return o.Key == s.doneKey() }) {
		if err := s.sweep(pieces); err != nil {
			return nil, err
		}
		return nil, &fs.PathError{Op: "open", Path: s.name, Err: fs.ErrNotExist}
	}
	if len(pieces) == 0 {
		if err := s.bucket.DropBids(s.key(claimSuffix)); err != nil {
			return nil, err
		}
		_, err := s.bucket.Stat(s.key(claimSuffix))
		return nil, err
	}
	var end int64
	for _, p := range pieces {
		if p.start != end {
			return nil, fmt.Errorf("the staged object %s has been removed; restore it, or take what is left in %s and remove that", s.pieceKey(end), s.piecePrefix())
		}
		end = p.end()
	}
	return pieces, nil
}

// discard removes the file in one step, as far as find can tell.
func (s stage) discard(pieces []piece) error {
	if len(pieces) > 1 {
		if err := s.bucket.Put(s.doneKey(), nil); err != nil {
			return err
		}
		return s.sweep(pieces)
	}
	if err := s.removePieces(pieces); err != nil {
		return err
	}
	return s.bucket.Delete(s.key(claimSuffix))
}

func (s stage) sweep(pieces []piece) error {
	if err := s.removePieces(pieces); err != nil {
		return err
	}
	if err := s.bucket.Delete(s.doneKey()); err != nil {
		return err
	}
	return s.bucket.Delete(s.key(claimSuffix))
}

func (s stage) removePieces(pieces []piece) error {
	return forEachPiece(pieces, func(p piece) error { return s.bucket.Delete(p.Key) })
}

// forEachPiece begins no further request once one has failed.
func forEachPiece(pieces []piece, request func(piece) error) error {
	requests, going := errgroup.WithContext(context.Background())
	requests.SetLimit(requestsAtOnce)
	for _, p := range pieces {
		if going.Err() != nil {
			break
		}
		requests.Go(func() error { return request(p) })
	}
	return requests.Wait()
}

// listStaged returns the files of a staging folder, as of when they were made.
func listStaged(bucket *s3.Bucket, prefix string) (entries []fs.FileInfo, _ error) {
	objects, err := bucket.List(prefix, 0)
	for _, object := range objects {
		if name, isClaim := strings.CutSuffix(s3.CutBid(object.Key), claimSuffix); isClaim {
			entries = append(entries, objectInfo{s3.Object{Key: name, Modified: object.Modified}})
		}
	}
	return slices.CompactFunc(entries, func(a, b fs.FileInfo) bool { return a.Name() == b.Name() }), err
}

// removeEmptiedFolders is for servers with real folders, such as SeaweedFS, where those of staged
// files linger and would keep the folder above them.
func removeEmptiedFolders(bucket *s3.Bucket, prefix string) error {
	objects, err := bucket.List(prefix, 0)
	for _, object := range objects {
		if err == nil && strings.HasSuffix(object.Key, "/") {
			err = bucket.Delete(object.Key)
		}
	}
	if err != nil {
		return err
	}
	return bucket.Delete(prefix)
}

// stagedWriter puts all that a sync covers into one piece, so that no write is ever torn.
type stagedWriter struct {
	stage
	size    int64
	pending []byte
}

func (w *stagedWriter) write(data []byte) error {
	w.pending = append(w.pending, data...)
	return nil
}

func (w *stagedWriter) sync() error {
	if len(w.pending) == 0 {
		return nil
	}
	return w.putPiece()
}

// finish gives an empty file an empty piece, which tells it from a bare claim.
func (w *stagedWriter) finish() error {
	if w.size == 0 {
		return w.putPiece()
	}
	return w.sync()
}

// putPiece keeps no buffer, since thousands of files may be open.
func (w *stagedWriter) putPiece() error {
	offset, data := w.size, w.pending
	w.size, w.pending = offset+int64(len(data)), nil
	return w.bucket.Put(w.pieceKey(offset), data)
}

func (w *stagedWriter) release() { w.pending = nil }
