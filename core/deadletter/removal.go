package deadletter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/core/journal"
)

// End is the ID that the next letter will get.
func (s *Store) End() uint64 { return s.journal.End() }

// Count says from the IDs alone how many letters remain, damaged ones included. It is -1 while
// one place's letters have gone from among those of others.
func (s *Store) Count() int64 {
	m := s.marks.Load()
	first := max(s.journal.Start(), m.GoneBefore[""])
	for _, id := range m.GoneBefore {
		if id > first {
			return -1
		}
	}
	earlier, _ := slices.BinarySearch(m.Gone, first)
	return int64(s.journal.Written()-first) - int64(len(m.Gone)-earlier)
}

// Purge deletes the chosen letters.
func (s *Store) Purge(selection Selection) error {
	end := s.End()
	if len(selection.IDs) == 0 && selection.Place == "" {
		// Deleting comes first, since a full disk has no room for a mark.
		if err := s.journal.Discard(end); err != nil {
			return fmt.Errorf("purging the dead letters: %w", err)
		}
	}
	if err := s.Remove(selection, end); err != nil {
		return err
	}
	return s.Reclaim()
}

// Remove marks the chosen letters with IDs below before as gone.
func (s *Store) Remove(selection Selection, before uint64) error {
	defer s.checkRoom()
	if err := s.mark(func(m *marks) *marks { return m.without(selection, before) }); err != nil {
		return err
	}
	return s.journal.Discard(s.marks.Load().GoneBefore[""])
}

// Reclaim gives back the space of the letters that are older than all that remain.
func (s *Store) Reclaim() error {
	oldest := s.End()
	for letter, err := range s.All() {
		// Damaged bytes have been copied aside, but nothing else that is unread may go.
		if _, isDamage := errors.AsType[*journal.Damage](err); isDamage {
			continue
		} else if err != nil {
			return err
		}
		oldest = min(oldest, letter.ID)
		break
	}
	return s.Remove(Selection{}, oldest)
}

// Request queues a replay of the chosen letters that the store has now. It outlasts a restart.
func (s *Store) Request(selection Selection, at string) error {
	replay := Replay{selection, at, s.End()}
	return s.mark(func(m *marks) *marks {
		next := *m
		next.Replays = append(slices.Clip(m.Replays), replay)
		return &next
	})
}

// Replays lists the replays that wait, oldest first. While there is one, the store
// may grow to twice its bound, so that letters which fail again never hold it back.
func (s *Store) Replays() []Replay { return s.marks.Load().Replays }

// Finish takes the oldest replay off the queue.
func (s *Store) Finish() error {
	defer s.checkRoom()
	return s.mark(func(m *marks) *marks {
		next := *m
		next.Replays = m.Replays[1:]
		return &next
	})
}

func (s *Store) mark(change func(*marks) *marks) error {
	s.markMu.Lock()
	defer s.markMu.Unlock()
	next := change(s.marks.Load())
	encoded, _ := json.Marshal(next) // Numbers and strings always encode.
	if present, _ := json.Marshal(s.marks.Load()); bytes.Equal(encoded, present) {
		return nil
	}
	number := s.marksJournal.End()
	if err := s.marksJournal.Append(journal.Entry{Count: 1, Data: encoded}); err != nil {
		return fmt.Errorf("marking dead letters: %w", err)
	}
	s.marks.Store(next)
	// The change is made, and a caller that saw an error would make it again. Earlier
	// entries do no harm, and go with the next change.
	_ = s.marksJournal.Discard(number)
	return nil
}
