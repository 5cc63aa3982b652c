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

// discover finds the live nodes, and puts them in random order so that agents spread out.
func (c *Client) discover(ctx context.Context) error {
	var names []string
	properties := struct{ URLScheme string }{}
	err := c.ensemble.Read(ctx, func(tree zookeeper.Tree) (err error) {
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
		return err
	}
	if c.scheme = "http"; c.options.RequireTLS || properties.URLScheme == "https" {
		c.scheme = "https"
	}
	for _, i := range rand.Perm(len(names)) {
		if node, ok := nodeAddress(c.scheme, names[i]); ok {
			c.nodes = append(c.nodes, node)
		}
	}
	if len(c.nodes) == 0 {
		return fmt.Errorf("ZooKeeper at %s lists no live Solr node", c.zkHost)
	}
	return nil
}

// nodeAddress reads a name such as "solr_1:8983_solr", whose last part is an escaped path.
func nodeAddress(scheme, name string) (url.URL, bool) {
	colon := strings.LastIndexByte(name, ':')
	port, escaped, _ := strings.Cut(name[colon+1:], "_")
	root, err := url.QueryUnescape(escaped)
	return url.URL{Scheme: scheme, Host: name[:colon+1] + port, Path: "/" + root}, colon > 0 && err == nil
}
