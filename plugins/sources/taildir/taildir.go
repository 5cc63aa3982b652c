// Package taildir is a source that follows growing log files through their rotations.
//
// What it follows is a trail: the content of one log file, whatever name or inode that has
// now. One goroutine takes turns at two jobs. As the tracker it looks at the folders and
// finds out where each trail has gone; as the reader it sends what the trails have gained.
// Behind it the ledger moves positions as batches become safe, and saves them.
package taildir

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/core/beat"
	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/sdk/settings"
)

// Declaration declares the taildir source.
var Declaration = component.Declare(component.Info{
	Name:    "taildir",
	Aliases: []string{"org.apache.flume.source.taildir.TaildirSource"},
	Summary: "Follows growing log files through their rotations, and makes an event of each line.",
}, build)

type config struct {
	Groups   []string                  `key:"filegroups" required:"true" help:"Names of the groups of files."`
	Patterns map[string]settings.Regex `key:"filegroups.*" help:"A group's folder, followed by a regular expression for the whole file name."`
	Headers  map[string]string         `key:"headers.*" help:"A header for a group's events, as headers.GROUP.NAME."`

	PathHeader    bool   `key:"fileHeader" default:"false" help:"Add a header with the file's absolute path."`
	PathHeaderKey string `key:"fileHeaderKey" default:"file" help:"Name of the header with the path."`
	OffsetHeader  bool   `key:"byteOffsetHeader" default:"false" help:"Add the header byteoffset, with the place where the event starts in its file."`

	SkipToEnd    bool          `key:"skipToEnd" default:"false" help:"When a group is first followed, pass over what its files already hold."`
	PositionFile string        `key:"positionFile" help:"Flume's position file, adopted when a group is first followed, and then kept up to date for a way back. Without it ~/.flume/taildir_position.json is adopted, and never written."`
	SaveInterval time.Duration `key:"writePosInterval" default:"100" min:"0" unit:"ms" help:"Shortest time between two savings of the positions."`

	IdleTimeout  time.Duration `key:"idleTimeout" default:"120000" min:"0" unit:"ms" help:"Time without change after which a file is closed, and a last line without a newline is sent."`
	MinPause     time.Duration `key:"backoffSleepIncrement" default:"200" min:"0" unit:"ms" help:"Pause between two looks at the files. It grows when there are thousands."`
	MaxPause     time.Duration `key:"maxBackoffSleep" default:"5000" min:"0" unit:"ms" help:"Longest pause between two looks."`
	CacheNames   bool          `key:"cachePatternMatching" default:"true" help:"List a folder again only when its modification time changes."`
	MaxOpenFiles int           `key:"maxOpenFiles" default:"64" min:"0" help:"How many of the busiest files stay open, so that they can be finished after their deletion."`

	InputCharset  string    `key:"inputCharset" default:"UTF-8" help:"Character set of files without a byte order mark. Events hold UTF-8."`
	MaxEventBytes int       `key:"maxEventBytes" default:"100000000" min:"4" max:"1073741824" unit:"bytes" help:"Size of the longest line. A longer one is sent in pieces, with a warning."`
	Multiline     multiline `prefix:"multiline."`

	BatchSize     settings.Hint     `key:"batchSize" help:"Events in one batch."`
	MaxBatchCount settings.NoEffect `key:"maxBatchCount" help:"Files always take turns."`
}

type multiline struct {
	Start        *settings.Regex `key:"startPattern" help:"Found in the first line of an event. Other lines join the event before them."`
	Continuation *settings.Regex `key:"continuePattern" help:"Found in a line that joins the event before it. Set this or startPattern."`
	MaxLines     int             `key:"maxLines" default:"1000" min:"1" help:"Most lines in one event. The next line starts another."`
	MaxBytes     int             `key:"maxBytes" default:"1048576" min:"1" max:"1073741824" unit:"bytes" help:"Size past which no line joins an event."`
	Timeout      time.Duration   `key:"timeout" default:"2000" min:"0" unit:"ms" help:"How long the last event of a file waits for more lines."`
}

// Looks take at most these parts of the time, until the pause reaches maxBackoffSleep.
const idleShare, busyShare = 100, 10

// rescuePatience is half of the time that the agent gives a stop.
const rescuePatience = 5 * time.Second

type source struct {
	config *config
	setup  *component.Setup
	groups []*group
	framer *framer
	// now is the clock by which files are idle.
	now func() time.Time

	ledger     *ledger
	tracker    *tracker
	stopSaving func() error
}

func build(c *config, setup *component.Setup) (component.Source, error) {
	s := &source{config: c, setup: setup, now: time.Now}
	var problems [3]error
	s.groups, problems[0] = buildGroups(c, setup)
	s.framer, problems[1] = newFramer(c)
	if c.PositionFile != "" {
		c.PositionFile, problems[2] = filepath.Abs(c.PositionFile)
	}
	return s, errors.Join(problems[:]...)
}

// Open takes the first look, so that skipToEnd skips nothing written after the agent has started.
func (s *source) Open() error {
	s.ledger = newLedger(s)
	saved, err := s.ledger.load()
	if err != nil {
		return fmt.Errorf("reading the positions in %s: %w; remove that file to start as for the first time", s.ledger.file.Path, err)
	}
	s.tracker = newTracker(s)
	if err := s.tracker.begin(saved); err != nil {
		s.tracker.close()
		return err
	}
	return nil
}

func (s *source) Run(ctx context.Context, intake component.Intake) error {
	s.stopSaving = s.ledger.startSaving()
	r := newReader(s, intake)
	for cost, lastCost := time.Duration(0), time.Duration(0); ; {
		looked := time.Now()
		gained, err := r.read(ctx, looked.Add(s.pause(cost*busyShare)))
		if err != nil {
			return nil
		}
		var due <-chan time.Time
		if gained {
			due = time.After(s.pause(cost*busyShare) - time.Since(looked))
		} else {
			due = beat.After(s.pause(cost * idleShare))
		}
		select {
		case <-ctx.Done():
			r.rescue(rescuePatience)
			return nil
		case <-due:
		}
		began := time.Now()
		s.tracker.look()
		// One slow look, as on a busy machine, does not lengthen the pause.
		took := time.Since(began)
		cost, lastCost = min(took, lastCost), took
	}
}

func (s *source) pause(wanted time.Duration) time.Duration {
	return max(min(max(wanted, s.config.MinPause), s.config.MaxPause), time.Millisecond)
}

// Perished implements component.Perisher.
func (s *source) Perished() bool {
	s.tracker.look()
	readable := map[*record]bool{}
	for _, t := range s.tracker.trails {
		readable[t.record] = t.state == placed
	}
	return s.ledger.awaits(func(r *record) bool { return !readable[r] })
}

func (s *source) Close() error {
	s.tracker.close()
	if s.stopSaving == nil {
		return nil
	}
	return s.stopSaving()
}
