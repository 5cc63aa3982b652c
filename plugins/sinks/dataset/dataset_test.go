package dataset

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/avrodata"
	"github.com/millrace/millrace/plugins/formats/datafile"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	literal      = "flume.avro.schema.literal"
	orderFields  = `{"name":"id","type":"int"},{"name":"date","type":"string"},{"name":"customer","type":"int"},{"name":"status","type":"string"}`
	ordersSchema = `{"type":"record","name":"Order","fields":[` + orderFields + `]}`
	byCustomer   = `[{"type":"identity","source":"customer","name":"c"}]`
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type rig struct {
	component.Sink
	t          testing.TB
	setup      *component.Setup
	repository *dataset.Repository
	uri        dataset.URI
	dataset    *dataset.Dataset
}

func newRig(t testing.TB, format datafile.Format, strategy string) *rig {
	r := &rig{t: t, setup: componenttest.NewSetup(t)}
	uri, err := dataset.LocalRepository(t.TempDir()).Dataset("", "orders")
	must(t, err)
	r.create(filesystem.Access{Disk: disk.Real{}}, uri, format, strategy)
	return r
}

func (r *rig) create(access filesystem.Access, uri dataset.URI, format datafile.Format, strategy string) {
	t := r.t
	repository, err := dataset.Connect(access, uri.Repository)
	must(t, err)
	r.uri, r.repository = uri, repository
	descriptor := dataset.Descriptor{Layout: datafile.Layout{Format: format, Compression: datafile.Snappy, Schema: r.parse(ordersSchema)}}
	if strategy != "" {
		descriptor.Strategy, err = dataset.ParseStrategy([]byte(strategy))
		must(t, err)
	}
	r.dataset, err = r.repository.Create(t.Context(), r.uri, descriptor, "")
	must(t, err)
}

func (r *rig) parse(text string) *avrodata.Schema {
	schema, err := avrodata.Parse(text)
	must(r.t, err)
	return schema
}

func (r *rig) start(lines ...string) {
	values := settings.Values{uriKey: r.uri.String()}
	for _, line := range lines {
		key, value, _ := strings.Cut(line, "=")
		if values[key] = value; value == "" {
			delete(values, key)
		}
	}
	r.Sink = componenttest.Build(r.t, Declaration, r.setup, values)
}

func order(id, customer int) []byte {
	row := avrodata.AppendBytes(avrodata.AppendLong(nil, id), "2013-07-25 00:00:00.0")
	return avrodata.AppendBytes(avrodata.AppendLong(row, customer), []string{"CLOSED", "PENDING_PAYMENT", "COMPLETE"}[id%3])
}

func batchOf(schema string, bodies ...[]byte) *event.Batch {
	batch := new(event.Batch)
	for _, body := range bodies {
		if batch.Add(0, body); schema != "" {
			batch.AddHeader(literal, schema)
		}
	}
	return batch
}

func (r *rig) deliver(batch *event.Batch) (reasons []string) {
	r.t.Helper()
	var delivery component.Delivery
	delivery.Begin(batch)
	must(r.t, r.Deliver(r.t.Context(), &delivery))
	for _, refusal := range delivery.Refusals() {
		reasons = append(reasons, fmt.Sprint(refusal.Index, ": ", refusal.Reason))
	}
	return reasons
}

func (r *rig) close() { must(r.t, r.Close(r.t.Context())) }

func (r *rig) rowsOf(uri dataset.URI) (rows []string) {
	d, err := r.repository.Open(r.t.Context(), uri)
	must(r.t, err)
	for row, err := range d.Rows(r.t.Context()) {
		must(r.t, err)
		rows = append(rows, string(row))
	}
	return rows
}

func (r *rig) expectRows(want ...[]byte) {
	r.t.Helper()
	var texts []string
	for _, row := range want {
		texts = append(texts, string(row))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(texts)), slices.Sorted(slices.Values(r.rowsOf(r.uri)))); diff != "" {
		r.t.Errorf("%.2000s", diff)
	}
}

func (r *rig) glob(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(r.dataset.Folder, pattern))
	must(r.t, err)
	return names
}

func TestManySmallBatchesMakeOneFileThatShowsOnlyWhole(t *testing.T) {
	for _, format := range []datafile.Format{datafile.Avro, datafile.Parquet} {
		r := newRig(t, format, "")
		r.start("kite.rollInterval=3600")
		var want [][]byte
		for id := range 30 {
			want = append(want, order(id, 1))
			r.deliver(batchOf(ordersSchema, want[id]))
		}
		r.expectRows()
		r.close()
		if r.expectRows(want...); len(r.glob("*."+string(format))) != 1 || len(r.glob(stagingFolder)) != 0 {
			t.Errorf("the dataset holds %q", r.glob("*"))
		}
	}
}

func TestRowsArePublishedByTheClock(t *testing.T) {
	r := newRig(t, datafile.Parquet, "")
	r.start("kite.rollInterval=1", uriKey+"=", "kite.repo.uri="+r.uri.Repository.String(), "kite.dataset.name=orders")
	defer r.close()
	r.deliver(batchOf(ordersSchema, order(1, 1)))
	componenttest.WaitFor(t, "a published row", func() bool {
		r.tend()
		return len(r.rowsOf(r.uri)) == 1
	})
}

func TestEachPartitionGetsOneFileWhateverFitsInMemory(t *testing.T) {
	defer func(usual int) { maxHeld = usual }(maxHeld)
	maxHeld = 3000
	r := newRig(t, datafile.Parquet, byCustomer)
	r.start()
	var want [][]byte
	for id := range 2000 {
		want = append(want, order(id, id*id%23))
	}
	r.deliver(batchOf(ordersSchema, want...))
	r.close()
	if r.expectRows(want...); len(r.glob("c=*/*")) != len(r.glob("c=*")) {
		t.Errorf("the dataset holds %q", r.glob("c=*/*"))
	}
}

func TestAPartitionThatCannotBeWrittenHoldsUpNoOtherAndRepeatsNothing(t *testing.T) {
	for _, blocked := range []int{0, 1} {
		r := newRig(t, datafile.Avro, byCustomer)
		obstacle := filepath.Join(r.dataset.Folder, fmt.Sprint("c=", blocked))
		must(t, os.WriteFile(obstacle, nil, 0o600))
		rows := [][]byte{order(0, 0), order(1, 1), order(2, 2)}
		r.start()
		r.deliver(batchOf(ordersSchema, rows...))
		if err := r.Close(t.Context()); !strings.Contains(fmt.Sprint(err), "wait for the next start") {
			t.Error(err)
		}
		r.expectRows(rows[1-blocked], rows[2])
		must(t, os.Remove(obstacle))
		r.start()
		r.close()
		r.expectRows(rows...)
	}
}

func TestRolledFilesOfOtherSinksAreTakenOnlyWhenAbandoned(t *testing.T) {
	r := newRig(t, datafile.Parquet, "")
	container := avrodata.NewContainer(ordersSchema, "null")
	must(t, os.Mkdir(filepath.Join(r.dataset.Folder, stagingFolder), 0o700))
	for id, age := range []time.Duration{time.Minute, 2 * abandonedAfter} {
		name := filepath.Join(r.dataset.Folder, stagingFolder, fmt.Sprint("other.", id, ".", rolled))
		must(t, os.WriteFile(name, container.AppendBlock(container.AppendHeader(nil), 1, order(id, 1)), 0o600))
		must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-age)))
	}
	r.start()
	r.close()
	r.expectRows(order(1, 1))
}

func (r *rig) tend() { must(r.t, r.Sink.(component.Tender).Tend(r.t.Context())) }

// crash leaves what the sink has staged, in files of the state rolled.
func (r *rig) crash() {
	target := r.Sink.(*sink).target
	target.publisher.cancel()
	close(target.publisher.stopping)
	target.publisher.running.Wait()
	must(r.t, target.stage.Close(r.t.Context()))
}

func TestStagedRowsKeepTheirViewWhoeverPublishesThem(t *testing.T) {
	r := newRig(t, datafile.Parquet, `[{"type":"provided","name":"region"}]`)
	view := uriKey + "=" + strings.Replace(r.uri.String(), "dataset:", "view:", 1) + "?region="
	r.start(view + "eu%26uk")
	r.deliver(batchOf(ordersSchema, order(1, 1)))
	r.crash()
	r.start(view + "us")
	r.close()
	if r.expectRows(order(1, 1)); len(r.glob("region=eu%26uk/*")) != 1 {
		t.Errorf("the dataset holds %q", r.glob("*/*"))
	}
}

func TestRowsOfADeletedDatasetDoNotSpoilItsSuccessor(t *testing.T) {
	r := newRig(t, datafile.Avro, "")
	r.start()
	r.deliver(batchOf(ordersSchema, order(1, 1)))
	r.crash()
	must(t, os.RemoveAll(filepath.Join(r.dataset.Folder, ".metadata")))
	other := r.parse(strings.Replace(ordersSchema, "status", "state", 1))
	_, err := r.repository.Create(t.Context(), r.uri, dataset.Descriptor{Layout: datafile.Layout{Schema: other}}, "")
	must(t, err)
	r.start()
	if err := r.Close(t.Context()); !strings.Contains(fmt.Sprint(err), `field "state"`) || len(r.glob(stagingFolder+"/*")) != 1 {
		t.Error(err, r.glob(stagingFolder+"/*"))
	}
	r.expectRows()
}

func TestAnOpenFileThatTheStateLacksGivesItsWholeBlocks(t *testing.T) {
	r := newRig(t, datafile.Avro, "")
	container, area := avrodata.NewContainer(ordersSchema, "snappy"), newStagingArea(r.dataset, r.setup)
	whole := container.AppendBlock(container.AppendHeader(nil), 1, order(1, 1))
	longer := container.AppendBlock(slices.Clone(whole), 100, bytes.Repeat(order(2, 1), 100))
	must(t, os.Mkdir(area.folder, 0o700))
	var want [][]byte
	for _, size := range []int{0, 2, 30, len(whole) - 1, len(whole), len(whole) + 1, len(whole) + 2, len(whole) + 9, len(longer) - 1} {
		must(t, os.WriteFile(area.name(newID(), open), longer[:size], 0o600))
		if size >= len(whole) {
			want = append(want, order(1, 1))
		}
	}
	r.start()
	r.deliver(batchOf(ordersSchema, order(3, 1)))
	r.tend()
	r.deliver(batchOf(ordersSchema, order(4, 1)))
	r.close()
	if r.expectRows(append(want, order(3, 1), order(4, 1))...); len(r.glob(stagingFolder)) != 0 {
		t.Errorf("%q are left", r.glob(stagingFolder+"/*"))
	}
}

func TestRowsFollowADatasetThatMovesWhileTheyAreStaged(t *testing.T) {
	for _, movesFiles := range []bool{false, true} {
		r := newRig(t, datafile.Parquet, "")
		uri, err := r.uri.Repository.Dataset("", "elsewhere")
		must(t, err)
		from, to := filepath.Join(t.TempDir(), "from"), filepath.Join(t.TempDir(), "to")
		_, err = r.repository.Create(t.Context(), uri, r.dataset.Descriptor, "file:"+from)
		must(t, err)
		r.uri = uri
		r.start("kite.rollInterval=3600")
		r.deliver(batchOf(ordersSchema, order(1, 1)))
		if movesFiles {
			must(t, os.Rename(from, to))
		} else {
			must(t, os.Mkdir(to, 0o700))
		}
		descriptor := filepath.Join(r.dataset.Folder, "../elsewhere/.metadata/descriptor.properties")
		must(t, os.WriteFile(descriptor+".new", []byte("format=parquet\nlocation=file:"+to), 0o600))
		must(t, os.Rename(descriptor+".new", descriptor))
		componenttest.WaitFor(t, "the row in the new place", func() bool {
			r.Sink.(*sink).target.publisher.wake()
			r.tend()
			return len(r.rowsOf(uri)) == 1
		})
		r.deliver(batchOf(ordersSchema, order(2, 1)))
		r.close()
		r.expectRows(order(1, 1), order(2, 1))
	}
}

func TestEventsAreResolvedOrRefusedByField(t *testing.T) {
	r := newRig(t, datafile.Parquet, "")
	r.start()
	wider := strings.Replace(ordersSchema, `"fields":[`, `"fields":[{"name":"extra","type":"boolean"},`, 1)
	got := slices.Concat(
		r.deliver(batchOf(wider, append([]byte{1}, order(1, 1)...))),
		r.deliver(batchOf(ordersSchema, order(2, 1), order(3, 1)[:10], order(4, 1))),
		r.deliver(batchOf(strings.Replace(ordersSchema, "status", "state", 1), order(5, 1))),
		r.deliver(batchOf("", order(6, 1))))
	r.close()
	r.expectRows(order(1, 1), order(2, 1), order(4, 1))
	const unfit = "the body is not an Avro record that fits the dataset orders: "
	if diff := cmp.Diff([]string{
		"1: " + unfit + `field "date": it ends too early`,
		"0: " + unfit + `field "status": it is missing, and has no default`,
		"0: the event has no schema; give it the header flume.avro.schema.literal or flume.avro.schema.url, or set kite.schemaURL",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheSavePolicyKeepsFailedEventsInADataset(t *testing.T) {
	r := newRig(t, datafile.Avro, "")
	failures, err := r.uri.Repository.Dataset("", "failures")
	must(t, err)
	r.start("kite.failurePolicy=save", errorKey+"="+failures.String())
	if refused := r.deliver(batchOf(ordersSchema, order(1, 1), []byte("junk"))); refused != nil {
		t.Error(refused)
	}
	r.close()
	r.expectRows(order(1, 1))
	if saved := r.rowsOf(failures); len(saved) != 1 || !strings.HasSuffix(saved[0], ordersSchema+"\x00\x08junk") {
		t.Errorf("saved %q", saved)
	}
}

func TestAChangedSchemaIsTakenUpAtARoll(t *testing.T) {
	r := newRig(t, datafile.Parquet, "")
	r.start("kite.rollSize=1")
	r.deliver(batchOf(ordersSchema, order(0, 1)))
	wider := `{"type":"record","name":"Order","fields":[` + orderFields + `,{"name":"note","type":"string","default":"-"}]}`
	must(t, r.dataset.Update(t.Context(), dataset.Descriptor{Layout: datafile.Layout{Schema: r.parse(wider)}}))
	noted := avrodata.AppendBytes(order(1, 1), "kept")
	componenttest.WaitFor(t, "the new field", func() bool {
		r.deliver(batchOf(wider, noted))
		return slices.Contains(r.rowsOf(r.uri), string(noted))
	})
	r.close()
}

func TestEventsWaitForADatasetThatIsMissing(t *testing.T) {
	r := newRig(t, datafile.Avro, "")
	r.start(uriKey + "=" + r.uri.String() + "2")
	var delivery component.Delivery
	delivery.Begin(batchOf(ordersSchema, order(1, 1)))
	if err := r.Deliver(t.Context(), &delivery); !strings.Contains(fmt.Sprint(err), "millrace dataset create") || len(delivery.Refusals()) > 0 {
		t.Error(err, delivery.Refusals())
	}
}

// BenchmarkSink includes the syncs and the last publication.
func BenchmarkSink(b *testing.B) {
	const batchSize = 10_000
	var rows [][]byte
	for id := range batchSize {
		rows = append(rows, order(id*997, id*31%12_435))
	}
	batch := batchOf(ordersSchema, rows...)
	for _, format := range []datafile.Format{datafile.Avro, datafile.Parquet} {
		for name, strategy := range map[string]string{"plain": "", "1000 partitions": `[{"type":"hash","source":"id","buckets":1000}]`} {
			b.Run(string(format)+"/"+name, func(b *testing.B) {
				r := newRig(b, format, strategy)
				r.start()
				runtime.GC()
				peak := watchHeap(b)
				b.ResetTimer()
				for sent := 0; sent < b.N; sent += batchSize {
					r.deliver(batch)
				}
				r.close()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "rows/s")
				b.ReportMetric(float64(peak())/1e6, "peak-heap-MB")
			})
		}
	}
}

func watchHeap(b *testing.B) (stop func() uint64) {
	result := make(chan uint64)
	go func() {
		var stats runtime.MemStats
		for peak := uint64(0); ; peak = max(peak, stats.HeapInuse) {
			select {
			case result <- peak:
				return
			case <-b.Context().Done():
				return
			case <-time.After(20 * time.Millisecond):
				runtime.ReadMemStats(&stats)
			}
		}
	}()
	return func() uint64 { return <-result }
}
