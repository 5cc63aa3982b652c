package agent

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/route"
	"github.com/millrace/millrace/core/state"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/sdk/settings"
)

// Options are what an agent is built from, beside its file.
type Options struct {
	Registry   *component.Registry
	Transforms *transform.Loader
	// Log returns the logger with this name. The parts are the words by which a user
	// may set its level, the most particular first.
	Log        func(name string, parts ...string) hclog.Logger
	StateDir   string
	Properties map[string]string
	// Version is the program's.
	Version string
}

// shared is what outlasts every reload of an agent.
type shared struct {
	Options
	ports component.Ports
	// model is that of the plan in force.
	model atomic.Pointer[config.Agent]
	// totals are the counters of all components and interceptors, by path.
	totals map[string]*component.Counters
	// deadLetters is nil until the agent starts.
	deadLetters *deadletter.Store
}

// Plan is the flow that one reading of an agent file describes. Its components are
// built, but hold nothing outside the process.
type Plan struct {
	*shared
	model    *config.Agent
	sources  []*sourcePlan
	channels []*part[component.Channel]
	sinks    []*sinkPlan
}

// part is a built component. After an error in its section it may be the zero value.
type part[T any] struct {
	component T
	info      component.Info
	values    settings.Values
	section   *config.Section
	setup     *component.Setup
	// build makes another like it.
	build func() (T, error)
	// embedded are the transforms that a sink runs itself.
	embedded []*transform.Runner
}

func (p *part[T]) sameAs(other *part[T]) bool {
	return p.info.Name == other.info.Name && maps.Equal(p.values, other.values) && slices.EqualFunc(p.embedded, other.embedded, (*transform.Runner).SameAs)
}

// sourcePlan is a source with what its events pass through.
type sourcePlan struct {
	*part[component.Source]
	// chain is nil once the running agent has taken it over.
	chain           *transform.Chain
	chainOK         bool
	selector        *route.Selector
	selectorSection *config.Section
	channels        []string
	// direct says that all its events reach one channel as they are.
	direct bool
}

type sinkPlan struct {
	*part[component.Sink]
	channel string
	// group is nil for a sink that is in none.
	group *route.Group
	// started says that the running agent has taken it over.
	started bool
}

// Build makes every component, notes in watched the files that transforms are made
// from, and reports each problem on its section of the model. If there was an error
// among them, the plan must only be closed.
func Build(model *config.Agent, watched *watch.Files, options Options) *Plan {
	common := &shared{Options: options, totals: map[string]*component.Counters{}}
	common.model.Store(model)
	return common.plan(model, watched, nil)
}

// plan shares what it can with the running chains, which are by source.
func (s *shared) plan(model *config.Agent, watched *watch.Files, running map[string]*transform.Chain) *Plan {
	p := &Plan{shared: s, model: model}
	model.Own.Resolve(nil, config.Lenient)
	groups := route.NewGroups(model)
	load := s.Transforms.Begin(watched)
	for _, section := range model.Channels {
		p.channels = append(p.channels, build(s, "channel", section, s.Registry.Channels, nil))
	}
	for _, declared := range model.Sinks {
		p.sinks = append(p.sinks, &sinkPlan{part: build(s, "sink", declared.Section, s.Registry.Sinks, load), channel: declared.Channel, group: groups[declared.Name]})
	}
	for _, declared := range model.Sources {
		source := &sourcePlan{part: build(s, "source", declared.Section, s.Registry.Sources, nil), channels: declared.Channels}
		var interceptors []transform.Interceptor
		for _, section := range declared.Interceptors {
			setup := s.newSetup("interceptor", s.Transforms.NameOf(section.Type), section)
			interceptors = append(interceptors, transform.Interceptor{Section: section, Setup: setup, NeedsBody: p.needsBody(declared.Channels)})
		}
		source.chain, source.chainOK = load.Chain(interceptors, running[declared.Name])
		source.selector, source.selectorSection = route.NewSelector(declared), declared.Selector
		source.direct = len(interceptors) == 0 && len(declared.Channels) == 1
		p.sources = append(p.sources, source)
	}
	p.checkChannels()
	p.review()
	return p
}

// Close frees what no running agent has taken over.
func (p *Plan) Close() {
	for _, source := range p.sources {
		if source.chain != nil {
			source.chain.Close()
			source.chain = nil
		}
	}
	for _, sink := range p.sinks {
		if !sink.started {
			sink.freeEmbedded()
		}
	}
	p.Transforms.Sweep()
}

// build lets the component embed transforms if load is not nil.
func build[T any](s *shared, kind string, section *config.Section, types []component.Declaration[T], load *transform.Load) *part[T] {
	built := &part[T]{section: section}
	var known []component.Info
	for _, declaration := range types {
		known = append(known, declaration.Info)
	}
	isNamed := func(info component.Info) bool { return info.Is(section.Type) }
	if i := slices.IndexFunc(s.Registry.Absent[kind], isNamed); i >= 0 {
		absent := s.Registry.Absent[kind][i]
		section.Errorf("", "Millrace has no %s %s. %s", absent.Name, kind, absent.Summary)
		return built
	}
	index := slices.IndexFunc(known, isNamed)
	if index < 0 {
		section.RefuseType(kind, known)
		return built
	}
	built.info = known[index]
	built.setup = s.newSetup(kind, built.info.Name, section)
	built.build = func() (T, error) { return types[index].Build(built.values, built.setup) }
	if load != nil {
		built.embedFrom(load)
		// The load holds every file that it has read.
		defer func() { built.setup.Embed = nil }()
	}
	var ok bool
	if built.values, ok = section.Resolve(types[index].Keys, config.Lenient); ok {
		var err error
		built.component, err = built.build()
		section.Fail(err)
	}
	return built
}

func (s *shared) newSetup(kind, typeName string, section *config.Section) *component.Setup {
	log := s.Log(section.Path, section.Path, section.Name, typeName, kind)
	return &component.Setup{
		Name:       section.Name,
		Path:       section.Path,
		Log:        log,
		StateDir:   state.ComponentDir(s.StateDir, kind, section.Name),
		Disk:       disk.Real{},
		Properties: s.Properties,
		Mentions:   func(value string) bool { return s.model.Load().Mentions(value) },
		Ports:      &s.ports,
		Reject:     s.rejecter(kind, section.Path, log),
		Advisor:    section,
		Health:     component.NewHealth(log),
		Counters:   s.countersOf(section.Path),
	}
}

func (s *shared) countersOf(path string) *component.Counters {
	if s.totals[path] == nil {
		s.totals[path] = new(component.Counters)
	}
	return s.totals[path]
}

func (p *Plan) checkChannels() {
	for _, channel := range p.channels {
		secluded, ok := channel.component.(component.Secluded)
		if channel.info.Shared && (!ok || !secluded.IsSecluded()) {
			continue
		}
		name, filled := channel.section.Name, false
		for _, source := range p.sources {
			if !slices.Contains(source.channels, name) {
				continue
			}
			filled = true
			if source.info.Pushed && channel.info.Volatile {
				source.section.Note("", "answers its senders once events are in the memory of %s; a clean stop keeps them, but kill -9 or a power cut can lose them", name)
			}
		}
		drained := slices.ContainsFunc(p.sinks, func(s *sinkPlan) bool { return s.channel == name })
		switch {
		case !drained && channel.info.Shared:
			channel.section.Errorf("", "no sink takes from this channel, and no other agent can reach it; set its servers or listen, or a sink's channel = %s", name)
		case !drained:
			channel.section.Errorf("", "no sink takes from this channel, so its events would never be delivered; set a sink's channel = %s, or remove it", name)
		case !filled:
			channel.section.Warn("", "no source puts into this channel; add %s to a source's channels", name)
		}
	}
}
