package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/cases"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
)

type testFlags struct {
	flowFlags
	only       string
	runFilters bool

	passed, failed int
}

func testCommand() *cobra.Command {
	var flags testFlags
	command := &cobra.Command{
		Use:   "test FILE...",
		Short: "Run your own cases against an agent's interceptors and selector",
		Long: "Passes the events of each case in FILE through an agent's interceptors and selector, and shows\n" +
			"how the outcome differs from what the case expects. Nothing is delivered. The exit status is 1\n" +
			"if a case fails, and 2 for a mistake in a file. FILE is YAML:\n\n" +
			"  flow: flume.conf\n  tests:\n    - name: developers are left out\n" +
			"      in: ['1,ana,manager', '2,bo,developer']\n      out:\n        - {body: '1,ana,manager', channels: [c1]}",
		Example: "  millrace test tests.yaml",
		RunE:    func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args) },
	}
	flags.register(command)
	command.Flags().StringVar(&flags.only, "only", "", "runs just the cases whose names contain this `text`")
	command.Flags().BoolVar(&flags.runFilters, "run-filters", false, "runs the commands of external config filters, as the agent does")
	return command
}

func (f *testFlags) run(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return errors.New(`name a file of cases; see "millrace test --help"`)
	}
	// Each dead letter that a case expects would be a warning.
	f.level = "error," + f.level
	var mistakes error
	for _, path := range paths {
		mistakes = errors.Join(mistakes, f.runFile(ctx, path))
	}
	if f.passed+f.failed == 0 {
		return cmp.Or(mistakes, fmt.Errorf("no case has %q in its name", f.only))
	}
	fmt.Printf("%d passed, %d failed\n", f.passed, f.failed)
	if mistakes == nil && f.failed > 0 {
		return failed(fmt.Errorf("%s failed", counted(f.failed, "case")))
	}
	return mistakes
}

func (f *testFlags) runFile(ctx context.Context, path string) error {
	report := new(config.Report)
	refusal := func() error {
		for _, diagnostic := range report.Diagnostics() {
			fmt.Fprintln(os.Stderr, printable(diagnostic.String()))
		}
		return fmt.Errorf("%s has %s", path, counted(report.Count(config.Error), "error"))
	}
	file := cases.Read(path, report)
	if file == nil {
		return refusal()
	}
	flow := f.flowFlags
	flow.file, flow.name = cmp.Or(flow.file, file.Flow), cmp.Or(flow.name, file.Agent)
	if flow.file == "" {
		return fmt.Errorf(`%s: name the agent file with "flow: flume.conf", or with -f`, path)
	}
	w, err := flow.open()
	if err != nil {
		return err
	}
	defer w.close()
	w.skipCommands = !f.runFilters
	model := w.model()
	if model != nil {
		// While this plan is open its modules stay compiled, for the plans of the cases.
		defer w.build(model, "").Close()
	}
	if w.print(os.Stderr, config.Warning); w.refusal() != nil {
		return w.refusal()
	}

	entrances := make([]entrance, len(file.Cases))
	for i, c := range file.Cases {
		if entrances[i], err = findEntrance(model, c); err != nil {
			report.Add(config.Error, c.Position, "", "%v", err)
		}
	}
	if report.Count(config.Error) > 0 {
		return refusal()
	}
	for i, c := range file.Cases {
		if !strings.Contains(c.Name, f.only) {
			continue
		}
		results, err := entrances[i].send(ctx, w, c.In)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", c.File, c.Line, err)
		}
		f.record(c, c.Judge(results, secrets.Hide))
	}
	return nil
}

func (f *testFlags) record(c *cases.Case, differences []string) {
	if len(differences) == 0 {
		f.passed++
		fmt.Println("ok  ", printable(c.Name))
		return
	}
	f.failed++
	fmt.Println("FAIL", printable(c.Name))
	for _, line := range differences {
		fmt.Println("    ", printable(line))
	}
}

// entrance is where a case's events go in: a source, and the path of one of its interceptors or "".
type entrance struct {
	source *config.Source
	place  string
}

func findEntrance(model *config.Agent, c *cases.Case) (entrance, error) {
	var sources, interceptors []string
	for _, source := range model.Sources {
		sources = append(sources, source.Name)
	}
	name := c.Source
	if name == "" && len(sources) == 1 {
		name = sources[0]
	}
	name, ok := config.MatchName(name, sources)
	if !ok {
		return entrance{}, fmt.Errorf(`"source" must name one of the sources of %s (%s), not %.100q`, model.Name, cmp.Or(strings.Join(sources, " "), "it has none"), c.Source)
	}
	source := model.Sources[slices.Index(sources, name)]
	if c.From == "" {
		return entrance{source: source}, nil
	}
	for _, interceptor := range source.Interceptors {
		interceptors = append(interceptors, interceptor.Name)
	}
	if name, ok = config.MatchName(c.From, interceptors); !ok {
		return entrance{}, fmt.Errorf(`"from" must name one of the interceptors of %s (%s), not %.100q`, source.Name, cmp.Or(strings.Join(interceptors, " "), "it has none"), c.From)
	}
	return entrance{source, source.Interceptors[slices.Index(interceptors, name)].Path}, nil
}

// send returns what came of each input. It builds the flow anew, so that no case sees the state
// that another has left in a transform or a selector.
func (e entrance) send(ctx context.Context, w *workshop, inputs []cases.Input) ([][]cases.Result, error) {
	model := w.model()
	if model == nil {
		return nil, w.refusal()
	}
	plan := w.build(model, "")
	defer plan.Close()
	if err := w.refusal(); err != nil {
		return nil, err
	}
	var results [][]cases.Result
	trial, err := plan.Trial(e.source.Name, func(outcome agent.Outcome) error {
		last := len(results) - 1
		results[last] = append(results[last], e.resultOf(outcome))
		return nil
	})
	var batch event.Batch
	for i := 0; i < len(inputs) && err == nil; i++ {
		results = append(results, nil)
		batch.Reset()
		batch.Add(time.Now().UnixMilli(), []byte(inputs[i].Body))
		for _, name := range slices.Sorted(maps.Keys(inputs[i].Headers)) {
			batch.AddHeader(name, inputs[i].Headers[name])
		}
		if e.place == "" {
			err = trial.Send(ctx, &batch)
		} else {
			err = trial.SendAt(ctx, e.place, &batch)
		}
	}
	return results, err
}

func (e entrance) resultOf(outcome agent.Outcome) cases.Result {
	result := cases.Result{
		Body:        string(outcome.Event.Body()),
		Headers:     map[string]string{},
		Channels:    slices.Concat(outcome.Channels, outcome.Optional),
		Interceptor: strings.TrimPrefix(outcome.Place, e.source.Path+".interceptors."),
		Reason:      outcome.Reason,
	}
	for name, value := range outcome.Event.Headers() {
		result.Headers[string(name)] = string(value)
	}
	return result
}
