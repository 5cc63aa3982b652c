package kafka

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

type partitionID struct {
	topic  string
	number int32
}

// ledger knows, for each partition of this member, the offset before which all is safe.
type ledger struct {
	mu     sync.Mutex
	claims map[partitionID]*claim
	// moved is signalled when there is something new to commit.
	moved chan struct{}
}

// claim is a partition from its assignment to its revocation. A receipt that comes later
// changes a claim that is no longer listed, so it moves neither another member's offset nor
// that of a later assignment to this one.
type claim struct {
	// next is the offset that should be read next, or negative if that is not known.
	next int64
	// first is next as it was at the assignment.
	first int64
	// open are in the order of reading, and the first is not safe.
	open            []*span
	safe, committed kgo.EpochOffset
}

// span is the records of one partition in one batch.
type span struct {
	claim *claim
	end   kgo.EpochOffset
	safe  bool
}

type offsets = map[string]map[int32]kgo.EpochOffset

func newLedger() *ledger {
	return &ledger{claims: map[partitionID]*claim{}, moved: make(chan struct{}, 1)}
}

// assign begins a claim. With pin, its first offset is to be committed.
func (l *ledger) assign(id partitionID, first int64, pin bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &claim{next: first, first: first}
	if l.claims[id] = c; pin {
		c.safe, c.committed = kgo.EpochOffset{Epoch: -1, Offset: first}, kgo.EpochOffset{Offset: -1}
		l.signal()
	}
}

func (l *ledger) revoke(partitions map[string][]int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			delete(l.claims, partitionID{topic, number})
		}
	}
}

// forget ends the claims on all partitions of these topics.
func (l *ledger) forget(topics []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.claims, func(id partitionID, _ *claim) bool { return slices.Contains(topics, id.topic) })
}

// read notes records that end before an offset, and returns where they should have begun.
func (l *ledger) read(id partitionID, end kgo.EpochOffset) (s *span, expected int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.claims[id]
	if c == nil {
		c = &claim{next: -1}
	}
	s, expected = &span{claim: c, end: end}, c.next
	c.open, c.next = append(c.open, s), end.Offset
	return s, expected
}

// settle takes spans in any order.
func (l *ledger) settle(spans []*span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range spans {
		s.safe = true
		for c := s.claim; len(c.open) > 0 && c.open[0].safe; c.open = c.open[1:] {
			c.safe = c.open[0].end
		}
	}
	l.signal()
}

func (l *ledger) signal() {
	select {
	case l.moved <- struct{}{}:
	default:
	}
}

// isSettled reports whether all that was read of these partitions is safe.
func (l *ledger) isSettled(partitions map[string][]int32) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			if c := l.claims[partitionID{topic, number}]; c != nil && len(c.open) > 0 {
				return false
			}
		}
	}
	return true
}

// positions returns each partition's first offset that is not safe, negative if not known.
func (l *ledger) positions() map[partitionID]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	positions := map[partitionID]int64{}
	for id, c := range l.claims {
		positions[id] = cmp.Or(c.safe.Offset, c.first)
	}
	return positions
}

// due returns the offsets to commit, and what to call once they are.
func (l *ledger) due() (due offsets, committed func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	due, byClaim := offsets{}, map[*claim]kgo.EpochOffset{}
	for id, c := range l.claims {
		if c.safe != c.committed {
			if due[id.topic] == nil {
				due[id.topic] = map[int32]kgo.EpochOffset{}
			}
			due[id.topic][id.number], byClaim[c] = c.safe, c.safe
		}
	}
	return due, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for c, offset := range byClaim {
			c.committed = offset
		}
	}
}
