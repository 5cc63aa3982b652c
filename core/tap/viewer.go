package tap

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/event"
)

const (
	// queueLength and MaxShown bound the memory of a viewer that does not read.
	queueLength = 256
	// MaxShown is how many bytes of an event's body, and as many of its headers, a viewer gets.
	MaxShown = 64 << 10
)

// Sample is a copy of an event that passed.
type Sample struct {
	// Side is the name that the viewer gave the point.
	Side string
	// Skipped counts the events that passed that point unseen since its last sample.
	Skipped int64
	Excerpt
}

// Excerpt is an event, or the start of a large one.
type Excerpt struct {
	Event event.Event
	// Size is that of the whole body.
	Size    int
	Clipped bool
}

// Clip copies up to MaxShown of an event's body and of its headers.
func Clip(e event.Event) Excerpt {
	body := e.Body()
	if len(e) <= MaxShown {
		return Excerpt{Event: slices.Clone(e), Size: len(body)}
	}
	var copied event.Batch
	copied.Add(e.Time(), body[:min(len(body), MaxShown)])
	clipped, room := len(body) > MaxShown, MaxShown
	for name, value := range e.Headers() {
		// A value is whole or absent, so that no secret in it is cut past recognition.
		if size := len(name) + len(value) + 1; size > room {
			clipped = true
		} else {
			copied.AddHeaderBytes(name, value)
			room -= size
		}
	}
	return Excerpt{copied.At(0), len(body), clipped}
}

// Viewer receives samples from the points that it watches.
type Viewer struct {
	samples chan Sample
	views   []*view
}

// Watch starts a viewer on points, which are by side. It gets up to perSecond events from
// each, or for 0 as many as it can read.
func Watch(points map[string]*Point, perSecond int) *Viewer {
	v := &Viewer{samples: make(chan Sample, queueLength)}
	for side, point := range points {
		added := &view{side: side, point: point, samples: v.samples}
		if perSecond > 0 {
			added.pace = rate.NewLimiter(rate.Limit(perSecond), perSecond)
		}
		v.views = append(v.views, added)
		point.change(func(views []*view) []*view { return append(views, added) })
	}
	return v
}

// Samples is never closed.
func (v *Viewer) Samples() <-chan Sample { return v.samples }

// Close stops watching.
func (v *Viewer) Close() {
	for _, gone := range v.views {
		gone.point.change(func(views []*view) []*view {
			return slices.DeleteFunc(views, func(other *view) bool { return other == gone })
		})
	}
}

// view is a viewer at one point.
type view struct {
	side    string
	point   *Point
	samples chan<- Sample
	// pace is nil where there is no limit.
	pace *rate.Limiter

	mu      sync.Mutex
	skipped int64
}

// offer takes events from the start of the batch. So the two sides of a transform tend to
// show the same ones.
func (v *view) offer(batch *event.Batch, from, to int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for now := time.Now(); from < to && len(v.samples) < cap(v.samples) && (v.pace == nil || v.pace.AllowN(now, 1)); from++ {
		select {
		case v.samples <- Sample{v.side, v.skipped, Clip(batch.At(from))}:
			v.skipped = 0
		default:
			v.skipped++
		}
	}
	v.skipped += int64(to - from)
}
