package filesystem

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sort"

	"github.com/millrace/millrace/plugins/clients/s3"
)

// piece is an object that holds a file from start on.
type piece struct {
	s3.Object
	start int64
}

func (p piece) end() int64 { return p.start + p.Size }

// joined is a file's content: its staged pieces, or its one object.
type joined struct {
	bucket *s3.Bucket
	pieces []piece
}

func (j joined) size() int64 {
	if len(j.pieces) == 0 {
		return 0
	}
	return j.pieces[len(j.pieces)-1].end()
}

// mark is the same for the same objects, whoever asks.
func (j joined) mark() string {
	sum := sha256.New()
	for _, p := range j.pieces {
		fmt.Fprintln(sum, p.Key, p.Size, p.ETag)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// ReadAt takes only a range that is within the file and not empty.
func (j joined) ReadAt(data []byte, offset int64) (int, error) {
	end := offset + int64(len(data))
	first := sort.Search(len(j.pieces), func(i int) bool { return j.pieces[i].end() > offset })
	after := sort.Search(len(j.pieces), func(i int) bool { return j.pieces[i].start >= end })
	if err := forEachPiece(j.pieces[first:after], func(p piece) error {
		from, to := max(offset, p.start), min(end, p.end())
		err := j.bucket.ReadAt(p.Object, data[from-offset:to-offset], from-p.start)
		if errors.Is(err, fs.ErrNotExist) {
			// Only a fresh look may say that the whole file is gone.
			return fmt.Errorf("%s was removed while it was being read", p.Key)
		}
		return err
	}); err != nil {
		return 0, err
	}
	return len(data), nil
}

const minReadAhead, maxReadAhead = 64 << 10, 8 << 20

// readAhead turns small reads into few requests. Its window grows only while they follow each
// other, so that jumping between Parquet's columns does not fetch a file many times over.
type readAhead struct {
	content joined
	window  []byte
	start   int64
}

func (r *readAhead) ReadAt(data []byte, offset int64) (n int, _ error) {
	for n < len(data) {
		at, end := offset+int64(n), r.start+int64(len(r.window))
		if at >= r.content.size() {
			return n, io.EOF
		}
		if at < r.start || at >= end {
			length := max(minReadAhead, len(data)-n)
			if at == end {
				length = max(length, 2*len(r.window))
			}
			length = int(min(int64(length), maxReadAhead, r.content.size()-at))
			window := slices.Grow(r.window[:0], length)[:length]
			r.window = nil
			if _, err := r.content.ReadAt(window, at); err != nil {
				return n, err
			}
			r.window, r.start = window, at
		}
		n += copy(data[n:], r.window[at-r.start:])
	}
	return n, nil
}

type objectReader struct{ *io.SectionReader }

func newObjectReader(content joined) Reader {
	return objectReader{io.NewSectionReader(&readAhead{content: content}, 0, content.size())}
}

func (objectReader) Close() error { return nil }
