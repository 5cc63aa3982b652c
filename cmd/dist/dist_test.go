package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"time"
)

func TestVersionsFromGitSuitFilesAndPackages(t *testing.T) {
	for version, want := range map[string][2]string{
		"v1.2.0":                   {"1.2.0", "1.2.0"},
		"1.2":                      {"1.2", "1.2"},
		"v1.2.0-dirty":             {"1.2.0-dirty", "1.2.0+dirty"},
		"v1.2.0-5-g0ab12cd-dirty":  {"1.2.0-5-g0ab12cd-dirty", "1.2.0+5.g0ab12cd.dirty"},
		"v1.2.0-rc.1":              {"1.2.0-rc.1", "1.2.0~rc.1"},
		"v1.2.0-beta-2-5-g0ab12cd": {"1.2.0-beta-2-5-g0ab12cd", "1.2.0~beta.2+5.g0ab12cd"},
		"9a2591b":                  {"9a2591b", "0.0.0+9a2591b"},
		"vendor/dev":               {"vendor-dev", "0.0.0+vendor.dev"},
	} {
		if got := [2]string{plainVersion(version), packageVersion(version)}; got != want {
			t.Errorf("%s gives %q, want %q", version, got, want)
		}
	}
}

func TestAZipHoldsTheBinaryAndFoldersUnderOneName(t *testing.T) {
	members, err := archiveContents("top", "main.go", "packaging")
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	date := time.Date(2024, 5, 17, 10, 0, 0, 0, time.UTC)
	if err := writeZip(&packed, members, date); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if binary := archive.File[0]; binary.Name != "top/main.go" || binary.Mode() != 0o755 || !binary.Modified.Equal(date) {
		t.Errorf("the binary is %s, %s, of %s", binary.Name, binary.Mode(), binary.Modified)
	}
	if unit, err := fs.ReadFile(archive, "top/packaging/millrace.service"); !bytes.Contains(unit, []byte("[Service]")) {
		t.Errorf("the unit reads %q, %v", unit, err)
	}
}

func TestAMistakenTargetIsRefusedBeforeAnyBuild(t *testing.T) {
	for want, targets := range map[string][]string{"at least one": nil, `"darwin" is not`: {"linux/amd64", "darwin"}} {
		if err := new(release).make(targets); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", targets, err, want)
		}
	}
}
