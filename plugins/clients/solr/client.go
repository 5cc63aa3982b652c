package solr

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/plugins/clients/zookeeper"
)

// maxNodesTried keeps a call to a large cluster that is down from taking long.
const maxNodesTried = 3

// Options are how a client connects.
type Options struct {
	// Username and Password win over a login in the locator's URL.
	Username, Password             string
	ConnectTimeout, RequestTimeout time.Duration
	// TLS returns the configuration for a host. RequireTLS rules out plain HTTP.
	TLS        func(host string) *tls.Config
	RequireTLS bool
	Log        hclog.Logger
}

// Client reaches one collection. It is for one goroutine at a time.
type Client struct {
	collection, zkHost string
	options            Options
	// ensemble is nil for a collection that has a URL.
	ensemble *zookeeper.Ensemble
	scheme   string
	// nodes are Solr's URLs, without a login. The first is in use.
	nodes []url.URL
	// transport follows no redirect, which would turn a POST into a GET.
	transport *http.Transport

	layout *layout
	// forwards counts the answers in which one of these leaders has passed updates on.
	forwarders []leader
	forwards   int
	forwarded  time.Time
	// forwardsAny says that updates for AnyShard have been passed on.
	forwardsAny bool
	hasWarned   bool
}

// NewClient checks a locator, and does not connect.
func NewClient(locator Locator, options Options) (_ *Client, err error) {
	dialer := &net.Dialer{Timeout: options.ConnectTimeout}
	c := &Client{collection: locator.Collection, zkHost: locator.ZKHost, options: options, transport: &http.Transport{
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
	if locator.usesZooKeeper() {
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
	address.Path, c.collection = path.Split(address.Path)
	c.nodes = []url.URL{*address}
	return c, nil
}

// Close closes the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Commit is what Solr does before it answers an update.
type Commit string

// The kinds of Commit.
const (
	// CommitDurable syncs the index to disk, and CommitVisible also shows it to searches.
	CommitDurable Commit = "durable"
	CommitVisible Commit = "visible"
	CommitNone    Commit = "none"
)

// Update posts count commands in Solr's JSON. The commit is a part of the same request: as one of
// its own, it would succeed on a server that had lost the updates in a restart.
func (c *Client) Update(ctx context.Context, shard Shard, commands []byte, count int, commit Commit) error {
	r := request{method: http.MethodPost, path: c.collection + "/update", body: commands}
	query := url.Values{}
	if commit != CommitNone {
		query.Set("commit", "true")
		query.Set("openSearcher", strconv.FormatBool(commit == CommitVisible))
	}
	checked := !c.layout.standsAlone && shard != AllShards
	if checked {
		query.Set("versions", "true")
		query.Set("json.nl", "flat")
	}
	if shard >= 0 {
		r.path, r.node = c.layout.leaders[shard].core+"/update", c.layout.leaders[shard].node
	}
	r.query = query.Encode()

	got, err := c.ask(ctx, r)
	switch refusal, ok := errors.AsType[*statusError](err); {
	case ok && refusal.blamesRequest() && count > 0:
		return &Rejection{reason: refusal.message}
	case ok && refusal.isException && count > 0:
		c.layout.expire()
		return &Rejection{reason: refusal.message, InDoubt: true}
	case err != nil:
	case len(got.ResponseHeader.Errors) > 0:
		return &Rejection{reason: withDetail("Solr skipped an update", got.ResponseHeader.Errors[0].Message)}
	case checked && got.versioned() < count:
		err = c.noteForwarding(shard, count)
	}
	if err != nil {
		c.layout = nil
	}
	return err
}

// Schema asks the server for the collection's schema.
func (c *Client) Schema(ctx context.Context) (*Schema, error) {
	got, err := c.ask(ctx, request{method: http.MethodGet, path: c.collection + "/schema"})
	if err == nil && len(got.Schema.Fields) == 0 {
		err = errors.New("the answer lists no field")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	return got.Schema.schema(), nil
}

type request struct {
	// path goes on from Solr's own.
	method, path, query string
	body                []byte
	// node is the name of the one that should answer, if any.
	node string
}

// ask moves on to another node when one fails, and asks ZooKeeper again when none is left.
func (c *Client) ask(ctx context.Context, r request) (got *answer, err error) {
	// The server at a URL may be the only one within reach. It relays a request for another
	// node's core, and the answer too.
	if c.ensemble == nil {
		return c.askNode(ctx, c.nodes[0], r)
	}
	if node, ok := nodeAddress(c.scheme, r.node); ok {
		return c.askNode(ctx, node, r)
	}
	if len(c.nodes) == 0 {
		if err = c.discover(ctx); err != nil {
			return nil, err
		}
	}
	for range min(len(c.nodes), maxNodesTried) {
		got, err = c.askNode(ctx, c.nodes[0], r)
		if refusal, ok := errors.AsType[*statusError](err); err == nil || ok && refusal.blamesRequest() || ctx.Err() != nil {
			break
		}
		c.nodes = c.nodes[1:]
	}
	return got, err
}

func (c *Client) askNode(ctx context.Context, node url.URL, r request) (*answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.RequestTimeout, fmt.Errorf("no answer within %v (requestTimeout)", c.options.RequestTimeout))
	defer cancel()
	node.Path = path.Join("/", node.Path, r.path)
	sent, err := http.NewRequestWithContext(ctx, r.method, node.String()+"?"+strings.TrimSuffix("wt=json&"+r.query, "&"), bytes.NewReader(r.body))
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
		return nil, fmt.Errorf("%s: %w", &node, err)
	}
	defer response.Body.Close()
	return readAnswer(response, node.String())
}
