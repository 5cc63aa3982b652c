package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/admin"
	"github.com/millrace/millrace/core/state"
	"github.com/millrace/millrace/core/status"
)

// readingInterval is the time between the two readings that a rate comes from.
const readingInterval = time.Second

var errStopped = errors.New("not running")

type statusFlags struct {
	folderFlags
	watch, json, link bool
}

func statusCommand() *cobra.Command {
	var flags statusFlags
	command := &cobra.Command{
		Use:   "status",
		Short: "Show whether events flow through a running agent, and if not, why",
		Long: "Reads the agent twice, a second apart, over its private socket.\n" +
			"Exits with 0 if it is healthy, 1 if it is not or is starting or stopping, and 3 if it is not running.",
		Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			folder, err := flags.findRunning()
			switch {
			case err != nil:
				return err
			case flags.link:
				return failed(printLink(folder))
			case flags.watch:
				return failed(flags.keepShowing(folder))
			}
			return failed(flags.showOnce(folder))
		},
	}
	flags.register(command)
	command.Flags().BoolVarP(&flags.watch, "watch", "w", false, "shows it anew each second, until you interrupt")
	command.Flags().BoolVar(&flags.json, "json", false, "prints each status as a line of JSON")
	command.Flags().BoolVar(&flags.link, "link", false, "prints the link to the agent's page, with its token")
	command.MarkFlagsMutuallyExclusive("link", "watch")
	command.MarkFlagsMutuallyExclusive("link", "json")
	return command
}

// explainSilence says why an agent's socket gave no answer. It does not try the folder's
// lock, which could keep the agent from starting at that moment.
func explainSilence(folder state.Folder, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("the agent %s of %s is %w", folder.Agent, folder.File, errStopped)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("only the user that runs the agent may reach it through %s; run this as that user", folder.Dir)
	}
	return err
}

func readStatus(folder state.Folder) (status.Agent, error) {
	now, err := admin.Client{StateDir: folder.Dir}.Status()
	return now, explainSilence(folder, err)
}

func printLink(folder state.Folder) error {
	link, err := admin.Client{StateDir: folder.Dir}.Link()
	if err == nil {
		fmt.Println(printable(link))
	}
	return explainSilence(folder, err)
}

func (f *statusFlags) showOnce(folder state.Folder) error {
	before, err := readStatus(folder)
	now := before
	if err == nil {
		time.Sleep(readingInterval)
		now, err = readStatus(folder)
	}
	if err != nil {
		if f.json {
			_, _ = os.Stdout.Write(f.render(withoutAnswer(err))) // The error that follows says the same.
		}
		return err
	}
	if _, err := os.Stdout.Write(f.render(assess(before, now))); err != nil {
		return err
	}
	if paths := now.Unhealthy(); len(paths) > 0 {
		return errors.New("unhealthy: " + strings.Join(paths, ", "))
	}
	if now.Stopping {
		return errors.New("the agent is stopping")
	}
	return nil
}

// keepShowing outlasts the agent, so that a restart can be watched.
func (f *statusFlags) keepShowing(folder state.Folder) error {
	opening := "\n"
	if info, err := os.Stdout.Stat(); f.json {
		opening = ""
	} else if err == nil && info.Mode()&os.ModeCharDevice != 0 {
		opening = "\x1b[H\x1b[J" // clears the terminal
	}
	for before := (status.Agent{}); ; time.Sleep(readingInterval) {
		now, err := readStatus(folder)
		var frame []byte
		if err != nil {
			frame = f.render(withoutAnswer(err))
		} else if before.Started.Equal(now.Started) {
			frame = f.render(assess(before, now))
		}
		if before = now; frame == nil {
			continue
		}
		if _, err := os.Stdout.Write(append([]byte(opening), frame...)); err != nil {
			return err
		}
	}
}

func (f *statusFlags) render(a assessment) []byte {
	if f.json {
		return printableJSONLine(a)
	}
	var text bytes.Buffer
	a.print(&text)
	return text.Bytes()
}
