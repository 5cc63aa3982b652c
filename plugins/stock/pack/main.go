// Command pack tunes and compresses a stock module for embedding, so that a build needs no
// tool but Go. Usage: pack IN OUT.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/plugins/stock/tune"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: pack IN OUT")
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func pack(in, out string) error {
	wasm, err := os.ReadFile(in)
	if err != nil {
		return err
	}
	if tuned, _, err := tune.Module(wasm); errors.Is(err, tune.ErrUnknownCompiler) {
		log.Printf("%s will run at about half the speed: %v", in, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", in, err)
	} else {
		wasm = tuned
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
	if err != nil {
		return err
	}
	// Tests build side by side, and none may embed half a file.
	temporary := fmt.Sprintf("%s.%d", out, os.Getpid())
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, encoder.EncodeAll(wasm, nil), 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, out)
}
