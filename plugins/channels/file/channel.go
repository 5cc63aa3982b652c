package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/journal"
)

// drainTime lets sinks that keep up leave an empty channel, and keeps a backlog from
// delaying a stop.
const drainTime = time.Second

var errNotOpen = errors.New("the file channel is not open")

type channel struct {
	dir   string
	setup *component.Setup

	lock     *flock.Flock
	journal  *journal.Journal
	position *position
	// unnoted is the list of folders, until it is saved.
	unnoted []string
	// uncheckedRoom is how many bytes may be stored before free space is looked at again.
	uncheckedRoom atomic.Int64

	// life ends at Close, which waits for all that is busy with the files.
	life context.Context
	end  context.CancelFunc
	busy sync.WaitGroup
	// entrance serves puts in order of arrival. untidy asks for space to be given back.
	entrance, untidy chan struct{}

	mu sync.Mutex
	// changed is broadcast whenever something below changes that someone may wait for.
	changed           sync.Cond
	isOpen, wasOpened bool
	bounds            bounds
	// events counts from the put to the commit.
	events int64
	// oldestUnread stands in for the time of the oldest event while no chunk has it: that of
	// the first put into an empty channel, or of the last event committed.
	oldestUnread int64
	// storedBytes is the journal's size, and unsyncedBytes what is on its way there.
	storedBytes, unsyncedBytes int64
	// spentBytes have been committed since space was last given back.
	spentBytes int64
	stage      stage
	// chunks are the events that have been read and not committed, oldest first. A lent
	// chunk keeps its place, so what is returned is in order again.
	chunks []*chunk
	// reader belongs to the Take that has set isReading.
	reader               reader
	isReading, hasUnread bool
}

func newChannel(dir string, limits bounds, setup *component.Setup) *channel {
	c := &channel{dir: dir, setup: setup, bounds: limits, entrance: make(chan struct{}, 1), untidy: make(chan struct{}, 1)}
	c.changed.L = &c.mu
	return c
}

func (c *channel) Open() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wasOpened {
		return errors.New("a file channel can be opened only once")
	}
	c.unnoted = c.foldersToNote()
	if err := c.claim(); err != nil {
		return err
	}
	if err := c.resume(); err != nil {
		return errors.Join(fmt.Errorf("opening the channel in %s: %w", c.dir, err), c.lock.Unlock())
	}
	c.isOpen, c.wasOpened = true, true
	c.life, c.end = context.WithCancel(context.Background())
	c.busy.Go(c.writeStaged)
	c.busy.Go(c.keepTidy)
	c.setup.Log.Info("opened", "folder", c.dir, "events", c.events)
	return nil
}

func (c *channel) claim() error {
	if err := disk.MakeFolders(c.setup.Disk, c.dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the channel's folder (%w); mend that, or give another with dataDirs", err)
	}
	c.lock = flock.New(filepath.Join(c.dir, "lock"))
	switch locked, err := c.lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("cannot lock the channel's folder: %w", err)
	case !locked:
		return fmt.Errorf("%s is locked by a channel of another running agent; stop that, or give this one dataDirs of its own", c.dir)
	}
	return nil
}

// resume reads the position and the journal's last segment, whatever the backlog's size.
func (c *channel) resume() (err error) {
	c.position, err = loadPosition(c.dir)
	if errors.Is(err, errPositionDamaged) {
		c.setup.Log.Warn("the position is lost, so all stored events are delivered, some of them again", "reason", err)
	} else if err != nil {
		return err
	}
	c.position.disk = c.setup.Disk
	if c.stage.backlog, err = openBacklog(c.setup); err != nil {
		return err
	}
	if c.journal, err = journal.Open(c.setup.Disk, journalDir(c.dir), journal.Events, c.setup.Log); err != nil {
		return err
	}
	c.journal.SetSegmentSize(c.bounds.segmentSize())

	committed := c.position.committed
	// A new event with a number that counts as committed would never be delivered.
	c.journal.SkipTo(committed[len(committed)-1].to)
	if deleted := (span{0, c.journal.Start()}); committed.countMissing(deleted) > 0 {
		// They may have been delivered, so they do not count as lost.
		c.setup.Log.Warn("events that are not noted as delivered are no longer stored: the position could not be saved, or files were deleted",
			"events", committed.countMissing(deleted))
		c.position.commit(spans{deleted})
		committed = c.position.committed
	}
	c.events = committed.countMissing(span{0, c.journal.End()})
	c.storedBytes, c.hasUnread = c.journal.Size(), true
	c.reader = reader{cursor: c.journal.Follow(committed[0].to), skipped: slices.Clone(committed)}
	// A disk that refuses these must still be drained, so they are only tried again.
	_, err = c.position.sync()
	c.setup.Health.Report(savingPosition, errors.Join(err, c.noteFolders()))
	return nil
}

// await waits, with mu held, until the channel is ready or closed or ctx ends.
func (c *channel) await(ctx context.Context, ready func() bool) {
	if !c.isOpen || ready() {
		return
	}
	defer context.AfterFunc(ctx, func() { c.update(func() {}) })()
	for c.isOpen && !ready() && ctx.Err() == nil {
		c.changed.Wait()
	}
}

func (c *channel) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

// retry repeats an activity until it works, ctx ends or the channel closes.
func (c *channel) retry(ctx context.Context, activity string, attempt func() error) error {
	err := attempt()
	if c.setup.Health.Report(activity, err); err == nil || ctx.Err() != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	_ = c.setup.Health.Retry(ctx, activity, func() error { // The disk's error says more than that of ctx.
		err = attempt()
		return err
	})
	return err
}

func (c *channel) Reconfigure(next component.Channel) (func(), error) {
	other, sameType := next.(*channel)
	if !sameType {
		return nil, errors.New("a channel's type cannot change while the agent runs")
	}
	if other.dir != c.dir {
		return nil, fmt.Errorf("the channel's folder cannot change from %s while the agent runs", c.dir)
	}
	return func() {
		defer c.uncheckedRoom.Store(0)
		c.update(func() {
			if c.bounds = other.bounds; c.isOpen {
				c.journal.SetSegmentSize(c.bounds.segmentSize())
			}
		})
	}, nil
}

// Drain waits for the syncs. Nothing is at risk after that, so the sinks get only a moment.
func (c *channel) Drain(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.await(ctx, func() bool { return c.stage.synced == c.stage.added && c.stage.backlog == nil })
	moment, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	c.await(moment, func() bool { return c.events == 0 })
}

func (c *channel) Close() error {
	wasOpen := false
	c.update(func() { wasOpen, c.isOpen = c.isOpen, false })
	if !wasOpen {
		return nil
	}
	c.end()
	c.busy.Wait()
	c.reader.cursor.Close()
	// Space is given back first, in case what is staged needs it.
	tidyErr := c.tidy()
	if tidyErr != nil {
		tidyErr = fmt.Errorf("the next start may repeat some events, because %s could not be brought up to date: %w", c.dir, tidyErr)
	}
	stageErr := c.closeStage()
	c.journal.Seal()
	err := errors.Join(stageErr, tidyErr, c.journal.Close())
	c.position.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.events > 0 {
		c.setup.Log.Warn("undelivered events stay on disk until this channel runs again", "events", c.events, "folder", c.dir)
	}
	return errors.Join(err, c.lock.Unlock())
}
