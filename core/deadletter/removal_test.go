package deadletter

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/journal"
)

func TestTheLettersThatRemainAreThoseThatWereNotRemoved(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		s, err := Open(dir, Options{})
		must(t, err)
		var want []Stored
		byPlace := false
		for range 6 {
			place := rapid.SampledFrom([]string{"", "p", "q"}).Draw(t, "place")
			selection := Selection{Place: place, IDs: slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Uint64Range(1, 9), 0, 2).Draw(t, "ids")))}
			switch rapid.IntRange(0, 4).Draw(t, "action") {
			case 0, 1:
				letters := numbered(0, 3)
				for i := range letters {
					letters[i].Place = []string{"p", "q"}[i%2]
					want = append(want, Stored{Letter: letters[i], ID: s.End() + uint64(i)})
				}
				must(t, s.Keep(context.Background(), letters))
			case 2:
				must(t, s.Purge(selection))
				want = slices.DeleteFunc(want, selection.Has)
			case 3:
				before := rapid.Uint64Range(1, s.End()).Draw(t, "before")
				must(t, s.Remove(selection, before))
				want = slices.DeleteFunc(want, Replay{Selection: selection, Before: before}.Has)
			case 4:
				must(t, s.Close())
				s, err = Open(dir, Options{})
				must(t, err)
			}
			if byPlace = byPlace || place != ""; s.Count() != int64(len(want)) && (s.Count() != -1 || !byPlace) {
				t.Fatalf("it counts %d letters, want %d", s.Count(), len(want))
			}
		}
		must(t, s.Close())
		var got []Stored
		for letter, err := range Read(dir) {
			must(t, err)
			got = append(got, letter)
		}
		if !slices.EqualFunc(got, want, func(a, b Stored) bool { return a.ID == b.ID && a.Place == b.Place }) {
			t.Fatalf("got %d letters, want %d", len(got), len(want))
		}
	})
}

func TestAFullStoreDoesNotHoldAReplayBack(t *testing.T) {
	dir := newDir(t)
	s := open(t, dir, Options{})
	must(t, s.Keep(t.Context(), numbered(1, 100)))
	size := s.journal.Size()
	must(t, s.Close())

	s = open(t, dir, Options{MaxBytes: size})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if s.Keep(ended, numbered(101, 1)) == nil {
		t.Fatal("the store is not full")
	}
	must(t, s.Request(Selection{}, ""))
	must(t, s.Keep(ended, numbered(101, 1)))
	must(t, s.Remove(Selection{}, 101))
	must(t, s.Finish())
	if ids, _ := collect(t, s.All()); !slices.Equal(ids, []int{101}) || s.journal.Size() >= size {
		t.Errorf("left %v, in %d bytes", ids, s.journal.Size())
	}
}

func TestAnIDThatIsGivenOutAgainHasNotGone(t *testing.T) {
	dir := newDir(t)
	s := open(t, dir, Options{})
	must(t, s.Keep(t.Context(), numbered(1, 3)))
	must(t, s.Purge(Selection{}))
	must(t, s.Close())
	segments, _ := filepath.Glob(filepath.Join(dir, "*.seg"))
	for _, segment := range segments {
		must(t, os.Remove(segment))
	}
	s = open(t, dir, Options{})
	must(t, s.Keep(t.Context(), numbered(1, 2)))
	if ids, _ := collect(t, Read(dir)); !slices.Equal(ids, []int{1, 2}) {
		t.Errorf("got %v", ids)
	}
}

// The sample has five letters, of which the first and third have gone, and a replay of the last.
func TestVersion1OfTheMarksOpens(t *testing.T) {
	var got []uint64
	for letter, err := range Read("testdata/marked-v1") {
		must(t, err)
		if got = append(got, letter.ID); letter.Queued != (letter.ID == 5) {
			t.Errorf("letter %d: queued is %v", letter.ID, letter.Queued)
		}
	}
	if !slices.Equal(got, []uint64{2, 4, 5}) {
		t.Errorf("got %v", got)
	}
}

type unableToRemove struct{ disk.Real }

func (unableToRemove) Remove(string) error { return os.ErrPermission }

func TestAReplayThatIsFinishedIsNotReportedAsFailed(t *testing.T) {
	s := open(t, newDir(t), Options{Disk: unableToRemove{}})
	// Marks this large begin a new segment, so there is an old one to remove.
	must(t, s.Request(Selection{}, strings.Repeat("x", journal.DefaultSegmentSize)))
	must(t, s.Finish())
	if len(s.Replays()) > 0 {
		t.Error("the replay is still queued")
	}
}
