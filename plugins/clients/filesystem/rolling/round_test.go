package rolling

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/event"
)

// byFirstByte has a bucket for each first byte of a body.
type byFirstByte struct{ Namer }

func (byFirstByte) Bucket(e event.Event) ([]byte, error) { return e.Body()[:1], nil }

func TestQuietFilesDoNotKeepTheBuffersOfABusyOne(t *testing.T) {
	const files, busyBytes = 16, 300 << 10
	s := newSite(t, disk.Real{})
	sink := s.start()
	sink.Namer, sink.Policy = byFirstByte{sink.Namer}, Policy{MaxOpen: files}
	runtime.GC()
	// A sink that is never idle has its workspaces in use whenever the collector runs.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for round := range files {
		bodies := make([]string, files)
		for i := range bodies {
			bodies[i] = fmt.Sprintf("%x", i)
		}
		bodies[round/2] += strings.Repeat(".", busyBytes)
		s.deliver(sink, bodies...)
	}

	kept := 0
	for class := range workspaces {
		for range files {
			kept += cap(workspaces[class].Get().memory)
		}
	}
	if kept < busyBytes || kept > 2*busyBytes {
		t.Errorf("%d bytes are kept for batches of %d", kept, busyBytes)
	}
}
