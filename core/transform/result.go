package transform

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/sdk/abi"
)

const (
	// maxEventSize leaves the largest body room for headers.
	maxEventSize   = event.MaxFromFile + 1<<20
	maxMessageSize = 2 << 10
	// A field or a failure costs the host far more than the few bytes that it costs a guest.
	maxFields       = 100_000
	failureOverhead = 256
)

var (
	errVerdictIndex = errors.New("its verdicts are out of order, or name a record or stage that it was not given")
	errOutputSize   = errors.New("it gave out more in one call than its memory may hold (sandbox.memory); raise that, or let the source cut smaller events")
	errFieldCount   = fmt.Errorf("it set or removed over %d headers of one event", maxFields)
	errEventSize    = fmt.Errorf("it gave out an event over the limit of %d MB", event.MaxFromFile/1_000_000)
)

// result is what one call made of its events, copied out of the guest's memory.
type result struct {
	// passed is not from the pool of batches, which would make each as large as the largest.
	passed event.Batch
	// failed holds the event of each failure, if they are to be dead letters.
	failed   event.Batch
	failures []failure
	// filtered counts by stage.
	filtered []int64
	stack    string
	// overhead is what the failures hold beside their events.
	overhead int

	patcher abi.Patcher
}

type failure struct {
	stage   *stage
	reason  string
	crashed bool
}

var results = sync.Pool{New: func() any { return new(result) }}

func newResult(s *step) *result {
	r := results.Get().(*result)
	r.filtered = append(r.filtered, make([]int64, len(s.stages))...)
	return r
}

func (r *result) release() {
	if r.passed.IsWorthKeeping() {
		r.passed.Reset()
		*r = result{passed: r.passed, filtered: r.filtered[:0], patcher: r.patcher}
		results.Put(r)
	}
}

// apply carries out verdicts, which are not trusted, on the events that they are about.
func (r *result) apply(s *step, events span, verdicts []byte) *fault {
	// A few bytes of verdict can stand for a whole body, so the guest's own memory does not bound this.
	budget := int(s.limits.Memory) + len(events.bytes())
	// Grown bit by bit, the rows of one large file would leave several times their size as garbage.
	r.passed.Grow(0, len(verdicts))
	current, unanswered := events.from, events.from
	var verdict abi.Verdict
	for len(verdicts) > 0 {
		var err error
		if verdicts, err = verdict.Cut(verdicts); err != nil {
			return &fault{err, current}
		}
		index := events.from + int(verdict.Index)
		if index < current || index >= events.to || int(verdict.Stage) >= len(s.stages) {
			return &fault{errVerdictIndex, current}
		}
		if index > unanswered {
			r.passed.AppendRange(events.batch, unanswered, index)
		}
		current, unanswered = index, index+1
		if err := r.carryOut(s, &verdict, events.batch.At(index)); err != nil {
			return &fault{err, current}
		}
		if r.passed.Size()+r.failed.Size()+r.overhead > budget {
			return &fault{errOutputSize, current}
		}
	}
	r.passed.AppendRange(events.batch, unanswered, events.to)
	return nil
}

func (r *result) carryOut(s *step, verdict *abi.Verdict, input event.Event) error {
	destination := &r.passed
	switch verdict.Kind {
	case abi.Drop:
		r.filtered[verdict.Stage]++
		return nil
	case abi.Fail:
		reason := clip(verdict.Reason)
		r.overhead += failureOverhead + len(reason)
		if destination = r.fail(s, failure{s.stages[verdict.Stage], reason, verdict.Flags&abi.Crashed != 0}); destination == nil {
			return nil
		}
	}
	if hasTooMany(verdict.Record.Fields()) {
		return errFieldCount
	}
	body, base := verdict.Record.Body(), abi.Fields(nil)
	if verdict.Flags&abi.KeepBody != 0 {
		body = input.Body()
	}
	if verdict.Flags&abi.KeepFields != 0 {
		base = abi.Record(input).Fields()
	}
	before := destination.Size()
	destination.Add(input.Time(), body)
	if patch := verdict.Record.Fields(); onlyAdds(base, patch) {
		destination.AddEncodedHeaders(base)
		destination.AddEncodedHeaders(patch)
	} else {
		kept, added := r.patcher.Apply(base, patch)
		for _, field := range kept {
			destination.AddHeaderBytes(field.Name, field.Value)
		}
		addHeaders(destination, added)
	}
	if destination.Size()-before > maxEventSize {
		return errEventSize
	}
	return nil
}

func hasTooMany(fields abi.Fields) bool {
	if len(fields) <= maxFields*abi.FieldHeaderSize {
		return false
	}
	for count := 0; count < maxFields && len(fields) > 0; count++ {
		_, fields = fields.Next()
	}
	return len(fields) > 0
}

// clip makes a guest's text fit for a message.
func clip[T string | []byte](text T) string {
	return strings.ToValidUTF8(string(text[:min(len(text), maxMessageSize)]), "\uFFFD")
}

// fail notes a failure, and returns the batch that its event belongs in, if any.
func (r *result) fail(s *step, failed failure) *event.Batch {
	r.failures = append(r.failures, failed)
	switch s.onError {
	case deadLetter:
		return &r.failed
	case pass:
		return &r.passed
	}
	return nil
}
