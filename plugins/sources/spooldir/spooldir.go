// Package spooldir is a source that reads the files put into a folder, and then renames
// or deletes them.
//
// Two goroutines share a ledger. The reader lists the folder, claims each finished file
// and sends its events, running ahead as far as the channels let it. The bookkeeper
// follows as batches become safe: it moves positions, saves them and retires files.
package spooldir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace/millrace/core/beat"
	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/regex"
	"github.com/millrace/millrace/core/writers"
	"github.com/millrace/millrace/sdk/settings"
)

// Declaration declares the spooldir source.
var Declaration = component.Declare(component.Info{
	Name:    "spooldir",
	Aliases: []string{"org.apache.flume.source.SpoolDirectorySource"},
	Summary: "Reads the files put into a folder, and renames or deletes each once its events are safe.",
}, build)

type config struct {
	Folder    string          `key:"spoolDir" required:"true" help:"Folder to read files from."`
	Recursive bool            `key:"recursiveDirectorySearch" default:"false" help:"Read subfolders too."`
	Include   *settings.Regex `key:"includePattern" help:"Read only files whose whole name matches."`
	Ignore    *settings.Regex `key:"ignorePattern" help:"Skip files and subfolders whose whole name matches, even if they are included."`
	Order     string          `key:"consumeOrder" default:"oldest" choices:"oldest,youngest,random" help:"Order of the waiting files, by modification time and then by name."`
	PollDelay time.Duration   `key:"pollDelay" default:"500" unit:"ms" help:"Pause between listings of the folder."`

	Suffix      string        `key:"fileSuffix" default:".COMPLETED" help:"Ending that marks a file as delivered."`
	Delete      string        `key:"deletePolicy" default:"never" choices:"never,immediate" help:"Whether a delivered file is deleted."`
	Tracking    string        `key:"trackingPolicy" default:"rename" choices:"rename,tracker_dir" help:"Whether a delivered file is renamed, or left as it is with a marker in trackerDir."`
	TrackerDir  string        `key:"trackerDir" default:".flumespool" help:"Folder for markers, relative to spoolDir. A position that Flume left there is adopted."`
	QuietPeriod time.Duration `key:"quietPeriod" default:"5000" unit:"ms" help:"How long a file must stay unchanged where it cannot be known whether a writer has it open."`
	WatchPeriod time.Duration `key:"watchPeriod" default:"3600" unit:"s" help:"How long such a file is watched for growth after its renaming."`

	PathHeader    bool   `key:"fileHeader" default:"false" help:"Add a header with the file's absolute path."`
	PathHeaderKey string `key:"fileHeaderKey" default:"file" help:"Name of the header with the path."`
	BaseHeader    bool   `key:"basenameHeader" default:"false" help:"Add a header with the file's name."`
	BaseHeaderKey string `key:"basenameHeaderKey" default:"basename" help:"Name of the header with the file's name."`

	Deserializer  deserializerKind `key:"deserializer" default:"LINE" help:"What makes an event: LINE, BLOB for a whole file, AVRO for a record of a container file, or Flume's class name for one of them."`
	MaxEventBytes int              `key:"maxEventBytes" default:"100000000" min:"1" max:"1073741824" unit:"bytes" help:"Size of the largest event or Avro block. A file stops at a larger one."`
	MaxLineLength int              `key:"deserializer.maxLineLength" alias:"bufferMaxLineLength" min:"1" unit:"characters" help:"Length at which a line is split into several events. Without it lines stay whole."`
	MaxBlobLength int              `key:"deserializer.maxBlobLength" min:"1" unit:"bytes" help:"Size at which a blob is split into several events. Without it files stay whole."`
	SchemaHeader  string           `key:"deserializer.schemaType" default:"HASH" choices:"HASH,LITERAL" help:"Whether an Avro record gets the header flume.avro.schema.hash or flume.avro.schema.literal."`
	InputCharset  string           `key:"inputCharset" default:"UTF-8" help:"Character set of text files without a byte order mark."`
	OutputCharset string           `key:"deserializer.outputCharset" default:"UTF-8" help:"Character set of the events made from lines."`
	DecodeErrors  string           `key:"decodeErrorPolicy" choices:"FAIL,REPLACE,IGNORE" help:"REPLACE turns invalid bytes in a line into U+FFFD, and IGNORE removes them. Otherwise invalid UTF-8 passes through."`

	BatchSize      settings.Hint     `key:"batchSize" help:"Events in one batch."`
	MaxBackoff     settings.NoEffect `key:"maxBackoff" help:"The source waits for room in its channels instead of retrying."`
	BufferMaxLines settings.NoEffect `key:"bufferMaxLines" help:"Flume ignores it too."`
}

func (c *config) deletes() bool     { return c.Delete == "immediate" }
func (c *config) usesMarkers() bool { return c.Tracking == "tracker_dir" && !c.deletes() }

func (c *config) path(name string) string { return filepath.Join(c.Folder, name) }

type source struct {
	config          *config
	setup           *component.Setup
	include, ignore *regex.Matcher
	deserializer    deserializer
	probeWriters    func(*os.File) writers.State
	ledger          *ledger
	stopBookkeeper  func() error
}

func build(c *config, setup *component.Setup) (component.Source, error) {
	s := &source{config: c, setup: setup, probeWriters: writers.Probe}
	var problems [5]error
	s.include, problems[0] = matcher("includePattern", c.Include)
	s.ignore, problems[1] = matcher("ignorePattern", c.Ignore)
	s.deserializer, problems[2] = chooseDeserializer(c, setup)
	if c.Suffix == "" || strings.ContainsAny(c.Suffix, `/\`) {
		problems[3] = settings.Errorf("fileSuffix", "must be the ending of a file name, such as .COMPLETED")
	}
	if c.Folder == "" {
		problems[4] = settings.Errorf("spoolDir", "must name a folder")
	} else {
		c.Folder, problems[4] = filepath.Abs(c.Folder)
	}
	if err := errors.Join(problems[:]...); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(c.TrackerDir) {
		c.TrackerDir = c.path(c.TrackerDir)
	}
	if info, err := os.Stat(c.Folder); err != nil {
		setup.Warn("spoolDir", "%v; the source will wait for the folder", err)
	} else if !info.IsDir() {
		setup.Warn("spoolDir", "%s is not a folder; the source will wait until it is", c.Folder)
	}
	return s, nil
}

func matcher(key string, pattern *settings.Regex) (*regex.Matcher, error) {
	if pattern == nil {
		return nil, nil
	}
	compiled, err := regex.Compile(string(*pattern))
	if err != nil {
		return nil, settings.Errorf(key, "%v", err)
	}
	return compiled.NewMatcher(), nil
}

func (s *source) Open() error {
	s.ledger = newLedger(s)
	if err := s.ledger.load(); err != nil {
		return fmt.Errorf("reading the positions in %s: %w; remove that file to read unfinished files from their start", s.ledger.store.Path, err)
	}
	return nil
}

func (s *source) Run(ctx context.Context, intake component.Intake) error {
	s.adoptFlumePosition()
	s.stopBookkeeper = s.ledger.startBookkeeper()
	r := newReader(s, intake)
	for r.pass(ctx) {
		select {
		case <-ctx.Done():
			return nil
		case <-beat.After(max(s.config.PollDelay, time.Millisecond)):
		}
	}
	return nil
}

func (s *source) Close() error {
	if s.stopBookkeeper == nil {
		return nil
	}
	return s.stopBookkeeper()
}
