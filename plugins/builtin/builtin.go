// Package builtin lists the sources, channels and sinks that the binary holds. A
// new component is one package and one line here.
package builtin

import (
	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/channels/file"
	jetstreamchannel "github.com/millrace/millrace/plugins/channels/jetstream"
	kafkachannel "github.com/millrace/millrace/plugins/channels/kafka"
	"github.com/millrace/millrace/plugins/channels/memory"
	avrosink "github.com/millrace/millrace/plugins/sinks/avro"
	"github.com/millrace/millrace/plugins/sinks/dataset"
	"github.com/millrace/millrace/plugins/sinks/elasticsearch"
	"github.com/millrace/millrace/plugins/sinks/fileroll"
	"github.com/millrace/millrace/plugins/sinks/hdfs"
	httpsink "github.com/millrace/millrace/plugins/sinks/http"
	jetstreamsink "github.com/millrace/millrace/plugins/sinks/jetstream"
	kafkasink "github.com/millrace/millrace/plugins/sinks/kafka"
	"github.com/millrace/millrace/plugins/sinks/logger"
	"github.com/millrace/millrace/plugins/sinks/null"
	"github.com/millrace/millrace/plugins/sinks/solr"
	avrosource "github.com/millrace/millrace/plugins/sources/avro"
	"github.com/millrace/millrace/plugins/sources/exec"
	"github.com/millrace/millrace/plugins/sources/http"
	jetstreamsource "github.com/millrace/millrace/plugins/sources/jetstream"
	kafkasource "github.com/millrace/millrace/plugins/sources/kafka"
	"github.com/millrace/millrace/plugins/sources/netcat"
	"github.com/millrace/millrace/plugins/sources/netcatudp"
	"github.com/millrace/millrace/plugins/sources/seq"
	"github.com/millrace/millrace/plugins/sources/spooldir"
	"github.com/millrace/millrace/plugins/sources/stress"
	"github.com/millrace/millrace/plugins/sources/syslog"
	"github.com/millrace/millrace/plugins/sources/taildir"
	"github.com/millrace/millrace/plugins/sources/twitter"
)

// Registry holds every built-in type.
var Registry = &component.Registry{
	Sources: []component.Declaration[component.Source]{
		avrosource.Declaration,
		exec.Declaration,
		http.Declaration,
		jetstreamsource.Declaration,
		kafkasource.Declaration,
		syslog.MultiportDeclaration,
		netcat.Declaration,
		netcatudp.Declaration,
		seq.Declaration,
		spooldir.Declaration,
		stress.Declaration,
		syslog.TCPDeclaration,
		syslog.UDPDeclaration,
		taildir.Declaration,
		twitter.Declaration,
		twitter.BatchDeclaration,
	},
	Channels: []component.Declaration[component.Channel]{
		file.Declaration,
		file.JDBCDeclaration,
		jetstreamchannel.Declaration,
		kafkachannel.Declaration,
		memory.Declaration,
		file.SpillableDeclaration,
	},
	Absent: absent,
	Sinks: []component.Declaration[component.Sink]{
		avrosink.Declaration,
		dataset.Declaration,
		elasticsearch.Declaration,
		fileroll.Declaration,
		hdfs.Declaration,
		httpsink.Declaration,
		jetstreamsink.Declaration,
		kafkasink.Declaration,
		logger.Declaration,
		solr.Declaration,
		null.Declaration,
	},
}
