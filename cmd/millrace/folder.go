package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/admin"
	"github.com/millrace/millrace/core/state"
)

// folderFlags find the state folder of a running or stopped agent.
type folderFlags struct{ name, stateDir string }

func (f *folderFlags) register(command *cobra.Command) {
	command.PersistentFlags().StringVarP(&f.name, "name", "n", "", "the `agent`")
	command.PersistentFlags().StringVar(&f.stateDir, "state-dir", "", "its state `folder`, where the name is not enough")
}

// findRunning is find for a command that only looks at a running agent, and so can pass over stopped ones.
func (f *folderFlags) findRunning() (state.Folder, error) {
	if f.stateDir == "" {
		running := slices.DeleteFunc(state.Find(f.name), func(folder state.Folder) bool {
			return errors.Is(explainSilence(folder, admin.Client{StateDir: folder.Dir}.Knock()), errStopped)
		})
		if len(running) == 1 {
			return running[0], nil
		}
	}
	return f.find()
}

func (f *folderFlags) find() (state.Folder, error) {
	if f.stateDir != "" {
		return state.Read(f.stateDir)
	}
	found := state.Find(f.name)
	switch len(found) {
	case 0:
		return state.Folder{}, errors.New("no such agent has run as this user; check -n, or give --state-dir")
	case 1:
		return found[0], nil
	}
	var choices strings.Builder
	for _, folder := range found {
		fmt.Fprintf(&choices, "\n  --state-dir %s  (%s in %s)", folder.Dir, folder.Agent, folder.File)
	}
	return state.Folder{}, errors.New("several agents fit; choose one:" + choices.String())
}
