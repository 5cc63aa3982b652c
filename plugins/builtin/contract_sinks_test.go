//go:build unix

package builtin_test

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/sdk/settings"
)

var sinkRigs = map[string]componenttest.SinkRig{
	"avro":               toAvroSource,
	"dataset in S3":      toDatasetInBucket,
	"dataset of Avro":    toDataset("avro"),
	"dataset of Parquet": toDataset("parquet"),
	"elasticsearch":      toBulkAPI,
	"file_roll":          toFolder(func(out string) settings.Values { return settings.Values{"sink.directory": out} }),
	"hdfs": toFolder(func(out string) settings.Values {
		return settings.Values{"hdfs.path": "file://" + out, "hdfs.fileType": "DataStream", "hdfs.rollCount": "4", "hdfs.rollSize": "0"}
	}),
	"hdfs in S3":           toBucket,
	"http":                 toWebServer,
	"jetstream of batches": toStream("batch"),
	"jetstream of events":  toStream("event"),
	"kafka":                toTopic,
	"logger":               toLog,
	"morphline_solr":       toSolr,
	"null": func(*testing.T, string, *component.Setup) componenttest.Destination {
		return componenttest.Destination{}
	},
}

func toFolder(values func(out string) settings.Values) componenttest.SinkRig {
	return func(t *testing.T, folder string, setup *component.Setup) componenttest.Destination {
		out := &volume{Disk: setup.Disk, folder: filepath.Join(folder, "out")}
		setup.Disk = out
		return componenttest.Destination{
			Values: values(filepath.Join(out.folder, "events")),
			Read:   func() []string { return publishedLines(t, out.folder) },
			Break: func() (mend func()) {
				out.readOnly.Store(true)
				return func() { out.readOnly.Store(false) }
			},
			OnDisk: true,
		}
	}
}

// volume is a disk with a folder in which files can be kept from opening.
type volume struct {
	disk.Disk
	folder   string
	readOnly atomic.Bool
}

func (v *volume) OpenFile(name string, flag int, perm fs.FileMode) (disk.File, error) {
	if v.readOnly.Load() && strings.HasPrefix(name, v.folder) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.EROFS}
	}
	return v.Disk.OpenFile(name, flag, perm)
}

// publishedLines reads as a consumer does, who takes all files but those that are in use.
func publishedLines(t *testing.T, folder string) (lines []string) {
	must(t, filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.HasSuffix(name, ".tmp") {
			t.Errorf("%s is left behind", entry.Name())
			return nil
		}
		text, err := os.ReadFile(name)
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		return err
	}))
	return lines
}

var dumpRow = regexp.MustCompile(`(?m)(body:|^[0-9A-F]{8}) ([0-9A-F ]{48})`)

func toLog(t *testing.T, _ string, setup *component.Setup) componenttest.Destination {
	log := keepLog(setup)
	read := func() (bodies []string) {
		for _, row := range dumpRow.FindAllStringSubmatch(log.String(), -1) {
			if row[1] == "body:" {
				bodies = append(bodies, "")
			}
			part, err := hex.DecodeString(strings.ReplaceAll(row[2], " ", ""))
			must(t, err)
			bodies[len(bodies)-1] += string(part)
		}
		return bodies
	}
	return componenttest.Destination{Values: settings.Values{"maxBytesToLog": "100000"}, Read: read}
}
