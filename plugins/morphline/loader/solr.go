package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/plugins/clients/solr"
	commands "github.com/millrace/millrace/plugins/morphline/commands/solr"
	"github.com/millrace/millrace/plugins/morphline/engine"
	"github.com/millrace/millrace/plugins/morphline/engine/driver"
)

const defaultSolrBatchSize = 10000

// SolrSink is the Owner of a morphline that may load Solr. The functions that it returns are
// called while the sink runs the morphline.
type SolrSink interface {
	// Updates returns what takes one of Solr's JSON commands, up to its last brace, in two parts.
	Updates(solr.Locator) (func(opening string, value []byte) error, error)
	// Schema returns what gives the server's schema without waiting.
	Schema(solr.Locator) (func() *solr.Schema, error)
}

// connectSolr gives each Solr command a service in the place of its solrLocator, so that no
// address or password reaches the guest.
func connectSolr(p *transform.Preparation, morphline *engine.Node, all []*engine.Node) (ok bool) {
	sink, inSink := p.Owner.(SolrSink)
	ok = true
	loads := false
	for _, options := range among(commands.Commands(), all) {
		declaration, _ := engine.Find(commands.Commands(), options.Key)
		c := &solrCommand{Preparation: p, options: options, loads: declaration.Name == commands.LoadName, sink: sink}
		loads = loads || c.loads
		if err := c.connect(morphline); err != nil {
			p.Section.Errorf("", "%s: %v", c.place(), err)
			ok = false
		}
	}
	if !inSink {
		return ok
	}
	if !loads {
		p.Section.Warn("", "the morphline has no loadSolr, so the sink takes events and sends them nowhere")
	}
	// What reaches the end of a sink's morphline need not be made into an event.
	if list := morphline.Get("commands"); list != nil && list.Kind == engine.NodeList {
		drop := &engine.Node{Kind: engine.NodeObject, Key: "dropRecord", At: list.At}
		list.Children = append(list.Children, &engine.Node{Kind: engine.NodeObject, Children: []*engine.Node{drop}, At: list.At})
	}
	return ok
}

type solrCommand struct {
	*transform.Preparation
	options *engine.Node
	loads   bool
	// sink is nil in an interceptor and under "morph".
	sink SolrSink
}

func (c *solrCommand) place() string {
	return fmt.Sprintf("%s:%d: %s", c.options.At, c.options.At.Column, c.options.Key)
}

func (c *solrCommand) warn(format string, args ...any) {
	c.Section.Warn("", "%s: %s", c.place(), fmt.Sprintf(format, args...))
}

func (c *solrCommand) connect(morphline *engine.Node) error {
	if c.sink == nil && c.Transform.Name != driver.Morph {
		return errors.New("it does not run in an interceptor, which can neither wait for Solr nor retry; " +
			"move it to the morphline of a sink with type = morphline_solr")
	}
	node := c.options.Get(commands.ServiceKey)
	locator, home, err := c.readLocator(node)
	if err != nil {
		return err
	}
	service := &solrService{locator: locator}
	if c.loads {
		service.deletesIDs, service.deletesQueries = mentions(morphline, commands.DeleteIDField), mentions(morphline, commands.DeleteQueryField)
		err = c.findUpdates(service)
	} else {
		err = c.findSchema(service, home)
	}
	if err != nil {
		return fmt.Errorf("solrLocator: %w", err)
	}
	name := "solr." + strconv.Itoa(len(c.Services))
	c.Services[name] = service
	*node = engine.Node{Kind: engine.NodeString, Key: node.Key, Text: name, At: node.At}
	return nil
}

func (c *solrCommand) readLocator(node *engine.Node) (locator solr.Locator, home string, err error) {
	if node == nil || node.Kind != engine.NodeObject {
		return locator, "", errors.New(`it needs solrLocator : { collection : …, zkHost : "…" } or { solrUrl : "…" }; a variable goes without quotes, as in ${SOLR_LOCATOR}`)
	}
	batchSize := strconv.Itoa(defaultSolrBatchSize)
	values := map[string]*string{"collection": &locator.Collection, "zkHost": &locator.ZKHost, "solrUrl": &locator.URL, "solrHomeDir": &home, "batchSize": &batchSize}
	keys := []string{"collection", "zkHost", "solrUrl", "solrHomeDir", "batchSize"}
	for _, member := range node.Children {
		switch {
		case member.Kind == engine.NodeNull:
		case member.Key == "zkClientSessionTimeout" || member.Key == "zkClientConnectTimeout":
			c.warn("%s has no effect, since no session with ZooKeeper is kept", member.Key)
		case values[member.Key] == nil:
			return locator, "", fmt.Errorf("solrLocator takes %s, not %q%s", strings.Join(keys, ", "), member.Key, engine.DidYouMean(member.Key, keys))
		case member.Kind == engine.NodeList || member.Kind == engine.NodeObject:
			return locator, "", fmt.Errorf("solrLocator: %s must be one string, not %s", member.Key, member.Kind)
		case strings.TrimSpace(member.Text) != "":
			*values[member.Key] = strings.TrimSpace(member.Text)
		}
	}
	if locator.BatchSize, err = strconv.Atoi(batchSize); err != nil || locator.BatchSize < 1 {
		return locator, "", fmt.Errorf("solrLocator: batchSize must be a whole number of at least 1, not %q", batchSize)
	}
	return locator, home, nil
}

func (c *solrCommand) findUpdates(service *solrService) (err error) {
	if c.sink != nil {
		service.update, err = c.sink.Updates(service.locator)
		return err
	}
	c.warn("morph sends nothing to Solr, and only passes the record on")
	service.update = func(string, []byte) error { return nil }
	return nil
}

func (c *solrCommand) findSchema(service *solrService, home string) (err error) {
	if service.fromFile, err = c.readSchema(home, service.locator.Collection); err != nil {
		return fmt.Errorf("%w; without solrHomeDir, the sink asks the server", err)
	}
	switch {
	case service.fromFile != nil:
		service.schema = func() *solr.Schema { return service.fromFile }
	case c.sink == nil:
		c.warn("morph asks no server for the schema, so all fields count as known and the key is id; solrHomeDir can supply it")
		service.schema = func() *solr.Schema { return nil }
	default:
		if service.schema, err = c.sink.Schema(service.locator); home != "" {
			c.warn("solrHomeDir %s has no conf/schema.xml or conf/managed-schema, so the schema must come from the server", home)
		}
	}
	return err
}

// readSchema returns nil if there is no such file. home is a core's folder, or the one above it.
func (c *solrCommand) readSchema(home, collection string) (*solr.Schema, error) {
	if home == "" {
		return nil, nil
	}
	for _, folder := range []string{"conf", filepath.Join(collection, "conf")} {
		for _, name := range []string{"managed-schema.xml", "managed-schema", "schema.xml"} {
			path := filepath.Join(home, folder, name)
			text, err := c.ReadFile(path, maxFileSize)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			var schema *solr.Schema
			if err == nil {
				schema, err = solr.ParseSchema(text)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return schema, nil
		}
	}
	return nil, nil
}

// mentions reports whether a name stands anywhere in a morphline.
func mentions(n *engine.Node, name string) bool {
	return n.Key == name || strings.Contains(n.Text, name) ||
		slices.ContainsFunc(n.Children, func(child *engine.Node) bool { return mentions(child, name) })
}
