package config

import "fmt"

// entry is one key with its value, from any format.
type entry struct {
	Position
	origin origin
	key    string
	// value is empty where the key is not set, as in Flume.
	value string
	// typed is the value as it stands in a properties file, with its backslashes.
	typed string
	// isList marks a YAML sequence, whose items stand in value with spaces between.
	isList bool
	// isQuoted marks a YAML scalar in quotes, all of whose characters are meant.
	isQuoted bool
	// isSecret marks a value that names a config filter, and isWithheld one for which that
	// filter gave nothing.
	isSecret, isWithheld bool
	// variables are the names of those that went into the value.
	variables []string
	// remarks wait until the entry's agent is chosen, since other agents do not matter.
	remarks []remark
}

type origin int

const (
	fromProperties origin = iota
	fromYAML
	fromCommandLine
)

type remark struct {
	severity Severity
	message  string
}

func (e *entry) remark(severity Severity, format string, args ...any) {
	e.remarks = append(e.remarks, remark{severity, fmt.Sprintf(format, args...)})
}

// syntaxError is a mistake after which the rest of a file cannot be trusted.
type syntaxError struct {
	Position
	message string
}

func (e *syntaxError) Error() string {
	return Diagnostic{Position: e.Position, Message: e.message}.String()
}
