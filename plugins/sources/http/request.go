package http

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/listener"
)

// answerTimeout keeps a peer that does not read its answers from holding up a stop.
const answerTimeout = 5 * time.Second

// unpacedSize is how much of a body may come at any pace. The default number of connections
// can hold a quarter of the default buffers that way.
const unpacedSize = 16 << 10

// handler turns a request into events.
type handler interface {
	events(r *request, batch *event.Batch) error
}

// refusal is an error with its own status. Any other error is a bad request.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

// request is an HTTP request with its share of the source's memory.
type request struct {
	*http.Request
	config  *config
	control *http.ResponseController
	share   *listener.Share
	pace    listener.Pace
	drained bool
}

func (s *source) serve(w http.ResponseWriter, r *http.Request, intake component.Intake) {
	control := http.NewResponseController(w)
	incoming := &request{Request: r, config: s.config, control: control, share: s.budget.Share(), pace: listener.NewPace(s.config.IdleTimeout)}
	defer incoming.share.Release()
	// The server writes "100 Continue" and reads what is left of a refused body.
	// A deadline cannot be set on a closed connection, where none is needed.
	_ = control.SetWriteDeadline(time.Now().Add(answerTimeout))
	incoming.awaitPeer()
	err := s.takeIn(incoming, intake)
	_ = control.SetWriteDeadline(time.Now().Add(answerTimeout))
	if err == nil {
		return
	}
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		refused = &refusal{http.StatusBadRequest, err.Error()}
	}
	switch refused.status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", "GET, HEAD, POST")
	}
	if incoming.unread() {
		w.Header().Set("Connection", "close")
	}
	s.setup.Counters.Get("requests_refused").Add(1)
	s.setup.Log.Warn("refused a request", "peer", r.RemoteAddr, "status", refused.status, "reason", refused.reason)
	http.Error(w, refused.reason, refused.status)
}

func (s *source) takeIn(r *request, intake component.Intake) error {
	const usePost = "send events with POST"
	switch r.Method {
	case http.MethodPost, http.MethodGet, http.MethodHead:
	case http.MethodOptions, http.MethodTrace:
		return &refusal{http.StatusForbidden, usePost}
	case http.MethodPut, http.MethodDelete:
		return &refusal{http.StatusMethodNotAllowed, usePost}
	default:
		return &refusal{http.StatusNotImplemented, usePost}
	}
	batch := event.NewBatch()
	defer batch.Release()
	if err := s.handler.events(r, batch); err != nil {
		return err
	}
	if batch.Len() > 0 && intake.Send(batch, nil) != nil {
		return &refusal{http.StatusServiceUnavailable, "the agent is stopping; send the request again"}
	}
	return nil
}

// awaitPeer gives the peer what is left of its time-out to send more.
func (r *request) awaitPeer() {
	if r.config.IdleTimeout > 0 {
		_ = r.control.SetReadDeadline(r.pace.Deadline(time.Now())) // On a closed connection the read fails too.
	}
}

// unread reports whether the peer may still be sending, so that the answer must not
// wait for the end of the body.
func (r *request) unread() bool { return r.ContentLength != 0 && !r.drained }

// reserve sets how much memory the request holds.
func (r *request) reserve(size int) error {
	switch {
	case r.share.Need(size):
		return nil
	case int64(size) > r.config.MaxBufferedBytes:
		return &refusal{http.StatusRequestEntityTooLarge, r.config.BuffersFull()}
	}
	return &refusal{http.StatusServiceUnavailable, r.config.BuffersFull()}
}

// body reads the whole body. Memory is reserved as bytes arrive, not as they are
// announced, so that silent peers cannot use it up.
func (r *request) body(limit int64, tooLarge string) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, &refusal{http.StatusRequestEntityTooLarge, tooLarge}
	}
	longest := limit
	if r.ContentLength >= 0 {
		longest = r.ContentLength
	}
	var body []byte
	for {
		if len(body) == cap(body) {
			size := int(min(max(2*int64(len(body)), 4<<10), longest))
			if err := r.reserve(size); err != nil {
				return nil, err
			}
			// The spare byte shows a body that goes on past the limit.
			body = append(make([]byte, 0, size+1), body...)
		}
		r.awaitPeer()
		n, err := r.Body.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; len(body) > unpacedSize {
			r.pace.Took(n, time.Now())
		}
		switch {
		case int64(len(body)) > limit:
			return nil, &refusal{http.StatusRequestEntityTooLarge, tooLarge}
		case errors.Is(err, io.EOF):
			r.drained = true
			return body, r.control.SetReadDeadline(time.Time{})
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, &refusal{http.StatusRequestTimeout,
				"the body " + listener.TooSlow(r.config.IdleTimeout, "ServerConnector.idleTimeout") + ", or the agent is stopping; send the request again"}
		case err != nil:
			return nil, fmt.Errorf("reading the body: %w", err)
		}
	}
}
