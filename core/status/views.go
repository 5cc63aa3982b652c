package status

import "time"

// Moment is a step of the recent history.
type Moment struct {
	Time time.Time `json:"time"`
	// Components are by path.
	Components map[string]Reading `json:"components"`
}

// Reading is what the history keeps of a component.
type Reading struct {
	Events
	// Backlog and Fill are a channel's.
	Backlog int64   `json:"backlog,omitempty"`
	Fill    float64 `json:"fill,omitempty"`
}

// Section is the effective configuration of one component.
type Section struct {
	Path     string    `json:"path"`
	Settings []Setting `json:"settings"`
}

// Setting is a key with the value in force.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Default says that the value is the key's default.
	Default bool `json:"default,omitempty"`
}

// Event is an event for people to read. Bytes that are not UTF-8 are written as \xNN.
type Event struct {
	// Time is when the agent took it in.
	Time    time.Time         `json:"time"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	// Size is that of the whole body, and Clipped says that only its start or some headers are here.
	Size    int  `json:"size"`
	Clipped bool `json:"clipped,omitempty"`
}

// The sides of a component that a tap can watch.
const (
	In  = "in"
	Out = "out"
)

// Sample is a line of a tap's stream.
type Sample struct {
	Side string `json:"side"`
	// Skipped counts the events that passed this side unseen since its last sample.
	Skipped int64 `json:"skipped,omitempty"`
	Event
}

// Letters is a page of the dead letters, oldest first.
type Letters struct {
	// Places counts all letters by where they failed.
	Places  map[string]int `json:"places"`
	Letters []Letter       `json:"letters"`
	// More says that others follow the last.
	More bool `json:"more"`
	// Damage says why some letters cannot be read.
	Damage string `json:"damage,omitempty"`
}

// Letter is a dead letter.
type Letter struct {
	ID     uint64    `json:"id"`
	Failed time.Time `json:"failed"`
	Place  string    `json:"place"`
	Reason string    `json:"reason"`
	// Queued says that a replay waits for it.
	Queued bool `json:"queued,omitempty"`
	Event
}
