package transform

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

const maxResourceSize = 4 << 20

// Wasm is the type of interceptor that runs a user's module.
var Wasm = component.Info{Name: "wasm", Summary: "Runs your own WebAssembly module in the sandbox. All other keys are the module's settings."}

type wasmConfig struct {
	Module    string `key:"module" required:"true" help:"The module's file, or the URL under which it is published, such as nats://host:4222/bucket/name."`
	Transform string `key:"transform" help:"Which transform to run, where the module holds several."`
	SHA256    string `key:"sha256" help:"Pins the module: one with another SHA-256 is not loaded."`
}

// WasmKeys are the settings of the type Wasm.
var WasmKeys = settings.KeysOf[wasmConfig]()

// InfoOf names a transform as a type of component.
func InfoOf(transform abi.Transform) component.Info {
	return component.Info{Name: transform.Name, Aliases: transform.Aliases, Summary: transform.Summary}
}

// NameOf returns the short name of a type of interceptor, which may be given by its class.
func (l *Loader) NameOf(interceptorType string) string {
	for _, stock := range l.stock {
		for _, transform := range stock.Description.Transforms {
			if InfoOf(transform).Is(interceptorType) {
				return transform.Name
			}
		}
	}
	return interceptorType
}

func (l *Loader) findInStock(s *stage) bool {
	var known []component.Info
	for _, stock := range l.stock {
		for _, transform := range stock.Description.Transforms {
			if known = append(known, InfoOf(transform)); !InfoOf(transform).Is(s.section.Type) {
				continue
			}
			s.transform, s.stock = transform, stock
			return true
		}
	}
	s.section.RefuseType("interceptor", append(known, Wasm))
	return false
}

func (l *Loader) loadStock(stock *Stock) (*module, error) {
	if loaded := l.stockModules[stock]; loaded != nil {
		return loaded, nil
	}
	loaded := &module{Description: stock.Description, stock: true, native: stock.Native}
	if !l.native && stock.Wasm == nil && stock.RunsUserCode {
		return nil, errors.New(`needs the sandbox, but this binary holds no modules; use one from "make build", or give --stock native`)
	}
	if !l.native && stock.Wasm != nil {
		packed, err := stock.Wasm()
		if err != nil {
			return nil, err
		}
		if loaded.compiled, err = l.runtime.CompilePacked(packed); err != nil {
			return nil, err
		}
	}
	l.stockModules[stock] = loaded
	return loaded, nil
}

func (l *Load) findInFile(s *stage) bool {
	wanted, ok := take[wasmConfig](s.section)
	if !ok {
		return false
	}
	if wanted.SHA256 != "" && !isDigest(wanted.SHA256) {
		s.section.Errorf("sha256", "must be the 64 hexadecimal digits that sha256sum prints, and nothing else")
		return false
	}
	if !l.loadWanted(wanted, s) {
		return false
	}
	var names []string
	for _, transform := range s.module.Transforms {
		if InfoOf(transform).Is(wanted.Transform) || wanted.Transform == "" && len(s.module.Transforms) == 1 {
			s.transform = transform
			return true
		}
		names = append(names, transform.Name)
	}
	s.section.Errorf("transform", "must be one that %s holds: %s", wanted.Module, clip(strings.Join(names, ", ")))
	return false
}

func isDigest(text string) bool {
	decoded, err := hex.DecodeString(text)
	return err == nil && len(decoded) == sha256.Size
}

// loadWanted gives the stage its module, and leaves in wanted a name that holds no credentials.
func (l *Load) loadWanted(wanted *wasmConfig, s *stage) (ok bool) {
	var wasm []byte
	var err error
	pin := strings.ToLower(wanted.SHA256)
	if l.fetcher == nil || !l.fetcher.Handles(wanted.Module) {
		wasm, err = l.read(wanted.Module, sandbox.MaxModuleSize)
	} else if wanted.Module, wasm, ok = l.fetcher.Fetch(wanted.Module, pin, s.section); wasm == nil {
		s.module = absentModule(wanted.Transform)
		return ok
	}
	if err == nil {
		s.module, err = l.compile(wasm, pin, s.policy, host.NewGrants(s.setup.Log, s.setup.Counters))
	}
	if err != nil {
		s.section.Errorf("module", "%s: %v", wanted.Module, err)
	}
	return err == nil
}

// ReadModule returns a file's content if it is a module that loads, within the default limits.
func (l *Loader) ReadModule(path string) ([]byte, error) {
	wasm, err := l.Begin(new(watch.Files)).read(path, sandbox.MaxModuleSize)
	if err == nil {
		_, err = l.compile(wasm, "", new(commonConfig).policy(false), host.NewGrants(hclog.NewNullLogger(), new(component.Counters)))
	}
	return wasm, err
}

func (l *Loader) compile(wasm []byte, pin string, policy policy, grants *host.Grants) (_ *module, err error) {
	digest := sha256.Sum256(wasm)
	version := hex.EncodeToString(digest[:])
	if pin != "" && pin != version {
		return nil, fmt.Errorf("its SHA-256 is %s, which is not what the key sha256 pins", version)
	}
	if loaded := l.userModules[digest]; loaded != nil {
		return loaded, nil
	}
	loaded := &module{version: version}
	if loaded.compiled, err = l.runtime.Compile(wasm); err != nil {
		return nil, err
	}
	if err := loaded.describe(policy, grants); err != nil {
		loaded.compiled.Close()
		return nil, err
	}
	l.userModules[digest] = loaded
	return loaded, nil
}

// readFiles reads what the stage's settings of type file name.
func (l *Load) readFiles(s *stage) bool {
	s.files = map[string][]byte{}
	ok := true
	for name, path := range s.values {
		namesFile := func(key settings.Key) bool {
			_, matches := key.Match(name)
			return matches && key.Type == settings.TypeFile
		}
		if !slices.ContainsFunc(s.transform.Settings, namesFile) {
			continue
		}
		var err error
		if s.files[path], err = l.read(path, maxResourceSize); err != nil {
			s.section.Errorf(name, "%v", err)
			ok = false
		}
	}
	return ok
}
