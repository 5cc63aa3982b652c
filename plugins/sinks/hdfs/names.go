package hdfs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/formats/bucketpath"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	// maxBucketSize is PATH_MAX, and keeps a huge header out of requests and messages.
	maxBucketSize = 4096
	// maxSkipShift bounds the strides over taken numbers to about a minute.
	maxSkipShift = 16
)

// namer names files FOLDER/BUCKET.NUMBER SUFFIX. A bucket is the variable part of
// hdfs.path and then hdfs.filePrefix.
type namer struct {
	folder                           string
	template                         *bucketpath.Template
	suffix, inUsePrefix, inUseSuffix string
	usesTime, useClock, onHDFS, inS3 bool

	log       hclog.Logger
	unstamped *atomic.Int64

	bucket []byte
	// number is the clock in milliseconds, or ahead of it while files come faster than that.
	number int64
}

func newNamer(c *config, folder, variable string, onHDFS bool, setup *component.Setup) (*namer, error) {
	calendar, calendarErr := newCalendar(c, setup)
	if err := errors.Join(calendarErr, checkNames(c, folder, variable, onHDFS, setup)); err != nil {
		return nil, err
	}
	template, err := bucketpath.Parse(variable+c.FilePrefix, calendar)
	if err != nil {
		return nil, err
	}
	n := &namer{
		folder: folder, template: template,
		suffix: c.FileSuffix, inUsePrefix: c.InUsePrefix, inUseSuffix: c.InUseSuffix,
		usesTime: template.UsesTime(), useClock: c.UseLocalTime, onHDFS: onHDFS,
		log: setup.Log, unstamped: setup.Counters.Get("events_without_timestamp"),
	}
	if compression := c.Codec.Codec(); compression != nil && n.suffix == "" {
		n.suffix = compression.Extension
	}
	if c.EmptyInUseSuffix {
		if n.inUseSuffix != ".tmp" {
			setup.Warn("hdfs.inUseSuffix", "has no effect, because hdfs.emptyInUseSuffix is true")
		}
		n.inUseSuffix = ""
	}
	return n, nil
}

// checkNames finds the settings with which no file could ever be made.
func checkNames(c *config, folder, variable string, onHDFS bool, setup *component.Setup) error {
	var problems []error
	refuseColon := func(key string, hasColon bool) {
		if onHDFS && hasColon {
			problems = append(problems, settings.Errorf(key, "HDFS allows no colon in a name; write times like %%H%%M%%S"))
		}
	}
	checkEscapes := func(key, text string, fixedColon bool) {
		template, err := bucketpath.Parse(text, bucketpath.Calendar{})
		if err != nil {
			problems = append(problems, settings.Errorf(key, "%v", err))
			return
		}
		for _, escape := range template.Unknown() {
			setup.Warn(key, "%s is not an escape and is left out; write %%%% for a percent sign", escape)
		}
		refuseColon(key, fixedColon || template.HasColon())
	}
	checkPlain := func(key, text string) {
		if _, rest := bucketpath.CutFixed(text + "/"); rest != "" {
			setup.Warn(key, "is taken as it is; escapes work only in hdfs.path and hdfs.filePrefix")
		}
		refuseColon(key, strings.Contains(text, ":"))
	}
	checkEscapes("hdfs.path", variable, strings.Contains(folder, ":"))
	checkEscapes("hdfs.filePrefix", c.FilePrefix, false)
	checkPlain("hdfs.fileSuffix", c.FileSuffix)
	checkPlain("hdfs.inUsePrefix", c.InUsePrefix)
	checkPlain("hdfs.inUseSuffix", c.InUseSuffix)
	return errors.Join(problems...)
}

var roundUnits = map[string]struct {
	length   time.Duration
	maxValue int
}{"second": {time.Second, 60}, "minute": {time.Minute, 60}, "hour": {time.Hour, 24}}

func newCalendar(c *config, setup *component.Setup) (bucketpath.Calendar, error) {
	zone, err := bucketpath.LoadZone(cmp.Or(c.TimeZone, setup.Properties["user.timezone"]))
	if err != nil {
		return bucketpath.Calendar{}, settings.Errorf("hdfs.timeZone", "%v", err)
	}
	if !c.Round {
		if c.RoundValue != 1 {
			setup.Warn("hdfs.roundValue", "has no effect without hdfs.round = true")
		}
		return bucketpath.Calendar{Zone: zone}, nil
	}
	unit := roundUnits[c.RoundUnit]
	if c.RoundValue < 1 || c.RoundValue > unit.maxValue {
		return bucketpath.Calendar{}, settings.Errorf("hdfs.roundValue", "must be from 1 to %d when hdfs.roundUnit is %s", unit.maxValue, c.RoundUnit)
	}
	return bucketpath.Calendar{Zone: zone, RoundUnit: unit.length, RoundValue: c.RoundValue}, nil
}

func (n *namer) Bucket(e event.Event) ([]byte, error) {
	at, err := n.timeOf(e)
	if err != nil {
		return nil, err
	}
	n.bucket = n.template.Append(n.bucket[:0], e, at)
	if n.inS3 && bytes.IndexByte(n.bucket, '\\') >= 0 { // Some servers take it for a slash, as Windows does.
		n.bucket = bytes.ReplaceAll(n.bucket, []byte(`\`), []byte("%5C"))
	}
	switch {
	case len(n.bucket) > maxBucketSize:
		return nil, fmt.Errorf("its headers give a path of %d bytes, and the limit is %d", len(n.bucket), maxBucketSize)
	case n.onHDFS && bytes.IndexByte(n.bucket, ':') >= 0:
		return nil, fmt.Errorf("its headers give the path %q, and HDFS allows no colon in a name", n.bucket)
	}
	return n.bucket, nil
}

func (n *namer) timeOf(e event.Event) (int64, error) {
	switch {
	case !n.usesTime:
		return 0, nil
	case n.useClock:
		return time.Now().UnixMilli(), nil
	}
	at, fromHeader, err := bucketpath.Timestamp(e)
	if !fromHeader && n.unstamped.Add(1) == 1 {
		n.log.Warn("events without a timestamp header are filed by the time at which the agent took them in; " +
			"a timestamp interceptor or hdfs.useLocalTimeStamp = true makes the choice explicit")
	}
	return at, err
}

// Next strides over taken numbers, of which an earlier run may have left many ahead of the clock.
func (n *namer) Next(bucket string, taken int) (inUse, final string) {
	n.number = max(n.number+1<<min(taken, maxSkipShift), time.Now().UnixMilli())
	folder, prefix := path.Split(bucket)
	name := prefix + "." + strconv.FormatInt(n.number, 10) + n.suffix
	return path.Join(n.folder, folder, n.inUsePrefix+name+n.inUseSuffix), path.Join(n.folder, folder, name)
}
