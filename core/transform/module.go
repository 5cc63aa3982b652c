package transform

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

const maxDescriptionSize, maxKeys, maxNameSize = 1 << 20, 1000, 128

// Stock is a module of transforms that comes with the agent.
type Stock struct {
	Description abi.Description
	// Native runs the module in this process.
	Native func(abi.Host) abi.Guest
	// Wasm returns it as WebAssembly, compressed with zstd. It is nil in a binary that holds no modules.
	Wasm func() ([]byte, error)
	// RunsUserCode keeps the module from running natively unless that is asked for.
	RunsUserCode bool
	// Prepare, if set, is the host's part of the module's transforms. It returns false
	// after reporting an error.
	Prepare func(*Preparation) bool
}

// module is loaded code: compiled or native.
type module struct {
	abi.Description
	stock    bool
	compiled *sandbox.Module
	native   func(abi.Host) abi.Guest
	// version is the SHA-256 of a user's module.
	version string
	// steps counts the open steps that run it.
	steps atomic.Int32
}

// instance is a module at work.
type instance struct {
	abi.Guest
	host *host.Host
	// sandboxed is nil for a native guest.
	sandboxed *sandbox.Instance
	firstSize int
	// largestCall stands in for the memory of a native guest, whose buffers grow with it.
	largestCall int
}

func (m *module) instantiate(limits sandbox.Limits, grants *host.Grants) (_ *instance, err error) {
	in := new(instance)
	if m.compiled == nil {
		in.host = host.New(grants, nil)
		in.Guest = m.native(in.host)
		return in, nil
	}
	in.sandboxed, err = m.compiled.Instantiate(limits, func(interrupt func() error) abi.Host {
		in.host = host.New(grants, interrupt)
		return in.host
	})
	in.Guest = in.sandboxed
	return in, err
}

// describe asks a user's module what it holds.
func (m *module) describe(policy policy, grants *host.Grants) error {
	in, err := m.instantiate(policy.limits, grants)
	if err != nil {
		return errors.New("while starting, " + policy.explain(err))
	}
	defer in.close()
	description, err := in.sandboxed.Describe()
	if err != nil {
		return errors.New("while describing itself, " + policy.explain(err))
	}
	if len(description) > maxDescriptionSize {
		return fmt.Errorf("its description is over the limit of %d MiB", maxDescriptionSize>>20)
	}
	if err := json.Unmarshal(description, &m.Description); err != nil {
		return fmt.Errorf("its description is not as the ABI has it: %w", err)
	}
	if len(m.Transforms) == 0 {
		return errors.New("it holds no transform; in Go, call guest.Export from an init function")
	}
	for _, transform := range m.Transforms {
		if len(transform.Name) > maxNameSize {
			return fmt.Errorf("a transform's name is over %d bytes long", maxNameSize)
		}
		if err := checkKeys(transform.Settings); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys makes sure that only the agent file grants a module a file. A default,
// a choice or a second key of the same name would let the module pick the path.
func checkKeys(keys []settings.Key) error {
	if len(keys) > maxKeys {
		return fmt.Errorf("it declares over %d settings", maxKeys)
	}
	for _, file := range keys {
		if file.Type != settings.TypeFile {
			continue
		}
		for _, other := range keys {
			_, covered := file.Match(other.Name)
			_, covers := other.Match(file.Name)
			overlaps := covered || covers || strings.Contains(file.Name, "*") && strings.Contains(other.Name, "*")
			if overlaps && (other.Default != "" || len(other.Choices) > 0) {
				return fmt.Errorf("its setting %.64q could name a file, so it may have no default or choices", other.Name)
			}
		}
	}
	return nil
}

func (in *instance) Process(batch []byte, now int64) ([]byte, error) {
	in.largestCall = max(in.largestCall, len(batch))
	return in.Guest.Process(batch, now)
}

func (in *instance) memorySize() int {
	if in.sandboxed == nil {
		return in.largestCall
	}
	return in.sandboxed.MemorySize()
}

func (in *instance) close() {
	if in.sandboxed != nil {
		in.sandboxed.Close()
	}
}
