package config

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/sdk/settings"
)

// Mode says what becomes of keys that are not declared.
type Mode int

const (
	// Lenient warns of them, since many working files have one.
	Lenient Mode = iota
	// Strict makes a near miss an error, and warns of the others. It is for interceptors
	// and selectors, where a lost key sends events the wrong way.
	Strict
	// Open passes them on as they are, for a module that declares no settings.
	Open
)

// Resolve checks the section's settings against keys, and returns them in their plain
// forms with defaults. It returns false if it reported an error, or a config
// filter withheld a value.
func (s *Section) Resolve(keys []settings.Key, mode Mode) (settings.Values, bool) {
	r := s.resolve(keys)
	if mode == Open {
		r.passOn()
	} else {
		r.reportUnknown(slices.Concat(keys, s.taken), mode)
	}
	return r.values, !r.failed
}

// Take is like Resolve for just these keys, which it removes from the section. It says
// nothing of the others.
func (s *Section) Take(keys []settings.Key) (settings.Values, bool) {
	r := s.resolve(keys)
	s.settings, s.taken = r.unknown, append(s.taken, keys...)
	return r.values, !r.failed
}

// resolution is the state of one Resolve or Take.
type resolution struct {
	section *Section
	values  settings.Values
	unknown []setting
	failed  bool
}

// binding is a setting with the key that declares it.
type binding struct {
	setting
	keyMatch
}

// rank decides between two ways of writing one key. The one that Flume would have read
// wins, unless the other is on the command line.
func (b binding) rank() int {
	rank := 0
	for _, merit := range []bool{b.origin == fromCommandLine, b.value != "", !b.isRespelled && b.spelling == b.name, !b.isAlias} {
		if rank *= 2; merit {
			rank++
		}
	}
	return rank
}

func (s *Section) resolve(keys []settings.Key) *resolution {
	r := &resolution{section: s, values: settings.Values{}}
	if s.positions == nil {
		s.positions = map[string]Position{}
	}
	bindings := r.bind(keys)
	isSet := map[string]bool{}
	for _, b := range bindings {
		s.positions[b.fullName] = b.Position
		if b.value == "" {
			r.reportEmpty(b)
			continue
		}
		isSet[b.declared.Name] = true
		if b.isWithheld {
			r.failed = true
		} else if value, ok := r.plainValue(b); ok {
			r.noteBound(b, value)
		}
	}
	for _, key := range keys {
		if !isSet[key.Name] {
			r.fillIn(key)
		}
	}
	r.dropReplacementQuotes(bindings)
	return r
}

// bind finds each setting's key, and keeps one setting for each.
func (r *resolution) bind(keys []settings.Key) []binding {
	var bindings []binding
	places := map[string]int{}
	for _, item := range r.section.settings {
		match, found := matchKey(item.name, keys)
		if !found {
			r.unknown = append(r.unknown, item)
			continue
		}
		if item.isSecret {
			secret := *match.declared
			secret.Secret, match.declared = true, &secret
		}
		b := binding{item, match}
		if b.spelling != b.name {
			r.section.warnOfSpelling(item, b.name, b.spelling)
		}
		place, isTwice := places[b.fullName]
		if !isTwice {
			places[b.fullName] = len(bindings)
			bindings = append(bindings, b)
			continue
		}
		if b.rank() >= bindings[place].rank() {
			b, bindings[place] = bindings[place], b
		}
		if winner := bindings[place]; winner.origin == b.origin {
			r.add(Warning, b.setting, "is ignored, since %s sets the same", winner.key)
		}
	}
	return bindings
}

// reportEmpty passes over text and lists, which people leave empty on purpose.
func (r *resolution) reportEmpty(b binding) {
	switch b.declared.Type {
	case settings.TypeBool, settings.TypeInt, settings.TypeChoice, settings.TypeRegex:
		if !b.declared.Required {
			r.add(Warning, b.setting, "has no value, and counts as not set")
		}
	}
}

// fillIn deals with a key that has no value.
func (r *resolution) fillIn(key settings.Key) {
	if implied := r.impliedNames(key); implied != "" {
		r.note(key.Name, effective{value: implied})
	} else if key.Default != "" && !strings.Contains(key.Name, "*") {
		r.note(key.Name, effective{value: key.Default, isDefault: true})
	} else if key.Required {
		r.failed = true
		r.section.reportMissing(key.Name)
	}
}

func (r *resolution) impliedNames(key settings.Key) string {
	if _, isWritten := r.section.positions[key.Name]; isWritten || !r.section.impliesNames || key.Type != settings.TypeNames {
		return ""
	}
	var beneath []setting
	for _, item := range r.section.settings {
		rest, isBeneath := strings.CutPrefix(item.name, key.Name+".")
		if _, isDeclared := r.values[item.name]; isBeneath && isDeclared {
			beneath = append(beneath, setting{name: rest})
		}
	}
	return strings.Join(firstWords(beneath), " ")
}

func (r *resolution) passOn() {
	for _, item := range r.unknown {
		if r.failed = r.failed || item.isWithheld; item.value != "" {
			r.section.report.secrets.addPasswords(item.name, item.value)
			r.note(item.name, effective{value: item.value, isSecret: item.isSecret, variables: item.variables})
			r.section.positions[item.name] = item.Position
		}
	}
}

func (r *resolution) reportUnknown(known []settings.Key, mode Mode) {
	s := r.section
	for _, item := range r.unknown {
		suggestion, isNearMiss := suggestKey(item.name, known)
		// With an agent named flume, -Dflume.root.logger only looks like one of its keys.
		if item.origin == fromCommandLine && s.Path == s.Name && !isNearMiss {
			continue
		}
		severity := Warning
		if mode == Strict && isNearMiss {
			severity, r.failed = Error, true
		}
		advice := didYouMean(suggestion)
		if advice == "" {
			advice = "; it is ignored"
		}
		s.report.Add(severity, item.Position, s.Path, "unknown key %s%s", quote(item.name), advice)
	}
}

func (r *resolution) add(severity Severity, item setting, format string, args ...any) {
	r.failed = r.failed || severity == Error
	r.section.report.Add(severity, item.Position, strings.TrimPrefix(r.section.Path+"."+item.name, "."), format, args...)
}
