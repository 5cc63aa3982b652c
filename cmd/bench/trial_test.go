//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARoundCountsOnlyIfItsOutputIsRight(t *testing.T) {
	for name, c := range map[string]struct{ deliver, failure string }{
		"a copy":             {deliver: "cat"},
		"changed events":     {deliver: "tr a b", failure: "wrong output"},
		"another order":      {deliver: "tac", failure: "wrong output"},
		"an event twice":     {deliver: "sed 1p", failure: "wrong output"},
		"an agent that ends": {deliver: "exit", failure: "the agent"},
	} {
		t.Run(name, func(t *testing.T) {
			b := &bench{root: t.TempDir(), binary: filepath.Join(t.TempDir(), "agent")}
			script := `#!/bin/sh
cp run/in/warm-up.log run/out/1
until [ -e run/in/input.log ]; do sleep 0.01; done
` + c.deliver + ` <run/in/input.log >run/out/2
exec sleep 600
`
			if err := os.WriteFile(b.binary, []byte(script), 0o700); err != nil {
				t.Fatal(err)
			}
			w, err := b.prepareWith(t.Context(), passJob, 10, 20)
			if err != nil {
				t.Fatal(err)
			}
			r, err := w.timeMillrace(t.Context())
			if c.failure != "" {
				if err == nil || !strings.Contains(err.Error(), c.failure) {
					t.Errorf("got %v, want %q", err, c.failure)
				}
			} else if err != nil || r.Events != 20 || r.ExcusedSeconds != 0 {
				t.Errorf("%+v, %v", r, err)
			}
		})
	}
}
