package config

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// A password that stands in the file can come back in a server's answer or a command's errors.
// So it is hidden by its text, like the value of a config filter. That garbles whatever else has
// the text, and so the rules here are narrower than those of the effective configuration.
const (
	minPasswordSize = 6
	// commonWords are in so many messages that their gaps would give such a password away.
	commonWords = "millrace org.apache.flume elasticsearch opensearch hadoop localhost password secret keystore truststore"
)

var (
	passwordName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:passw(?:or)?d|passphrase|[._-]pass|secret|token|(?:api|secret(?:[._-]?access)?)[._-]?key)$`)
	})
	// passwordPart finds the password of a URL's login, or of a JAAS module.
	passwordPart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^\s:/@]*:([^\s/@]+)@|password\s*=\s*(?:"([^"]*)"|'([^']*)')`)
	})
)

// addPasswords notes the value of a key or a variable if its name says that it is a password,
// and those within it.
func (s *Secrets) addPasswords(name, value string) {
	if s == nil || len(value) < minPasswordSize {
		return
	}
	var passwords []string
	if passwordName().MatchString(name) {
		passwords = append(passwords, value)
	}
	for _, match := range passwordPart().FindAllStringSubmatch(value, -1) {
		decoded, _ := url.PathUnescape(match[1]) // What does not decode is used as it is written.
		passwords = append(append(passwords, match[1:]...), decoded)
	}
	for _, password := range passwords {
		// The warning of a variable that is not set must still name it.
		isVariable := strings.HasPrefix(password, "${") && strings.HasSuffix(password, "}")
		if len(password) >= minPasswordSize && !isVariable && !strings.Contains(commonWords, strings.ToLower(password)) {
			s.add(password)
		}
	}
}
