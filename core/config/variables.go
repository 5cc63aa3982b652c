package config

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	environmentResolver = "org.apache.flume.node.EnvVarResolverProperties"
	maxVariableDepth    = 32
)

// expander replaces ${...} by the rules of Flume 1.11, which are those of Commons Text:
// variables nest, their values are expanded in turn, $${ stands for ${, and whatever
// is not set stays as it is written.
type expander struct {
	Options
	fileValues map[string]string
	// bareNamesReadEnvironment is what Flume's environment resolver turns on.
	bareNamesReadEnvironment bool
	size                     int
	unset, used              []string
}

func newExpander(options Options, entries []*entry) *expander {
	x := &expander{
		Options:                  options,
		fileValues:               make(map[string]string, len(entries)),
		bareNamesReadEnvironment: options.Properties["propertiesImplementation"] == environmentResolver,
	}
	for _, e := range entries {
		// A property on the command line overrides a key of the file, but defines none.
		if _, kind, _ := splitAgentKey(e.key); e.origin != fromCommandLine || kind != "" {
			x.fileValues[e.key] = e.value
		}
	}
	return x
}

// expanded returns a copy of the entry with its variables replaced.
func (x *expander) expanded(original *entry) *entry {
	e := *original
	e.remarks = slices.Clip(e.remarks)
	x.unset, x.used = nil, nil
	value, err := x.expand(e.value, 0)
	if err == nil && hasSingleBackslashClass(e.typed) {
		e.typed, err = x.expand(e.typed, 0)
	}
	if err != nil {
		e.remark(Error, "%v", err)
		return &e
	}
	if e.value = value; !e.isQuoted {
		e.value = trimAsJava(value)
	}
	e.variables = x.used
	x.remarkOnUnset(&e)
	return &e
}

func (x *expander) expand(text string, depth int) (string, error) {
	if depth > maxVariableDepth {
		return "", fmt.Errorf("a variable refers to itself, or variables nest deeper than the limit of %d", maxVariableDepth)
	}
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		end := closingBrace(rest)
		read := len(text)
		if end >= 0 {
			read = len(before) + end
		}
		if x.size += read + 1; x.size > maxExpandedSize {
			return "", fmt.Errorf("with their variables replaced, the values are larger than the limit of %d MiB", maxExpandedSize>>20)
		}
		if end < 0 {
			return out.String() + text, nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteString(before + "{")
			text = rest
			continue
		}
		value, err := x.variable(rest[:end], depth+1)
		if err != nil {
			return "", err
		}
		out.WriteString(before)
		out.WriteString(value)
		text = rest[end+1:]
	}
}

func closingBrace(text string) int {
	open := 0
	for i := range len(text) {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			open++
		case text[i] == '}' && open == 0:
			return i
		case text[i] == '}':
			open--
		}
	}
	return -1
}

// variable gives the text for what stands between ${ and }.
func (x *expander) variable(written string, depth int) (string, error) {
	unsetBefore := len(x.unset)
	expression, err := x.expand(written, depth)
	if err != nil {
		return "", err
	}
	x.unset = x.unset[:unsetBefore] // what is unset in a default matters only if that is used
	name, fallback, hasFallback := strings.Cut(expression, ":-")
	value, isSet, err := x.lookup(name)
	switch {
	case err != nil:
		return "", err
	case isSet:
		x.used = append(x.used, name)
		x.Secrets.addPasswords(name, value)
		return x.expand(value, depth)
	case hasFallback:
		return x.expand(fallback, depth)
	}
	x.unset = append(x.unset, name)
	return "${" + written + "}", nil
}

func (x *expander) lookup(name string) (value string, isSet bool, err error) {
	if prefix, rest, hasPrefix := strings.Cut(name, ":"); hasPrefix {
		name = rest
		switch strings.ToLower(prefix) {
		case "env":
			value, isSet = x.LookupEnv(name)
		case "sys":
			value, isSet = x.systemProperty(name)
		case "date":
			err = errors.New("${date:...} is not supported; use escapes such as %Y-%m-%d in a path, or ${env:NAME}")
		case "java":
			err = errors.New("${java:...} has no meaning without Java; use ${env:NAME} or ${sys:name}")
		}
	}
	if !isSet {
		value, isSet = x.fileValues[name]
	}
	if !isSet && x.bareNamesReadEnvironment {
		value, isSet = x.LookupEnv(name)
	}
	return value, isSet, err
}

// systemProperty knows, besides -D, those of Java's own properties that go into paths.
func (x *expander) systemProperty(name string) (string, bool) {
	if value, isSet := x.Properties[name]; isSet {
		return value, true
	}
	switch name {
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "user.dir":
		dir, err := os.Getwd()
		return dir, err == nil
	case "user.name":
		if current, err := user.Current(); err == nil {
			return current.Username, true
		}
	case "java.io.tmpdir":
		return os.TempDir(), true
	case "file.separator":
		return string(filepath.Separator), true
	}
	return "", false
}

var (
	prefixedVariable = regexp.MustCompile(`^(?i:env|sys):[\w.-]+$`)
	bareVariable     = regexp.MustCompile(`^\w+$`)
)

// remarkOnUnset speaks only of what is surely meant as a variable. Other text in ${}
// may be a shell's, a group of a regex, or part of a password.
func (x *expander) remarkOnUnset(e *entry) {
	namesGroups := strings.HasSuffix(strings.ToLower(e.key), "."+strings.ToLower(replacementKey))
	for _, name := range x.unset {
		isBare := !namesGroups && bareVariable.MatchString(name)
		if prefixedVariable.MatchString(name) || isBare && x.bareNamesReadEnvironment {
			e.remark(Warning, "${%s} is not set, and stays as it is written; set it, or give a default: ${%[1]s:-value}", name)
		} else if _, isSet := x.LookupEnv(name); isBare && isSet {
			e.remark(Note, "${%s} stays as it is written; for the environment variable, write ${env:%[1]s}", name)
		}
	}
}

var reference = regexp.MustCompile(`\$\{([^${}:]+)`)

// referencedKeys finds the keys that other values use as variables.
func referencedKeys(entries []*entry) map[string]bool {
	keys := map[string]bool{}
	for _, e := range entries {
		for _, match := range reference.FindAllStringSubmatch(e.value, -1) {
			keys[match[1]] = true
		}
	}
	return keys
}
