package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/avrodata"
)

// The files that dataset commands read and write are local, as in Kite, unless a scheme says otherwise.

// readFile takes - for standard input.
func (f *datasetFlags) readFile(ctx context.Context, name string, use func(io.Reader) error) error {
	var file io.ReadCloser = os.Stdin
	var err error
	switch {
	case filesystem.HasScheme(name):
		var system *filesystem.FileSystem
		var located string
		if system, located, err = f.access.Locate(name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer system.Close()
		file, err = system.Open(ctx, located)
	case name != "-":
		file, err = os.Open(name)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if err := use(file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

var stringOrComment = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/`)

// withoutComments drops what Avro's parser in Java passes over, and keeps the numbers of the lines.
func withoutComments(text []byte) []byte {
	return stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n")))
	})
}

func (f *datasetFlags) readJSON(ctx context.Context, name string, parse func([]byte) error) error {
	return f.readFile(ctx, name, func(file io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), avrodata.MaxSchemaSize+1))
		if err != nil {
			return err
		}
		if len(text) > avrodata.MaxSchemaSize {
			return errors.New("the file is larger than the limit of 4 MiB")
		}
		text = withoutComments(text)
		if mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			return fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(text[:mistake.Offset], []byte("\n")), mistake)
		}
		return parse(text)
	})
}

// filesIn returns a file, or the files in a folder that are not hidden, and their size.
func (f *datasetFlags) filesIn(ctx context.Context, name string) (names []string, size int64, err error) {
	location := name
	if !filesystem.HasScheme(name) {
		if info, err := os.Stat(name); name == "-" {
			return []string{name}, 0, nil
		} else if err != nil {
			return nil, 0, err
		} else if !info.IsDir() {
			return []string{name}, info.Size(), nil
		}
		location = "file:" + filepath.ToSlash(name)
	}
	system, located, err := f.access.Locate(location)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", name, err)
	}
	defer system.Close()
	if file, err := system.Open(ctx, located); err == nil {
		defer file.Close()
		size, err = file.Seek(0, io.SeekEnd)
		return []string{name}, size, err
	} else if !errors.Is(err, filesystem.ErrBadName) {
		return nil, 0, err
	}
	entries, err := system.List(ctx, located)
	for _, entry := range entries {
		if !entry.IsDir() && strings.IndexAny(entry.Name(), "._") != 0 {
			names, size = append(names, strings.TrimSuffix(name, "/")+"/"+entry.Name()), size+entry.Size()
		}
	}
	if err == nil && len(names) == 0 {
		err = &fs.PathError{Op: "read", Path: name, Err: errors.New("the folder has no files")}
	}
	return names, size, err
}

// schemaOutput is where and how a schema is printed.
type schemaOutput struct {
	file     string
	minimize bool
}

func (o *schemaOutput) register(command *cobra.Command) {
	command.Flags().StringVarP(&o.file, "output", "o", "", "saves the schema in a `file`, which may be on HDFS or in S3")
	command.Flags().BoolVar(&o.minimize, "minimize", false, "leaves out white space")
}

func (o *schemaOutput) text(schema *avrodata.Schema) string {
	var compact, indented bytes.Buffer
	if json.Compact(&compact, []byte(schema.Text)) != nil {
		return schema.Text
	}
	if o.minimize || json.Indent(&indented, compact.Bytes(), "", "  ") != nil {
		return compact.String()
	}
	return indented.String()
}

func (f *datasetFlags) writeSchema(ctx context.Context, o *schemaOutput, schema *avrodata.Schema) error {
	text := []byte(o.text(schema) + "\n")
	switch {
	case o.file == "", o.file == "-":
		_, err := os.Stdout.Write(text)
		return err
	case !filesystem.HasScheme(o.file):
		return os.WriteFile(o.file, text, 0o666)
	}
	system, name, err := f.access.Locate(o.file)
	if err != nil {
		return fmt.Errorf("%s: %w", o.file, err)
	}
	defer system.Close()
	staged := path.Join(path.Dir(name), "."+rand.Text()+".tmp")
	file, err := system.Create(ctx, staged)
	if err != nil {
		return err
	}
	if err = file.Finish(ctx, text); err == nil {
		err = system.Replace(ctx, staged, name)
	}
	if err != nil {
		_ = file.Salvage(context.WithoutCancel(ctx), 0) // At worst a hidden file stays.
	}
	return err
}
