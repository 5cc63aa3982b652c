package transform

import (
	"slices"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

// Preparation is how a stock transform works on the host before its guest is configured.
// It is made anew at each reading of the agent file. If the outcome is as before, and so
// are the files that the guest read, the running version stays and keeps its state.
type Preparation struct {
	// Section is where to report.
	Section *config.Section
	// Values are the checked settings. The guest gets what is here afterwards.
	Values settings.Values
	// Transform is what the guest is asked to run.
	Transform abi.Transform
	// Stock is the module that runs it.
	Stock *Stock
	// NeedsBody and Owner are the Interceptor's.
	NeedsBody bool
	Owner     any

	// Timeout stands in for sandbox.timeout where that is not set. PerMB is as in sandbox.Limits.
	Timeout, PerMB time.Duration
	// DropFailures makes onError = drop the default.
	DropFailures bool

	// MayRead returns the size up to which the guest may read a file while it is configured,
	// or 0 for one that it may not. What it reads is watched, and every instance gets the
	// same. A path that ends in "/" gives a folder's names, each followed by a zero byte.
	MayRead func(path string) (limit int64)
	// Services are what the guest may call by name, beside those of every transform.
	Services map[string]Service

	load  *Load
	setup *component.Setup
	// nestedTime is how long nested transforms may take, each called once.
	nestedTime time.Duration
}

// Service is something that the host does for a guest.
type Service interface {
	// Open is called once for each version of the transform, and for each trial of one.
	Open(setup *component.Setup) host.Session
	// Same reports whether a service that is open can stand in for this one.
	Same(running Service) bool
}

// ReadFile reads a file for the host's own use, and watches it, also if it is missing.
func (p *Preparation) ReadFile(path string, limit int64) ([]byte, error) {
	return p.load.read(path, limit)
}

// prepare runs the host's part of a stock transform, and settles the stage's policy.
func (l *Load) prepare(s *stage, common commonConfig, hasOnError bool, interceptor Interceptor) bool {
	p := &Preparation{Section: s.section, Values: s.values, Transform: s.transform, Stock: s.stock, Services: map[string]Service{}, load: l, setup: s.setup}
	p.NeedsBody, p.Owner = interceptor.NeedsBody, interceptor.Owner
	if !s.stock.Prepare(p) {
		return false
	}
	s.values, s.transform, s.stock, s.mayRead, s.services = p.Values, p.Transform, p.Stock, p.MayRead, p.Services
	if common.Timeout == 0 {
		common.Timeout = p.Timeout
	}
	if p.DropFailures && !hasOnError {
		common.OnError = drop
	}
	s.policy = common.policy(true)
	// A nested transform that runs out of time should be the one that is blamed.
	s.limits.Timeout += p.nestedTime
	s.limits.PerMB = p.PerMB
	return true
}

// fetch reads a file for the guest of a stage that is being loaded.
func (l *Load) fetch(s *stage, path string) ([]byte, error) {
	limit := s.mayRead(path)
	if limit == 0 {
		return nil, host.ErrNotGranted
	}
	s.fetched = append(s.fetched, path)
	content, err := l.read(path, limit)
	if err == nil {
		s.files[path] = content
	}
	return content, err
}

// refetch reads the files that a running stage asked for, if s would ask for the same.
// The two can then be compared without starting a guest.
func (l *Load) refetch(s *stage, running *Chain) {
	if running == nil || s.mayRead == nil {
		return
	}
	for _, step := range running.steps {
		if i := slices.IndexFunc(step.stages, s.configuredAs); i >= 0 {
			for _, path := range slices.Compact(slices.Sorted(slices.Values(step.stages[i].fetched))) {
				_, _ = l.fetch(s, path) // The guest is told of an error when it asks.
			}
		}
	}
}
