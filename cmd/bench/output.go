//go:build linux

package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// An output is where a contender delivers.
type output interface {
	// size is asked while the clock runs, so it reads no content.
	size() (int64, error)
	sync() error
	// check is called once the contender has stopped.
	check(span) error
}

// A folder is an output on the local disk.
type folder string

func (f folder) files() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(string(f), entry.Name())
	}
	return paths, err
}

func (f folder) size() (total int64, err error) {
	paths, err := f.files()
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, err
}

func (f folder) sync() error {
	paths, err := f.files()
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return err
}

func (f folder) check(s span) error {
	paths, err := f.files()
	if err != nil {
		return err
	}
	return verifyFiles(s, paths, os.Open)
}

// verifyFiles takes files whose names end in a counter, of any number of digits.
func verifyFiles[F io.ReadCloser](s span, paths []string, open func(string) (F, error)) error {
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	var readers []io.Reader
	for _, path := range paths {
		file, err := open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		readers = append(readers, file)
	}
	return s.verify(io.MultiReader(readers...))
}
