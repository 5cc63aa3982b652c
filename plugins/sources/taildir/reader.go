package taildir

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/formats/lines"
)

const (
	// turnSize is how much of one file is read before the next has its turn.
	turnSize = 256 << 10
	// minHole is the shortest run of zero bytes at the start of a file that is taken for a hole.
	minHole = 8

	offsetHeader = "byteoffset"
)

var errStopping = errors.New("the agent is stopping")

// compressedStarts are the first bytes of gzip, Zstandard, xz, bzip2, LZ4 and zip files.
var compressedStarts = []string{"\x1F\x8B\x08", "\x28\xB5\x2F\xFD", "\xFD7zXZ\x00", "BZh91AY&SY", "\x04\x22\x4D\x18", "PK\x03\x04"}

// reader sends what the trails have gained. Files that gained little share a batch.
type reader struct {
	*source
	intake component.Intake
	batch  *event.Batch
	// steps are the positions that the batch leads to.
	steps []step
	// isRescuing says that the batch's events cannot be read again.
	isRescuing bool
	// buffer, head and end are what fetch has read.
	buffer, head, end []byte
	// headers are those of every event in this turn.
	headers                []header
	addsOffset, addsPieces bool
	digits                 []byte
}

type header struct{ name, value string }

func newReader(s *source, intake component.Intake) *reader {
	return &reader{source: s, intake: intake, batch: event.NewBatch()}
}

// read gives the queued trails turns until they have no more, or the next look is due. It
// reports whether any had something to send, and fails only if the agent takes no more.
func (r *reader) read(ctx context.Context, until time.Time) (gained bool, err error) {
	for busy := true; busy && ctx.Err() == nil; busy = busy && time.Now().Before(until) {
		busy = false
		eldest := map[string]*trail{}
		for _, t := range r.tracker.queue {
			// Files that are both still being written are not generations of one log.
			if older := eldest[t.family]; older != nil && older.changedAt.Sub(t.foundAt) < handover {
				continue
			}
			if t.ready && ctx.Err() == nil {
				before := t.read.Offset
				if err := r.turn(t); err != nil {
					return gained, err
				}
				gained, busy = gained || t.read.Offset > before, busy || t.ready
			}
			if (t.ready || t.holdsBack) && eldest[t.family] == nil {
				eldest[t.family] = t
			}
		}
	}
	if cap(r.buffer) > 2*turnSize {
		r.buffer = nil
	}
	return gained, r.flush()
}

// rescue sends what is not safe yet of the files that no later run could find, as events that
// cannot be read again, so that a memory channel saves them. Those already under way would be
// repeated by that, so they first get some time to arrive.
func (r *reader) rescue(patience time.Duration) {
	r.tracker.look()
	deadline := time.Now().Add(patience)
	r.isRescuing = true
	for _, t := range r.tracker.trails {
		if t.state != detached {
			continue
		}
		for !r.ledger.isSafe(t) && time.Now().Before(deadline) {
			time.Sleep(minSaveInterval)
		}
		t.read = r.ledger.safeMark(t)
		for t.ready, t.ending = t.hasUnread(), closed; t.ready; {
			if r.turn(t) != nil {
				return
			}
		}
		if r.flush() != nil {
			return
		}
	}
}

// turn sends the next events of a trail, and says in it whether there are more.
func (r *reader) turn(t *trail) error {
	file, err := t.open()
	if err == nil {
		err = r.send(t, file)
		r.tracker.handles.done(t, file)
	}
	if errors.Is(err, errStopping) {
		return err
	}
	if t.problem = err; err != nil {
		t.ready, t.verified, t.holdsBack = false, false, errors.Is(err, errMoved)
	} else if !t.hasUnread() {
		t.ready, t.holdsBack = false, false
	}
	return nil
}

func (r *reader) send(t *trail, file *os.File) error {
	if waits, err := r.staysUnfinished(t, file); waits || err != nil {
		t.ready = false
		return err
	}
	r.prepareHeaders(t)
	for size, start := int64(turnSize), t.read.Offset; t.read.Offset == start; size *= 2 {
		end, ending := start+size, growing
		if end >= t.stamp.size {
			end, ending = t.stamp.size, t.ending
		}
		data, at, err := r.fetch(t, file, end)
		if err != nil {
			return err
		}
		if r.skipCompressed(t) {
			return r.leap(t, file)
		}
		if at, err = r.cut(t, data, at, ending); err != nil {
			return err
		}
		if end == t.stamp.size {
			if t.ready = false; at < len(data) {
				r.wait(t, data[at:])
			}
			break
		}
	}
	return nil
}

// fetch reads a trail up to end. What is unread starts at the index at, behind a window of
// what was read before. The fingerprint is checked last, so a truncation cannot slip in after it.
func (r *reader) fetch(t *trail, file *os.File, end int64) (data []byte, at int, err error) {
	at = int(min(t.read.Offset, window))
	size := at + int(end-t.read.Offset)
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	size = int(t.read.headSize())
	r.head, r.end = slices.Grow(r.head[:0], size)[:size], slices.Grow(r.end[:0], size)[:size]
	err = cmp.Or(readRange(file, r.buffer, t.read.Offset-int64(at)), readRange(file, r.head, 0), readRange(file, r.end, t.read.Size-int64(size)))
	if err != nil {
		return nil, 0, err
	}
	if checksum(r.buffer[:at]) != t.read.Tail || checksum(r.head) != t.read.Head || checksum(r.end) != t.read.End {
		return nil, 0, errMoved
	}
	return r.buffer, at, nil
}

// cut adds the events in data from the index at, and returns the index behind the last.
func (r *reader) cut(t *trail, data []byte, at int, end ending) (int, error) {
	base := t.read.Offset - int64(at)
	advance := func() {
		if offset := base + int64(at); offset > t.read.Offset {
			t.read.Offset, t.read.Tail, t.waitingSince = offset, checksum(data[max(0, at-window):at]), time.Time{}
			r.steps = append(r.steps, step{t.record, t.read})
		}
	}
	at += r.preamble(t, data[:at], data[at:])
	for now := time.Now().UnixMilli(); at < len(data); {
		body, size, isPiece := r.framer.next(data[at:], end)
		if size == 0 {
			break
		}
		r.batch.Add(now, body)
		if isPiece || r.addsOffset || len(r.headers) > 0 {
			r.addHeaders(t, base+int64(at), isPiece)
		}
		if end == overdue {
			end = growing // The events behind this one have not waited yet.
		}
		if at += size; r.batch.Size() >= event.TargetSize {
			advance()
			if err := r.flush(); err != nil {
				return at, err
			}
			now = time.Now().UnixMilli()
		}
	}
	advance()
	return at, nil
}

// preamble is the size of what comes before the next line and belongs to none.
func (r *reader) preamble(t *trail, before, unread []byte) int {
	zeros := func(data []byte) int { return len(data) - len(bytes.TrimLeft(data, "\x00")) }
	markSize := r.framer.Begin(r.head)
	if markSize > 0 && t.read.Offset == 0 {
		return markSize
	}
	// A hole is left when a file is truncated under a writer that does not append.
	if zeros(r.head) >= minHole && zeros(before) == len(before) {
		return zeros(unread)
	}
	// The ending of a line that was sent without it is not an empty line.
	if t.read.Offset > int64(markSize) && !r.framer.EndsLine(before) {
		if line, size := r.framer.Cut(unread[:min(len(unread), lines.MaxEnding)]); len(line) == 0 {
			return size
		}
	}
	return 0
}

func (r *reader) addHeaders(t *trail, offset int64, isPiece bool) {
	for _, h := range r.headers {
		r.batch.AddHeader(h.name, h.value)
	}
	if r.addsOffset {
		r.digits = strconv.AppendInt(r.digits[:0], offset, 10)
		r.batch.AddHeaderBytes([]byte(offsetHeader), r.digits)
	}
	if !isPiece {
		return
	}
	if r.addsPieces {
		r.batch.AddHeader(lines.PieceHeader, "true")
	}
	if r.setup.Counters.Get("line_pieces").Add(1); !t.warned {
		t.warned = true
		r.setup.Log.Warn("a line is longer than the limit, and is sent in pieces; raise maxEventBytes to keep such lines whole",
			"file", string(t.Path), "offset", offset, "limit", r.config.MaxEventBytes)
	}
}

// prepareHeaders lets the path override a group's header, and that the offset, as in Flume.
func (r *reader) prepareHeaders(t *trail) {
	r.headers = r.headers[:0]
	for _, name := range slices.Sorted(maps.Keys(t.group.headers)) {
		if !r.config.PathHeader || name != r.config.PathHeaderKey {
			r.headers = append(r.headers, header{name, t.group.headers[name]})
		}
	}
	if r.config.PathHeader {
		r.headers = append(r.headers, header{r.config.PathHeaderKey, string(t.Name)})
	}
	isFree := func(name string) bool {
		return !slices.ContainsFunc(r.headers, func(h header) bool { return h.name == name })
	}
	r.addsOffset, r.addsPieces = r.config.OffsetHeader && isFree(offsetHeader), isFree(lines.PieceHeader)
}

// wait notes that a trail ends with an unfinished event.
func (r *reader) wait(t *trail, rest []byte) {
	_, size := r.framer.Cut(rest)
	t.waitingAt, t.unfinishedLine = t.stamp.size, size == 0
	if size > 0 && t.waitingSince.IsZero() {
		t.waitingSince = r.now()
	}
}

// staysUnfinished looks only at what a long, unfinished line has gained, which keeps one
// that grows slowly from being read again and again.
func (r *reader) staysUnfinished(t *trail, file *os.File) (bool, error) {
	if !t.unfinishedLine || t.ending == closed || t.waitingAt-t.read.Offset < turnSize ||
		t.stamp.size-t.read.Offset > int64(r.config.MaxEventBytes) {
		return false, nil
	}
	// It goes back to an even offset, for the sake of UTF-16.
	from := t.waitingAt &^ 1
	gained, head := make([]byte, t.stamp.size-from), make([]byte, lines.MaxEnding)
	if err := errors.Join(readRange(file, gained, from), readRange(file, head, 0)); err != nil {
		return false, err
	}
	r.framer.Begin(head)
	if _, size := r.framer.Cut(gained); size > 0 {
		return false, nil
	}
	t.waitingAt = t.stamp.size
	return true, nil
}

// skipCompressed reports whether a trail is an archive, which a pattern such as app.log.*
// often matches. Its lines were sent before it was made.
func (r *reader) skipCompressed(t *trail) bool {
	if !slices.ContainsFunc(compressedStarts, func(start string) bool { return bytes.HasPrefix(r.head, []byte(start)) }) {
		return false
	}
	if t.read.Offset == 0 {
		r.setup.Counters.Get("files_compressed").Add(1)
		r.setup.Log.Warn("a compressed file matches the pattern, and is not read", "file", string(t.Path))
	}
	return true
}

// leap moves a trail to its end.
func (r *reader) leap(t *trail, file *os.File) error {
	end, err := markAt(file, t.stamp.size, t.stamp)
	if err == nil {
		t.read, r.steps = end, append(r.steps, step{t.record, end})
	}
	return err
}

func (r *reader) flush() error {
	if len(r.steps) == 0 {
		return nil
	}
	steps := r.steps
	r.steps = nil
	switch {
	case r.isRescuing:
		if r.batch.Len() > 0 && r.intake.Send(r.batch, nil) != nil {
			return errStopping
		}
		r.ledger.overtake(steps[len(steps)-1])
	case r.batch.Len() == 0:
		r.ledger.expect(steps)()
	case r.intake.Send(r.batch, r.ledger.expect(steps)) != nil:
		return errStopping
	}
	r.batch.Release()
	r.batch = event.NewBatch()
	return nil
}
