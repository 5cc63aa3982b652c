package csvrows

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/plugins/formats/avrodata"
)

var errOnlyNull = errors.New("it can only be null")

// converter turns cells into Avro's encoding.
type converter struct {
	decimalComma bool
	scratch      []byte
}

func nullBranch(t *avrodata.Type) int {
	return slices.IndexFunc(t.Branches, func(branch *avrodata.Type) bool { return branch.Kind == avrodata.Null })
}

// isNull knows how exports spell a missing value. Text is never taken for one.
func isNull(cell []byte) bool {
	switch string(bytes.TrimSpace(cell)) {
	case "", "NULL", "null", `\N`, "NA", "N/A", "n/a", "#N/A", "None":
		return true
	}
	return false
}

func takesAsText(t *avrodata.Type, cell []byte) bool {
	return t.Kind == avrodata.String && t.Logical == "" || t.Kind == avrodata.Enum && slices.Contains(t.Symbols, string(cell)) ||
		slices.ContainsFunc(t.Branches, func(branch *avrodata.Type) bool { return takesAsText(branch, cell) })
}

func (c *converter) appendRow(dst []byte, schema *avrodata.Schema, columns []int, cells [][]byte) (_ []byte, err error) {
	for i, column := range columns {
		field := &schema.Fields[i]
		switch null := nullBranch(field.Type); {
		case column != absent && column < len(cells) && (!isNull(cells[column]) || takesAsText(field.Type, cells[column])):
			dst, err = c.appendValue(dst, field.Type, cells[column])
		case null >= 0 && (column != absent || !field.HasDefault):
			dst = avrodata.AppendLong(dst, null)
		case field.HasDefault:
			dst = field.AppendDefault(dst)
		default:
			err = errors.New("it has no value, and can be neither null nor a default")
		}
		if err != nil {
			return nil, &avrodata.FieldError{Path: field.Name, Cause: err}
		}
	}
	return dst, nil
}

func (c *converter) appendValue(dst []byte, t *avrodata.Type, cell []byte) ([]byte, error) {
	trimmed := bytes.TrimSpace(cell)
	switch {
	case t.Kind == avrodata.Union:
		err := errOnlyNull
		for i, branch := range t.Branches {
			if branch.Kind != avrodata.Null {
				var extended []byte
				if extended, err = c.appendValue(avrodata.AppendLong(dst, i), branch, cell); err == nil {
					return extended, nil
				}
			}
		}
		return nil, err
	case t.Kind == avrodata.String:
		return avrodata.AppendBytes(dst, cell), nil
	case t.Logical == "decimal":
		return c.appendDecimal(dst, t, trimmed)
	case (t.Kind == avrodata.Int || t.Kind == avrodata.Long) && t.Logical != "":
		return appendTime(dst, t, string(trimmed))
	case t.Kind == avrodata.Int, t.Kind == avrodata.Long:
		value, ok := c.integer(trimmed)
		if !ok || t.Kind == avrodata.Int && value != int64(int32(value)) {
			return nil, unfit(cell, t, "write a whole number that it can hold, in digits only")
		}
		return avrodata.AppendLong(dst, value), nil
	case t.Kind == avrodata.Float:
		value, err := c.float(t, trimmed, 32)
		return avrodata.AppendFloat(dst, float32(value)), err
	case t.Kind == avrodata.Double:
		value, err := c.float(t, trimmed, 64)
		return avrodata.AppendDouble(dst, value), err
	case t.Kind == avrodata.Boolean:
		words := []string{"false", "true", "no", "yes", "0", "1", "f", "t", "n", "y"}
		if i := indexOfWord(words, trimmed); i >= 0 {
			return append(dst, byte(i%2)), nil
		}
		return nil, unfit(cell, t, "write true or false")
	case t.Kind == avrodata.Enum:
		if i := indexOfWord(t.Symbols, trimmed); i >= 0 {
			return avrodata.AppendLong(dst, i), nil
		}
		return nil, unfit(cell, t, "write one of "+listed(t.Symbols))
	}
	return nil, fmt.Errorf("CSV cannot hold a value of the type %s; leave the column out", t)
}

func unfit(cell []byte, t *avrodata.Type, advice string) error {
	return fmt.Errorf("%.60q is no %s; %s", cell, t, advice)
}

// indexOfWord prefers a match in letter case.
func indexOfWord(words []string, cell []byte) int {
	if i := slices.Index(words, string(cell)); i >= 0 {
		return i
	}
	return slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, string(cell)) })
}

// withPoint returns a number with a decimal point, or nothing if it has the other mark, which
// may part thousands.
func (c *converter) withPoint(cell []byte) []byte {
	if !c.decimalComma {
		return cell
	}
	if bytes.IndexByte(cell, '.') >= 0 {
		return nil
	}
	c.scratch = append(c.scratch[:0], cell...)
	if i := bytes.IndexByte(cell, ','); i >= 0 {
		c.scratch[i] = '.'
	}
	return c.scratch
}

// integer also takes 7.0 and 7.00, but not 7.000, which is seven thousand in many countries.
func (c *converter) integer(cell []byte) (int64, bool) {
	whole, fraction, _ := bytes.Cut(c.withPoint(cell), []byte("."))
	value, err := strconv.ParseInt(string(whole), 10, 64)
	return value, err == nil && len(fraction) != 3 && len(bytes.Trim(fraction, "0")) == 0
}

func (c *converter) numberAdvice() string {
	if c.decimalComma {
		return "with --decimal-comma, write digits with at most one comma"
	}
	return "write digits with at most one point, or give --decimal-comma"
}

func (c *converter) float(t *avrodata.Type, cell []byte, bits int) (float64, error) {
	value, err := strconv.ParseFloat(string(c.withPoint(cell)), bits)
	if err != nil || bytes.ContainsAny(cell, "xX_") {
		return 0, unfit(cell, t, c.numberAdvice())
	}
	return value, nil
}

// Compiling it takes megabytes, which an agent must not pay as it starts.
var decimalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?(\d{1,1000}\.?\d{0,1000}|\.\d{1,1000})([eE][-+]?\d{1,3})?$`)
})

func (c *converter) appendDecimal(dst []byte, t *avrodata.Type, cell []byte) ([]byte, error) {
	text := c.withPoint(cell)
	if !decimalPattern().Match(text) {
		return nil, unfit(cell, t, c.numberAdvice())
	}
	value, _ := new(big.Rat).SetString(string(text))
	value.Mul(value, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)))
	unscaled := value.Num()
	if !value.IsInt() || len(strings.TrimPrefix(unscaled.String(), "-")) > t.Precision {
		return nil, unfit(cell, t, "it has too many digits")
	}
	size := t.Size
	if t.Kind == avrodata.Bytes {
		size = unscaled.BitLen()/8 + 1
		dst = avrodata.AppendLong(dst, size)
	}
	if unscaled.Sign() < 0 { // Two's complement.
		unscaled = new(big.Int).Add(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return append(dst, unscaled.FillBytes(make([]byte, size))...), nil
}

var (
	// Go takes a fraction after the seconds whatever the layout.
	instantLayouts = []string{"2006-1-2 15:04:05", "2006-1-2 15:04:05Z07:00", "2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04Z07:00",
		"2006-1-2 15:04:05Z0700", "2006-1-2 15:04:05Z07", "2006-1-2 15:04:05 Z07:00", "2006-1-2 15:04:05 Z0700", "2006-1-2 15:04:05 UTC"}
	clockLayouts = []string{"15:04:05", "15:04"}
	dateMarks    = strings.NewReplacer("/", "-", "UTC", "UTC", "T", " ")
	timeUnits    = map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}
)

// appendTime takes the year first, since 01/02/2024 is two dates. Without an offset a time is in
// UTC. A number stands for itself, except as a date, where it would be a spreadsheet's own count.
func appendTime(dst []byte, t *avrodata.Type, cell string) ([]byte, error) {
	unit := timeUnits[t.Logical[strings.LastIndexByte(t.Logical, '-')+1:]]
	if count, err := strconv.ParseInt(cell, 10, 64); err == nil && unit != 0 {
		return avrodata.AppendLong(dst, count), nil
	}
	layouts, example, epoch := instantLayouts, "2024-05-17 10:15:30", time.Unix(0, 0)
	if strings.HasPrefix(t.Logical, "time-") {
		layouts, example, epoch = clockLayouts, "10:15:30", time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	if t.Logical == "date" {
		example = "2024-05-17"
	}
	text := dateMarks.Replace(cell)
	for _, layout := range layouts {
		instant, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		const secondsInDay = 24 * 60 * 60
		seconds := instant.Unix() - epoch.Unix()
		if unit == 0 && seconds%secondsInDay == 0 {
			return avrodata.AppendLong(dst, seconds/secondsInDay), nil
		}
		if perSecond := int64(time.Second / max(unit, 1)); unit != 0 && seconds*perSecond/perSecond == seconds {
			return avrodata.AppendLong(dst, seconds*perSecond+int64(instant.Nanosecond())/int64(unit)), nil
		}
	}
	return nil, unfit([]byte(cell), t, "write it like "+example)
}
