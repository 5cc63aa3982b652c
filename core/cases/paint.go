package cases

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

const (
	maxWidth     = 200
	maxDiffLines = 40
	// lead is how much of a long line is shown before its first difference.
	lead = 40
)

// painter turns values into lines for a terminal. It hides secrets first, since one that has
// been cut short or escaped is no longer recognised.
type painter struct{ hide func(string) string }

func (p painter) value(text string) string { return shown(clip(p.hide(text), 0), false) }

// diff gives lines of what was expected, after "-", and of what came, after "+".
func (p painter) diff(want, got string) []string {
	want, got = p.hide(want), p.hide(got)
	if !strings.Contains(strings.TrimSuffix(want, "\n"), "\n") && !strings.Contains(strings.TrimSuffix(got, "\n"), "\n") {
		same := 0
		for same < min(len(want), len(got)) && want[same] == got[same] {
			same++
		}
		if max(len(want), len(got)) > maxWidth {
			want, got = clip(want, same-lead), clip(got, same-lead)
		}
		quote := needsQuotes(want) || needsQuotes(got)
		return []string{"- " + shown(want, quote), "+ " + shown(got, quote)}
	}
	const headerLines = 3
	unified := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(want), "", []byte(got))), "\n"), "\n")
	var lines []string
	for _, line := range unified[min(headerLines, len(unified)):] {
		switch {
		case len(lines) == maxDiffLines:
			return append(lines, fmt.Sprintf("and %d more lines", len(unified)-headerLines-maxDiffLines))
		case line[0] == '@' || line[0] == '\\':
			lines = append(lines, line)
		default:
			lines = append(lines, line[:1]+" "+shown(clip(line[1:], 0), false))
		}
	}
	return lines
}

// clip keeps about maxWidth bytes from an offset, in whole characters.
func clip(text string, from int) string {
	boundary := func(at int) int {
		for range utf8.UTFMax {
			if at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
				at--
			}
		}
		return at
	}
	if from > 0 {
		text = "…" + text[boundary(from):]
	}
	if len(text) > maxWidth {
		text = text[:boundary(maxWidth)] + "…"
	}
	return text
}

// needsQuotes is true of text in which something could not be seen.
func needsQuotes(text string) bool {
	return text == "" || text != strings.TrimSpace(text) || !utf8.ValidString(text) ||
		strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

func shown(text string, quote bool) string {
	if quote || needsQuotes(text) {
		return strconv.Quote(text)
	}
	return text
}
