package dataset

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/avrodata"
	"github.com/millrace/millrace/plugins/formats/datafile"
)

// maxHeld is how many bytes of rows wait in memory for their partition's turn. It is a variable for tests.
var maxHeld = 64 << 20

const (
	// sideBySide is how many files are written at once. Most of a small one's time goes to its syncs.
	sideBySide = 8
	// outage is how many partitions fail in a row before the others are not tried.
	outage = 2 * sideBySide
)

// publication is one staged file's way into its dataset. Each partition gets one data file
// with the staged file's id as its name, so repeating a publication repeats no row.
type publication struct {
	stagedFile
	// area is elsewhere than dataset if that has moved.
	area    stagingArea
	dataset *dataset.Dataset
	setup   *component.Setup

	content     *stagedReader
	partitioner *dataset.Partitioner
	tried       map[string]bool

	mu sync.Mutex
	// trouble is the first partition that failed, and failures how many have since one did not.
	trouble  error
	failures int
}

// isStagedAsPublished reports whether a rolled file only needs to be renamed.
func isStagedAsPublished(d *dataset.Dataset) bool {
	return d.Format == datafile.Avro && len(d.Strategy) == 0
}

func (p *publication) run(ctx context.Context) (err error) {
	if p.state == found {
		if p.size, err = p.area.files.Reclaim(ctx, p.name); err != nil {
			return err
		}
	}
	p.content = &stagedReader{ctx: ctx, files: p.area.files, name: p.name, size: p.size}
	var header avrodata.ContainerReader
	schema, err := header.Open(io.NewSectionReader(p.content, 0, p.size), p.size)
	switch {
	case p.isTornEnd(err):
	case err != nil:
		return err
	// The schema may be that of a dataset which had this name before.
	case isStagedAsPublished(p.dataset) && p.state == rolled && p.area.files == p.dataset.Files && string(schema) == p.dataset.Schema.Text:
		return p.move(ctx, p.name, p.dataset.Folder)
	default:
		if err := p.rewrite(ctx, string(header.Metadata[viewKey])); err != nil {
			return err
		}
	}
	return p.area.files.Remove(ctx, p.name)
}

// isTornEnd reports whether reading has come to a write that was cut short, and so never committed.
func (p *publication) isTornEnd(err error) bool {
	return p.state == found && errors.Is(err, avrodata.ErrFileCutOff)
}

func (p *publication) rewrite(ctx context.Context, view string) (err error) {
	if p.dataset, err = p.dataset.InView(view); err != nil {
		return err
	}
	p.tried = map[string]bool{}
	p.partitioner, err = p.dataset.Partitioner()
	for more := true; more && err == nil; {
		more, err = p.sweep(ctx)
	}
	return cmp.Or(err, p.trouble)
}

func (p *publication) finalName(folder string) string {
	return path.Join(folder, p.id+"."+string(p.dataset.Format))
}

// move leaves a file that has the name already, since that holds the same rows and may have readers.
func (p *publication) move(ctx context.Context, from, folder string) error {
	files := p.dataset.Files
	err := files.Rename(ctx, from, p.finalName(folder))
	isTaken := errors.Is(err, fs.ErrExist)
	if err == nil || isTaken {
		err = files.SyncFolder(ctx, folder)
	}
	switch {
	case err != nil:
		return err
	case isTaken:
		return files.Remove(ctx, from)
	}
	p.setup.Counters.Get("files_published").Add(1)
	return nil
}

// sweep reads the staged file once. It streams the first partition that is still to do, and
// holds the rows of as many others as fit in memory. It reports whether any may be left.
func (p *publication) sweep(ctx context.Context) (more bool, err error) {
	var streamed string
	var isPending bool
	if err := p.scan(func(partition, _ []byte) bool {
		streamed, isPending = string(partition), !p.tried[string(partition)]
		return !isPending
	}); err != nil || !isPending {
		return false, err
	}

	held := holding{rows: map[string]*dataset.HeldRows{}}
	var readErr error
	var isRead bool
	err = p.write(ctx, streamed, func(writer datafile.Writer) (err error) {
		readErr = p.scan(func(partition, row []byte) bool {
			if string(partition) == streamed {
				err = writer.Write(row)
			} else if !p.tried[string(partition)] {
				held.add(partition, row)
			}
			return err == nil
		})
		isRead = readErr == nil && err == nil
		return cmp.Or(readErr, err)
	})
	// Unless the file was read to its end, what is held is not all of any partition.
	if p.tried[streamed] = true; err != nil || !isRead {
		return true, cmp.Or(readErr, err)
	}
	return held.overflowed, p.writeHeld(ctx, held.rows)
}

// scan visits each row with its partition, until visit has had enough.
func (p *publication) scan(visit func(partition, row []byte) bool) error {
	var partition []byte
	for row, err := range (datafile.Layout{Format: datafile.Avro, Schema: p.dataset.Schema}).Read(p.content, p.size) {
		if err == nil {
			partition, err = p.partitioner.AppendPartition(partition[:0], row)
		}
		if p.isTornEnd(err) {
			break
		}
		if err != nil || !visit(partition, row) {
			return err
		}
	}
	return nil
}

// writeHeld lets the files under way end, whatever becomes of another.
func (p *publication) writeHeld(ctx context.Context, held map[string]*dataset.HeldRows) error {
	writers, going := errgroup.WithContext(ctx)
	writers.SetLimit(sideBySide)
	for partition, rows := range held {
		if rows != nil && going.Err() == nil {
			p.tried[partition] = true
			writers.Go(func() error { return p.write(ctx, partition, rows.Fill) })
		}
	}
	return cmp.Or(writers.Wait(), ctx.Err())
}

// write gives a partition its turn. One that cannot be written holds up no other, so this
// fails only in an outage.
func (p *publication) write(ctx context.Context, partition string, fill func(datafile.Writer) error) error {
	err := p.publish(ctx, partition, fill)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble, p.failures = cmp.Or(p.trouble, err), p.failures+1; err == nil {
		p.failures = 0
	}
	if p.failures < outage && !filesystem.IsUnanswered(err) {
		return ctx.Err()
	}
	return err
}

func (p *publication) publish(ctx context.Context, partition string, fill func(datafile.Writer) error) error {
	files := p.dataset.Files
	folder, err := p.dataset.Prepare(ctx, partition)
	if err != nil {
		return err
	}
	switch exists, err := files.Exists(ctx, p.finalName(folder)); {
	case err != nil:
		return err
	case exists: // An earlier attempt got this far.
		return cmp.Or(files.SyncFolder(ctx, folder), fill(discard{}))
	}
	// A call that timed out may yet be carried out, so no two drafts share a name.
	name := p.area.in(p.dataset).name(newID(), draft)
	if err := p.dataset.WriteFile(ctx, name, fill); err != nil {
		return err
	}
	return p.move(ctx, name, folder)
}

type discard struct{}

func (discard) Write([]byte) error { return nil }
func (discard) Close() error       { return nil }

// holding is the rows of several partitions.
type holding struct {
	// rows is nil for a partition that had to be let go, and waits for another sweep.
	rows       map[string]*dataset.HeldRows
	size       int
	overflowed bool
}

func (h *holding) add(partition, row []byte) {
	rows, seen := h.rows[string(partition)]
	if !seen {
		rows = new(dataset.HeldRows)
		h.rows[string(partition)] = rows
	}
	if rows == nil {
		return
	}
	if h.size += rows.Add(row); h.size > maxHeld {
		h.size, h.rows[string(partition)], h.overflowed = h.size-rows.Size(), nil, true
	}
}
