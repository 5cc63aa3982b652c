package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/formats/lines"
)

const completedSuffix = ".COMPLETED"

type avroClientFlags struct {
	host, port, rpcProps     string
	file, folder, headerFile string
	flow                     flowFlags
}

func avroClientCommand() *cobra.Command {
	var f avroClientFlags
	command := &cobra.Command{
		Use:   "avro-client -H HOST -p PORT [-F FILE]",
		Short: "Send lines to an avro source",
		Long:  "Sends each line of a file, of a folder's files or of the standard input to an avro source, as one event.",
		Args:  noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			// With -F "$UNSET" a script would send its empty input, and believe the file delivered.
			for _, name := range []string{"filename", "dirname", "headerFile"} {
				if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
					return fmt.Errorf("--%s is empty; give a path, or leave the flag out", name)
				}
			}
			return f.run(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringVarP(&f.host, "host", "H", "", "the `host` of the avro source")
	flags.StringVarP(&f.port, "port", "p", "", "its `port`")
	flags.StringVarP(&f.rpcProps, "rpcProps", "P", "", "a properties `file` with hosts, and the avro sink's keys for TLS, deflate and time-outs")
	flags.StringVarP(&f.file, "filename", "F", "", "the `file` to send, in place of the standard input")
	flags.StringVar(&f.folder, "dirname", "", "a `folder` of finished files to send; each is then renamed to end in "+completedSuffix)
	flags.StringVarP(&f.headerFile, "headerFile", "R", "", "a properties `file` with headers for every event")
	flags.StringArrayVarP(&f.flow.defines, "define", "D", nil, "sets a property such as javax.net.ssl.trustStore: -D`key=value`")
	flags.StringVarP(&f.flow.confDir, "conf", "c", "", "")
	flags.Lookup("conf").Hidden = true // flume-ng needs it to find Java's settings.
	command.MarkFlagsMutuallyExclusive("filename", "dirname")
	return command
}

func (f *avroClientFlags) run(ctx context.Context) (err error) {
	var sender lineSender
	if sender.hosts, err = f.hosts(); err != nil {
		return err
	}
	defer sender.hosts.close(ctx)
	if f.headerFile != "" {
		if sender.headers, err = config.ReadProperties(f.headerFile); err != nil {
			return err
		}
	}
	switch {
	case f.folder != "":
		return failed(sender.sendFolder(ctx, f.folder))
	case f.file != "":
		return failed(sender.sendFile(ctx, f.file))
	}
	return failed(sender.send(ctx, "the standard input", os.Stdin))
}

type lineSender struct {
	hosts   *rpcHosts
	headers map[string]string
}

// send never waits for more input while it holds a line, so it can follow a pipe.
func (s *lineSender) send(ctx context.Context, name string, input io.Reader) error {
	reader, names := lines.NewReader(input, lines.Options{MaxBytes: event.MaxFromNetwork}), slices.Sorted(maps.Keys(s.headers))
	var batch event.Batch
	for sent := 0; ; {
		line, readErr := reader.Next()
		if readErr == nil {
			batch.Add(0, line)
			for _, name := range names {
				batch.AddHeader(name, s.headers[name])
			}
			if reader.Ready() && batch.Size() < event.TargetSize {
				continue
			}
		}
		count, err := s.hosts.send(ctx, &batch)
		sent += count
		batch.Reset()
		if errors.Is(readErr, lines.ErrTooLong) {
			readErr = fmt.Errorf("the line is longer than the limit of %d bytes", event.MaxFromNetwork)
		}
		if err == nil && errors.Is(readErr, io.EOF) {
			return nil
		}
		if err = cmp.Or(err, readErr); err != nil {
			return fmt.Errorf("%s was not sent from line %d on: %w", name, sent+1, err)
		}
	}
}

func (s *lineSender) sendFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.send(ctx, path, file)
}

// sendFolder sends the oldest file first.
func (s *lineSender) sendFolder(ctx context.Context, folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var paths []string
	modified := map[string]time.Time{}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(path, completedSuffix) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			paths, modified[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return modified[a].Compare(modified[b]) })
	for _, path := range paths {
		if _, err := os.Lstat(path + completedSuffix); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fmt.Errorf("%s was not sent, because %s exists; rename one of them", path, path+completedSuffix))
		}
		if err := s.sendFile(ctx, path); err != nil {
			return err
		}
		if err := os.Rename(path, path+completedSuffix); err != nil {
			return err
		}
	}
	return nil
}
