//go:build linux

// Command bench is "make bench". It runs Millrace and Apache Flume in turn on the same agent files
// and generated input, verifies what they deliver, and prints their speed, processor time and memory
// against the project's targets. It runs on Linux, from the top of a clone. docs/benchmark.md has
// the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// A bench is a run's choices.
type bench struct {
	binary           string
	jobs, contenders []string
	rounds           int
	scale            float64
	seed             uint64
	soakLength       time.Duration
	dir              string
	keep             bool
	json, svg, from  string

	// root is the run's own folder, below dir.
	root                 string
	flume, flumeWithKite []string
}

func main() {
	log.SetFlags(0)
	b, err := parse(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	}
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = b.run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func parse(args []string) (*bench, error) {
	var all, usual []string
	for _, j := range jobs {
		all, usual = append(all, j.name), append(usual, j.name)
	}
	for _, g := range goals {
		if all = append(all, g.name); !g.onRequest {
			usual = append(usual, g.name)
		}
	}
	b := new(bench)
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringSliceVar(&b.jobs, "jobs", usual, "what to measure; soak runs only when named")
	flags.StringSliceVar(&b.contenders, "contenders", contenders, "who takes part")
	flags.IntVar(&b.rounds, "rounds", 3, "how often each is measured")
	flags.Float64Var(&b.scale, "scale", 1, "factor for the number of events")
	flags.Uint64Var(&b.seed, "seed", 1, "seed of the input")
	flags.StringVar(&b.binary, "binary", "bin/millrace", "the Millrace to measure, as make build gives it")
	flags.DurationVar(&b.soakLength, "soak", 30*time.Minute, "length of the soak")
	flags.StringVar(&b.dir, "dir", ".cache/bench", "where to make the run's folder, on the disk to measure")
	flags.BoolVar(&b.keep, "keep", false, "keep each job's agent file and input, with a run.sh for profiling")
	flags.StringVar(&b.json, "json", "", "save every round's figures in this file")
	flags.StringVar(&b.svg, "svg", "", "draw the ratios in this file")
	flags.StringVar(&b.from, "from", "", "measure nothing, and report what --json saved in this file")
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected %q; name jobs as in --jobs pass,csv", flags.Arg(0))
	case b.rounds < 1 || !(b.scale > 0 && b.scale <= 100):
		return nil, errors.New("--rounds must be at least 1, and --scale above 0 and at most 100")
	case b.soakLength < shortestSoak:
		return nil, fmt.Errorf("--soak must be at least %v", shortestSoak)
	}
	if err := errors.Join(oneOf("--jobs", b.jobs, all), oneOf("--contenders", b.contenders, contenders)); err != nil {
		return nil, err
	}
	if !flags.Changed("jobs") {
		b.jobs = slices.DeleteFunc(b.jobs, func(name string) bool { return !slices.ContainsFunc(needs(name), b.enters) })
	}
	return b, b.checkEntries()
}

// needs returns the contenders of which one must take part for a job or goal to be measured.
func needs(name string) []string {
	i := slices.IndexFunc(jobs, func(j job) bool { return j.name == name })
	if i < 0 {
		return []string{millrace}
	}
	return slices.DeleteFunc(slices.Clone(contenders), func(contender string) bool { return !jobs[i].admits(contender) })
}

// checkEntries refuses a run that would pass over one of its jobs in silence.
func (b *bench) checkEntries() error {
	if len(b.jobs) == 0 {
		return errors.New("there is nothing to measure; name at least one of --jobs and one of --contenders")
	}
	for _, name := range b.jobs {
		if !slices.ContainsFunc(needs(name), b.enters) {
			return fmt.Errorf("%s would measure nothing; add %s to --contenders, or leave it out of --jobs", name, strings.Join(needs(name), " or "))
		}
	}
	return nil
}

func oneOf(flag string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no %q; choose from %s", flag, name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (b *bench) enters(contender string) bool { return slices.Contains(b.contenders, contender) }

func (b *bench) run(ctx context.Context) error {
	if b.from != "" {
		saved, err := os.ReadFile(b.from)
		if err != nil {
			return err
		}
		var r results
		if err := json.Unmarshal(saved, &r); err != nil {
			return fmt.Errorf("%s is not what --json saves: %w", b.from, err)
		}
		return b.report(&r)
	}
	if err := b.setUp(ctx); err != nil {
		return err
	}
	r := b.measure(ctx)
	if b.keep || len(r.Failures) > 0 && ctx.Err() == nil {
		log.Printf("the files are kept in %s", b.root)
	} else if err := os.RemoveAll(b.root); err != nil {
		log.Print(err)
	}
	return b.report(r)
}

func (b *bench) setUp(ctx context.Context) (err error) {
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if _, err := os.Stat(b.binary); err != nil {
		return fmt.Errorf("%w; run make build, or give --binary", err)
	}
	if _, err := os.Stat(rsyslogd); err != nil && b.enters(rsyslog) {
		log.Printf("rsyslog is left out: %v", err)
		b.contenders = slices.DeleteFunc(slices.Clone(b.contenders), func(name string) bool { return name == rsyslog })
		if err := b.checkEntries(); err != nil {
			return err
		}
	}
	if b.enters(flume) {
		if b.flume, err = flumeCommand(ctx); err != nil {
			return err
		}
		if b.flumeWithKite, err = flumeCommand(ctx, "kite"); err != nil {
			return err
		}
	}
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	b.root, err = os.MkdirTemp(b.dir, "run-")
	return err
}

// measure goes on after a failure, but gives no figure for what failed.
func (b *bench) measure(ctx context.Context) *results {
	r := b.newResults(ctx)
	wanted := func(name string) bool { return slices.Contains(b.jobs, name) && ctx.Err() == nil }
	failed := func(name string, err error) bool {
		if err != nil {
			log.Printf("%s: %v", name, err)
			r.Failures = append(r.Failures, fmt.Sprintf("%s: %v", name, err))
		}
		return err != nil
	}
	for _, j := range jobs {
		if !wanted(j.name) {
			continue
		}
		if result, err := b.race(ctx, j); !failed(j.name, err) {
			r.Jobs, r.Goals = append(r.Jobs, result), append(r.Goals, memoryUnderLoad(j, result)...)
		}
	}
	for _, g := range goals {
		if !wanted(g.name) {
			continue
		}
		log.Printf("%s", g.name)
		if found, err := g.measure(b, ctx); !failed(g.name, err) {
			r.Goals = append(r.Goals, found...)
		}
	}
	return r
}

// report fails if a measurement did. A missed target is a result, not a failure.
func (b *bench) report(r *results) error {
	fmt.Print(r.markdown())
	var errs []error
	save := func(path, text string, err error) {
		if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		errs = append(errs, err)
	}
	if b.json != "" {
		text, err := json.MarshalIndent(r, "", "  ")
		save(b.json, string(text)+"\n", err)
	}
	if b.svg != "" {
		text, err := r.chart()
		save(b.svg, text, err)
	}
	if len(r.Failures) > 0 {
		errs = append(errs, fmt.Errorf("%d of the measurements failed", len(r.Failures)))
	}
	return errors.Join(errs...)
}
