// Package hdfs is the sink that writes events to files in HDFS, in S3 or on the local disk, in
// folders that are named after their time and headers.
//
// It turns Flume's settings into names, a serializer and a roll policy. Package rolling
// does the writing.
package hdfs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/clients/filesystem/rolling"
	"github.com/millrace/millrace/plugins/clients/s3"
	"github.com/millrace/millrace/plugins/formats/bucketpath"
	"github.com/millrace/millrace/plugins/formats/sequencefile"
	"github.com/millrace/millrace/plugins/formats/serializer"
	"github.com/millrace/millrace/sdk/settings"
)

// Declaration declares the hdfs sink.
var Declaration = component.Declare(component.Info{
	Name:    "hdfs",
	Aliases: []string{"org.apache.flume.sink.hdfs.HDFSEventSink"},
	Summary: "Writes events to files in HDFS, in S3 or on the local disk, in folders named after their time and headers.",
}, build)

// Flume's defaults, which make files far smaller than anyone wants.
const (
	defaultRollCount = 10
	defaultRollSize  = 1024
)

func build(c *config, setup *component.Setup) (component.Sink, error) {
	// The keys go first, since a secret may hold what looks like an escape.
	keys, path := s3.CutKeys(c.Path)
	fixed, variable := bucketpath.CutFixed(path + "/")
	access, err := filesystem.Login{Principal: c.KerberosPrincipal, Keytab: c.KerberosKeytab, ProxyUser: c.ProxyUser}.Access("hdfs.", max(c.CallTimeout, 0), setup)
	if err != nil {
		return nil, err
	}
	access.S3Keys = keys
	files, folder, pathErr := locate(access, fixed, setup)
	names, namesErr := newNamer(c, folder, variable, pathErr == nil && !files.IsLocal() && !files.IsS3(), setup)
	format, formatErr := newSerializer(c, access, setup)
	if err := errors.Join(pathErr, namesErr, formatErr); err != nil {
		return nil, err
	}
	if files.IsS3() {
		// A file shows there only when it is renamed, so it needs an in-use name, and any will do.
		names.inS3, names.inUsePrefix, names.inUseSuffix = true, "", ".tmp"
	}
	noteSmallFiles(c, setup)
	return rolling.New(rolling.Options{
		Files:      files,
		Access:     access,
		Serializer: format,
		Namer:      names,
		Policy: rolling.Policy{
			Count: c.RollCount, Size: c.RollSize, Age: c.RollInterval, Idle: c.IdleTimeout, MaxOpen: c.MaxOpenFiles,
		},
		BodiesAlone:   c.Serializer.BodiesAlone(),
		Folder:        folder,
		HeadersInPath: names.template.UsesHeaders(),
		Parallel:      c.Parallel,
		PublishTries:  c.CloseTries,
		MaxRetryPause: c.RetryInterval,
	}, setup), nil
}

func locate(access filesystem.Access, fixed string, setup *component.Setup) (*filesystem.FileSystem, string, error) {
	const key = "hdfs.path"
	if strings.HasSuffix(fixed, "://") && strings.Count(fixed, "/") == 2 {
		return nil, "", settings.Errorf(key, "needs a host without escapes, or three slashes, before the path")
	}
	files, folder, err := access.Locate(fixed)
	if err != nil {
		return nil, "", settings.Errorf(key, "%v", err)
	}
	if !filesystem.HasScheme(fixed) {
		if err := rolling.CheckPlainFolder(key, fixed, setup); err != nil {
			return nil, "", err
		}
		setup.Note(key, "has no scheme, so files go to %s", files.Describe(folder))
	}
	if caveat := files.Caveat(); caveat != "" {
		setup.Warn(key, "%s", caveat)
	}
	if access.Kerberos != nil && (files.IsLocal() || files.IsS3()) {
		setup.Warn("hdfs.kerberosPrincipal", "has no effect on the files, which go to %s", files.Describe(folder))
	}
	if files.IsLocal() {
		if err := filesystem.CheckLocalFolder(folder); err != nil {
			setup.Warn(key, "cannot be written, so events will wait: %v", err)
		}
	}
	return files, folder, nil
}

func newSerializer(c *config, access filesystem.Access, setup *component.Setup) (serializer.Serializer, error) {
	compression := c.Codec.Codec()
	if c.FileType == "SequenceFile" {
		if c.Serializer.Kind != serializer.Text {
			setup.Warn("serializer", "has no effect on a SequenceFile; set hdfs.fileType = DataStream")
		}
		values := sequencefile.BytesWritable
		if c.WriteFormat == asText {
			values = sequencefile.Text
			setup.Note("hdfs.writeFormat", "Text still makes binary SequenceFiles; for plain text set hdfs.fileType = DataStream")
		} else {
			setup.Note("hdfs.fileType", "the files are binary SequenceFiles; for plain text set hdfs.fileType = DataStream")
		}
		return serializer.SequenceFile(values, compression), nil
	}

	plain, err := c.Serializer.New("", access, setup)
	switch {
	case err != nil:
		return nil, err
	case c.FileType == "DataStream" && compression != nil:
		return nil, settings.Errorf("hdfs.codeC", "a DataStream is not compressed; set hdfs.fileType = CompressedStream, or remove this")
	case c.FileType == "DataStream":
		return plain, nil
	case compression == nil:
		return nil, settings.Errorf("hdfs.fileType", "CompressedStream needs a codec, such as hdfs.codeC = gzip")
	}
	if c.FileSuffix != "" && !strings.HasSuffix(c.FileSuffix, compression.Extension) {
		setup.Note("hdfs.fileSuffix", "replaces %s, by which Hadoop knows that a file is compressed; end it in %[1]s", compression.Extension)
	}
	return serializer.Compressed(plain, compression), nil
}

func noteSmallFiles(c *config, setup *component.Setup) {
	note := func(key, limit string) {
		setup.Note(key, "a file is closed after only %s, which is Flume's default; set %s higher, or to 0", limit, key)
	}
	if c.RollCount == defaultRollCount {
		note("hdfs.rollCount", fmt.Sprint(defaultRollCount, " events"))
	}
	if c.RollSize == defaultRollSize {
		note("hdfs.rollSize", fmt.Sprint(defaultRollSize, " bytes"))
	}
}
