package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/channels/file"
	"github.com/millrace/millrace/sdk/settings"
)

var backlogMB = flag.Int("backlog-mb", 100, "the size of BenchmarkBacklog's file channel")

// BenchmarkBacklog starts the binary on a full file channel that is not in the page cache,
// and drains that into a null sink.
func BenchmarkBacklog(b *testing.B) {
	check := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	binary, err := binaryUnderTest()
	check(err)
	dir := b.TempDir()
	conf := strings.NewReplacer("@DIR@", dir, "@PORT@", "0", "file_roll", "null", "a1.sinks.k1.sink.directory", "#").Replace(dataDirsFlow)
	check(os.WriteFile(filepath.Join(dir, "a.conf"), []byte(conf), 0o600))

	for range b.N {
		events, segments, err := fillBacklog(b, dir, int64(*backlogMB)*1e6)
		check(err)
		agent := exec.CommandContext(b.Context(), binary, "agent", "-f", "a.conf", "--state-dir", "state")
		agent.Dir = dir
		log, err := os.Create(filepath.Join(dir, "log"))
		check(err)
		agent.Stderr = log
		awaitLog := func(text string) {
			for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
				if logged, _ := os.ReadFile(log.Name()); strings.Contains(string(logged), text) {
					return
				} else if time.Now().After(deadline) {
					b.Fatalf("the agent never logged %q:\n%s", text, logged)
				}
			}
		}
		began := time.Now()
		check(agent.Start())
		awaitLog("agent started")
		b.ReportMetric(time.Since(began).Seconds(), "s/start")
		for _, err := os.Stat(segments[len(segments)-1]); err == nil; _, err = os.Stat(segments[len(segments)-1]) {
			time.Sleep(pollInterval)
		}
		b.ReportMetric(time.Since(began).Seconds(), "s/drain")

		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", agent.Process.Pid))
		check(err)
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		var peakKiB float64
		_, err = fmt.Sscan(peak, &peakKiB)
		check(err)
		b.ReportMetric(peakKiB*1024/1e6, "MB-resident")
		check(agent.Process.Signal(syscall.SIGTERM))
		awaitLog(fmt.Sprint("sinks.k1 in=", events, " out=", events))
		check(errors.Join(agent.Wait(), log.Close()))
	}
	b.ReportMetric(0, "ns/op")
}

func fillBacklog(b *testing.B, dir string, size int64) (events int, segments []string, err error) {
	setup := componenttest.NewSetup(b)
	setup.Name = "c1"
	channel := componenttest.Build(b, file.Declaration, setup, settings.Values{"dataDirs": dir + "/data", "checkpointDir": dir, "byteCapacity": "0"})
	if err := channel.Open(); err != nil {
		return 0, nil, err
	}
	var batch event.Batch
	for n := range 1000 {
		batch.Add(0, fmt.Appendf(nil, "%200d", n))
	}
	for receipt := component.NewReceipt(func() {}); size > 0 && err == nil; size -= int64(batch.Size()) {
		err, events = channel.Put(b.Context(), &batch, receipt), events+batch.Len()
	}
	if err = errors.Join(err, channel.Close()); err != nil {
		return 0, nil, err
	}
	segments, err = filepath.Glob(dir + "/data/millrace/c1/events/*")
	for _, path := range segments {
		segment, err := os.Open(path)
		if err != nil {
			return 0, nil, err
		}
		if err := errors.Join(unix.Fadvise(int(segment.Fd()), 0, 0, unix.FADV_DONTNEED), segment.Close()); err != nil {
			return 0, nil, err
		}
	}
	return events, segments, err
}
