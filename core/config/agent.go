package config

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/sdk/settings"
)

// Agent is one agent's components, in the order in which it declares them.
type Agent struct {
	Name       string
	Sources    []*Source
	Channels   []*Section
	Sinks      []*Sink
	SinkGroups []*SinkGroup
	// Own holds the agent's other keys. It is never nil.
	Own *Section
	// Secrets are its passwords, and the values of its config filters.
	Secrets *Secrets

	values map[string]bool
	// written is every key and value, in order.
	written [][2]string
}

// Source is a source with what stands between it and its channels.
type Source struct {
	*Section
	// Channels are spelled as the agent declares them. After an error there may be none,
	// or one that was left out of Agent.Channels.
	Channels     []string
	Interceptors []*Section
	// Selector is never nil. Its Type is empty if the file sets none.
	Selector *Section
}

// Sink is a sink with its channel.
type Sink struct {
	*Section
	// Channel is spelled as the agent declares it. After an error it may be empty, or one
	// that was left out of Agent.Channels.
	Channel string
}

// Mentions reports whether some setting of the agent has exactly this value.
func (a *Agent) Mentions(value string) bool { return a.values[strings.TrimSpace(value)] }

// SameAs reports whether two readings of a file gave the agent the same settings.
func (a *Agent) SameAs(other *Agent) bool { return slices.Equal(a.written, other.written) }

// Agent builds the agent of that name, or the only one if name is empty, and reports
// what is wrong with its wiring. It returns nil only if there is no such agent.
// Components without a type are left out.
func (f *File) Agent(name string) *Agent {
	name, found := f.chooseAgent(name)
	if !found {
		return nil
	}
	f.reportStrays()
	own := f.agentSection(name)
	f.applyFilters(own)
	agent := &Agent{Name: name, Own: own, Secrets: f.options.Secrets, values: map[string]bool{}}
	for _, s := range own.settings {
		agent.written = append(agent.written, [2]string{s.name, s.value})
		if value := strings.TrimSpace(s.value); value != "" {
			agent.values[value] = true
		}
	}

	channelNames, channels := own.takeComponents("channels")
	sourceNames, sources := own.takeComponents("sources")
	sinkNames, sinks := own.takeComponents("sinks")
	_, groups := own.takeComponents("sinkgroups")
	agent.SinkGroups = newSinkGroups(groups, sinkNames)
	if len(channelNames.list) == 0 {
		own.Errorf("", "the agent has no channels; list them in %s.channels", name)
	}
	if len(sourceNames.list)+len(sinkNames.list) == 0 {
		own.Errorf("", "the agent has no sources and no sinks; list them in %s.sources and %[1]s.sinks", name)
	}

	agent.Channels = withTypes(channels)
	for _, section := range withTypes(sources) {
		agent.Sources = append(agent.Sources, newSource(section, channelNames))
	}
	for _, section := range withTypes(sinks) {
		agent.Sinks = append(agent.Sinks, newSink(section, channelNames))
	}
	return agent
}

func withTypes(sections []*Section) []*Section {
	return slices.DeleteFunc(sections, func(s *Section) bool {
		if s.takeType(); s.Type == "" {
			s.reportMissing("type")
		}
		return s.Type == ""
	})
}

func newSource(section *Section, channels *names) *Source {
	source := &Source{Section: section}
	listed, key := takeChannels(section, "channels", "channel")
	source.Channels = declaredChannels(section, key, listed, channels)

	_, interceptors := section.takeComponents("interceptors")
	source.Interceptors = withTypes(interceptors)

	source.Selector = section.takeChild("selector")
	return source
}

// takeChild makes a section of the keys beneath a name. Its type may be empty.
func (s *Section) takeChild(name string) *Section {
	child := s.child(name, s.Path+"."+name)
	// Beneath a selector's "optional" stand header values, not the channels that it would list.
	child.impliesNames = false
	child.settings, child.Position = s.takeBeneath(name), s.Position
	if len(child.settings) > 0 {
		child.Position = child.settings[0].Position
	}
	child.takeType()
	s.taken = append(s.taken, settings.Key{Name: name + ".type"})
	return child
}

func newSink(section *Section, channels *names) *Sink {
	sink := &Sink{Section: section}
	listed, key := takeChannels(section, "channel", "channels")
	if len(listed) > 1 {
		section.Errorf(key, "a sink reads from one channel, but %d are named; add a sink for each", len(listed))
	}
	if valid := declaredChannels(section, key, listed, channels); len(valid) > 0 {
		sink.Channel = valid[0]
	}
	return sink
}

// takeChannels returns the names under the right key. Failing that it returns those
// under the mistaken one, so that one slip is not also reported as an unused channel.
func takeChannels(s *Section, right, mistaken string) (listed []string, key string) {
	meant := s.takeNames(mistaken)
	s.taken = slices.DeleteFunc(s.taken, func(k settings.Key) bool { return k.Name == mistaken })
	listed = s.takeNames(right)
	const rule = `a source has "channels" and a sink has "channel"`
	switch {
	case len(listed) == 0 && len(meant) > 0:
		s.Errorf(mistaken, "%s; write %q", rule, right)
		return meant, mistaken
	case len(listed) == 0:
		s.reportMissing(right)
	case len(meant) > 0:
		s.Warn(mistaken, "is ignored: %s", rule)
	}
	return listed, right
}

// declaredChannels gives the declared spellings of the listed channels. As in Flume, an
// unknown channel is passed over while a known one remains.
func declaredChannels(s *Section, key string, listed []string, channels *names) []string {
	valid := newNames(nil)
	var unknown []string
	for _, name := range listed {
		declared, found := channels.match(name)
		switch {
		case !found:
			unknown = append(unknown, name)
		case !valid.add(declared):
			s.Warn(key, "%s is listed twice, and is used once", quote(name))
		case declared != name:
			s.Warn(key, "%q is taken to mean %q; spell them alike", name, declared)
		}
	}
	severity := Warning
	if len(valid.list) == 0 {
		severity = Error
	}
	for _, name := range unknown {
		s.add(severity, key, "%s is not among the agent's channels%s", quote(name), didYouMean(channels.suggest(name)))
	}
	return valid.list
}
