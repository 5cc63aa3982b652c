// Command dist is "make dist". It builds the binary for each target, and packs archives, a .deb
// and an .rpm for Linux, and their checksums. It runs at the top of the checkout, once
// "make stock" has. What the packages hold is in the folder packaging.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// release is one run's work.
type release struct {
	version, nfpm string
	// out gets the results, and stage what they are made from.
	out, stage string
	// date is that of every packed file, so that the same source gives the same bytes.
	date time.Time
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	var r release
	flag.StringVar(&r.version, "version", "dev", "the version, as from git describe")
	flag.StringVar(&r.nfpm, "nfpm", "nfpm", "the `program` that makes packages")
	flag.StringVar(&r.out, "out", "bin/dist", "the `folder` for the results")
	seconds := flag.Int64("date", time.Now().Unix(), "the date of the packed files, in `seconds` since 1970")
	flag.Parse()
	r.date = time.Unix(*seconds, 0).UTC()
	if err := r.make(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r *release) make(targets []string) (err error) {
	if len(targets) == 0 {
		return errors.New("name at least one target, as in TARGETS=linux/amd64")
	}
	for _, target := range targets {
		if system, arch, _ := strings.Cut(target, "/"); system == "" || arch == "" {
			return fmt.Errorf("the target %q is not a system and an architecture, such as linux/amd64", target)
		}
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if r.stage, err = os.MkdirTemp("", "millrace-dist-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.stage)
	if err := r.writeCompletions(); err != nil {
		return err
	}
	var made []string
	for _, target := range targets {
		system, arch, _ := strings.Cut(target, "/")
		names, err := r.pack(system, arch)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		made = append(made, names...)
	}
	return r.writeChecksums(made)
}

// binary builds through the Makefile, so that a release has the flags of "make build".
func (r *release) binary(system, arch string) (string, error) {
	path := filepath.Join(r.stage, system+"_"+arch, "millrace")
	if system == "windows" {
		path += ".exe"
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := output(exec.Command("make", "--assume-old=stock", "build", "GOOS="+system, "GOARCH="+arch, "BIN="+path, "VERSION="+r.version))
	return path, err
}

func (r *release) writeCompletions() error {
	binary, err := r.binary(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return err
	}
	dir := filepath.Join(r.stage, "completions")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for shell, name := range map[string]string{"bash": "millrace.bash", "zsh": "_millrace", "fish": "millrace.fish", "powershell": "millrace.ps1"} {
		script, err := output(exec.Command(binary, "completion", shell))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), script, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// pack returns the names of the files that it has made for a target.
func (r *release) pack(system, arch string) ([]string, error) {
	binary, err := r.binary(system, arch)
	if err != nil {
		return nil, err
	}
	base := fmt.Sprintf("millrace_%s_%s_%s", plainVersion(r.version), system, arch)
	contents, err := archiveContents(base, binary, filepath.Join(r.stage, "completions"), "README.md", "CHANGELOG.md", "docs", "configs")
	if err != nil {
		return nil, err
	}
	name, write := base+".tar.gz", writeTarGz
	if system == "windows" {
		name, write = base+".zip", writeZip
	}
	var archive bytes.Buffer
	if err := write(&archive, contents, r.date); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(r.out, name), archive.Bytes(), 0o644); err != nil || system != "linux" {
		return []string{name}, err
	}
	deb, rpm := base+".deb", base+".rpm"
	return []string{name, deb, rpm}, errors.Join(r.writePackage(deb, binary, arch), r.writePackage(rpm, binary, arch))
}

// writePackage leaves the format to nfpm, which takes it from the name's extension.
func (r *release) writePackage(name, binary, arch string) error {
	nfpm := exec.Command(r.nfpm, "package", "--config", "cmd/dist/packaging/nfpm.yaml", "--target", filepath.Join(r.out, name))
	nfpm.Env = append(os.Environ(), "ARCH="+arch, "BINARY="+binary, "STAGE="+r.stage,
		"PACKAGE_VERSION="+packageVersion(r.version), "SOURCE_DATE_EPOCH="+strconv.FormatInt(r.date.Unix(), 10))
	_, err := output(nfpm)
	return err
}

// writeChecksums writes what "sha256sum -c" reads.
func (r *release) writeChecksums(names []string) error {
	var sums bytes.Buffer
	for _, name := range names {
		path := filepath.Join(r.out, name)
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
		fmt.Printf("%5.1f MB  %s\n", float64(len(content))/1e6, path)
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

func output(command *exec.Cmd) ([]byte, error) {
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, printed)
	}
	return printed, nil
}
