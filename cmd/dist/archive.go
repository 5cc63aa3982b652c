package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// member is a file in an archive.
type member struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// archiveContents puts the binary and the other files and folders side by side, under one folder.
// Modes do not depend on the builder's umask.
func archiveContents(folder, binary string, others ...string) (members []member, err error) {
	for _, root := range append([]string{binary}, others...) {
		parent := os.DirFS(filepath.Dir(root))
		err := fs.WalkDir(parent, filepath.Base(root), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			m := member{name: path.Join(folder, name), mode: 0o644}
			if root == binary {
				m.mode = 0o755
			}
			m.content, err = fs.ReadFile(parent, name)
			members = append(members, m)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

func writeTarGz(to io.Writer, members []member, date time.Time) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		if err := archive.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.content)), ModTime: date}); err != nil {
			return err
		}
		if _, err := archive.Write(m.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(to io.Writer, members []member, date time.Time) error {
	archive := zip.NewWriter(to)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: date}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
