package builtin

import "github.com/millrace/millrace/core/component"

const flume = "org.apache.flume."

// absent are the types of Flume's that Millrace lacks. Each summary gives the nearest alternative.
var absent = map[string][]component.Info{
	"source": {
		{Name: "thrift", Aliases: []string{flume + "source.ThriftSource", flume + "source.thriftLegacy.ThriftLegacySource"},
			Summary: "Use the avro or http source."},
		{Name: "avro_legacy", Aliases: []string{flume + "source.avroLegacy.AvroLegacySource"},
			Summary: "Replace the Flume 0.9 agents that send to it, and use the avro source."},
		{Name: "jms", Aliases: []string{flume + "source.jms.JMSSource"},
			Summary: "Bridge the queue to Kafka or NATS, and use the kafka or jetstream source."},
		{Name: "scribe", Aliases: []string{flume + "source.scribe.ScribeSource"},
			Summary: "Use the syslogtcp or http source, or taildir on the files that Scribe writes."},
	},
	"channel": {
		{Name: "pseudo_txn_memory", Aliases: []string{flume + "channel.PseudoTxnMemoryChannel"}, Summary: "Use the memory channel."},
	},
	"sink": {
		{Name: "thrift", Aliases: []string{flume + "sink.ThriftSink"}, Summary: "Use the avro sink, with an avro source on the next tier."},
		{Name: "irc", Aliases: []string{flume + "sink.irc.IRCSink"}, Summary: "Use the http sink with a chat service's webhook."},
		{Name: "hbase", Aliases: []string{"hbase2", "asynchbase", flume + "sink.hbase.HBaseSink", flume + "sink.hbase2.HBase2Sink", flume + "sink.hbase.AsyncHBaseSink"},
			Summary: "Use the kafka sink with a connector to HBase, or the hdfs sink and a bulk load."},
		{Name: "kudu", Aliases: []string{"org.apache.kudu.flume.sink.KuduSink", flume + "sink.kudu.KuduSink"},
			Summary: "Use the dataset sink and insert from its table, or the kafka sink with a connector to Kudu."},
		{Name: "hive", Aliases: []string{flume + "sink.hive.HiveSink"},
			Summary: "Use the dataset sink, which adds Avro or Parquet files to a table in Hive."},
	},
}
