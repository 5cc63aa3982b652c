package spooldir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/millrace/millrace/core/beat"
)

const (
	// checkpointInterval is the shortest time between two syncs of the positions.
	checkpointInterval = 50 * time.Millisecond
	// retireRetry is how often a file that cannot be renamed is tried, and how long a bookkeeper rests.
	retireRetry = time.Second
	// doomedPrefix starts the hidden name of a file that is about to be deleted.
	doomedPrefix = ".millrace-"
)

// bookkeeper moves and saves positions and retires files, with one sync for all that
// became safe since its last turn.
type bookkeeper struct {
	*ledger
	// stuck holds the delivered files that could not be retired.
	stuck   []*trackedFile
	retryAt time.Time
	// reuses is the last number given to each name that was used again.
	reuses map[string]int
}

// startBookkeeper returns a function that takes a last turn and reports its outcome.
func (l *ledger) startBookkeeper() (stop func() error) {
	b := &bookkeeper{ledger: l, reuses: map[string]int{}}
	stopping, stopped := make(chan struct{}), make(chan error)
	go func() {
		for pause := checkpointInterval; ; {
			var promised <-chan struct{}
			if b.isSettled() {
				promised, pause = b.promised, max(pause, retireRetry)
			}
			select {
			case <-stopping:
				b.turn()
				stopped <- l.save()
				return
			case <-promised:
				pause = checkpointInterval
			case <-beat.After(pause):
				// However many files are watched, saving takes a small part of the time.
				pause = max(checkpointInterval, 4*b.turn())
			}
		}
	}()
	return sync.OnceValue(func() error {
		close(stopping)
		return <-stopped
	})
}

// turn returns how long it spent on saving.
func (b *bookkeeper) turn() time.Duration {
	delivered := b.advance()
	retries := len(b.stuck) > 0 && time.Now().After(b.retryAt)
	if retries {
		delivered, b.stuck = append(b.stuck, delivered...), nil
	}
	// New names are saved before they are given, so that no crash hides a file that
	// must still be watched or deleted.
	for _, file := range delivered {
		b.plan(file)
	}
	began := time.Now()
	b.setup.Health.Report("saving positions", b.save())
	saving := time.Since(began)

	var failure error
	for _, file := range delivered {
		if err := b.retire(file); err != nil {
			b.stuck, failure = append(b.stuck, file), cmp.Or(failure, err)
		}
	}
	if failure != nil || retries {
		b.retryAt = time.Now().Add(retireRetry)
		b.setup.Health.Report("retiring delivered files", failure)
	}
	return saving
}

// plan chooses the name that a delivered file will get.
func (b *bookkeeper) plan(file *trackedFile) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if file.Retired != nil || b.config.usesMarkers() {
		return
	}
	name := string(file.Name)
	if b.config.deletes() {
		// A file goes by way of a hidden name, where it can be watched like any other.
		name = filepath.Join(filepath.Dir(name), fmt.Sprintf("%s%x", doomedPrefix, rand.Uint64()))
	}
	file.Retired, b.dirty = []byte(b.freeName(name)), true
}

// freeName is name with the suffix, and with a number if an earlier file has that.
func (b *bookkeeper) freeName(name string) string {
	free := name + b.config.Suffix
	for b.exists(free) {
		b.reuses[name]++
		free = fmt.Sprintf("%s.%d%s", name, b.reuses[name], b.config.Suffix)
	}
	return free
}

func (b *bookkeeper) exists(name string) bool {
	_, err := os.Lstat(b.config.path(name))
	return err == nil
}

// retire marks or renames a delivered file, unless it has changed, and ends its claim.
func (b *bookkeeper) retire(file *trackedFile) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dirty = true
	name := string(file.Name)
	if b.waiting[name] == file {
		info, err := os.Stat(b.config.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist) || err == nil && stampOf(info) != file.stamp:
			// The reader will find out what became of it.
			file.Retired, file.busy = nil, false
			return nil
		case err != nil:
		case b.config.usesMarkers():
			err = b.writeMarker(name, file.position)
		case b.exists(string(file.Retired)):
			err = fmt.Errorf("%s appeared just before the renaming", b.config.path(string(file.Retired)))
		default:
			err = b.setup.Disk.Rename(b.config.path(name), b.config.path(string(file.Retired)))
			b.changed(b.config.path(name))
		}
		if err != nil {
			file.Retired = nil
			return err
		}
		delete(b.waiting, name)
		b.setup.Counters.Get("files_completed").Add(1)
	}
	file.busy = false
	if file.Retired != nil {
		b.watch(file)
	}
	return nil
}
