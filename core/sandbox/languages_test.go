package sandbox

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/sandbox/meter"
	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/conformance/go/bench"
	"github.com/millrace/millrace/sdk/guest"
)

const batchSize, batchCount = 100, 200

// BenchmarkLanguages times the task of sdk/conformance/README.md, from the host's batch to
// the guest's verdicts. Native Go, the module as it was built and the metered module take
// turns, and each figure is a median of processor time, so a busy machine skews little.
func BenchmarkLanguages(b *testing.B) {
	batches := rows()
	for _, language := range []string{"c", "rust", "assemblyscript", "go"} {
		b.Run(language, func(b *testing.B) {
			wasm := buildBenchGuest(b, language)
			rewritten, err := meter.Rewrite(wasm, meterLimits)
			must(b, err)
			guests := []abi.Guest{guest.Module{bench.Transform}.Instantiate(newHost(nil)), start(b, wasm), start(b, rewritten)}
			for _, g := range guests {
				_, err := g.Configure(abi.AppendStage(nil, abi.Stage{Transform: "bench"}))
				must(b, err)
				expectMasking(b, g)
			}
			samples := make([][]float64, len(guests))
			for b.Loop() {
				for i, g := range guests {
					samples[i] = append(samples[i], nanosecondsPerEvent(b, g, batches))
				}
			}
			native, unmetered, metered := median(samples[0]), median(samples[1]), median(samples[2])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(native, "native-ns/event")
			b.ReportMetric(unmetered, "unmetered-ns/event")
			b.ReportMetric(metered, "metered-ns/event")
			b.ReportMetric(metered/native, "x-native")
			b.ReportMetric(100*(metered/unmetered-1), "%-metering")
		})
	}
}

// rows differ in length, so that the processor cannot learn their branches by heart.
func rows() (batches [][]byte) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for range batchCount {
		var batch []byte
		for range batchSize {
			batch = abi.AppendRecord(batch, 0, fmt.Appendf(nil, "%d,%s,%s,4111-1111-1111-%04d,%s", random.IntN(100_000),
				pick("ana", "bruno", "catarina"), pick("porto", "faro", "coimbra"), random.IntN(10_000), pick("manager", "developer")))
		}
		batches = append(batches, batch)
	}
	return batches
}

func buildBenchGuest(b *testing.B, language string) []byte {
	folder := filepath.Join("..", "..", "sdk", "conformance", language)
	if output, err := exec.Command("make", "-C", folder, "bench.wasm").CombinedOutput(); err != nil {
		b.Fatalf("%v:\n%s", err, output)
	}
	wasm, err := os.ReadFile(filepath.Join(folder, "bench.wasm"))
	must(b, err)
	return wasm
}

func newHost(interrupt func() error) abi.Host {
	return host.New(host.NewGrants(hclog.NewNullLogger(), new(component.Counters)), interrupt)
}

func start(b *testing.B, wasm []byte) *Instance {
	module, err := load(compiling(), wasm, "")
	must(b, err)
	in, err := module.Instantiate(Limits{Memory: 128 << 20, Timeout: DefaultTimeout}, newHost)
	must(b, err)
	b.Cleanup(in.Close)
	return in
}

func expectMasking(b *testing.B, g abi.Guest) {
	verdicts, err := g.Process(abi.AppendRecord(nil, 0, []byte("1042,ana,porto,4111-1111-1111-1234,manager")), 0)
	must(b, err)
	if !bytes.Contains(verdicts, []byte("1042,ana,porto,****-****-****-1234,manager")) || !bytes.Contains(verdicts, []byte("cityporto")) {
		b.Fatalf("the guest gave %q", verdicts)
	}
}

func nanosecondsPerEvent(b *testing.B, g abi.Guest, batches [][]byte) float64 {
	began := processorTime()
	for _, batch := range batches {
		if _, err := g.Process(batch, 0); err != nil {
			b.Fatal(err)
		}
	}
	return float64(processorTime()-began) / (batchSize * batchCount)
}

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
