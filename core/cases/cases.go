// Package cases reads users' own tests of an agent's interceptors and selector, and judges what
// came of their events. It runs nothing itself. docs/testing.md describes the file.
package cases

import "github.com/millrace/millrace/core/config"

// File is a file of cases for one agent.
type File struct {
	// Flow is the path of the agent file, and Agent the name in it. Either may be empty.
	Flow, Agent string
	Cases       []*Case
}

// Case is some events, and what should become of them.
type Case struct {
	config.Position
	Name string
	// Source is empty for the agent's only one. From is the interceptor at which the events
	// enter, or empty for the first.
	Source, From string
	In           []Input

	ignoredHeaders       []string
	out, failed, dropped []*expected
	// listsDropped is false where the case leaves it to out and failed to imply them.
	listsDropped bool
}

// Input is an event that a case sends in.
type Input struct {
	Body    string
	Headers map[string]string
	line    int
}

// Result is an event that left the interceptors.
type Result struct {
	Body    string
	Headers map[string]string
	// Channels has the optional ones too.
	Channels []string
	// Interceptor and Reason are set for a dead letter.
	Interceptor, Reason string
}

// expected describes one event. What is nil is not checked.
type expected struct {
	line                      int
	body, interceptor, reason matcher
	headers                   map[string]matcher
	channels                  []string
}
