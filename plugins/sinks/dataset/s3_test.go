package dataset

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/disk/disktest"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/clients/s3/s3test"
	"github.com/millrace/millrace/plugins/formats/datafile"
)

func newBucketRig(t *testing.T, format datafile.Format, strategy string) (*rig, *s3test.Server) {
	r, server := &rig{t: t, setup: componenttest.NewSetup(t)}, s3test.Start(t)
	r.setup.Properties, r.setup.Disk = server.Properties(), disktest.New(t, disktest.Plan{})
	uri, err := dataset.ParseURI("dataset:s3a://logs/sales/orders")
	must(t, err)
	r.create(filesystem.Access{Properties: r.setup.Properties}, uri, format, strategy)
	return r, server
}

func expectNothingStaged(t *testing.T, server *s3test.Server) {
	t.Helper()
	for key := range server.Objects() {
		if strings.Contains(key, stagingFolder) || strings.Contains(key, "/_") {
			t.Fatalf("%s is left", key)
		}
	}
}

func TestInS3KeysInTheURIServeTheWholeSink(t *testing.T) {
	r, server := newBucketRig(t, datafile.Parquet, byCustomer)
	r.setup.Properties = server.Properties()
	delete(r.setup.Properties, "fs.s3a.access.key")
	delete(r.setup.Properties, "fs.s3a.secret.key")
	r.start(uriKey + "=dataset:s3a://ana:hid/den@logs/sales/orders")
	r.deliver(batchOf(ordersSchema, order(1, 1), order(2, 2)))
	r.expectRows()
	r.close()
	r.expectRows(order(1, 1), order(2, 2))
	expectNothingStaged(t, server)
}

func TestInS3RowsOutlastTheLossOfTheSinksState(t *testing.T) {
	r, server := newBucketRig(t, datafile.Avro, "")
	r.start()
	r.deliver(batchOf(ordersSchema, order(1, 1)))
	r.deliver(batchOf(ordersSchema, order(2, 1)))
	mend := server.Break()
	_ = r.Close(t.Context())
	mend()
	must(t, os.RemoveAll(r.setup.StateDir))
	r.setup.Disk = disktest.New(t, disktest.Plan{})
	r.start()
	r.tend()
	r.close()
	r.expectRows(order(1, 1), order(2, 1))
	expectNothingStaged(t, server)
}

func TestInS3AKillAtAnyRequestLosesAndRepeatsNoRow(t *testing.T) {
	for format, strategy := range map[datafile.Format]string{datafile.Avro: "", datafile.Parquet: byCustomer} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			stride := 1
			if testing.Short() {
				stride = 4
			}
			for changes, isOver := 1, false; !isOver; changes += stride {
				r, server := newBucketRig(t, format, strategy)
				r.start("kite.rollInterval=3600")
				isCutOff := server.CutOffAt(changes, false)
				want := [][]byte{order(1, 1), order(2, 2), order(3, 1)}
				waiting := slices.DeleteFunc(slices.Clone(want), func(row []byte) bool {
					var delivery component.Delivery
					delivery.Begin(batchOf(ordersSchema, row))
					return !isCutOff() && r.Deliver(t.Context(), &delivery) == nil
				})
				_ = r.Close(t.Context()) // Cut off, it only lets go of its state.
				isOver = !isCutOff()
				server.SetFilter(nil)
				r.start()
				r.deliver(batchOf(ordersSchema, waiting...))
				r.close()
				r.expectRows(want...)
				expectNothingStaged(t, server)
			}
		})
	}
}
