//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"
)

// unit divides every number of events. Flume's sinks wait seconds for the rest of a batch, so even
// the nine tenths that pass the filter must make whole batches.
const unit = 10_000

// A format makes numbered lines of input, and says what an agent must make of each. It does so
// with no code of the product.
type format struct {
	// fill appends to the empty example.
	fill func(e *example, number int)
	// same compares records of one length. Without it they must be equal.
	same func(got, want []byte) bool
}

var (
	plainLines    = format{fill: plainLine}
	filteredLines = format{fill: filteredLine, same: sameButForTime}
	csvRows       = format{fill: csvRow}
	accessLog     = format{fill: accessLine, same: sameButForHeaderOrder}
	xmlOrders     = format{fill: xmlOrder}
)

// An example is a line of input and the output for it, which is empty if it is to be dropped.
type example struct {
	line, want []byte
	random     *rand.Rand
}

func (e *example) pick(choices []string) string { return choices[e.random.IntN(len(choices))] }

// A span is the events of a format from first up to end. Each depends on its number and the seed alone.
type span struct {
	format
	seed       uint64
	first, end int
}

func (s span) events() int { return s.end - s.first }

// examples yields one value, refilled.
func (s span) examples(yield func(int, *example) bool) {
	var source rand.PCG
	e := example{random: rand.New(&source)}
	for number := s.first; number < s.end; number++ {
		source.Seed(s.seed, uint64(number))
		e.line, e.want = e.line[:0], e.want[:0]
		s.fill(&e, number)
		if !yield(number, &e) {
			return
		}
	}
}

// An input is a span in a file.
type input struct {
	span
	path        string
	outputBytes int64
}

// write syncs the file, so that the disk is not busy with it while a contender is timed.
func (s span) write(path string) (input, error) {
	file, err := os.Create(path)
	if err != nil {
		return input{}, err
	}
	in := input{span: s, path: path}
	buffered := bufio.NewWriterSize(file, 1<<20)
	for _, e := range s.examples {
		_, _ = buffered.Write(e.line) // Flush reports the error.
		in.outputBytes += int64(len(e.want))
	}
	return in, errors.Join(buffered.Flush(), file.Sync(), file.Close())
}

var (
	levels   = []string{"INFO", "INFO", "INFO", "WARN", "ERROR"}
	users    = []string{"ana", "bruno", "chiara", "dmitri", "eun-ji", "farid", "greta"}
	statuses = []string{"PLACED", "PAID", "SHIPPED", "RETURNED", "PENDING_PAYMENT"}
	words    = []string{
		"order", "basket", "checkout", "payment", "accepted", "declined", "retry", "warehouse", "parcel", "invoice",
		"customer", "session", "cache", "timeout", "shipped", "stock", "tea", "cup", "to", "for", "after", "with",
	}
	verbs    = []string{"GET", "GET", "GET", "POST", "HEAD"}
	answers  = []string{"200", "200", "200", "304", "404", "500"}
	browsers = []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:126.0) Gecko/20100101 Firefox/126.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/125.0.0.0 Safari/537.36",
		"curl/8.5.0",
	}
)

func timeOf(number int) time.Time {
	return time.Date(2024, time.May, 17, 0, 0, 0, 0, time.UTC).Add(time.Duration(number) * 10 * time.Millisecond)
}

const (
	lineBytes  = 200
	cardDigits = 8
)

// logLine makes a line of lineBytes and a newline, and returns where its card's number starts.
func logLine(e *example, number int, level string) (card int) {
	line := timeOf(number).AppendFormat(e.line, time.RFC3339)
	line = append(append(line, ' '), level...)
	line = strconv.AppendInt(append(line, " request="...), int64(number), 10)
	line = append(append(line, " user="...), e.pick(users)...)
	line = append(line, " card="...)
	card = len(line)
	line = strconv.AppendInt(line, 10_000_000+e.random.Int64N(90_000_000), 10)
	for len(line) < lineBytes {
		line = append(append(line, ' '), e.pick(words)...)
	}
	e.line = append(line[:lineBytes-1], ".\n"...)
	return card
}

func plainLine(e *example, number int) {
	logLine(e, number, e.pick(levels))
	e.want = append(e.want, e.line...)
}

const (
	timeHeader = "{timestamp="
	anyTime    = "0000000000000"
)

// filteredLine drops one line of every ten, at a place that moves.
func filteredLine(e *example, number int) {
	if number%10 == number/10*7%10 {
		logLine(e, number, "DEBUG")
		return
	}
	card := logLine(e, number, e.pick(levels))
	e.want = append(append(e.want, timeHeader+anyTime+"} "...), e.line[:card]...)
	e.want = append(append(e.want, "****"...), e.line[card+cardDigits:]...)
}

func sameButForTime(got, want []byte) bool {
	from, to := len(timeHeader), len(timeHeader+anyTime)
	millis, err := strconv.ParseInt(string(got[from:to]), 10, 64)
	return err == nil && time.Since(time.UnixMilli(millis)).Abs() < 7*24*time.Hour &&
		bytes.Equal(got[:from], want[:from]) && bytes.Equal(got[to:], want[to:])
}

func csvRow(e *example, number int) {
	date, customer, status := timeOf(number).Format(time.DateTime), e.random.Int64N(100_000), e.pick(statuses)
	e.line = fmt.Appendf(e.line, "%d,%s,%d,%s\n", number, date, customer, status)
	// Avro's numbers are Go's signed varints, and its strings have their length in front.
	e.want = binary.AppendVarint(e.want, int64(number))
	e.want = append(binary.AppendVarint(e.want, int64(len(date))), date...)
	e.want = binary.AppendVarint(e.want, customer)
	e.want = append(binary.AppendVarint(e.want, int64(len(status))), status...)
}

func accessLine(e *example, number int) {
	fields := []any{
		fmt.Sprintf("203.0.%d.%d", e.random.IntN(256), e.random.IntN(256)),
		e.pick(users),
		timeOf(number).Format("02/Jan/2006:15:04:05 -0700"),
		e.pick(verbs),
		fmt.Sprintf("/%s/%s?id=%d", e.pick(words), e.pick(words), number),
		e.pick(answers),
		e.random.IntN(100_000),
		"https://example.com/" + e.pick(words),
		e.pick(browsers),
	}
	e.line = fmt.Appendf(e.line, `%s - %s [%s] "%s %s HTTP/1.1" %s %d "%s" "%s"`+"\n", fields...)
	e.want = fmt.Appendf(e.want, `{clientip=%s, ident=-, auth=%s, timestamp=%s, verb=%s, request=%s, httpversion=1.1, `+
		`response=%s, bytes=%d, referrer="%s", agent="%s"} `+"\n", fields...)
}

// sameButForHeaderOrder is for events without a body. Flume writes headers in the order of a hash map.
func sameButForHeaderOrder(got, want []byte) bool {
	headers := func(record []byte) [][]byte {
		inner, opens := bytes.CutPrefix(record, []byte("{"))
		inner, closes := bytes.CutSuffix(inner, []byte("} \n"))
		if !opens || !closes {
			return nil
		}
		return slices.SortedFunc(bytes.SplitSeq(inner, []byte(", ")), bytes.Compare)
	}
	return slices.EqualFunc(headers(got), headers(want), bytes.Equal)
}

func xmlOrder(e *example, number int) {
	fields := []any{number, e.random.IntN(100_000), e.pick(statuses), e.random.IntN(500), e.random.IntN(100)}
	e.line = fmt.Appendf(e.line, `<order id="%d"><customer>%d</customer><status>%s</status><total>%d.%02d</total></order>`+"\n", fields...)
	e.want = fmt.Appendf(e.want, "%d,%d,%s,%d.%02d\n", fields...)
}
