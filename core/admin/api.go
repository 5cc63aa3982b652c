package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/core/tap"
)

const (
	statusPath  = "/api/status"
	tapPath     = "/api/tap"
	linkPath    = "/api/link"
	lettersPath = "/api/dead-letters"
	replayPath  = lettersPath + "/replay"
	purgePath   = lettersPath + "/purge"

	maxRequestSize              = 16 << 20
	lettersPerPage, mostLetters = 50, 500
)

// mistake is an error of the one who asks.
type mistake struct{ error }

// api is all that shows events or changes something.
func (s *Server) api() *http.ServeMux {
	routes := http.NewServeMux()
	answer := func(pattern string, serve func(*agent.Agent, *http.Request) (any, error)) {
		routes.Handle(pattern, s.onceRunning(func(w http.ResponseWriter, r *http.Request) {
			unhurried(w)
			r.Body = http.MaxBytesReader(w, r.Body, maxRequestSize)
			answer, err := serve(s.running.Load(), r)
			reply(w, answer, err)
		}))
	}
	answer("GET "+statusPath, func(a *agent.Agent, _ *http.Request) (any, error) { return a.Status(), nil })
	answer("GET /api/history", func(*agent.Agent, *http.Request) (any, error) { return s.history.read(), nil })
	answer("GET /api/config", func(a *agent.Agent, _ *http.Request) (any, error) { return a.Configuration(), nil })
	answer("GET "+lettersPath, listLetters)
	answer("POST "+replayPath, func(a *agent.Agent, r *http.Request) (any, error) {
		request, err := readLettersRequest(r)
		if err != nil {
			return nil, err
		}
		return a.Replay(r.Context(), request.Selection, request.At)
	})
	answer("POST "+purgePath, func(a *agent.Agent, r *http.Request) (any, error) {
		request, err := readLettersRequest(r)
		if err != nil {
			return nil, err
		}
		return nil, a.Purge(request.Selection)
	})
	routes.Handle("GET "+tapPath, s.onceRunning(s.serveTap))
	return routes
}

// unhurried lifts the time limits for a trusted visitor, since a replay or a tap can take any time.
func unhurried(w http.ResponseWriter) {
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{}) // They fail only on a dead connection.
}

func reply(w http.ResponseWriter, answer any, err error) {
	if _, isMistake := errors.AsType[mistake](err); isMistake {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	} else {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // A visitor that has gone needs no answer.
	}
}

func (s *Server) serveLink(w http.ResponseWriter, _ *http.Request) {
	if s.link == "" {
		http.Error(w, "the agent has no page; start it with --http, such as --http 127.0.0.1:9090", http.StatusNotFound)
		return
	}
	reply(w, s.link, nil)
}

type lettersRequest struct {
	deadletter.Selection
	At string `json:"at,omitempty"`
}

// readLettersRequest is strict, since a request that chooses nothing takes every letter.
func readLettersRequest(r *http.Request) (request lettersRequest, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return request, mistake{err}
	}
	if request.IDs != nil && len(request.IDs) == 0 {
		return request, mistake{errors.New("ids is empty; leave it out to take all letters")}
	}
	slices.Sort(request.IDs)
	return request, nil
}

func listLetters(a *agent.Agent, r *http.Request) (any, error) {
	after, afterErr := number(r, "after", 0)
	limit, limitErr := number(r, "limit", lettersPerPage)
	if err := cmp.Or(afterErr, limitErr); err != nil {
		return nil, err
	}
	chosen := deadletter.Selection{Place: r.FormValue("place")}
	page := status.Letters{Places: map[string]int{}, Letters: []status.Letter{}}
	for letter, err := range a.Letters() {
		if r.Context().Err() != nil {
			return nil, r.Context().Err()
		} else if err != nil {
			page.Damage = err.Error()
			continue
		}
		page.Places[letter.Place]++
		switch {
		case letter.ID <= uint64(after) || !chosen.Has(letter):
		case len(page.Letters) == min(limit, mostLetters):
			page.More = true
		default:
			page.Letters = append(page.Letters, status.Letter{
				ID: letter.ID, Failed: letter.Time, Place: letter.Place, Reason: a.Secrets().Hide(letter.Reason), Queued: letter.Queued,
				Event: readable(tap.Clip(letter.Event), a.Secrets()),
			})
		}
	}
	return page, nil
}

func number(r *http.Request, name string, fallback int) (int, error) {
	text := r.FormValue(name)
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		return 0, mistake{fmt.Errorf("%s must be a whole number of 0 or more", name)}
	}
	return value, nil
}
