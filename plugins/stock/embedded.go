//go:build stockwasm

package stock

import "embed"

// Embedded says whether this binary holds the stock modules as WebAssembly.
const Embedded = true

//go:embed *.wasm.zst
var modules embed.FS

func embedded(name string) func() ([]byte, error) {
	return func() ([]byte, error) { return modules.ReadFile(name + ".wasm.zst") }
}
