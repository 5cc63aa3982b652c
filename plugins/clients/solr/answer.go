package solr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const maxAnswer = 32 << 20

// Rejection is an answer that blames the updates. Solr may have applied some of them.
type Rejection struct {
	reason string
	// InDoubt marks an exception in Solr, which an update may cause as well as a fault of the server.
	InDoubt bool
}

func (r *Rejection) Error() string { return r.reason }

// statusError is an answer with another status than 200.
type statusError struct {
	status  int
	message string
	// isException says that Solr's own code failed, and not a proxy or a connection.
	isException bool
}

func (e *statusError) Error() string { return e.message }

func (e *statusError) blamesRequest() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusConflict || e.status == http.StatusRequestEntityTooLarge
}

func (e *statusError) isStandalone() bool {
	return e.status == http.StatusBadRequest && strings.Contains(e.message, "not running in SolrCloud mode")
}

type answer struct {
	ResponseHeader *struct {
		Status int
		// Errors are those that a tolerant update processor let pass.
		Errors []struct{ Message string }
	}
	Error struct {
		Msg  string
		Code int
	}
	Schema  declarations
	Cluster struct{ Collections map[string]collectionState }
	// Adds and Deletes have a key and a version for each update.
	Adds, Deletes []json.RawMessage
}

// versioned counts the updates that the core took itself, since only a leader gives a version.
// One that was passed on has the version 0, or no entry if a routed alias passed it on.
func (a *answer) versioned() (count int) {
	for _, pairs := range [][]json.RawMessage{a.Adds, a.Deletes} {
		for i := 1; i < len(pairs); i += 2 {
			if string(pairs[i]) != "0" {
				count++
			}
		}
	}
	return count
}

func (a *answer) isException() bool {
	leaderIsSilent := strings.Contains(a.Error.Msg, "during distributed update") && !strings.Contains(a.Error.Msg, "Error from server")
	return a.Error.Code == http.StatusInternalServerError && !leaderIsSilent
}

func readAnswer(response *http.Response, server string) (*answer, error) {
	got := new(answer)
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err == nil {
		err = json.Unmarshal(text, got)
	}
	reason := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", server, response.StatusCode, http.StatusText(response.StatusCode)))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, &statusError{response.StatusCode, withDetail(reason, got.Error.Msg) + adviceOn(response), got.isException()}
	case err != nil || got.ResponseHeader == nil || got.ResponseHeader.Status != 0:
		return nil, fmt.Errorf("%s, but not as Solr does: %w", reason, cmp.Or(err, errors.New("it reports no success")))
	}
	return got, nil
}

func withDetail(reason, detail string) string {
	if detail == "" {
		return reason
	}
	return fmt.Sprintf("%s: %.1000s", reason, strings.Join(strings.Fields(detail), " "))
}

func adviceOn(response *http.Response) string {
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate"):
		return "; it asks for Kerberos, which the sink does not support"
	case status == http.StatusUnauthorized:
		return "; check the sink's username and password"
	case status == http.StatusForbidden:
		return "; the user needs the permissions update, schema-read and collection-admin-read, and a Solr that forbids commits needs commit = none"
	case status == http.StatusNotFound:
		return "; check that the collection exists"
	case status/100 == 3:
		return "; redirects are not followed, so set solrUrl to where this one leads"
	}
	return ""
}
