// Command millrace runs Apache Flume agent files. Each command has a file here,
// which holds its flags and its wiring.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	// Buckets and dates need time zones also where the machine has no database of them.
	_ "time/tzdata"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/plugins/clients/s3"
)

// The exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
	exitStopped = 3
)

// failure is an error at run time. Every other error is in the usage or the configuration.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func main() {
	root := &cobra.Command{
		Use:           "millrace",
		Short:         "Millrace runs Apache Flume agent files, without the JVM and without losing events.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(adviceOnFlag)
	root.AddCommand(agentCommand(), statusCommand(), tapCommand(), checkCommand(), tryCommand(), testCommand(), morphCommand(), newCommand(), moduleCommand(), datasetCommand(), deadLettersCommand(), channelCommand(), avroClientCommand(), componentsCommand(), versionCommand())
	root.SetArgs(fromFlumeNG(fromKiteDataset(os.Args[0], os.Args[1:])))

	err := root.Execute()
	if err == nil {
		return
	}
	for line := range strings.Lines(s3.Redact(secrets.Hide(err.Error()))) {
		fmt.Fprintln(os.Stderr, "millrace:", printable(strings.TrimSuffix(line, "\n")))
	}
	if errors.Is(err, errStopped) {
		os.Exit(exitStopped)
	}
	if _, atRunTime := errors.AsType[failure](err); atRunTime {
		os.Exit(exitFailure)
	}
	os.Exit(exitUsage)
}

// printable keeps text from a file, an event or a module from steering a terminal.
func printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			shown.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
