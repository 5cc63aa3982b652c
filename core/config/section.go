package config

import (
	"slices"

	"github.com/millrace/millrace/sdk/settings"
)

// Section is the settings of one component. It is not safe for concurrent use.
type Section struct {
	// Name is as declared, such as "r1". Path is what its keys begin with, such as
	// "a1.sources.r1". Type is as written, without a comment.
	Name, Path, Type string
	// Position is that of the type, or else of the first setting.
	Position

	report   *Report
	settings []setting
	// taken are the keys already removed, which can still be suggested.
	taken []settings.Key
	// positions has the lines of the keys resolved so far, by their declared names.
	positions map[string]Position
	// effective has the values resolved so far.
	effective map[string]effective
	// spellings are the other letter cases that have been warned of.
	spellings map[string]bool
	// impliesNames lets a list of names be left out where keys beneath it show them.
	impliesNames bool
}

// setting is an entry as one section sees it.
type setting struct {
	*entry
	// name is what follows the section's path.
	name string
	// isRespelled means that the path was written in another letter case.
	isRespelled bool
}

// Keys lists, as they are written, the keys that have a value and have not been taken.
func (s *Section) Keys() []string {
	var keys []string
	for _, item := range s.settings {
		if item.value != "" {
			keys = append(keys, item.name)
		}
	}
	return keys
}

// Errorf reports a mistake in a key, at its line and under its path. If the key is
// empty or not set, the line is the section's.
func (s *Section) Errorf(key, format string, args ...any) { s.add(Error, key, format, args...) }

// Warn is like Errorf, for what does not keep the agent from running.
func (s *Section) Warn(key, format string, args ...any) { s.add(Warning, key, format, args...) }

// Note is like Errorf, for what works as in Flume but often surprises.
func (s *Section) Note(key, format string, args ...any) { s.add(Note, key, format, args...) }

// Fail reports each mistake in err at the key that it blames.
func (s *Section) Fail(err error) {
	for _, mistake := range settings.Split(err) {
		s.Errorf(mistake.Key, "%s", mistake.Message)
	}
}

func (s *Section) add(severity Severity, key, format string, args ...any) {
	path := s.Path
	if key != "" {
		path += "." + key
	}
	s.report.Add(severity, s.positionOf(key), path, format, args...)
}

func (s *Section) positionOf(key string) Position {
	if position, isResolved := s.positions[key]; isResolved {
		return position
	}
	if i := slices.IndexFunc(s.settings, func(item setting) bool { return item.name == key }); i >= 0 {
		return s.settings[i].Position
	}
	return s.Position
}

// reportMissing blames a required key, or the misspelling that stands in its place.
func (s *Section) reportMissing(key string) {
	if _, isWritten := s.positions[key]; isWritten {
		s.Errorf(key, "is required, but has no value")
		return
	}
	unresolved := slices.DeleteFunc(s.Keys(), func(name string) bool {
		_, isResolved := s.positions[name]
		return isResolved
	})
	if written := Suggest(key, unresolved); written != "" {
		s.report.Add(Error, s.positionOf(written), s.Path, "%q is required; is %s meant to be that?", key, quote(written))
		return
	}
	s.Errorf(key, "is required")
}
