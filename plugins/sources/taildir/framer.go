package taildir

import (
	"cmp"
	"errors"
	"io"

	"github.com/millrace/millrace/core/charset"
	"github.com/millrace/millrace/core/regex"
	"github.com/millrace/millrace/plugins/formats/lines"
	"github.com/millrace/millrace/sdk/settings"
)

// ending says what may follow the bytes at hand.
type ending int

const (
	// growing: more may be written, so an unfinished event waits.
	growing ending = iota
	// overdue: an event of several lines has waited long enough, but an unfinished line waits on.
	overdue
	// closed: nothing more is expected.
	closed
)

// framer cuts the bytes of a file into events. It keeps nothing between two events, so what
// it leaves unfinished is simply read again, and every place that it stops at can be saved.
type framer struct {
	*lines.Cutter
	maxLine   int
	multiline multiline
	// matcher is nil if each line is an event.
	matcher *regex.Matcher
	joined  []byte
}

func newFramer(c *config) (*framer, error) {
	found, err := charset.Lookup(c.InputCharset)
	if err != nil {
		return nil, settings.Errorf("inputCharset", "%v", err)
	}
	f := &framer{Cutter: lines.NewCutter(found), maxLine: c.MaxEventBytes, multiline: c.Multiline}
	f.multiline.MaxBytes = min(f.multiline.MaxBytes, c.MaxEventBytes)
	if c.Multiline.Start != nil && c.Multiline.Continuation != nil {
		return nil, settings.Errorf("multiline.continuePattern", "cannot be combined with multiline.startPattern; remove one of them")
	}
	if pattern := cmp.Or(c.Multiline.Start, c.Multiline.Continuation); pattern != nil {
		compiled, err := regex.Compile(string(*pattern))
		if err != nil {
			return nil, settings.Errorf("", "the multiline pattern: %v", err)
		}
		f.matcher = compiled.NewMatcher()
	}
	return f, nil
}

// next returns the event that data starts with, whose body is valid until the next call. Size
// is how many bytes of the file it takes, and 0 if there is no whole event yet. IsPiece says
// that the line was too long, and goes on in the next event.
func (f *framer) next(data []byte, end ending) (body []byte, size int, isPiece bool) {
	line, size, isPiece := f.Next(data, f.maxLine, end == closed)
	if size == 0 {
		return nil, 0, false
	}
	if body = f.Decode(line); f.matcher != nil && !isPiece {
		body, size = f.join(body, size, data, end)
	}
	return body, size, isPiece
}

// join adds to an event's first line, which takes size bytes of data, the lines that belong to it.
func (f *framer) join(first []byte, size int, data []byte, end ending) (body []byte, total int) {
	f.joined = append(f.joined[:0], first...)
	for count := 1; count < f.multiline.MaxLines; count++ {
		line, lineSize, isPiece := f.Next(data[size:], f.maxLine, end == closed)
		// An unfinished line that already cannot join is not waited for.
		if lineSize == 0 && end == growing && len(data) <= f.multiline.MaxBytes+lines.MaxEnding {
			return nil, 0
		}
		if lineSize == 0 || isPiece || size+lineSize > f.multiline.MaxBytes {
			break
		}
		if line = f.Decode(line); !f.continues(line) {
			break
		}
		f.joined = append(append(f.joined, '\n'), line...)
		size += lineSize
	}
	return f.joined, size
}

// continues lets a line on which the pattern gives up start an event, which loses nothing.
func (f *framer) continues(line []byte) bool {
	found, err := f.matcher.Find(line, 0)
	return err == nil && found == (f.multiline.Start == nil)
}

// lastLineStart returns size, less a line that is unfinished there. One that is longer than
// a turn counts as finished.
func (f *framer) lastLineStart(file io.ReaderAt, size int64) (int64, error) {
	head, from := make([]byte, min(size, lines.MaxEnding)), max(0, size-turnSize)
	end := make([]byte, size-from)
	if err := errors.Join(readRange(file, head, 0), readRange(file, end, from)); err != nil {
		return 0, err
	}
	f.Begin(head)
	for n := len(end); n > 0; n-- {
		if f.EndsLine(end[:n]) {
			return from + int64(n), nil
		}
	}
	if from == 0 {
		return 0, nil
	}
	return size, nil
}
