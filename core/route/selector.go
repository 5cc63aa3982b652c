// Package route decides which of a source's channels get each event, and puts it there. It
// also decides which sink of a group takes each batch.
package route

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
)

// Route is where an event goes, as indexes into its source's channels.
type Route struct{ Required, Optional []int }

// Selector chooses a route for each event. Many goroutines may use it at once.
type Selector struct {
	// Type is its name in Selectors.
	Type string

	header  string
	byValue map[string]*Route
	// fallback is for an event that byValue has no route for.
	fallback Route
	// pick, if set, chooses without looking at the event.
	pick func() *Route
}

// Route returns an event's route.
func (s *Selector) Route(e event.Event) *Route {
	if s.pick != nil {
		return s.pick()
	}
	if value, ok := e.Header(s.header); ok {
		if route := s.byValue[string(value)]; route != nil {
			return route
		}
	}
	return &s.fallback
}

// Chooses is false if every event simply goes to one channel.
func (s *Selector) Chooses() bool {
	return s.pick != nil || s.byValue != nil || len(s.fallback.Required) != 1 || len(s.fallback.Optional) > 0
}

type replicatingConfig struct {
	Optional []string `key:"optional" help:"Channels that never hold the source back, and miss events while they are full."`
}

type multiplexingConfig struct {
	Header   string              `key:"header" default:"flume.selector.header" help:"The header whose value decides."`
	Mapping  map[string][]string `key:"mapping.*" help:"The channels for events with this value."`
	Optional map[string][]string `key:"optional.*" help:"Further channels for this value, which miss events while they are full."`
	Default  []string            `key:"default" help:"The channels for events whose value has no mapping."`
}

type balancingConfig struct {
	Policy string `key:"policy" default:"round_robin" choices:"round_robin,random" help:"How the channel for the next event is chosen."`
}

// Selectors lists the types of selectors. The first is the default.
var Selectors = []Type[*wiring, *Selector]{
	declare(component.Info{
		Name:    "replicating",
		Aliases: []string{"org.apache.flume.channel.ReplicatingChannelSelector"},
		Summary: "Sends each event to all of the source's channels.",
	}, replicating),
	declare(component.Info{
		Name:    "multiplexing",
		Aliases: []string{"org.apache.flume.channel.MultiplexingChannelSelector"},
		Summary: "Sends each event to the channels that the value of a header maps to.",
	}, multiplexing),
	declare(component.Info{
		Name:    "load_balancing",
		Aliases: []string{"org.apache.flume.channel.LoadBalancingChannelSelector"},
		Summary: "Sends each event to one of the source's channels.",
	}, balancing),
}

// NewSelector builds a source's selector. It reports problems on the selector's
// section, and may then return nil.
func NewSelector(source *config.Source) *Selector {
	section := source.Selector
	if section.Type == "" && slices.ContainsFunc(section.Keys(), isMultiplexingKey) {
		section.Warn("", "has mappings but no type, so every event goes to every channel; add selector.type = multiplexing")
	}
	return build(Selectors, "selector", section, config.Strict, &wiring{section, source.Channels})
}

func isMultiplexingKey(key string) bool { return strings.HasPrefix(key, "mapping.") }

func replicating(config *replicatingConfig, wiring *wiring) *Selector {
	optional := wiring.indexes("optional", config.Optional)
	required := without(wiring.indexes("", wiring.channels), optional)
	if len(required) == 0 && len(optional) > 0 {
		wiring.Warn("optional", "every channel is optional, so events are lost whenever the channels are full")
	}
	return &Selector{Type: "replicating", fallback: Route{required, optional}}
}

func multiplexing(config *multiplexingConfig, wiring *wiring) *Selector {
	selector := &Selector{Type: "multiplexing", header: config.Header, byValue: map[string]*Route{}}
	selector.fallback.Required = wiring.indexes("default", config.Default)
	if len(config.Default) == 0 {
		wiring.Note("", "has no default, so an event whose header %q has no mapping is filtered out", config.Header)
	}
	for _, value := range slices.Sorted(maps.Keys(config.Mapping)) {
		if len(config.Mapping[value]) == 0 {
			wiring.Errorf("mapping."+value, "names no channel")
		}
		selector.byValue[value] = &Route{Required: wiring.indexes("mapping."+value, config.Mapping[value])}
	}
	for _, value := range slices.Sorted(maps.Keys(config.Optional)) {
		if selector.byValue[value] == nil {
			selector.byValue[value] = &Route{Required: selector.fallback.Required}
		}
		route := selector.byValue[value]
		route.Optional = without(wiring.indexes("optional."+value, config.Optional[value]), route.Required)
	}
	return selector
}

func balancing(config *balancingConfig, wiring *wiring) *Selector {
	routes := make([]Route, len(wiring.channels))
	for i := range routes {
		routes[i].Required = []int{i}
	}
	if config.Policy == "random" {
		return &Selector{Type: "load_balancing", pick: func() *Route { return &routes[rand.IntN(len(routes))] }}
	}
	var events atomic.Uint64
	return &Selector{Type: "load_balancing", pick: func() *Route { return &routes[(events.Add(1)-1)%uint64(len(routes))] }}
}

// wiring finds the channels that a selector names among those of its source.
type wiring struct {
	*config.Section
	channels []string
}

func (w *wiring) indexes(key string, names []string) []int {
	var indexes []int
	for _, name := range names {
		declared, ok := config.MatchName(name, w.channels)
		if !ok {
			w.Errorf(key, "%q is not among the source's channels, which are: %s", name, strings.Join(w.channels, " "))
			continue
		}
		if declared != name {
			w.Warn(key, "%q is taken to mean the channel %q", name, declared)
		}
		indexes = append(indexes, slices.Index(w.channels, declared))
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

func without(indexes, unwanted []int) []int {
	return slices.DeleteFunc(indexes, func(index int) bool { return slices.Contains(unwanted, index) })
}
