package elasticsearch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	// rest is how long a node that has failed is tried only after the others.
	rest = 30 * time.Second
	// askFirst is the size from which a request waits for "100 Continue". A node hangs up on
	// a body that is too large, and its 413 would be lost behind a broken pipe.
	askFirst = 64 << 10
)

var errTooLarge = errors.New("the request is too large")

// cluster sends requests to its nodes in turn.
type cluster struct {
	// nodes has first the one whose turn it is.
	nodes         []*node
	authorization string
	timeout       time.Duration
	log           hclog.Logger
}

type node struct {
	// address is the scheme, host and port, for messages.
	address string
	bulkURL string
	// transport follows no redirect, which could take the login to another host.
	transport *http.Transport
	restsTill time.Time
}

// bulk returns an outcome for each of the body's count documents, from the first node that answers.
func (c *cluster) bulk(ctx context.Context, body []byte, count int) ([]outcome, error) {
	var failures []string
	for _, n := range c.lineUp() {
		outcomes, err := c.post(ctx, n, body, count)
		if ctx.Err() != nil && err != nil {
			return nil, ctx.Err()
		}
		if err == nil || errors.Is(err, errTooLarge) {
			if n.restsTill = (time.Time{}); failures != nil {
				c.log.Warn("another node took the request", "node", n.address, "after", strings.Join(failures, "; "))
			}
			return outcomes, err
		}
		n.restsTill = time.Now().Add(rest)
		failures = append(failures, fmt.Sprintf("%s: %v", n.address, err))
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

// lineUp returns the nodes in the order in which to try them, and passes the turn on.
func (c *cluster) lineUp() []*node {
	var fit, resting []*node
	for _, n := range c.nodes {
		if time.Now().Before(n.restsTill) {
			resting = append(resting, n)
		} else {
			fit = append(fit, n)
		}
	}
	order := slices.Concat(fit, resting)
	c.nodes = slices.Concat(order[1:], order[:1])
	return order
}

func (c *cluster) post(ctx context.Context, n *node, body []byte, count int) ([]outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.bulkURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	request.Header.Set("Accept", "application/json")
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	if len(body) >= askFirst {
		request.Header.Set("Expect", "100-continue")
	}
	response, err := n.transport.RoundTrip(request)
	if err != nil {
		return nil, explain(err, n)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusRequestEntityTooLarge {
		return nil, errTooLarge
	}
	// An item's error and its causes may each quote the document.
	answer, err := io.ReadAll(io.LimitReader(response.Body, 1<<20+int64(count)<<12+int64(len(body))*8))
	if err != nil {
		return nil, explain(err, n)
	}
	if response.StatusCode != http.StatusOK {
		var refusal outcome
		_ = json.Unmarshal(answer, &refusal) // A proxy's answer has only its status.
		refusal.Status = response.StatusCode
		return nil, fmt.Errorf("answered %s%s", &refusal, adviceOn(refusal.Status))
	}
	return parseOutcomes(answer, count)
}

func explain(err error, n *node) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return fmt.Errorf("%w (connectTimeout, requestTimeout)", err)
	}
	if errors.Is(err, io.EOF) && n.transport.TLSClientConfig == nil {
		return fmt.Errorf("%w; if the node speaks TLS, write https:// in hostNames", err)
	}
	return err
}

func adviceOn(status int) string {
	switch {
	case status/100 == 3:
		return "; redirects are not followed, so put the new place in hostNames"
	case status == http.StatusUnauthorized:
		return "; check username and password, or apiKey"
	case status == http.StatusForbidden:
		return "; the login needs the right to send bulk requests, and to create indexes and documents"
	}
	return ""
}

func (c *cluster) close() {
	for _, n := range c.nodes {
		n.transport.CloseIdleConnections()
	}
}
