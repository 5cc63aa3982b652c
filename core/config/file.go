// Package config reads agent files, in Java's properties format or in YAML, into one
// model of sources, channels and sinks. It checks how these are wired together, and
// checks each one's settings against the keys that its type declares. Every problem
// goes into a Report with its file and line, so that one run shows them all.
package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
)

const (
	maxFileSize = 4 << 20
	// maxExpandedSize bounds what YAML aliases and variables can make of a small file.
	maxExpandedSize = 16 << 20
	// maxKeyLength keeps diagnostics, which repeat a key, in proportion to the file.
	maxKeyLength = 1000
)

// Options are what a file's meaning depends on besides its text.
type Options struct {
	// Properties are the -Dname=value arguments. They override settings, and are
	// what ${sys:name} stands for.
	Properties map[string]string
	// LookupEnv reads the environment. Nil means os.LookupEnv.
	LookupEnv func(string) (string, bool)
	// Secrets, if set, collects passwords and the values of config filters. The report never shows them.
	Secrets *Secrets
	// SkipCommands keeps external config filters from running. Resolve then returns false,
	// without an error, for the sections that use them.
	SkipCommands bool
}

// File is an agent file with its overrides applied. It may describe several agents.
type File struct {
	path    string
	options Options
	report  *Report
	entries []*entry
	agents  *names
	// YAML's nesting shows which components there are, so lists of names are optional.
	isYAML bool
}

// Load reads an agent file: as YAML if its name ends in .yaml or .yml, else as
// properties. If it cannot, it reports why and returns nil.
func Load(path string, options Options, report *Report) *File {
	source, err := readText(path)
	if err != nil {
		report.Add(Error, Position{File: path}, "", "%v", err)
		return nil
	}
	return parse(source, options, report)
}

func parse(source text, options Options, report *Report) *File {
	if options.LookupEnv == nil {
		options.LookupEnv = os.LookupEnv
	}
	if options.Secrets == nil {
		options.Secrets = new(Secrets)
	}
	report.secrets = options.Secrets
	extension := strings.ToLower(filepath.Ext(source.path))
	file := &File{path: source.path, options: options, report: report, isYAML: extension == ".yaml" || extension == ".yml"}

	var entries []*entry
	var problem *syntaxError
	if file.isYAML {
		entries, problem = parseYAML(source)
	} else {
		entries, problem = parseProperties(source, rejoinValues)
	}
	if problem != nil {
		report.Add(Error, problem.Position, "", "%s", problem.message)
		return nil
	}
	source.noteLatin1(entries)
	entries = usable(entries, report)
	file.agents = findAgents(entries, file.isYAML)

	var err error
	if file.entries, err = layer(entries, usable(overrides(options.Properties), report)); err != nil {
		report.Add(Error, Position{File: source.path}, "", "%v", err)
		return nil
	}
	return file
}

// usable leaves out the entries whose keys cannot mean anything, nor safely be printed.
func usable(entries []*entry, report *Report) []*entry {
	return slices.DeleteFunc(entries, func(e *entry) bool {
		switch {
		case len(e.key) > maxKeyLength:
			report.Add(Error, e.Position, "", "a key is longer than the limit of %d bytes", maxKeyLength)
		case strings.ContainsFunc(e.key, unicode.IsControl):
			report.Add(Warning, e.Position, "", "this line is ignored: its key holds a control character")
		default:
			return false
		}
		return true
	})
}

func overrides(properties map[string]string) []*entry {
	var entries []*entry
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		entries = append(entries, &entry{
			Position: Position{File: "command line"}, origin: fromCommandLine, key: key, value: properties[key],
		})
	}
	return entries
}

// layer gives one entry for each key, from the last layer that has it. Keys stay in
// the order in which they first appear, which in YAML is the order of interceptors.
func layer(layers ...[]*entry) ([]*entry, error) {
	// A key such as a1.sources is both a value and a prefix of other keys, which koanf's
	// tree cannot hold. Under a delimiter that no key contains, the keys stay flat.
	merged := koanf.New("\x00")
	var all []*entry
	for _, entries := range layers {
		// koanf copies its values deeply, so it is given their places in all.
		places := make(map[string]any, len(entries))
		for _, e := range entries {
			if earlier, isSet := places[e.key].(int); isSet {
				e.remark(Warning, "is also set on line %d; the last value is used", all[earlier].Line)
			}
			places[e.key] = len(all)
			all = append(all, e)
		}
		if err := merged.Load(confmap.Provider(places, ""), nil); err != nil {
			return nil, err
		}
	}
	winners := merged.All()
	entries := make([]*entry, 0, len(winners))
	for _, e := range all {
		if place, isFirst := winners[e.key].(int); isFirst {
			entries = append(entries, all[place])
			delete(winners, e.key)
		}
	}
	return entries, nil
}
