package loader

import (
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/plugins/formats/hocon"
	"github.com/millrace/millrace/plugins/morphline"
	"github.com/millrace/millrace/plugins/morphline/basic"
	"github.com/millrace/millrace/plugins/morphline/commands/lookup"
	"github.com/millrace/millrace/plugins/morphline/commands/nested"
	"github.com/millrace/millrace/plugins/morphline/engine"
	"github.com/millrace/millrace/plugins/morphline/engine/driver"
	"github.com/millrace/millrace/plugins/morphline/loader/uarules"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	// One small event, such as an archive, can hold a great many records.
	defaultTimeout = 10 * time.Second
	// A query takes about half a second for each MB of XML, and a busy machine must not fail it.
	timePerMB = 5 * time.Second

	maxFileSize, maxDatabaseSize = 16 << 20, 512 << 20
)

type interceptorConfig struct {
	File       string            `key:"morphlineFile" required:"true" help:"The morphline file, in HOCON."`
	ID         string            `key:"morphlineId" help:"Which of the file's morphlines to run: the first unless set."`
	Variables  map[string]string `key:"morphlineVariable.*" secret:"true" help:"Overrides the value at a path of the morphline file."`
	Production bool              `key:"isProductionMode" default:"false" help:"Makes onError = drop the default."`

	IgnoreRecoverable settings.NoEffect `key:"isIgnoringRecoverableExceptions" help:"Every failure is handled as onError says."`
	Recoverable       settings.NoEffect `key:"recoverableExceptionClasses" help:"Every failure is handled as onError says."`
}

// Modules return the guest as WebAssembly: with all commands, and with those of package basic.
// They are nil in a binary that holds no modules.
type Modules struct{ Full, Basic func() ([]byte, error) }

// Interceptor returns the stock module as agent files know it.
func (m Modules) Interceptor() *transform.Stock {
	return m.stock(driver.Interceptor, settings.KeysOf[interceptorConfig](), func(p *transform.Preparation, small *transform.Stock) bool {
		config, err := settings.Decode[interceptorConfig](p.Values)
		if p.Section.Fail(err); err != nil {
			return false
		}
		p.DropFailures = config.Production
		tree, ok := prepare(p, small, Source{config.File, config.ID, config.Variables})
		if ok {
			for _, warning := range review(tree, p.NeedsBody) {
				p.Section.Warn("", "%s", warning)
			}
		}
		return ok
	})
}

// Morph returns the stock module with the one transform driver.Morph, set to run this morphline.
func (m Modules) Morph(source Source, trace bool) *transform.Stock {
	return m.stock(driver.Morph, []settings.Key{}, func(p *transform.Preparation, small *transform.Stock) bool {
		_, ok := prepare(p, small, source)
		p.Values[driver.TraceKey] = strconv.FormatBool(trace)
		return ok
	})
}

func (m Modules) stock(name string, keys []settings.Key, prepare func(p *transform.Preparation, small *transform.Stock) bool) *transform.Stock {
	description := driver.Describe()
	description.Transforms = slices.DeleteFunc(description.Transforms, func(t abi.Transform) bool { return t.Name != name })
	description.Transforms[0].Settings = keys
	small := &transform.Stock{Description: description, Native: morphline.Instantiate, Wasm: m.Basic}
	return &transform.Stock{
		Description: description, Native: morphline.Instantiate, Wasm: m.Full,
		Prepare: func(p *transform.Preparation) bool { return prepare(p, small) },
	}
}

// prepare turns to the small module if that has all that the morphline uses.
func prepare(p *transform.Preparation, small *transform.Stock, source Source) (*engine.Node, bool) {
	tree, err := Read(source,
		func(path string) ([]byte, error) { return p.ReadFile(path, hocon.MaxSize) },
		func(warning *hocon.Error) { p.Section.Warn("", "%v", warning) })
	if err != nil {
		p.Section.Errorf("", "%v", err)
		return nil, false
	}
	commands := appendCommands(nil, tree.Get("commands"))
	if !slices.ContainsFunc(commands, func(command *engine.Node) bool { return !basic.Runs(command) }) {
		p.Stock = small
	}
	ok := connectSolr(p, tree, commands)
	for _, command := range among(nested.Commands(), commands) {
		ok = nest(p, command) && ok
	}
	p.Services[uarules.Name] = uarules.Service{}
	p.Values = settings.Values{driver.TreeKey: string(engine.AppendNode(nil, tree))}
	p.Transform.Stateful = p.Transform.Stateful || morphline.IsStateful(tree)
	p.Timeout, p.PerMB, p.MayRead = defaultTimeout, timePerMB, namedFiles(tree)
	return tree, ok
}

// namedFiles admits the paths that stand in a morphline, and what lies below them. Which
// strings are paths only the commands know, so nothing is read until one asks.
func namedFiles(tree *engine.Node) func(path string) int64 {
	limits := map[string]int64{lookup.DefaultDatabase: maxDatabaseSize}
	var note func(node *engine.Node)
	note = func(node *engine.Node) {
		if node.Kind != engine.NodeNull && node.Text != "" {
			path := filepath.Clean(node.Text)
			if limits[path] = max(limits[path], maxFileSize); node.Key == "database" {
				limits[path] = maxDatabaseSize
			}
		}
		for _, child := range node.Children {
			note(child)
		}
	}
	note(tree)
	return func(path string) int64 {
		path = filepath.Clean(path)
		for limits[path] == 0 && filepath.Base(path) != ".." && filepath.Dir(path) != path {
			// A "/" or "." is more likely a separator or a path in a document than a folder.
			if path = filepath.Dir(path); filepath.Dir(path) == path {
				return 0
			}
		}
		return limits[path]
	}
}
