// Package spare keeps large buffers for reuse. A sync.Pool hides one from the others on each
// processor, which for buffers of megabytes is much of an agent's memory.
package spare

import (
	"sync"
	"weak"
)

// List holds values until the garbage collector next runs, so an idle agent keeps none. The
// zero value is ready for use by many goroutines.
type List[T any] struct {
	mu     sync.Mutex
	values []weak.Pointer[T]
}

// Get returns the value that was put last, and is so most likely in a cache, or a new one.
func (l *List[T]) Get() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.values) > 0 {
		last := len(l.values) - 1
		value := l.values[last].Value()
		if l.values = l.values[:last]; value != nil {
			return value
		}
	}
	return new(T)
}

// Put takes a value that its caller no longer uses.
func (l *List[T]) Put(value *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = append(l.values, weak.Make(value))
}
