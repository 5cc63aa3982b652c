package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/charset"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/dataset/csvrows"
	"github.com/millrace/millrace/plugins/clients/s3"
	"github.com/millrace/millrace/plugins/formats/avrodata"
)

type csvFlags struct {
	csvrows.Dialect
	charset string
}

func (c *csvFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.Delimiter, "delimiter", "", "the `character` between values (default: the one of , ; tab and | that the header has)")
	flags.StringVar(&c.Quote, "quote", `"`, "the `character` around values")
	flags.StringVar(&c.Escape, "escape", "", "the `character` before a quote that is part of a value (default: quotes are doubled)")
	flags.BoolVar(&c.NoHeader, "no-header", false, "the file has no header, and its columns are the fields in order")
	flags.StringVar(&c.Header, "header", "", "the `line` that stands in for a header that the file lacks")
	flags.IntVar(&c.SkipLines, "skip-lines", 0, "the `number` of lines to skip at the start")
	flags.StringVar(&c.charset, "charset", "UTF-8", "the file's `encoding`, if it has no byte order mark")
	flags.BoolVar(&c.DecimalComma, "decimal-comma", false, "numbers are written as 1,5")
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		if c.Charset, err = charset.Lookup(c.charset); err != nil {
			return fmt.Errorf("--charset: %w", err)
		}
		return c.Check()
	}
}

func noteOn(file string) func(string) {
	return func(note string) { tell("%s: %s", file, note) }
}

func (f *datasetFlags) csvSchemaCommand() *cobra.Command {
	var csv csvFlags
	var output schemaOutput
	var name string
	var required []string
	command := f.command("csv-schema FILE --class NAME", "Make a schema that takes all rows of a CSV file", 1, 1, func(ctx context.Context, args []string) error {
		if name == "" {
			return errors.New("--class is missing; it names the schema's record, as in --class Order")
		}
		var schema *avrodata.Schema
		err := f.readFile(ctx, args[0], func(file io.Reader) (err error) {
			schema, err = csv.Infer(&progress{ctx: ctx, file: file}, name, required, noteOn(args[0]))
			return err
		})
		if err == nil {
			err = f.writeSchema(ctx, &output, schema)
		}
		return failed(err)
	})
	csv.register(command)
	output.register(command)
	command.Flags().StringVar(&name, "class", "", "the `name` of the record; also --record-name")
	command.Flags().StringSliceVar(&required, "require", nil, "a `field` that may not be null")
	command.Flags().SetNormalizeFunc(flagAlias("record-name", "class"))
	return command
}

func (f *datasetFlags) csvImportCommand() *cobra.Command {
	var csv csvFlags
	var command *cobra.Command
	command = f.command("csv-import FILE|FOLDER DATASET", "Add the rows of CSV files to a dataset: all, or none", 2, 2, func(ctx context.Context, args []string) error {
		if given := command.Flags().Changed; given("transform") || given("jar") {
			return errors.New("--transform and --jar need Java classes; change rows with a morphline in an agent")
		} else if given("num-writers") || given("no-compaction") {
			tell("--num-writers and --no-compaction have no effect, since one process writes few and large files")
		}
		d, err := f.open(ctx, args[1])
		if err != nil {
			return err
		}
		rows, err := f.importCSV(ctx, &csv, args[0], d)
		if err == nil {
			fmt.Printf("Added %s to %q\n", counted(rows, "record"), s3.Redact(args[1]))
		}
		return failed(err)
	})
	csv.register(command)
	flags := command.Flags()
	flags.String("transform", "", "")
	flags.StringArray("jar", nil, "")
	flags.Int("num-writers", 0, "")
	flags.Bool("no-compaction", false, "")
	for _, name := range []string{"transform", "jar", "num-writers", "no-compaction"} {
		flags.Lookup(name).Hidden = true
	}
	return command
}

func (f *datasetFlags) importCSV(ctx context.Context, csv *csvFlags, source string, d *dataset.Dataset) (rows int, err error) {
	files, size, err := f.filesIn(ctx, source)
	if err != nil {
		return 0, err
	}
	load, err := d.NewLoad()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, load.Discard(ctx)) }()
	shown := newProgress(ctx, size)
	defer shown.clear()
	for _, name := range files {
		err := f.readFile(ctx, name, func(file io.Reader) error {
			shown.file = file
			return csv.Read(shown, d.Schema, noteOn(name), func(row []byte) error {
				shown.rows++
				return load.Add(ctx, row)
			})
		})
		if err != nil {
			return 0, fmt.Errorf("nothing was imported: %w", err)
		}
	}
	return shown.rows, load.Publish(ctx)
}

// progress passes on a file, ends with its context, and shows how far the reading is: in one
// line on a terminal, and in a line now and then elsewhere. Without an interval it shows nothing.
type progress struct {
	ctx        context.Context
	file       io.Reader
	rows       int
	read, size int64

	interval   time.Duration
	shownAt    time.Time
	isTerminal bool
	// width is that of the line on the terminal.
	width int
}

func newProgress(ctx context.Context, size int64) *progress {
	p := &progress{ctx: ctx, size: size, interval: 5 * time.Second, shownAt: time.Now()}
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		p.isTerminal, p.interval = true, 200*time.Millisecond
	}
	return p
}

func (p *progress) Read(data []byte) (int, error) {
	if p.ctx.Err() != nil {
		return 0, errors.New("interrupted")
	}
	if p.interval > 0 && time.Since(p.shownAt) >= p.interval {
		p.show()
	}
	n, err := p.file.Read(data)
	p.read += int64(n)
	return n, err
}

func (p *progress) show() {
	line := fmt.Sprintf("Read %s, %d MB", counted(p.rows, "record"), p.read/1e6)
	if p.size > 0 {
		line += fmt.Sprintf(" (%d%%)", min(100, 100*p.read/p.size))
	}
	if p.shownAt = time.Now(); p.isTerminal {
		p.width = len(line)
		fmt.Fprint(os.Stderr, line, "\r")
	} else {
		fmt.Fprintln(os.Stderr, line)
	}
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprintf(os.Stderr, "%*s\r", p.width, "")
	}
}
