package transform

import (
	"slices"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/status"
)

// Member is an interceptor of a chain, as an operator sees it.
type Member struct {
	Section *config.Section
	Setup   *component.Setup
	Module  status.Module
}

// Members lists the chain's interceptors, in order.
func (c *Chain) Members() (members []Member) {
	for _, stage := range c.stages() {
		members = append(members, Member{stage.section, stage.setup, stage.describe()})
	}
	return members
}

// NoteSwaps logs and returns each interceptor that is not as it is in the chain before.
func (c *Chain) NoteSwaps(before *Chain) (swaps []status.Swap) {
	old := before.stages()
	for _, next := range c.stages() {
		if slices.ContainsFunc(old, next.sameAs) {
			continue
		}
		swap := status.Swap{Time: time.Now(), Path: next.section.Path, To: next.describe()}
		if i := slices.IndexFunc(old, func(s *stage) bool { return s.section.Path == swap.Path }); i >= 0 {
			swap.From = new(old[i].describe())
		}
		swaps = append(swaps, swap)
		if next.module.stock {
			next.setup.Log.Info("swapped in", "transform", next.transform.Name)
		} else {
			next.setup.Log.Info("swapped in", "transform", next.transform.Name, "sha256", next.module.version)
		}
	}
	return swaps
}

func (c *Chain) stages() (stages []*stage) {
	for _, step := range c.steps {
		stages = append(stages, step.stages...)
	}
	return stages
}

func (s *stage) describe() status.Module {
	module := status.Module{Name: s.transform.Name, Version: s.module.version, Sandboxed: s.module.compiled != nil}
	if s.module.stock {
		module.Version = "stock"
	}
	return module
}
