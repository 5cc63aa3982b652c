package s3

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// IsScheme reports whether a Hadoop path with this scheme, in lower case, is in S3.
func IsScheme(scheme string) bool { return scheme == "s3a" || scheme == "s3n" || scheme == "s3" }

// Keys are those that a path holds for its bucket, or none.
type Keys struct{ bucket, id, secret string }

// No bucket has a colon in its name, so one that follows the scheme is followed by a secret. That
// may have slashes and, outside AWS, at signs. A path that was cleaned has lost a slash.
var keysPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\bs3[an]?://?)([^\s:/@]*):([^\s@]*(?:@[^\s@/]*)*)@([^\s/?]*)`)
})

// CutKeys takes the keys out of s3a://ID:SECRET@BUCKET/..., and leaves a path that may be printed.
func CutKeys(text string) (Keys, string) {
	if !strings.Contains(text, "@") {
		return Keys{}, text
	}
	at := keysPattern().FindStringSubmatchIndex(text)
	if at == nil {
		return Keys{}, text
	}
	group := func(n int) string { return text[at[2*n]:at[2*n+1]] }
	return Keys{bucket: group(4), id: unescape(group(2)), secret: unescape(group(3))}, text[:at[3]] + text[at[8]:]
}

// unescape also takes %%2F, which is how %2F got past Flume's own escapes.
func unescape(text string) string {
	if plain, err := url.PathUnescape(strings.ReplaceAll(text, "%%", "%")); err == nil {
		return plain
	}
	return text
}

// Redact takes the keys out of every path in a text.
func Redact(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return keysPattern().ReplaceAllString(text, "$1$4")
}
