package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/clients/metastore"
	"github.com/millrace/millrace/plugins/clients/s3"
)

// localWarehouse holds datasets with bare names where there is no Hive.
const localWarehouse = "warehouse"

// fromKiteDataset has the binary stand in for kite-dataset when it is linked under that name.
func fromKiteDataset(program string, args []string) []string {
	switch {
	case strings.TrimSuffix(filepath.Base(program), ".exe") != "kite-dataset":
		return args
	case slices.Equal(args, []string{"--version"}):
		return []string{"version"}
	}
	return append([]string{"dataset"}, args...)
}

// datasetFlags say where datasets are, and hold the connections of a command.
type datasetFlags struct {
	repo, directory, namespace           string
	useLocal, useHDFS, useHive, useHBase bool
	principal, keytab                    string
	timeout                              time.Duration
	flow                                 flowFlags

	access       filesystem.Access
	repositories map[dataset.RepositoryURI]*dataset.Repository
}

func datasetCommand() *cobra.Command {
	f := &datasetFlags{repositories: map[dataset.RepositoryURI]*dataset.Repository{}}
	command := &cobra.Command{
		Use:   "dataset",
		Short: "Create, fill and look at Avro and Parquet tables, as kite-dataset does",
		Long: "A DATASET is a URI, such as dataset:hive://HOST:9083/DATABASE/TABLE, dataset:hdfs:/FOLDER/NAMESPACE/NAME or\n" +
			"dataset:file:FOLDER/NAMESPACE/NAME, or a bare name. That is a table of the metastore in hive-site.xml, which is\n" +
			"found through HIVE_CONF_DIR or HIVE_HOME. Without that file it is in the folder " + localWarehouse + ".",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && args[0] == "help" {
				command, args, _ = command.Find(args[1:])
			}
			if len(args) > 0 {
				return fmt.Errorf("there is no dataset command %q; see %q", args[0], "millrace dataset --help")
			}
			return command.Help()
		},
	}
	flags := command.PersistentFlags()
	flags.StringVarP(&f.repo, "repo", "r", "", "the `URI` of the repository for bare names, such as repo:hdfs:/data")
	flags.StringVar(&f.namespace, "namespace", dataset.DefaultNamespace, "the namespace or `database` of bare names")
	flags.StringVarP(&f.directory, "directory", "d", "", "the `folder` of the repository, or of Hive's external tables")
	flags.BoolVar(&f.useLocal, "use-local", false, "bare names are in --directory on the local disk")
	flags.BoolVar(&f.useHDFS, "use-hdfs", false, "bare names are in --directory on HDFS")
	flags.BoolVar(&f.useHive, "use-hive", false, "bare names are in Hive, or else the command fails")
	flags.StringVarP(&f.flow.confDir, "conf", "c", "", "a `folder` with Hadoop's and Hive's site files")
	flags.StringArrayVarP(&f.flow.defines, "define", "D", nil, "sets a property that the site files name: -D`key=value`")
	flags.StringVar(&f.principal, "principal", "", "the Kerberos `principal` to act as")
	flags.StringVar(&f.keytab, "keytab", "", "the `file` with the keys of --principal")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "how long a server may take to answer")
	flags.BoolVar(&f.useHBase, "use-hbase", false, "")
	flags.BoolP("verbose", "v", false, "") // Errors are always shown in full.
	flags.Bool("debug", false, "")
	for _, name := range []string{"use-hbase", "verbose", "debug"} {
		flags.Lookup(name).Hidden = true
	}
	command.AddCommand(f.createCommand(), f.listCommand(), f.infoCommand(), f.schemaCommand(), f.showCommand(),
		f.updateCommand(), f.deleteCommand(), f.csvSchemaCommand(), f.csvImportCommand())
	return command
}

// command takes from least to most arguments. Ctrl-C ends the context, so that run can clean up.
func (f *datasetFlags) command(use, short string, least, most int, run func(context.Context, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(command *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("an argument is missing: %s", command.UseLine())
		}
		if err := cmp.Or(noArguments(command, args[min(most, len(args)):]), f.prepare()); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop) // A second signal is not caught.
		defer stop()
		defer f.close()
		return run(ctx, args)
	}}
}

func (f *datasetFlags) prepare() (err error) {
	f.access = filesystem.Access{Disk: disk.Real{}, Properties: f.flow.properties(), Timeout: max(f.timeout, 0), KerberosKeys: "--principal and --keytab"}
	if (f.principal == "") != (f.keytab == "") {
		return errors.New("--principal and --keytab go together")
	}
	if f.principal != "" {
		f.access.Kerberos, err = filesystem.LoadKerberos(f.principal, f.keytab, f.access.Properties)
	}
	return err
}

func (f *datasetFlags) close() {
	for _, repository := range f.repositories {
		repository.Close()
	}
}

func tell(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(s3.Redact(fmt.Sprintf(format, args...))))
}

// chooseRepository returns that of bare names, and the reason if no flag chose it.
func (f *datasetFlags) chooseRepository() (uri dataset.RepositoryURI, reason string, err error) {
	text := "hive:" + f.directory
	switch chosen := slices.DeleteFunc([]bool{f.repo != "", f.useLocal, f.useHDFS, f.useHive}, func(on bool) bool { return !on }); {
	case f.useHBase:
		return uri, "", errors.New("datasets in HBase are not supported")
	case len(chosen) > 1:
		return uri, "", errors.New("give only one of --repo, --use-local, --use-hdfs and --use-hive")
	case f.repo != "":
		text = f.repo
	case (f.useLocal || f.useHDFS) && f.directory == "":
		return uri, "", errors.New("--use-local and --use-hdfs need --directory")
	case f.useLocal:
		return dataset.LocalRepository(f.directory), "", nil
	case f.useHDFS:
		text = "hdfs:" + strings.TrimPrefix(f.directory, "hdfs:")
	case !f.useHive:
		site, err := metastore.FindSite(f.access)
		if err != nil || site.File == "" {
			return dataset.LocalRepository(cmp.Or(f.directory, localWarehouse)), "there is no hive-site.xml in HIVE_CONF_DIR or HIVE_HOME/conf", err
		}
		reason = site.File + " names it"
	}
	uri, err = dataset.ParseRepositoryURI(text)
	return uri, reason, err
}

// bareRepository says once where bare names lead.
func (f *datasetFlags) bareRepository() (dataset.RepositoryURI, error) {
	uri, reason, err := f.chooseRepository()
	if err != nil || reason == "" || f.repositories[uri] != nil {
		return uri, err
	}
	repository, err := f.connect(uri)
	if err == nil {
		tell("Using %s, because %s.", repository.Describe(), reason)
	}
	return uri, err
}

func (f *datasetFlags) connect(uri dataset.RepositoryURI) (*dataset.Repository, error) {
	if f.repositories[uri] == nil {
		repository, err := dataset.Connect(f.access, uri)
		if err != nil {
			return nil, err
		}
		f.repositories[uri] = repository
	}
	return f.repositories[uri], nil
}

// find takes a URI or a bare name.
func (f *datasetFlags) find(name string) (*dataset.Repository, dataset.URI, error) {
	var uri dataset.URI
	var err error
	if strings.Contains(name, ":") {
		uri, err = dataset.ParseURI(name)
	} else if uri.Repository, err = f.bareRepository(); err == nil {
		uri, err = uri.Repository.Dataset(f.namespace, name)
	}
	if err != nil {
		return nil, uri, err
	}
	repository, err := f.connect(uri.Repository)
	return repository, uri, err
}

func (f *datasetFlags) open(ctx context.Context, name string) (*dataset.Dataset, error) {
	repository, uri, err := f.find(name)
	if err != nil {
		return nil, err
	}
	d, err := repository.Open(ctx, uri)
	if errors.Is(err, dataset.ErrNotFound) {
		err = fmt.Errorf(`%w; "millrace dataset list" shows those that there are`, err)
	}
	return d, failed(err)
}

// openAll fails before anything is done if one of them is missing.
func (f *datasetFlags) openAll(ctx context.Context, names []string) (datasets []*dataset.Dataset, err error) {
	for _, name := range names {
		d, err := f.open(ctx, name)
		if err != nil {
			return nil, err
		}
		datasets = append(datasets, d)
	}
	return datasets, nil
}
