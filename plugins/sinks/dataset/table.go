package dataset

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/clients/filesystem/rolling"
	"github.com/millrace/millrace/plugins/formats/avrodata"
	"github.com/millrace/millrace/plugins/formats/datafile"
	"github.com/millrace/millrace/plugins/formats/serializer"
)

// origin is the schema of some events, with the way from it to a dataset's.
type origin struct {
	schema, target *avrodata.Schema
	resolver       *avrodata.Resolver
}

// table stages rows for one dataset.
type table struct {
	uri        dataset.URI
	repository *dataset.Repository
	policy     rolling.Policy
	setup      *component.Setup
	// schemaIfMissing, if set, is what the dataset is created with.
	schemaIfMissing *avrodata.Schema

	// These are nil until the dataset has been opened.
	dataset     *dataset.Dataset
	partitioner *dataset.Partitioner
	format      serializer.Format
	stage       *rolling.Sink
	publisher   *publisher
	// isTidy says that the staging area has been searched for strays.
	isTidy bool

	// rows are those of the delivery in hand, and events their indexes in it.
	rows      event.Batch
	events    []int
	staging   component.Delivery
	partition []byte
}

func newTable(uri dataset.URI, c *config, access filesystem.Access, setup *component.Setup) (*table, error) {
	repository, err := dataset.Connect(access, uri.Repository)
	policy := rolling.Policy{Size: c.RollSize, Age: max(c.RollInterval, time.Second), MaxOpen: 1}
	return &table{uri: uri, repository: repository, policy: policy, setup: setup}, err
}

// review looks at a dataset that can be read without the network.
func (t *table) review(key string) {
	if !t.repository.IsLocal() {
		return
	}
	d, err := t.repository.Open(context.Background(), t.uri)
	if err == nil {
		_, err = d.Partitioner()
	}
	if err != nil {
		t.setup.Warn(key, "events will wait: %v", withAdvice(err))
	}
}

func withAdvice(err error) error {
	if errors.Is(err, dataset.ErrNotFound) {
		return fmt.Errorf(`%w; make it with "millrace dataset create"`, err)
	}
	return err
}

// open finds the dataset, and later follows the changes that the publisher notices.
func (t *table) open(ctx context.Context) error {
	if t.publisher != nil {
		latest, err := t.publisher.latest()
		if err != nil || latest == t.dataset {
			return err
		}
		if placeOf(latest) == placeOf(t.dataset) {
			return t.use(latest)
		}
		from := placeOf(t.dataset)
		if err := t.finish(ctx); err != nil {
			t.setup.Log.Warn("the dataset has moved, and rows are left in "+from+"/"+stagingFolder+"; move that folder's files along", "reason", err)
		}
	}
	d, err := t.repository.Open(ctx, t.uri)
	if errors.Is(err, dataset.ErrNotFound) && t.schemaIfMissing != nil {
		layout := datafile.Layout{Format: datafile.Avro, Compression: datafile.Snappy, Schema: t.schemaIfMissing}
		d, err = t.repository.Create(ctx, t.uri, dataset.Descriptor{Layout: layout}, "")
	}
	if err == nil {
		err = t.use(d)
	}
	if err != nil {
		return withAdvice(err)
	}
	// The stage drops its connection when it closes, and the publisher works on after that.
	files, err := t.repository.Access().Revisit(d.Files.Address())
	if err != nil {
		return err
	}
	area := newStagingArea(d, t.setup)
	t.publisher = startPublisher(area, d, t.repository, t.setup)
	t.stage = rolling.New(rolling.Options{
		Files: files, Access: t.repository.Access(), Serializer: t, Namer: area, Policy: t.policy,
		Folder: area.folder, Parallel: 1, MaxRetryPause: time.Minute, Published: t.publisher.wake,
	}, t.setup)
	return nil
}

func placeOf(d *dataset.Dataset) string { return d.Files.Qualify(d.Folder) }

func (t *table) use(d *dataset.Dataset) error {
	partitioner, err := d.Partitioner()
	if err != nil {
		return err
	}
	// A new format begins a new file.
	if t.dataset == nil || d.Schema.Text != t.dataset.Schema.Text || d.Compression != t.dataset.Compression {
		compression := datafile.Snappy
		if isStagedAsPublished(d) {
			compression = d.Compression
		}
		var metadata [][2]string
		if view := d.View(); view != "" {
			metadata = append(metadata, [2]string{viewKey, view})
		}
		t.format = serializer.Container(d.Schema.Text, compression.AvroCodec(), datafile.BlockSize, metadata...)
	}
	t.dataset, t.partitioner = d, partitioner
	return nil
}

// Admit implements serializer.Serializer for rows, which have all been judged by add.
func (t *table) Admit(context.Context, event.Event) (serializer.Format, error) { return t.format, nil }

// add takes the datum of the event with this index, or says why it will never fit.
func (t *table) add(index int, from *origin, datum []byte) error {
	if from.target != t.dataset.Schema {
		from.target, from.resolver = t.dataset.Schema, avrodata.NewResolver(from.schema, t.dataset.Schema)
	}
	row, err := from.resolver.Resolve(datum)
	if err == nil {
		t.partition, err = t.partitioner.AppendPartition(t.partition[:0], row)
	}
	if err != nil {
		return fmt.Errorf("the body is not an Avro record that fits the dataset %s: %w", t.uri.Name, err)
	}
	t.rows.Add(0, row)
	t.events = append(t.events, index)
	return nil
}

// commit makes the rows that were added durable, and marks their events done.
func (t *table) commit(ctx context.Context, delivery *component.Delivery) error {
	if len(t.events) == 0 {
		return nil
	}
	t.staging.Begin(&t.rows)
	err := t.stage.Deliver(ctx, &t.staging)
	for i, staged := range t.staging.Settled() {
		if staged || err == nil {
			delivery.Done(t.events[i])
		}
	}
	for _, refusal := range t.staging.Refusals() {
		delivery.Refuse(t.events[refusal.Index], refusal.Reason)
	}
	t.rows.Reset()
	t.events = t.events[:0]
	return err
}

func (t *table) tend(ctx context.Context) error {
	err := t.open(ctx)
	if t.stage != nil {
		err = errors.Join(err, t.stage.Tend(ctx))
	}
	if err != nil || t.isTidy {
		return err
	}
	gathered, err := t.publisher.area.gatherStrays(ctx, t.stage.Holds)
	if t.isTidy = err == nil; gathered {
		t.publisher.wake()
	}
	return err
}

// close opens the dataset if nothing has, since an earlier run may have left rows.
func (t *table) close(ctx context.Context) error {
	defer t.repository.Close()
	if err := t.open(ctx); t.stage == nil {
		return err
	}
	return t.finish(ctx)
}

func (t *table) finish(ctx context.Context) error {
	err := errors.Join(t.stage.Close(ctx), t.publisher.finish(ctx))
	t.dataset, t.stage, t.publisher, t.isTidy = nil, nil, nil, false
	return err
}
