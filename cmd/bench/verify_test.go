//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/twmb/avro"
	"pgregory.net/rapid"
)

var formats = map[string]format{"plain": plainLines, "filtered": filteredLines, "csv": csvRows, "access": accessLog, "xml": xmlOrders}

// delivered gives the records of an agent that does its job.
func delivered(s span) (records []string) {
	now := fmt.Sprint(timeHeader, time.Now().UnixMilli())
	for _, e := range s.examples {
		if len(e.want) > 0 {
			records = append(records, strings.Replace(string(e.want), timeHeader+anyTime, now, 1))
		}
	}
	return records
}

func verifyRecords(s span, records []string) error {
	return s.verify(strings.NewReader(strings.Join(records, "")))
}

func TestOnlyTheRightOutputPasses(t *testing.T) {
	faults := map[string]func([]string) []string{
		"nothing":           func([]string) []string { return nil },
		"the first lost":    func(r []string) []string { return r[1:] },
		"the last lost":     func(r []string) []string { return r[:len(r)-1] },
		"the last repeated": func(r []string) []string { return append(r, r[len(r)-1]) },
		"one for another":   func(r []string) []string { r[7] = r[6]; return r },
		"two swapped":       func(r []string) []string { r[6], r[7] = r[7], r[6]; return r },
		"a byte too few":    func(r []string) []string { last := &r[len(r)-1]; *last = (*last)[:len(*last)-1]; return r },
		"a byte too many":   func(r []string) []string { return append(r, "\n") },
	}
	for name, f := range formats {
		s := span{f, 1, 20, 70}
		if err := verifyRecords(s, delivered(s)); err != nil {
			t.Errorf("%s: the right output: %v", name, err)
		}
		if verifyRecords(s, delivered(span{f, 2, 20, 70})) == nil {
			t.Errorf("%s: the output of another seed passes", name)
		}
		for fault, spoil := range faults {
			if verifyRecords(s, spoil(delivered(s))) == nil {
				t.Errorf("%s: %s passes", name, fault)
			}
		}
	}
}

func TestAnyChangedByteFails(t *testing.T) {
	for name, f := range formats {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			s := span{f, rapid.Uint64().Draw(t, "seed"), 0, 5}
			output := []byte(strings.Join(delivered(s), ""))
			// This never makes one digit of another, which a time of arrival would allow.
			output[rapid.IntRange(0, len(output)-1).Draw(t, "at")] ^= 0x40
			if s.verify(bytes.NewReader(output)) == nil {
				t.Fatalf("%q passes", output)
			}
		}))
	}
}

func TestAnOutputThatCannotBeReadFails(t *testing.T) {
	broken := errors.New("broken disk")
	for _, events := range []int{0, 1} {
		if err := (span{plainLines, 1, 0, events}).verify(iotest.ErrReader(broken)); !errors.Is(err, broken) {
			t.Errorf("%d events: %v", events, err)
		}
	}
}

func TestATimestampMustBeOfThisRun(t *testing.T) {
	s := span{filteredLines, 1, 1, 2}
	record := delivered(s)[0]
	if verifyRecords(s, []string{timeHeader + "1500000000000" + record[len(timeHeader+anyTime):]}) == nil {
		t.Error("a time in 2017 passes")
	}
}

func TestHeadersMayComeInAnyOrderButKeepTheirValues(t *testing.T) {
	for got, want := range map[string]bool{"{b=2, a=1} \n": true, "{a=2, b=1} \n": false, "{a=1, a=1} \n": false} {
		if sameButForHeaderOrder([]byte(got), []byte("{a=1, b=2} \n")) != want {
			t.Errorf("%q: want %v", got, want)
		}
	}
}

func TestFilesAreReadInTheOrderOfTheirCounters(t *testing.T) {
	s, dir := span{plainLines, 1, 0, 11}, t.TempDir()
	for i, record := range delivered(s) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("1700000000000-", i+1)), []byte(record), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := folder(dir).check(s); err != nil {
		t.Error(err)
	}
	if s.end--; folder(dir).check(s) == nil {
		t.Error("a file too many passes")
	}
}

func TestAnInputKnowsTheSizeOfItsOutput(t *testing.T) {
	for name, f := range formats {
		s := span{f, 1, 0, 100}
		in, err := s.write(filepath.Join(t.TempDir(), "input"))
		if want := len(strings.Join(delivered(s), "")); err != nil || in.outputBytes != int64(want) {
			t.Errorf("%s: %d, %v; want %d", name, in.outputBytes, err, want)
		}
	}
}

func TestAWarmUpAndItsInputMakeOneSpan(t *testing.T) {
	halves := append(delivered(span{csvRows, 1, 0, 10}), delivered(span{csvRows, 1, 10, 30})...)
	if !slices.Equal(halves, delivered(span{csvRows, 1, 0, 30})) {
		t.Error("the parts differ from the whole")
	}
}

func TestTheFilterLeavesWholeBatchesOfFullLines(t *testing.T) {
	s := span{filteredLines, 1, unit, 2 * unit}
	if kept := len(delivered(s)); kept != 9000 {
		t.Errorf("%d are kept", kept)
	}
	for _, e := range s.examples {
		if len(e.line) != lineBytes+1 || bytes.Contains(e.line, []byte("DEBUG")) != (len(e.want) == 0) {
			t.Fatalf("%q gives %q", e.line, e.want)
		}
	}
}

func TestTheExpectedAvroDecodesToItsRow(t *testing.T) {
	schema, err := avro.Parse(strings.Split(csvCommands, `"""`)[1])
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range (span{csvRows, 1, 60, 70}).examples {
		var order map[string]any
		rest, err := schema.Decode(e.want, &order)
		row := fmt.Sprintf("%v,%v,%v,%v\n", order["id"], order["date"], order["customer"], order["status"])
		if err != nil || len(rest) > 0 || row != string(e.line) {
			t.Errorf("%q for %q, with %q left: %v", row, e.line, rest, err)
		}
	}
}
