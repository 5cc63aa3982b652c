package transform

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

// stage is an interceptor with its module and its checked settings.
type stage struct {
	section *config.Section
	setup   *component.Setup
	policy

	// stock is nil for a user's module.
	stock     *Stock
	module    *module
	transform abi.Transform
	values    settings.Values
	files     map[string][]byte

	// These come of a Preparation. fetched are the paths that the guest asked for.
	services map[string]Service
	mayRead  func(path string) int64
	fetched  []string

	failed *atomic.Int64
}

func (s *stage) attach(setup *component.Setup) {
	s.setup, s.failed = setup, setup.Counters.Get("failed")
}

func (s *stage) configuredAs(other *stage) bool {
	return s.section.Path == other.section.Path && s.policy == other.policy &&
		s.module == other.module && s.transform.Name == other.transform.Name && maps.Equal(s.values, other.values)
}

func (s *stage) sameAs(other *stage) bool {
	return s.configuredAs(other) && maps.EqualFunc(s.files, other.files, bytes.Equal) &&
		maps.EqualFunc(s.services, other.services, Service.Same)
}

// stage returns nil after reporting an error.
func (l *Load) stage(interceptor Interceptor) *stage {
	section := interceptor.Section
	s := &stage{section: section}
	s.attach(interceptor.Setup)
	hasOnError := slices.ContainsFunc(section.Keys(), func(key string) bool { return strings.EqualFold(key, "onError") })
	common, ok := take[commonConfig](section)
	if !ok {
		return nil
	}
	if Wasm.Is(section.Type) {
		s.policy = common.policy(false)
		ok = l.findInFile(s)
	} else {
		s.policy = common.policy(true)
		ok = l.findInStock(s)
	}
	if !ok {
		return nil
	}
	mode := config.Strict
	if s.transform.Settings == nil {
		mode = config.Open
	}
	if s.values, ok = section.Resolve(s.transform.Settings, mode); !ok || !l.readFiles(s) {
		return nil
	}
	if s.stock == nil {
		return s
	}
	if s.stock.Prepare != nil && !l.prepare(s, *common, hasOnError, interceptor) {
		return nil
	}
	var err error
	if s.module, err = l.loadStock(s.stock); err != nil {
		section.Fail(err)
		return nil
	}
	if s.module.compiled == nil && (common.Timeout != 0 || common.Memory != 0) {
		section.Warn("", "sandbox.timeout and sandbox.memory have no effect on a stock interceptor that runs natively")
	}
	return s
}

// take reads the keys that the agent itself interprets, leaving the rest to the transform.
func take[C any](section *config.Section) (*C, bool) {
	values, ok := section.Take(settings.KeysOf[C]())
	if !ok {
		return nil, false
	}
	taken, err := settings.Decode[C](values)
	section.Fail(err)
	return taken, err == nil
}
