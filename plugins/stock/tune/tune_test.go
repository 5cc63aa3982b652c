package tune

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

func buildProgram(t *testing.T) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./testdata/program")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	wasm, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}

func TestATunedProgramPrintsWhatANativeOneDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling megabytes takes minutes under the race detector")
	}
	tuned, report, err := Module(buildProgram(t))
	if errors.Is(err, ErrUnknownCompiler) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	if report.Left["main.tangle"] != "a loop has two ways in" || report.Left["main.largeFrame"] != "its frame is too large" ||
		len(report.Left) > report.Tuned/20 || report.Left["main.resumeInLoops"]+report.Left["main.recovered"] != "" {
		t.Errorf("tuned %d, and left %q", report.Tuned, report.Left)
	}
	want, err := exec.Command("go", "run", "./testdata/program").Output()
	if err != nil {
		t.Fatal(err)
	}

	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	var got strings.Builder
	_, err = runtime.InstantiateWithConfig(t.Context(), tuned, wazero.NewModuleConfig().WithStdout(&got).WithStderr(&got))
	if err != nil || got.String() != string(want) {
		t.Errorf("%v\n got %.3000s\nwant %s", err, &got, want)
	}
}

func TestOtherModulesAreNotTuned(t *testing.T) {
	wasm := buildProgram(t)
	if _, _, err := Module(bytes.ReplaceAll(wasm, []byte(knownCompiler), []byte("go9.99"))); !errors.Is(err, ErrUnknownCompiler) {
		t.Errorf("another compiler's: %v", err)
	}
	for _, broken := range [][]byte{nil, []byte("some text"), wasm[: len(wasm)/2 : len(wasm)/2]} {
		if _, _, err := Module(broken); err == nil || errors.Is(err, ErrUnknownCompiler) {
			t.Errorf("%d bytes: %v", len(broken), err)
		}
	}
}
