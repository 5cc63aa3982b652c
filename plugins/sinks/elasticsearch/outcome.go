package elasticsearch

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// outcome is what the cluster says of one document, or of a whole request that failed.
type outcome struct {
	Status int     `json:"status"`
	Error  failure `json:"error"`
}

type failure struct {
	Type   string   `json:"type"`
	Reason string   `json:"reason"`
	Cause  *failure `json:"caused_by"`
}

// parseOutcomes makes sure that an answer is the bulk API's, and accounts for every document.
func parseOutcomes(answer []byte, count int) ([]outcome, error) {
	type item struct {
		Create outcome `json:"create"`
	}
	parsed := struct {
		Items []item `json:"items"`
	}{make([]item, 0, count)}
	if err := json.Unmarshal(answer, &parsed); err != nil || len(parsed.Items) != count {
		return nil, fmt.Errorf("the answer does not list the %d documents that were sent; check that hostNames names the cluster's HTTP port", count)
	}
	outcomes := make([]outcome, count)
	for i := range outcomes {
		outcomes[i] = parsed.Items[i].Create
	}
	return outcomes, nil
}

func (o *outcome) isStored() bool { return o.Status/100 == 2 }

// blamesDocument reports whether sending the same document again would be in vain.
func (o *outcome) blamesDocument() bool {
	switch o.Status {
	case http.StatusBadRequest:
		// The limit on shards and a missing ingest pipeline are the cluster's own trouble.
		return !o.blamesIndex() && o.Error.Type != "validation_exception" && !o.says("illegal_argument_exception", "pipeline with id")
	case http.StatusConflict, http.StatusRequestEntityTooLarge:
		return true
	}
	return o.Error.Type == "fail_processor_exception"
}

// blamesIndex reports whether this one index takes no documents until an operator acts.
func (o *outcome) blamesIndex() bool {
	switch o.Error.Type {
	case "index_closed_exception", "index_not_found_exception":
		return true
	}
	// A full disk blocks an index too, but with 429.
	return o.Status == http.StatusForbidden && (o.Error.Type == "security_exception" || o.says("cluster_block_exception", "index [")) ||
		o.says("illegal_argument_exception", "no write index")
}

// says looks only at a reason's start, since the rest may quote the document.
func (o *outcome) says(kind, start string) bool {
	return o.Error.Type == kind && strings.HasPrefix(o.Error.Reason, start)
}

// String quotes and shortens the cluster's words, which may repeat an event's.
func (o *outcome) String() string {
	if o.Error.Type == "" {
		return strings.TrimSpace(fmt.Sprintf("%d %s", o.Status, http.StatusText(o.Status)))
	}
	text := fmt.Sprintf("%d %.300q", o.Status, o.Error.Type+": "+o.Error.Reason)
	if o.Error.Cause != nil {
		text += fmt.Sprintf(", caused by %.200q", o.Error.Cause.Reason)
	}
	return text
}
