//go:build unix

package builtin_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/clients/s3/s3test"
	"github.com/millrace/millrace/plugins/formats/datafile"
	"github.com/millrace/millrace/sdk/settings"
)

func toBucket(t *testing.T, _ string, setup *component.Setup) componenttest.Destination {
	server := s3test.Start(t)
	setup.Properties = server.Properties()
	return componenttest.Destination{
		Values: settings.Values{"hdfs.path": "s3a://logs/events", "hdfs.fileType": "DataStream", "hdfs.rollCount": "40", "hdfs.rollSize": "0"},
		Break:  server.Break,
		Read: func() (lines []string) {
			objects := server.Objects()
			for _, key := range slices.Sorted(maps.Keys(objects)) {
				if !strings.HasPrefix(key, "events/FlumeData.") {
					t.Errorf("%s is left behind", key)
				}
				for line := range strings.Lines(objects[key]) {
					lines = append(lines, strings.TrimSuffix(line, "\n"))
				}
			}
			return lines
		},
	}
}

func toDatasetInBucket(t *testing.T, folder string, setup *component.Setup) componenttest.Destination {
	server := s3test.Start(t)
	setup.Properties = server.Properties()
	uri, err := dataset.ParseURI("dataset:s3a://logs/default/lines")
	must(t, err)
	destination := newDataset(t, folder, filesystem.Access{Properties: setup.Properties}, uri, datafile.Parquet, func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(server.Objects())), func(key string) bool { return !strings.Contains(key, "/.staging/") })
	})
	destination.Break = server.Break
	return destination
}
