package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/admin"
	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/beat"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/state"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/plugins/clients/nats/modules"
)

type agentFlags struct {
	flowFlags
	javaFlags
	stateDir string
	http     string
	noReload bool
}

func agentCommand() *cobra.Command {
	var flags agentFlags
	command := &cobra.Command{
		Use:     "agent -f FILE [-n NAME]",
		Short:   "Run an agent",
		Long:    "Runs an agent until SIGTERM or Ctrl-C, and takes flume-ng's flags.",
		Example: "  millrace agent --conf conf --conf-file flume.conf --name a1 -Dflume.root.logger=INFO,console",
		Args:    noArguments,
		RunE:    func(*cobra.Command, []string) error { return flags.run() },
	}
	flags.flowFlags.register(command)
	flags.javaFlags.register(command)
	command.Flags().StringVar(&flags.stateDir, "state-dir", "", "the `folder` of positions, saved events and dead letters (default: under $XDG_STATE_HOME/millrace)")
	command.Flags().StringVar(&flags.http, "http", "", "serves the page, /metrics, /healthz and /readyz at this `address`; a bare port means 127.0.0.1")
	command.Flags().BoolVar(&flags.noReload, "no-reload-conf", false, "does not watch the agent file and its modules; SIGHUP still reloads them")
	return command
}

func (f *agentFlags) run() error {
	go releaseProgramPages() // What the libraries have touched does not add to the peak of loading.
	page, pageErr := pageAddress(f.http)
	monitoring, monitoringErr := monitoringAddress(f.properties())
	if err := errors.Join(pageErr, monitoringErr); err != nil {
		return err
	}
	w, err := f.open()
	if err != nil {
		return err
	}
	defer w.close()
	log := w.logs.root
	signals := watchSignals()
	context.AfterFunc(signals.stop, w.close)

	model := w.model()
	if model == nil {
		w.print(os.Stderr, config.Warning)
		return w.refusal()
	}
	folder, err := f.stateFolder(model.Name)
	if err != nil {
		return failed(err)
	}
	f.name = model.Name
	model, plan := w.firstPlan(model, folder.Dir, signals)
	if plan != nil {
		defer plan.Close()
	}
	if signals.stop.Err() != nil {
		return nil
	}
	if err := w.refusal(); err != nil {
		w.print(os.Stderr, config.Warning)
		return err
	}
	w.logRemarks(new(config.Report))
	warnOfIdleOptions(log, &f.javaFlags, &f.flowFlags)
	log.Info("millrace " + version + "; " + stockMode(f.stock))

	unlock, err := state.Claim(folder)
	if err != nil {
		return failed(err)
	}
	defer unlock() //nolint:errcheck // the lock ends with the process
	addSpareProcessor()
	var running *agent.Agent
	server, err := admin.Listen(admin.Options{StateDir: folder.Dir, HTTP: page, Monitoring: monitoring, Log: log})
	if err == nil {
		defer server.Close()
		running, err = agent.Start(plan)
	}
	if err == nil {
		server.Attach(running)
		w.logs.warnOfUnmatched()
		pointOutBacklogs(log, folder, model)
		w.fetcher.Accept()
		err = f.attend(w, running, signals)
	}
	if err != nil {
		if f.logFile != "" {
			log.Error("agent failed", "reason", err)
		}
		return failed(err)
	}
	log.Info("agent stopped")
	return nil
}

// addSpareProcessor makes up for sinks that wait in a sync. Go takes milliseconds to give such a
// thread's slot to other work, and meanwhile a processor stands idle.
func addSpareProcessor() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}

// firstPlan falls back on the last good copies if published modules do not load, and waits for
// those of which there is no copy. The plan is nil only after an error or a stop.
func (w *workshop) firstPlan(model *config.Agent, stateDir string, signals signals) (*config.Agent, *agent.Plan) {
	w.fetcher.UseStateFolder(stateDir)
	defer func() { w.fetcher.Mode = modules.Newest }()
	for w.fetcher.Mode = modules.Patient; model != nil && signals.stop.Err() == nil; model = w.model() {
		plan := w.build(model, stateDir)
		refused, lacking := w.refusal() != nil, w.fetcher.Lacks()
		switch {
		case refused && w.fetcher.Mode == modules.Patient && w.fetcher.HasOtherCopies():
			w.fetcher.Mode = modules.LastGood
		case refused:
			return model, plan
		case len(lacking) == 0:
			if w.fetcher.Mode == modules.LastGood {
				w.logs.root.Warn("a published module does not load; starting with the last good copies")
			}
			return model, plan
		default:
			w.logs.root.Warn("unhealthy: not started; waiting for modules of which the state folder has no copy", "modules", strings.Join(lacking, " "))
			w.awaitChange(signals)
			w.fetcher.Mode = modules.Patient
		}
		plan.Close()
	}
	return nil, nil
}

func (w *workshop) awaitChange(signals signals) {
	for polls := time.Tick(watch.Interval); !w.watched.Settled(); {
		select {
		case <-signals.stop.Done():
			return
		case <-signals.reload:
			return
		case <-polls:
		}
	}
}

func (f *agentFlags) stateFolder(name string) (folder state.Folder, err error) {
	folder.Agent = name
	if folder.File, err = filepath.Abs(f.file); err != nil {
		return folder, err
	}
	if f.stateDir == "" {
		folder.Dir, err = state.DefaultDir(folder.Owner)
	} else {
		folder.Dir, err = filepath.Abs(f.stateDir)
	}
	return folder, err
}

// attend reloads until the agent is told to stop, and stops it.
func (f *agentFlags) attend(w *workshop, running *agent.Agent, signals signals) error {
	w.runtime.YieldToFlows()
	// Loading modules leaves far more garbage than running ever does.
	debug.FreeOSMemory()
	releaseProgramPages()
	w.notifyReady()
	for unfinished := false; ; {
		select {
		case <-signals.stop.Done():
			w.notifyStopping()
			return running.Stop(signals.hurry)
		case <-signals.reload:
		case <-beat.After(watch.Interval):
			if running.Tend(); f.noReload && !unfinished || !w.watched.Settled() {
				continue
			}
		}
		w.notifyReloading()
		before := w.report
		model := w.model()
		unfinished = running.Reload(signals.stop, model, w.report, w.watched)
		if !unfinished && signals.stop.Err() == nil && w.refusal() == nil {
			w.fetcher.Accept()
		}
		w.logRemarks(before)
		w.notifyReady()
	}
}

// logRemarks logs the warnings and notes that an earlier report did not have.
func (w *workshop) logRemarks(earlier *config.Report) {
	known := map[[2]string]bool{}
	for _, diagnostic := range earlier.Diagnostics() {
		known[[2]string{diagnostic.Path, diagnostic.Message}] = true
	}
	levels := map[config.Severity]hclog.Level{config.Note: hclog.Info, config.Warning: hclog.Warn}
	for _, diagnostic := range w.report.Diagnostics() {
		if level, isRemark := levels[diagnostic.Severity]; isRemark && !known[[2]string{diagnostic.Path, diagnostic.Message}] {
			w.logs.root.Log(level, printable(diagnostic.String()))
		}
	}
}
