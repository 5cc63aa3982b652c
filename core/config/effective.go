package config

import (
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/sdk/settings"
)

// Not every secret stands under a key that is declared as one: a module may declare no keys,
// and a command or a URL may hold a password.
const secretWords = `passw(?:or)?d|passphrase|pwd|secret|token|credential|authorization|cookie|(?:api|access|private)[._-]?key|signature`

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)` + secretWords + `|(?:^|[_.:])(?:pass|pw|key)$`)
	})
	// secretPart finds the login of a URL, and what follows a telling word.
	secretPart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(://)[^\s@]+(@)|((?:` + secretWords + `)["']?\s*[=:]\s*|--?(?:` + secretWords + `)\s+)(?:(?:basic|bearer)\s+)?(?:"[^"]*"|'[^']*'|[^\s&;]+)`)
	})
)

// effective is a value that a section was resolved to.
type effective struct {
	value               string
	isDefault, isSecret bool
	// variables are the names of those that went into it.
	variables []string
}

// Effective lists the settings that have been resolved, with their defaults and without their secrets.
func (s *Section) Effective() status.Section {
	shown := status.Section{Path: s.Path, Settings: []status.Setting{}}
	for _, key := range slices.Sorted(maps.Keys(s.effective)) {
		e := s.effective[key]
		value := s.report.secrets.Hide(secretPart().ReplaceAllString(e.value, "${1}${3}"+hidden+"${2}"))
		if !e.isDefault && (e.isSecret || isNamedSecret(key) || slices.ContainsFunc(e.variables, secretName().MatchString)) {
			value = hidden
		}
		shown.Settings = append(shown.Settings, status.Setting{Key: key, Value: value, Default: e.isDefault})
	}
	return shown
}

// isNamedSecret spares the bare "key", which is the name of a header in the static interceptor.
func isNamedSecret(key string) bool { return key != "key" && secretName().MatchString(key) }

func (r *resolution) note(name string, e effective) {
	if r.section.effective == nil {
		r.section.effective = map[string]effective{}
	}
	r.values[name], r.section.effective[name] = e.value, e
}

func (r *resolution) noteBound(b binding, value string) {
	if b.declared.Secret {
		r.section.report.secrets.addPasswords(b.fullName, value)
	}
	r.note(b.fullName, effective{value: value, isSecret: b.declared.Secret, variables: b.variables})
	if b.declared.Type == settings.TypeNoEffect {
		delete(r.section.effective, b.fullName)
	}
}
