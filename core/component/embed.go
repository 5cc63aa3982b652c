package component

import "github.com/millrace/millrace/sdk/settings"

// Embedding asks for a stock transform that a sink runs itself.
type Embedding struct {
	// Transform is its type as an interceptor, and Values are that interceptor's settings.
	Transform string
	Values    settings.Values
	// Owner is handed to the transform's half on the host.
	Owner any
}

// Embedded is a transform that a sink runs itself.
type Embedded interface {
	// Call appends to dst the well-formed verdicts on one event. An error is not the event's fault.
	Call(dst, record []byte) ([]byte, error)
}
