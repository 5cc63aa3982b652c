package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	hidden = "<secret>"
	// minSecretSize keeps a value such as "1" from garbling every message, and from being
	// guessed by the gaps. A shorter one is hidden where it stands in quotes.
	minSecretSize = 4
)

// Secrets are the values that config filters have given, and the passwords of the file. It
// forgets none, since what was built from an earlier reading may still be running. The zero
// value is ready for use, by many goroutines.
type Secrets struct {
	mu        sync.Mutex
	spellings map[string]bool
	replacer  atomic.Pointer[strings.Replacer]
}

// IsEmpty reports whether Hide would change nothing.
func (s *Secrets) IsEmpty() bool { return s == nil || s.replacer.Load() == nil }

// Hide replaces each secret in a message.
func (s *Secrets) Hide(text string) string {
	if s.IsEmpty() {
		return text
	}
	return s.replacer.Load().Replace(text)
}

// HideStart is Hide for the start of a longer text, which may end within a secret. What could
// be the start of one is left out.
func (s *Secrets) HideStart(text string) string {
	if s.IsEmpty() {
		return text
	}
	cut := len(text)
	s.mu.Lock()
	for spelling := range s.spellings {
		for from := max(0, len(text)-len(spelling)+1); from < cut; from++ {
			if strings.HasPrefix(spelling, text[from:]) {
				cut = from
			}
		}
	}
	s.mu.Unlock()
	// The new cut may be within a secret that the text has whole. The two differ from there on.
	whole, start := s.Hide(text), s.Hide(text[:cut])
	same := 0
	for same < min(len(whole), len(start)) && whole[same] == start[same] {
		same++
	}
	return start[:same]
}

// add notes a value in the spellings that a message may give it: in a URL, and quoted once by
// an error and once more by the log.
func (s *Secrets) add(value string) {
	var spellings []string
	for _, line := range append(strings.Split(value, "\n"), value) {
		if line = strings.TrimSpace(line); len(line) >= minSecretSize {
			spellings = append(spellings, line, url.QueryEscape(line), url.PathEscape(line), escaped(line))
		} else if line == value && line != "" {
			spellings = append(spellings, strconv.Quote(line))
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spellings == nil {
		s.spellings = map[string]bool{}
	}
	known := len(s.spellings)
	for _, spelling := range spellings {
		for _, logged := range []string{spelling, escaped(spelling), strings.ReplaceAll(spelling, `"`, `\"`)} {
			s.spellings[logged] = true
		}
	}
	if len(s.spellings) == known {
		return
	}
	// The longest come first, so that a secret that begins with another is hidden whole. Text
	// that is hidden twice stays as it is.
	var pairs []string
	for _, spelling := range slices.SortedFunc(maps.Keys(s.spellings), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, spelling, hidden)
	}
	s.replacer.Store(strings.NewReplacer(append(pairs, hidden, hidden)...))
}

func escaped(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
