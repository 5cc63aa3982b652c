package solr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"

	"github.com/millrace/millrace/plugins/clients/zookeeper"
)

// discover returns the collection's URL on each live node, in random order so that agents
// spread out. Any node passes an update on to the right shard, also for an alias.
func (c *Client) discover(ctx context.Context) (nodes []*url.URL, err error) {
	var names []string
	properties := struct{ URLScheme string }{}
	err = c.ensemble.Read(ctx, func(tree zookeeper.Tree) (err error) {
		if names, err = tree.Children("/live_nodes"); errors.Is(err, zookeeper.ErrNoNode) {
			return fmt.Errorf("%w; zkHost must end in Solr's path, if it has one, as in zk1:2181/solr", err)
		} else if err != nil {
			return err
		}
		data, err := tree.Get("/clusterprops.json")
		if errors.Is(err, zookeeper.ErrNoNode) || err == nil && len(data) == 0 {
			return nil
		} else if err != nil {
			return err
		}
		return json.Unmarshal(data, &properties)
	})
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if c.options.RequireTLS || properties.URLScheme == "https" {
		scheme = "https"
	}
	for _, name := range names {
		if node, ok := nodeAddress(scheme, name, c.locator.Collection); ok {
			nodes = append(nodes, node)
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("ZooKeeper at %s lists no live Solr node", c.locator.ZKHost)
	}
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return nodes, nil
}

// nodeAddress reads a name such as "solr_1:8983_solr", whose last part is an escaped path.
func nodeAddress(scheme, name, collection string) (*url.URL, bool) {
	colon := strings.LastIndexByte(name, ':')
	port, escaped, _ := strings.Cut(name[colon+1:], "_")
	root, err := url.QueryUnescape(escaped)
	if colon <= 0 || err != nil {
		return nil, false
	}
	return &url.URL{Scheme: scheme, Host: name[:colon+1] + port, Path: strings.TrimSuffix("/"+root, "/") + "/" + collection}, true
}
