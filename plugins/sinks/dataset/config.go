package dataset

import (
	"errors"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/sdk/settings"
)

type config struct {
	URI        string `key:"kite.dataset.uri" help:"The dataset, such as dataset:hive://host:9083/default/orders, dataset:hdfs:/data/default/orders, dataset:s3a://bucket/default/orders or dataset:file:data/default/orders."`
	Repository string `key:"kite.repo.uri" help:"The older way to name it: its repository, such as repo:hive://host:9083."`
	Namespace  string `key:"kite.dataset.namespace" default:"default" help:"With kite.repo.uri, its namespace."`
	Name       string `key:"kite.dataset.name" help:"With kite.repo.uri, its name."`

	RollInterval time.Duration `key:"kite.rollInterval" default:"30" unit:"s" min:"0" help:"How long rows are gathered before they are published; at least a second."`
	RollSize     int64         `key:"kite.rollSize" default:"268435456" unit:"bytes" min:"1" help:"Publish earlier, when so many bytes of rows have been gathered, counted before compression."`
	CallTimeout  time.Duration `key:"kite.callTimeout" default:"30000" unit:"ms" min:"0" help:"Time allowed for one call to the file system or the metastore; 0 for no limit."`

	Parser         string   `key:"kite.entityParser" default:"avro" choices:"avro" help:"What a body is: a datum in Avro's binary encoding."`
	SchemaURL      string   `key:"kite.schemaURL" help:"Schema of events that name none in a header: a file:, http:, https: or hdfs: URL."`
	SchemaPrefixes []string `key:"kite.schemaURLPrefixes" help:"Folders, as URLs, from which the header flume.avro.schema.url may name any schema."`

	FailurePolicy string `key:"kite.failurePolicy" default:"retry" choices:"retry,save" help:"What becomes of an event that does not decode or fit: with retry a dead letter, with save a row of kite.error.dataset.uri."`
	ErrorURI      string `key:"kite.error.dataset.uri" help:"The dataset in which such events are saved. It is created if it is missing."`

	KerberosPrincipal string `key:"auth.kerberosPrincipal" help:"Principal to write as, such as flume/_HOST@EXAMPLE.COM, where _HOST is this machine's full name."`
	KerberosKeytab    string `key:"auth.kerberosKeytab" help:"File with the keys of auth.kerberosPrincipal."`
	ProxyUser         string `key:"auth.proxyUser" help:"Proxy users are not supported; setting this is an error."`

	BatchSize     settings.Hint     `key:"kite.batchSize" help:"Events written between syncs."`
	CommitOnBatch settings.NoEffect `key:"kite.flushable.commitOnBatch" alias:"kite.flushable.commiteOnBatch" help:"Rows are staged before every commit, and files stay large all the same."`
	SyncOnBatch   settings.NoEffect `key:"kite.syncable.syncOnBatch" help:"Rows are synced before every commit."`
}

const uriKey, repositoryKey, errorKey = "kite.dataset.uri", "kite.repo.uri", "kite.error.dataset.uri"

// target also returns the key that names the dataset.
func (c *config) target(advisor component.Advisor) (uri dataset.URI, key string, err error) {
	switch {
	case c.URI != "":
		if c.Repository != "" || c.Name != "" || c.Namespace != dataset.DefaultNamespace {
			advisor.Warn(uriKey, "is set, so %s, kite.dataset.namespace and kite.dataset.name have no effect", repositoryKey)
		}
		uri, err = dataset.ParseURI(c.URI)
		return uri, uriKey, err
	case c.Repository == "":
		return uri, uriKey, errors.New("is required")
	case c.Name == "":
		return uri, repositoryKey, errors.New("needs kite.dataset.name")
	}
	repository, err := dataset.ParseRepositoryURI(c.Repository)
	if err == nil {
		uri, err = repository.Dataset(c.Namespace, c.Name)
	}
	return uri, repositoryKey, err
}
