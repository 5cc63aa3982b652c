package file

import (
	"errors"
	"fmt"
	"io"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/journal"
	"github.com/millrace/millrace/core/state"
)

// backlog is what a memory channel of this channel's name saved at its last stop.
type backlog struct {
	journal *journal.Journal
	reader  reader
	// next has been read and is yet to be stored.
	next   chunk
	copied int
	// waiting are the events that the channel does not count yet. Its lock guards this.
	waiting int64
}

// openBacklog returns nil if there is none.
func openBacklog(setup *component.Setup) (*backlog, error) {
	dir := state.BacklogDir(setup.StateDir)
	if !exists(dir) {
		return nil, nil
	}
	saved, err := journal.Open(setup.Disk, dir, journal.Events, setup.Log)
	if err != nil {
		return nil, fmt.Errorf("resuming the events saved in %s: %w", dir, err)
	}
	return &backlog{journal: saved, reader: reader{cursor: saved.Follow(saved.Start())}, waiting: int64(saved.End() - saved.Start())}, nil
}

// adoptBacklog moves the saved events into the journal, even beyond the channel's bounds.
// After an error it goes on where it was.
func (c *channel) adoptBacklog() error {
	b := c.stage.backlog
	defer b.reader.cursor.Close()
	for atEnd := false; !atEnd; {
		err := b.reader.fill(&b.next, func(damage *journal.Damage) { damage.Report(c.setup, int64(damage.Lost)) })
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return err
		}
		if err := c.storeSaved(&b.next.batch); err != nil {
			return err
		}
		b.copied += b.next.batch.Len()
		b.next.reset()
	}
	if err := b.journal.Delete(); err != nil {
		return err
	}
	c.setup.Log.Info("took over the events that a memory channel of this name saved", "events", b.copied)
	c.update(func() { c.stage.backlog = nil })
	return nil
}

func (c *channel) storeSaved(batch *event.Batch) error {
	count := func(sign int64) {
		c.update(func() {
			c.count(batch, sign)
			c.stage.backlog.waiting -= sign * int64(batch.Len())
		})
	}
	count(+1)
	err := c.store(batch, false)
	if err != nil {
		count(-1)
	}
	return err
}
