package elasticsearch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/formats/bucketpath"
	"github.com/millrace/millrace/plugins/formats/javatime"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	nameKey      = "indexName"
	dateKey      = "indexNameBuilder.dateFormat"
	zoneKey      = "indexNameBuilder.timeZone"
	maxIndexName = 255
	// The years 1 to 9999, in milliseconds since 1970.
	earliest, latest = -62135596800000, 253402300799999
)

type indexConfig struct {
	IndexName  string      `key:"indexName" default:"flume" help:"The index, alias or data stream, or what comes before its date. It may hold escapes such as %{header}."`
	Builder    nameBuilder `key:"indexNameBuilder" default:"time_based" help:"time_based adds a hyphen and the event's date to indexName, and simple adds nothing."`
	DateFormat string      `key:"indexNameBuilder.dateFormat" help:"Pattern of that date, as for Java's SimpleDateFormat. Without it, yyyy-MM-dd."`
	TimeZone   string      `key:"indexNameBuilder.timeZone" help:"Time zone of that date. Without it, UTC."`
}

type nameBuilder string

func (nameBuilder) Choices() []settings.Choice {
	return []settings.Choice{
		{Name: "time_based", Aliases: []string{flumePackage + "TimeBasedIndexNameBuilder"}},
		{Name: "simple", Aliases: []string{flumePackage + "SimpleIndexNameBuilder"}},
	}
}

// indexes chooses each event's index.
type indexes struct {
	template *bucketpath.Template
	// date is nil where no date is added.
	date *javatime.SimpleFormat
	iso  *javatime.ISO
	// mayBeHidden says that the setting itself begins with a dot, as the cluster's own indexes do.
	mayBeHidden bool
	name        []byte
}

func newIndexes(c *indexConfig, advisor component.Advisor) (x *indexes, err error) {
	pattern := cmp.Or(c.IndexName, "flume")
	x = &indexes{mayBeHidden: pattern[0] == '.'}
	if x.template, err = bucketpath.Parse(pattern, bucketpath.Calendar{Zone: time.Local}); err != nil {
		return nil, settings.Errorf(nameKey, "%v", err)
	}
	for _, escape := range x.template.Unknown() {
		advisor.Warn(nameKey, "%s is not an escape, and is left out", escape)
	}
	if err := x.checkPattern(pattern); err != nil {
		return nil, settings.Errorf(nameKey, "%v", err)
	}
	if x.iso, err = javatime.NewISO(func(string) (*time.Location, error) { return time.UTC, nil }); err != nil {
		return nil, err
	}
	for _, setting := range [][2]string{{dateKey, c.DateFormat}, {zoneKey, c.TimeZone}} {
		if key, isSet := setting[0], setting[1] != ""; isSet && c.Builder == "simple" {
			advisor.Warn(key, "has no effect, since the simple indexNameBuilder adds no date")
		} else if isSet {
			advisor.Note(key, "applies here, though Flume 1.9 ignored it, so indexes may get other names")
		}
	}
	if c.Builder != "simple" {
		x.date, err = compileDate(c, advisor)
	}
	return x, err
}

// checkPattern tries a name in which a letter stands for what only an event or the host can tell.
func (x *indexes) checkPattern(pattern string) error {
	sample, err := bucketpath.Parse(regexp.MustCompile(`%\{[\w.-]+\}|%\[\w+\]`).ReplaceAllString(pattern, "x"), bucketpath.Calendar{Zone: time.UTC})
	if err != nil {
		return err
	}
	return checkName(sample.Append(nil, event.Event{}, 0))
}

func compileDate(c *indexConfig, advisor component.Advisor) (*javatime.SimpleFormat, error) {
	zone, err := javatime.FindTimeZone(cmp.Or(c.TimeZone, "UTC"), bucketpath.LoadZone)
	if err != nil {
		return nil, settings.Errorf(zoneKey, "%v", err)
	}
	locale, err := javatime.FindLocale("")
	if err != nil {
		return nil, err
	}
	date, err := javatime.CompileSimple(cmp.Or(c.DateFormat, "yyyy-MM-dd"), locale, zone)
	if err == nil {
		err = checkName(date.Append([]byte("x-"), 0))
	}
	if err != nil {
		return nil, settings.Errorf(dateKey, "%v", err)
	}
	for _, pitfall := range date.Pitfalls(true) {
		advisor.Warn(dateKey, "%s", pitfall)
	}
	return date, nil
}

func (x *indexes) usesTime() bool { return x.date != nil || x.template.UsesTime() }

// timeOf returns the time in an event's headers, or else that at which the agent took it in.
func (x *indexes) timeOf(e event.Event) (int64, error) {
	for _, name := range [...]string{"timestamp", "@timestamp"} {
		value := filled(e, name)
		if value == nil {
			continue
		}
		var at int64
		var err error
		if value = bytes.TrimSpace(value); bytes.IndexByte(value, '-') > 0 {
			at, err = x.iso.ParseMillis(value)
		} else {
			at, err = strconv.ParseInt(string(value), 10, 64)
		}
		if err != nil || at < earliest || at > latest {
			return 0, fmt.Errorf("the %s header %.64q is not a time in the years 1 to 9999, as milliseconds since 1970 or in ISO 8601", name, value)
		}
		return at, nil
	}
	return e.Time(), nil
}

// choose returns a name that is valid until the next call.
func (x *indexes) choose(e event.Event, at int64) ([]byte, error) {
	x.name = x.appendName(x.name[:0], e, at)
	err := checkName(x.name)
	if err == nil && x.name[0] == '.' && !x.mayBeHidden {
		err = fmt.Errorf("the index name %q begins with a dot, which only indexName itself may ask for", x.name)
	}
	return x.name, err
}

func (x *indexes) appendName(dst []byte, e event.Event, at int64) []byte {
	if dst = x.template.Append(dst, e, at); x.date != nil {
		dst = x.date.Append(append(dst, '-'), at)
	}
	return dst
}

// isEventsChoice reports whether the event's headers led it to its index. If that index is
// shut, waiting for it would let one sender or one late event hold up all the rest.
func (x *indexes) isEventsChoice(e event.Event) bool {
	at, _ := x.timeOf(e) // An event that was sent has a time, or needs none.
	return x.template.UsesHeaders() || !bytes.Equal(x.appendName(nil, e, at), x.appendName(nil, e, e.Time()))
}

// checkName applies the cluster's rules ahead of it, since the cluster would evaluate a name
// such as <logs-{now/d}>.
func checkName(name []byte) error {
	forbidden := bytes.IndexAny(name, ` "*\<|,>/?#:`)
	var flaw string
	switch {
	case len(name) == 0:
		return errors.New("the index name is empty; check the headers that indexName uses")
	case len(name) > maxIndexName:
		flaw = fmt.Sprintf("is longer than %d bytes", maxIndexName)
	case strings.IndexByte("_-+", name[0]) >= 0:
		flaw = fmt.Sprintf("must not begin with %q", name[0])
	case forbidden >= 0:
		flaw = fmt.Sprintf("must not hold %q", name[forbidden])
	case bytes.ContainsFunc(name, func(r rune) bool { return unicode.ToLower(r) != r }):
		flaw = "must be in lower case"
	default:
		return nil
	}
	return fmt.Errorf("the index name %.80q %s", name, flaw)
}
