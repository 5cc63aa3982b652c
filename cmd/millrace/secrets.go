package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/millrace/millrace/core/config"
)

// secrets are all that this process has had from agent files and their config filters.
var secrets config.Secrets

// discreetLog hides secrets in the entries of a log, each of which is one Write.
type discreetLog struct {
	output io.Writer
	isJSON bool
}

func (l discreetLog) Write(entry []byte) (int, error) {
	if secrets.IsEmpty() {
		return l.output.Write(entry)
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(entry))
	decoder.UseNumber()
	if !l.isJSON || decoder.Decode(&fields) != nil {
		_, err := io.WriteString(l.output, secrets.Hide(string(entry)))
		return len(entry), err
	}
	// Field by field, since JSON has escapes of its own, and must stay JSON.
	for name, value := range fields {
		text := fmt.Sprint(value)
		if hidden := secrets.Hide(text); hidden != text && name != "@timestamp" {
			fields[name] = hidden
		}
	}
	return len(entry), json.NewEncoder(l.output).Encode(fields)
}
