package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// These are flume-ng's flags for a configuration that is not a local file.
var (
	zooKeeperFlags  = []string{"z", "zkConnString", "p", "zkBasePath"}
	remoteFileFlags = []string{
		"u", "conf-uri", "prov", "conf-provider", "a", "auth-provider", "user", "conf-user", "pwd", "conf-password",
		"i", "poll-interval", "b", "backup-directory",
	}
)

// fromFlumeNG rewrites the spellings that flume-ng takes and cobra does not: long
// options with one dash, options for the JVM, and two slips that well-known tutorials
// have because flume-ng passes over stray words.
func fromFlumeNG(args []string) (rewritten []string) {
	long := []string{"-name", "-conf", "-conf-file", "-no-reload-conf"}
	// Taken for a run of letters, these would pass as -c or be quoted with their values.
	for _, name := range slices.Concat(zooKeeperFlags, remoteFileFlags) {
		if len(name) > 1 {
			long = append(long, "-"+name)
		}
	}
	if len(args) > 0 && args[0] == "avro-client" {
		long = append(long, "-host", "-port", "-filename", "-dirname", "-headerFile", "-rpcProps")
	}
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case slices.Contains(long, name):
			arg = "-" + arg
		case strings.HasPrefix(arg, "-X"), strings.HasPrefix(arg, "-javaagent:"), strings.HasPrefix(arg, "-agentlib:"), strings.HasPrefix(arg, "-agentpath:"):
			arg = "--jvm-option=" + arg
		case name == "Dflume.root.logger":
			arg = "-" + arg
		case i > 0 && strings.Contains(args[i-1], "flume.root.logger=") && strings.HasSuffix(args[i-1], ",") && !strings.HasPrefix(arg, "-"):
			continue // It is the appender in "INFO, console".
		}
		rewritten = append(rewritten, arg)
	}
	return rewritten
}

// adviceOnFlag knows the flags of flume-ng that a command does not take.
func adviceOnFlag(command *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		switch name := unknown.GetSpecifiedName(); {
		case name == "jvm-option":
			return errors.New("only agent takes options for the JVM, such as -Xmx; leave them out")
		case command.Name() != "agent":
		case name == "d", name == "dryrun":
			return fmt.Errorf(`%w; to look at a file without running it, use "millrace check"`, err)
		case slices.Contains(zooKeeperFlags, name):
			return fmt.Errorf("%w; the agent file cannot come from ZooKeeper, so save it and give -f FILE", err)
		case slices.Contains(remoteFileFlags, name):
			return fmt.Errorf("%w; the agent file cannot come from a URI or a provider, so save it and give -f FILE", err)
		}
	}
	return fmt.Errorf("%w; see %q", err, command.CommandPath()+" --help")
}

// noArguments refuses stray words, and knows a dash that a web page has prettified.
func noArguments(command *cobra.Command, args []string) error {
	for _, arg := range args {
		if strings.IndexAny(arg, "–—−") == 0 {
			return fmt.Errorf("%q begins with a typographic dash; type it again with plain hyphens", arg)
		}
	}
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; see %q", args[0], command.CommandPath()+" --help")
	}
	return nil
}

// javaFlags are flume-ng's options that only a JVM has a use for.
type javaFlags struct {
	jvmOptions             []string
	classPath, pluginsPath string
}

func (f *javaFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.jvmOptions, "jvm-option", nil, "")
	flags.StringVarP(&f.classPath, "classpath", "C", "", "")
	flags.StringVar(&f.pluginsPath, "plugins-path", "", "")
	for _, name := range []string{"jvm-option", "classpath", "plugins-path"} {
		flags.Lookup(name).Hidden = true
	}
}

// warnOfIdleOptions says which of the things that flume-ng was given do nothing here.
func warnOfIdleOptions(log hclog.Logger, java *javaFlags, flow *flowFlags) {
	for _, option := range java.jvmOptions {
		// What follows may be a password for an agent of the JVM.
		name, _, _ := strings.Cut(option, "=")
		log.Warn("this option has no effect, since there is no JVM", "option", name)
	}
	if java.classPath != "" || java.pluginsPath != "" {
		log.Warn("--classpath and --plugins-path have no effect, since no Java classes are loaded")
	}
	for _, name := range slices.Sorted(maps.Keys(flow.properties())) {
		for _, prefix := range []string{"flume.monitoring.", "flume.log.", "javax.", "java.", "log4j", "com.sun.", "org.apache.flume.log."} {
			if strings.HasPrefix(name, prefix) && name != "java.security.krb5.conf" && !isStoreProperty(name) && !isMonitoringProperty(name, flow.properties()) {
				log.Warn("this property has no effect", "property", name)
			}
		}
	}
	if flow.confDir == "" {
		return
	}
	if _, err := os.Stat(flow.confDir); err != nil {
		log.Warn("the folder of --conf cannot be read", "reason", err)
	}
	for name, advice := range map[string]string{
		"flume-env.sh": "export its variables before you start the agent",
		"log4j2.xml":   "use --log-level and --log-file",
	} {
		if _, err := os.Stat(filepath.Join(flow.confDir, name)); err == nil {
			log.Warn(name+" is not read; "+advice, "folder", flow.confDir)
		}
	}
}

// isStoreProperty knows the properties of Java that components with TLS read.
func isStoreProperty(name string) bool {
	store := strings.TrimSuffix(strings.TrimSuffix(name, "Password"), "Type")
	return store == "javax.net.ssl.keyStore" || store == "javax.net.ssl.trustStore"
}
