package transform

import (
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/sdk/settings"
)

// Embed builds the runner behind component.Setup.Embed. Remarks go to the setup's Advisor.
func (l *Load) Embed(setup *component.Setup, wanted component.Embedding) (*Runner, error) {
	var literals []config.Literal
	for _, key := range slices.Sorted(maps.Keys(wanted.Values)) {
		literals = append(literals, config.Literal{Key: key, Value: wanted.Values[key]})
	}
	report := new(config.Report)
	runner := l.Runner(Interceptor{Section: config.NewSection(report, setup.Path, wanted.Transform, config.Position{}, literals), Setup: setup, Owner: wanted.Owner})
	var mistakes []error
	for _, diagnostic := range report.Diagnostics() {
		switch diagnostic.Severity {
		case config.Error:
			mistakes = append(mistakes, settings.Errorf("", "%s", diagnostic.Message))
		case config.Note:
			setup.Note("", "%s", diagnostic.Message)
		default:
			setup.Warn("", "%s", diagnostic.Message)
		}
	}
	if runner == nil {
		return nil, errors.Join(mistakes...)
	}
	return runner, nil
}

// SameAs reports whether two runners have the same module, settings, files and services.
func (r *Runner) SameAs(other *Runner) bool {
	return slices.EqualFunc(r.step.stages, other.step.stages, (*stage).sameAs)
}
