package builtin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/disk/disktest"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/avrodata"
	"github.com/millrace/millrace/plugins/formats/datafile"
	"github.com/millrace/millrace/sdk/settings"
)

func toDataset(format datafile.Format) componenttest.SinkRig {
	return func(t *testing.T, folder string, setup *component.Setup) componenttest.Destination {
		uri, err := dataset.LocalRepository(filepath.Join(folder, "out")).Dataset("", "lines")
		must(t, err)
		// A disk of its own keeps the faults off, and spares real syncs.
		destination := newDataset(t, folder, filesystem.Access{Disk: disktest.New(t, disktest.Plan{})}, uri, format, func() []string {
			left, _ := filepath.Glob(filepath.Join(folder, "out", "*", "lines", ".staging", "*"))
			return left
		})
		destination.Break, destination.OnDisk = toFolder(func(string) settings.Values { return nil })(t, folder, setup).Break, true
		return destination
	}
}

// newDataset makes a dataset of lines. Staged lists what a sink has not cleared away.
func newDataset(t *testing.T, folder string, access filesystem.Access, uri dataset.URI, format datafile.Format, staged func() []string) componenttest.Destination {
	schema, err := avrodata.Parse(`{"type":"record","name":"Line","fields":[{"name":"text","type":"string"}]}`)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, "line.avsc"), []byte(schema.Text), 0o600))
	repository, err := dataset.Connect(access, uri.Repository)
	must(t, err)
	d, err := repository.Create(t.Context(), uri, dataset.Descriptor{Layout: datafile.Layout{Format: format, Compression: datafile.Snappy, Schema: schema}}, "")
	must(t, err)
	return componenttest.Destination{
		Values: settings.Values{"kite.dataset.uri": uri.String(), "kite.schemaURL": "file://" + folder + "/line.avsc", "kite.rollSize": "9000"},
		Encode: func(body []byte) []byte { return avrodata.AppendBytes(nil, body) },
		Read: func() (bodies []string) {
			for row, err := range d.Rows(t.Context()) {
				must(t, err)
				text := avrodata.NewDecoder(row)
				bodies = append(bodies, string(text.Bytes()))
			}
			if left := staged(); len(left) > 0 {
				t.Errorf("%s is left behind", left[0])
			}
			return bodies
		},
	}
}
