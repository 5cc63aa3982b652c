// Package solr speaks to a Solr collection, found by its URL or through ZooKeeper. It sends
// updates as JSON, and reads the schema from the server or from a file.
package solr

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/millrace/millrace/plugins/clients/zookeeper"
)

// Locator is where a collection is, as in Kite's solrLocator. ZKHost wins over URL.
type Locator struct {
	Collection, ZKHost string
	// URL may hold a password.
	URL string
	// BatchSize is the most updates in one request.
	BatchSize int
}

// hasPlaceholder finds the "$ZK_HOST" of files that were written for Cloudera Manager.
func (l Locator) hasPlaceholder() bool { return strings.HasPrefix(l.ZKHost, "$") }

func (l Locator) usesZooKeeper() bool { return l.ZKHost != "" && (l.URL == "" || !l.hasPlaceholder()) }

func (l Locator) ensemble() (*zookeeper.Ensemble, error) {
	switch {
	case l.hasPlaceholder():
		return nil, errors.New("zkHost is a placeholder that Cloudera Manager fills in; write ZooKeeper's address, " +
			"or set the sink's morphlineVariable.SOLR_LOCATOR.zkHost")
	case l.Collection == "":
		return nil, errors.New("zkHost needs a collection")
	}
	ensemble, err := zookeeper.Parse(l.ZKHost)
	if err != nil {
		return nil, fmt.Errorf("zkHost: %w", err)
	}
	return ensemble, nil
}

// address returns the collection's URL. No error repeats it.
func (l Locator) address() (*url.URL, error) {
	const example = "http://localhost:8983/solr/collection1"
	address, err := url.Parse(l.URL)
	switch {
	case l.URL == "":
		return nil, errors.New("it needs solrUrl, or zkHost and collection; Millrace runs no Solr of its own from solrHomeDir")
	// In http://user:123/x@host, the start of the password would pass for a port.
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || strings.Contains(address.Path, "@"):
		return nil, errors.New("solrUrl must be a URL such as " + example + "; give a login as the sink's username and password")
	case strings.ContainsAny(l.URL, "?#"):
		return nil, errors.New("solrUrl must have no ? or #, as the pages of Solr's admin UI do; write it as in " + example)
	}
	address.Path, address.RawPath = path.Clean("/"+address.Path), ""
	if address.Path != "/" && address.Path != "/solr" {
		return address, nil
	}
	if l.Collection == "" {
		return nil, errors.New("solrUrl names no collection, and Solr has had no default one since version 5; write it as in " + example + ", or add collection")
	}
	address.Path = "/solr/" + l.Collection
	return address, nil
}
