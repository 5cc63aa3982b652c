package e2e

import (
	"strings"
	"testing"
)

// searchFlow has the sink as Flume's users write it.
const searchFlow = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = @DIR@/in
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = org.apache.flume.sink.elasticsearch.ElasticSearchSink
a1.sinks.k1.channel = c1
a1.sinks.k1.indexType = bar_type
a1.sinks.k1.clusterName = foobar_cluster
a1.sinks.k1.batchSize = 500
a1.sinks.k1.ttl = 5d
`

func TestCheckReadsFlumesElasticsearchSink(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("in")
	w.write("a.conf", searchFlow+`a1.sinks.k1.hostNames = 127.0.0.1:9200, 127.0.0.2:9300
a1.sinks.k1.client = transport
a1.sinks.k1.serializer = org.apache.flume.sink.elasticsearch.ElasticSearchDynamicSerializer
a1.sinks.k1.indexNameBuilder = org.apache.flume.sink.elasticsearch.SimpleIndexNameBuilder
`)
	w.expect(0, "check -f a.conf", "so it uses 127.0.0.2:9200", "no mapping types", "lifecycle policy")

	w.write("a.conf", searchFlow+"a1.sinks.k1.hostNames = localhost\na1.sinks.k1.serializer = com.example.Serializer\n")
	w.expect(2, "check -f a.conf", "logstash", "dynamic")

	w.write("a.conf", searchFlow+"a1.sinks.k1.hostNames = https://flume:hunter2@localhost\n")
	if got := w.run("check", "-f", "a.conf"); got.status != 2 || strings.Contains(got.stdout+got.stderr, "hunter2") {
		t.Errorf("a login in hostNames: %+v", got)
	}
}
