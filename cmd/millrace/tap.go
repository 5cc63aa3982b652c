package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/admin"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/state"
	"github.com/millrace/millrace/core/status"
)

var tapSides = map[string][]string{status.In: {status.In}, status.Out: {status.Out}, "both": {status.In, status.Out}}

type tapFlags struct {
	folderFlags
	side        string
	rate, count int
	json        bool
}

func tapCommand() *cobra.Command {
	var flags tapFlags
	command := &cobra.Command{
		Use:   "tap COMPONENT",
		Short: "Print events as they pass a component of a running agent",
		Long: "COMPONENT is a name such as k1, r1.i1 for an interceptor, or a whole path.\n" +
			"The flow never waits for a tap: events beyond its rate, or that it is too slow for, are skipped.",
		RunE: func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args) },
	}
	flags.register(command)
	command.Flags().StringVar(&flags.side, "side", status.Out, "`which` events to print: in, out or both")
	command.Flags().IntVar(&flags.rate, "rate", 20, "the most `events` a second from each side; 0 is no limit")
	command.Flags().IntVar(&flags.count, "count", 0, "ends after so many `events`")
	command.Flags().BoolVar(&flags.json, "json", false, "prints each event as a line of JSON")
	return command
}

func (f *tapFlags) run(ctx context.Context, args []string) error {
	switch {
	case len(args) > 1:
		return fmt.Errorf("unexpected argument %q; a tap watches one component", args[1])
	case tapSides[f.side] == nil:
		return fmt.Errorf("--side is %q; give in, out or both", f.side)
	case f.rate < 0 || f.count < 0:
		return errors.New("--rate and --count cannot be negative; 0 is no limit")
	}
	folder, err := f.findRunning()
	if err != nil {
		return err
	}
	now, err := readStatus(folder)
	if err != nil {
		return failed(err)
	}
	if len(args) == 0 {
		return errors.New("name a component to watch:" + listComponents(now.Name, now.Components))
	}
	chosen, err := findComponent(now, args[0])
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "watching %s (%s)\n", printable(chosen.Path), strings.Join(tapSides[f.side], " and "))
	for _, problem := range chosen.Problems {
		fmt.Fprintf(os.Stderr, "its %s fails: %s\n", printable(problem.Activity), printable(problem.Reason))
	}
	return failed(f.follow(ctx, folder, chosen.Path))
}

// findComponent takes a path, or what "millrace status" shows, before a name that several may share.
func findComponent(agent status.Agent, wanted string) (none status.Component, err error) {
	var spellings []string
	for _, spell := range []func(status.Component) string{
		func(c status.Component) string { return c.Path },
		func(c status.Component) string { return strings.TrimPrefix(c.Path, agent.Name+".") },
		func(c status.Component) string { return shortName(agent.Name, c) },
		func(c status.Component) string { return c.Name },
	} {
		var found []status.Component
		for _, c := range agent.Components {
			if spellings = append(spellings, spell(c)); spell(c) == wanted {
				found = append(found, c)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return none, fmt.Errorf("several components are named %q; choose one:%s", wanted, listComponents(agent.Name, found))
		}
	}
	advice := "it has:"
	if near := config.Suggest(wanted, spellings); near != "" {
		advice = fmt.Sprintf("did you mean %q? It has:", near)
	}
	return none, fmt.Errorf("%s has no component %q; %s%s", agent.Name, wanted, advice, listComponents(agent.Name, agent.Components))
}

func listComponents(agent string, components []status.Component) string {
	var list strings.Builder
	for _, c := range components {
		fmt.Fprintf(&list, "\n  %s  (%s)", printable(shortName(agent, c)), printable(c.Path))
	}
	return list.String()
}

func (f *tapFlags) follow(ctx context.Context, folder state.Folder, path string) error {
	seen := 0
	for sample, err := range (admin.Client{StateDir: folder.Dir}).Tap(ctx, path, tapSides[f.side], f.rate) {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			break // as when the agent is killed
		}
		if err == nil {
			_, err = os.Stdout.Write(f.render(sample))
		}
		if seen++; err != nil || seen == f.count {
			return explainSilence(folder, err)
		}
	}
	return fmt.Errorf("after %s, the agent is %w", counted(seen, "event"), errStopped)
}

func (f *tapFlags) render(sample status.Sample) (line []byte) {
	if f.json {
		return printableJSONLine(sample)
	}
	if sample.Skipped > 0 {
		line = fmt.Appendf(line, "%12s %-3s (%s skipped)\n", "", sample.Side, humanize.Comma(sample.Skipped))
	}
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(sample.Headers)) {
		headers = append(headers, name+"="+sample.Headers[name])
	}
	line = fmt.Appendf(line, "%s %-3s {%s} %s", sample.Time.Local().Format("15:04:05.000"), sample.Side, printable(strings.Join(headers, ", ")), printable(sample.Body))
	if sample.Clipped {
		line = fmt.Appendf(line, " (clipped; the body has %s bytes)", humanize.Comma(int64(sample.Size)))
	}
	return append(line, '\n')
}
