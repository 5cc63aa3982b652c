//go:build stockwasm && unix

package stock

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	order     = `{"id":1001,"placed":"2024-05-17T10:15:30Z","customer":{"email":"ana@example.pt","country":"PT"},"items":[{"sku":"tea","quantity":2},{"sku":"cup","quantity":1}]}`
	batchSize = 100
)

// BenchmarkEvent gives the CPU time for one event, without a source or a sink. After
// "make stock": go test -tags stockwasm -run '^$' -bench . ./plugins/stock
func BenchmarkEvent(b *testing.B) {
	jobs := []struct {
		name, transform string
		values          settings.Values
	}{
		{"json-check", "json", nil},
		{"json-fields", "json", settings.Values{"headers.country": "customer.country", "headers.sku": "items[1].sku", "timestamp.field": "placed"}},
		{"route", "route", settings.Values{"rules": "a b c", "rules.a.regex": "ERROR", "rules.b.regex": `"id":\d{5}`, "rules.c.regex": "cup"}},
		{"script-filter", "script", settings.Values{"source": `if "DEBUG" in event.body: event.drop()`}},
		{"script-header", "script", settings.Values{"source": `event.headers["size"] = len(event.body)`}},
		{"script-regex", "script", settings.Values{"source": `event.body = re.sub(r"\w+@", "***@", event.body)`}},
		{"script-json", "script", settings.Values{"source": `o = json.decode(event.body); o.pop("customer"); event.body = json.encode(o)`}},
	}
	batch := slices.Repeat(abi.AppendRecord(nil, 0, []byte(order)), batchSize)
	for _, module := range Modules() {
		for mode, instantiate := range modes(b, module) {
			for _, job := range jobs {
				if !slices.ContainsFunc(module.Description.Transforms, func(t abi.Transform) bool { return t.Name == job.transform }) {
					continue
				}
				b.Run(job.name+"/"+mode, func(b *testing.B) {
					guest := instantiate(b)
					if problems, err := guest.Configure(abi.AppendStage(nil, abi.Stage{Transform: job.transform, Settings: job.values})); err != nil || len(problems) > 0 {
						b.Fatalf("%q, %v", problems, err)
					}
					before := cpuTime(b)
					for b.Loop() {
						if verdicts, err := guest.Process(batch, 0); err != nil || len(verdicts) > 0 && abi.Kind(verdicts[4]) != abi.Emit {
							b.Fatalf("%.200q, %v", verdicts, err)
						}
					}
					b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N*batchSize), "cpu-ns/event")
				})
			}
		}
	}
}

func modes(b *testing.B, module *transform.Stock) map[string]func(*testing.B) abi.Guest {
	packed, err := module.Wasm()
	if err != nil {
		b.Fatal(err)
	}
	compiled, err := sandbox.NewRuntime("", hclog.NewNullLogger()).CompilePacked(packed)
	if err != nil {
		b.Fatal(err)
	}
	newHost := func(interrupt func() error) abi.Host {
		return host.New(host.NewGrants(hclog.NewNullLogger(), new(component.Counters)), interrupt)
	}
	return map[string]func(*testing.B) abi.Guest{
		"native": func(*testing.B) abi.Guest { return module.Native(newHost(nil)) },
		"sandbox": func(b *testing.B) abi.Guest {
			instance, err := compiled.Instantiate(sandbox.Limits{Memory: 128 << 20, Timeout: time.Minute}, newHost)
			if err != nil {
				b.Fatal(err)
			}
			b.Cleanup(instance.Close)
			return instance
		},
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
