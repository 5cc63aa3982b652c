package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/core/tap"
)

const defaultTapRate = 20

// serveTap streams samples until the visitor leaves. While a write waits, the viewer skips.
func (s *Server) serveTap(w http.ResponseWriter, r *http.Request) {
	running, path := s.running.Load(), r.FormValue("component")
	in, out, found := running.Points(path)
	if !found {
		http.Error(w, fmt.Sprintf("the flow has no component with the path %q", path), http.StatusNotFound)
		return
	}
	perSecond, err := number(r, "rate", defaultTapRate)
	sides, points := map[string]*tap.Point{status.In: in, status.Out: out}, map[string]*tap.Point{}
	for _, side := range r.Form["side"] {
		if points[side] = sides[side]; sides[side] == nil {
			err = mistake{errors.New("side must be in or out")}
		}
	}
	if err != nil {
		reply(w, nil, err)
		return
	}
	if len(points) == 0 {
		points[status.Out] = out
	}
	viewer := tap.Watch(points, perSecond)
	defer viewer.Close()

	unhurried(w)
	w.Header().Set("Content-Type", "application/x-ndjson")
	encoder, control := json.NewEncoder(w), http.NewResponseController(w)
	for {
		if len(viewer.Samples()) == 0 && control.Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case sample := <-viewer.Samples():
			if encoder.Encode(status.Sample{Side: sample.Side, Skipped: sample.Skipped, Event: readable(sample.Excerpt, running.Secrets())}) != nil {
				return
			}
		}
	}
}

// readable hides secrets in events too, since an interceptor may have put one there.
func readable(excerpt tap.Excerpt, secrets *config.Secrets) status.Event {
	text := func(raw []byte) string { return spellOutInvalid(secrets.Hide(string(raw))) }
	e, hideInBody := excerpt.Event, secrets.Hide
	if len(e.Body()) < excerpt.Size {
		hideInBody = secrets.HideStart
	}
	body := spellOutInvalid(hideInBody(string(e.Body())))
	shown := status.Event{Time: time.UnixMilli(e.Time()), Headers: map[string]string{}, Body: body, Size: excerpt.Size, Clipped: excerpt.Clipped}
	for name, value := range e.Headers() {
		shown.Headers[text(name)] = text(value)
	}
	return shown
}

// spellOutInvalid keeps the bytes that JSON would turn into U+FFFD.
func spellOutInvalid(text string) string {
	var spelled strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&spelled, `\x%02x`, text[0])
		} else {
			spelled.WriteString(text[:size])
		}
		text = text[size:]
	}
	return spelled.String()
}
