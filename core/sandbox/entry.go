package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tetratelabs/wazero/experimental"
)

// An entry of the cache is a folder with a module's outline, and with the machine code of the
// whole module, metered and validated, in the place where wazero looks for that of the outline.
const (
	outlineFile  = "outline.wasm"
	checksumFile = "checksum"
)

// recipe is the source of all that shapes an entry. As a part of every key, it keeps code that
// another release has metered from being run, with no version for anyone to forget.
//
//go:embed compiler.go entry.go outline.go runtime.go leb128/*.go meter/*.go
var recipe embed.FS

var recipeDigest = sync.OnceValue(func() []byte {
	digest := sha256.New()
	paths, _ := fs.Glob(recipe, "*.go")
	ofPackages, _ := fs.Glob(recipe, "*/*.go")
	for _, path := range append(paths, ofPackages...) {
		source, _ := recipe.ReadFile(path)
		digest.Write(source)
	}
	return digest.Sum(nil)
})

// keyOf names the entry of a module that is given in some form.
func keyOf(form string, module []byte) string {
	digest := sha256.New()
	digest.Write(recipeDigest())
	digest.Write([]byte(form))
	digest.Write(module)
	return hex.EncodeToString(digest.Sum(nil))
}

// completeEntry makes an entry of the folder in which a module has been compiled.
func completeEntry(folder string, metered []byte) error {
	outline := outlineOf(metered)
	if err := os.WriteFile(filepath.Join(folder, outlineFile), outline, 0o600); err != nil {
		return err
	}
	code, err := codeFileIn(folder)
	if err != nil {
		return err
	}
	sum, err := checksumOf(code)
	if err != nil {
		return err
	}
	aside := filepath.Join(folder, "code")
	if err := os.Rename(code, aside); err != nil {
		return err
	}
	// Only wazero knows the name under which it will look.
	if _, err := load(compiling(), outline, folder); err != nil {
		return err
	}
	place, err := codeFileIn(folder)
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(aside, place), os.WriteFile(filepath.Join(folder, checksumFile), sum, 0o600))
}

// loadEntry fails if any part of the entry is damaged. A changed outline finds no machine code.
// wazero's own checksum leaves out where each function begins.
func loadEntry(folder string) (*Module, error) {
	code, err := codeFileIn(folder)
	if err != nil {
		return nil, err
	}
	var got []byte
	var codeErr error
	var summing sync.WaitGroup
	summing.Go(func() { got, codeErr = checksumOf(code) })
	want, checksumErr := os.ReadFile(filepath.Join(folder, checksumFile))
	outline, outlineErr := os.ReadFile(filepath.Join(folder, outlineFile))
	canForbid := canForbidCompiling()
	if summing.Wait(); !canForbid {
		return nil, errNoMachineCode
	}
	if err := errors.Join(codeErr, checksumErr, outlineErr); err != nil {
		return nil, err
	}
	if !bytes.Equal(got, want) {
		return nil, fmt.Errorf("%s is damaged", code)
	}
	return load(notCompiling(), outline, folder)
}

var errNoMachineCode = errors.New("the disk is full, or this system does not run machine code that a program makes")

func codeFileIn(folder string) (string, error) {
	paths, _ := fs.Glob(os.DirFS(folder), "*/*")
	if len(paths) != 1 {
		return "", errNoMachineCode
	}
	return filepath.Join(folder, paths[0]), nil
}

func checksumOf(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), err
}

// notCompiling lets wazero take machine code from a folder, but make none: that of an outline
// would only trap. It heeds the context only when it has several workers.
func notCompiling() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return experimental.WithCompilationWorkers(ctx, 2)
}

// canForbidCompiling is false where wazero falls back on its interpreter.
var canForbidCompiling = sync.OnceValue(func() bool {
	const oneFunction = preamble + "\x01\x04\x01\x60\x00\x00" + "\x03\x02\x01\x00" + "\x0a\x05\x01" + trappingBody
	_, err := load(notCompiling(), []byte(oneFunction), "")
	return errors.Is(err, errNotCompiled)
})
