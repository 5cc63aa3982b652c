package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/plugins/builtin"
	"github.com/millrace/millrace/plugins/clients/nats/modules"
	"github.com/millrace/millrace/plugins/stock"
)

// flowFlags are what every command that reads an agent file takes.
type flowFlags struct {
	file, name, confDir string
	defines             []string
	stock               string
	logFlags
}

func (f *flowFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.file, "conf-file", "f", "", "the agent `file`: Flume properties, or YAML")
	flags.StringVarP(&f.name, "name", "n", "", "the `agent`, where the file has several")
	flags.StringVarP(&f.confDir, "conf", "c", os.Getenv("FLUME_CONF_DIR"), "the `folder` of log4j.properties and Hadoop's site files")
	flags.StringArrayVarP(&f.defines, "define", "D", nil, "sets a property, or overrides a key of the file: -D`key=value`")
	flags.StringVar(&f.stock, "stock", "", "where stock interceptors run: sandbox (the default) or native")
	f.logFlags.register(command)
}

func (f *flowFlags) properties() map[string]string {
	properties := map[string]string{}
	if f.confDir != "" {
		properties["flume.conf.dir"] = f.confDir
	}
	for _, define := range f.defines {
		key, value, _ := strings.Cut(define, "=")
		properties[key] = value
	}
	return properties
}

// workshop is where a command builds agents from its flags.
type workshop struct {
	*flowFlags
	logs    *logs
	runtime *sandbox.Runtime
	loader  *transform.Loader
	fetcher *modules.Fetcher
	// skipCommands keeps external config filters from running.
	skipCommands bool
	// report and watched are those of the latest reading of the file.
	report  *config.Report
	watched *watch.Files
}

func (f *flowFlags) open() (*workshop, error) { return f.openWith(stock.Modules()) }

func (f *flowFlags) openWith(stockModules []*transform.Stock) (*workshop, error) {
	switch {
	case f.file == "":
		return nil, errors.New("name the agent file with -f FILE")
	case f.stock != "" && f.stock != "sandbox" && f.stock != "native":
		return nil, fmt.Errorf("--stock takes sandbox or native, not %q", f.stock)
	case f.stock == "sandbox" && !stock.Embedded:
		return nil, errors.New(`--stock sandbox needs a binary from "make build"; this one holds no modules`)
	}
	if err := refuseMonitoring(f.properties()); err != nil {
		return nil, err
	}
	if name, isSet := f.properties()["user.timezone"]; isSet {
		zone, err := time.LoadLocation(name)
		if err != nil {
			return nil, fmt.Errorf("-Duser.timezone: %w; use a name such as Europe/Lisbon", err)
		}
		time.Local = zone
	}
	logs, err := f.logFlags.open(f.confDir, f.properties())
	if err != nil {
		return nil, err
	}
	w := &workshop{flowFlags: f, logs: logs, runtime: sandbox.NewRuntime(cacheDir(), logs.named("sandbox", "sandbox"))}
	w.loader = transform.NewLoader(w.runtime, stockModules, f.stock == "native")
	w.fetcher = modules.NewFetcher(logs.named("modules", "modules"))
	w.loader.SetFetcher(w.fetcher)
	return w, nil
}

// cacheDir is "" for a user who has no cache folder.
func cacheDir() string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "millrace")
}

// close ends any fetching and compiling. What is loaded goes on running.
func (w *workshop) close() {
	w.fetcher.Close()
	_ = w.runtime.Close()
}

func (w *workshop) load() *config.File {
	w.report, w.watched = new(config.Report), &watch.Files{Elsewhere: w.fetcher.Changed}
	w.fetcher.Begin()
	w.watched.Note(w.file)
	return config.Load(w.file, config.Options{Properties: w.properties(), LookupEnv: os.LookupEnv, Secrets: &secrets, SkipCommands: w.skipCommands}, w.report)
}

// model returns the agent that the flags name, or nil.
func (w *workshop) model() *config.Agent {
	file := w.load()
	if file == nil {
		return nil
	}
	return file.Agent(w.name)
}

func (w *workshop) build(model *config.Agent, stateDir string) *agent.Plan {
	return agent.Build(model, w.watched, agent.Options{
		Registry:   builtin.Registry,
		Transforms: w.loader,
		Log:        w.logs.named,
		StateDir:   stateDir,
		Properties: w.properties(),
		Version:    version,
	})
}

// print writes the diagnostics that matter at least this much.
func (w *workshop) print(to io.Writer, least config.Severity) {
	for _, diagnostic := range w.report.Diagnostics() {
		if diagnostic.Severity < least {
			continue
		}
		if diagnostic.Severity != config.Error {
			diagnostic.Path = strings.TrimSuffix(diagnostic.Severity.String()+": "+diagnostic.Path, ": ")
		}
		fmt.Fprintln(to, printable(diagnostic.String()))
	}
}

// refusal is the error for a file with mistakes, or nil.
func (w *workshop) refusal() error {
	if count := w.report.Count(config.Error); count > 0 {
		return fmt.Errorf("%s has %s", w.file, counted(count, "error"))
	}
	return nil
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
