package solr

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/millrace/millrace/plugins/clients/zookeeper"
)

const (
	// maxNodesTried keeps a call to a large cluster that is down from taking long.
	maxNodesTried = 3
	maxAnswer     = 32 << 20
)

// Options are how a client connects.
type Options struct {
	// Username and Password win over a login in the locator's URL.
	Username, Password             string
	ConnectTimeout, RequestTimeout time.Duration
	// TLS returns the configuration for a host. RequireTLS rules out plain HTTP.
	TLS        func(host string) *tls.Config
	RequireTLS bool
}

// Client reaches one collection. It is for one goroutine at a time.
type Client struct {
	locator Locator
	options Options
	// ensemble is nil for a collection that has a URL.
	ensemble *zookeeper.Ensemble
	// nodes are the collection's URLs, without a login. The first is in use.
	nodes []*url.URL
	// transport follows no redirect, which would turn a POST into a GET.
	transport *http.Transport
}

// NewClient checks a locator, and does not connect.
func NewClient(locator Locator, options Options) (_ *Client, err error) {
	dialer := &net.Dialer{Timeout: options.ConnectTimeout}
	c := &Client{locator: locator, options: options, transport: &http.Transport{
		DialContext: dialer.DialContext,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address) // Dialling reports a bad address.
			return (&tls.Dialer{NetDialer: dialer, Config: options.TLS(host)}).DialContext(ctx, network, address)
		},
		IdleConnTimeout: 30 * time.Second,
	}}
	if strings.ContainsAny(locator.Collection, "/?#") {
		return nil, fmt.Errorf("collection must be a name alone, not %q", locator.Collection)
	}
	if locator.ZKHost != "" {
		c.ensemble, err = locator.ensemble()
		return c, err
	}
	address, err := locator.address()
	if err != nil {
		return nil, err
	}
	if options.RequireTLS && address.Scheme != "https" {
		return nil, errors.New("solrUrl must begin with https:// for the sink's keystore or truststore to be used")
	}
	if address.User != nil && options.Username == "" {
		c.options.Username = address.User.Username()
		c.options.Password, _ = address.User.Password()
	}
	address.User = nil
	c.nodes = []*url.URL{address}
	return c, nil
}

// Close closes the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Rejection is an answer that blames the request. Solr may have applied a part of it.
type Rejection struct{ reason string }

func (r *Rejection) Error() string { return r.reason }

// Commit is what Solr does before it answers an update.
type Commit string

// The kinds of Commit.
const (
	// CommitDurable syncs the index to disk, and CommitVisible also shows it to searches.
	CommitDurable Commit = "durable"
	CommitVisible Commit = "visible"
	CommitNone    Commit = "none"
)

// Update posts commands in Solr's JSON. The commit is a part of the same request: as one of its
// own, it would succeed on a server that had lost the updates in a restart.
func (c *Client) Update(ctx context.Context, commands []byte, commit Commit) error {
	query := "wt=json"
	if commit != CommitNone {
		query += fmt.Sprintf("&commit=true&openSearcher=%t", commit == CommitVisible)
	}
	_, err := c.ask(ctx, request{http.MethodPost, "update", query, commands})
	return err
}

// Schema asks the server for the collection's schema.
func (c *Client) Schema(ctx context.Context) (*Schema, error) {
	got, err := c.ask(ctx, request{method: http.MethodGet, handler: "schema", query: "wt=json"})
	if err == nil && len(got.Schema.Fields) == 0 {
		err = errors.New("the answer lists no field")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	return got.Schema.schema(), nil
}

type request struct {
	method, handler, query string
	body                   []byte
}

type answer struct {
	ResponseHeader *struct {
		Status int
		// Errors are those that a tolerant update processor let pass.
		Errors []struct{ Message string }
	}
	Error  struct{ Msg string }
	Schema declarations
}

// ask moves on to another node when one fails, and asks ZooKeeper again when none is left.
func (c *Client) ask(ctx context.Context, r request) (got *answer, err error) {
	if len(c.nodes) == 0 {
		if c.nodes, err = c.discover(ctx); err != nil {
			return nil, err
		}
	}
	for range min(len(c.nodes), maxNodesTried) {
		got, err = c.askNode(ctx, c.nodes[0], r)
		if _, isRejected := errors.AsType[*Rejection](err); err == nil || isRejected || c.ensemble == nil || ctx.Err() != nil {
			break
		}
		c.nodes = c.nodes[1:]
	}
	return got, err
}

func (c *Client) askNode(ctx context.Context, node *url.URL, r request) (*answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.RequestTimeout, fmt.Errorf("no answer within %v (requestTimeout)", c.options.RequestTimeout))
	defer cancel()
	sent, err := http.NewRequestWithContext(ctx, r.method, node.String()+"/"+r.handler+"?"+r.query, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		sent.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if c.options.Username != "" {
		sent.SetBasicAuth(c.options.Username, c.options.Password)
	}
	response, err := c.transport.RoundTrip(sent)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", node, err)
	}
	defer response.Body.Close()
	got := new(answer)
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err == nil {
		err = json.Unmarshal(text, got)
	}
	reason := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", node, response.StatusCode, http.StatusText(response.StatusCode)))
	switch status, header := response.StatusCode, got.ResponseHeader; {
	case status == http.StatusBadRequest, status == http.StatusConflict, status == http.StatusRequestEntityTooLarge:
		return nil, &Rejection{withDetail(reason, got.Error.Msg)}
	case status != http.StatusOK:
		return nil, errors.New(withDetail(reason, got.Error.Msg) + adviceOn(response))
	case err != nil || header == nil || header.Status != 0:
		return nil, fmt.Errorf("%s, but not as Solr does: %w", reason, cmp.Or(err, errors.New("it reports no success")))
	case len(header.Errors) > 0:
		return nil, &Rejection{withDetail(node.String()+" skipped an update", header.Errors[0].Message)}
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
		return "; the user must be allowed to update and to read the schema, and a Solr that forbids commits needs commit = none"
	case status == http.StatusNotFound:
		return "; check that the collection exists"
	case status/100 == 3:
		return "; redirects are not followed, so set solrUrl to where this one leads"
	}
	return ""
}
