//go:build linux

package main

import (
	"fmt"
	"strings"
)

// An agentFile declares the agent a1. Its paths start in the job's folder.
type agentFile struct {
	name, text string
	// listens says that the agent is ready once the setting's port is open.
	listens bool
}

func compose(name string, parts ...string) agentFile {
	return agentFile{name: name, text: "a1.channels = c1\n" + strings.Join(parts, "")}
}

func (f agentFile) listening() agentFile {
	f.listens = true
	return f
}

func oneAgent(parts ...string) func(setting) []agentFile {
	return func(setting) []agentFile { return []agentFile{compose("agent", parts...)} }
}

const (
	source = `
a1.sources = r1
a1.sources.r1.channels = c1
`
	sink = `
a1.sinks = k1
a1.sinks.k1.channel = c1
`
	untunedTaildir = source + `a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = logs
a1.sources.r1.filegroups.logs = run/in/.*[.]log
a1.sources.r1.positionFile = run/state/position.json
`
	// With these a source finds the timed input at once, rather than sleep for seconds.
	eagerTaildir = `a1.sources.r1.backoffSleepIncrement = 5
a1.sources.r1.maxBackoffSleep = 5
a1.sources.r1.cachePatternMatching = false
`
	taildir = untunedTaildir + eagerTaildir + `a1.sources.r1.batchSize = 1000
`
	spooldir = source + `a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = run/in
a1.sources.r1.deletePolicy = immediate
a1.sources.r1.pollDelay = 5
a1.sources.r1.batchSize = 1000
`
	interceptors = `a1.sources.r1.interceptors = filter mask time
a1.sources.r1.interceptors.filter.type = regex_filter
a1.sources.r1.interceptors.filter.regex = DEBUG|TRACE
a1.sources.r1.interceptors.filter.excludeEvents = true
a1.sources.r1.interceptors.mask.type = search_replace
a1.sources.r1.interceptors.mask.searchPattern = card=[0-9]+
a1.sources.r1.interceptors.mask.replaceString = card=****
a1.sources.r1.interceptors.time.type = timestamp
`
	morphline = `a1.sources.r1.interceptors = convert
a1.sources.r1.interceptors.convert.type = org.apache.flume.sink.solr.morphline.MorphlineInterceptor$Builder
a1.sources.r1.interceptors.convert.morphlineFile = morphline.conf
`
	untunedMemory = `
a1.channels.c1.type = memory
`
	memory = untunedMemory + `a1.channels.c1.capacity = 100000
a1.channels.c1.transactionCapacity = 1000
`
	untunedFileRoll = sink + `a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = run/out
a1.sinks.k1.sink.rollInterval = 0
`
	fileRoll = untunedFileRoll + `a1.sinks.k1.sink.batchSize = 1000
`
	withHeaders = `a1.sinks.k1.sink.serializer = header_and_text
`
	withoutNewlines = `a1.sinks.k1.sink.serializer.appendNewline = false
`
)

func fileChannel(folder string) string {
	return fmt.Sprintf(`
a1.channels.c1.type = file
a1.channels.c1.checkpointDir = run/%[1]s/checkpoint
a1.channels.c1.dataDirs = run/%[1]s/data
`, folder)
}

func listeningSource(kind string, port int) string {
	return source + fmt.Sprintf(`a1.sources.r1.type = %s
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = %d
`, kind, port)
}

func twoTiers(s setting) []agentFile {
	if s.flume {
		avroSink := sink + fmt.Sprintf(`a1.sinks.k1.type = avro
a1.sinks.k1.hostname = 127.0.0.1
a1.sinks.k1.port = %d
a1.sinks.k1.batch-size = 1000
`, s.port)
		return []agentFile{
			compose("flume-collector", listeningSource("avro", s.port), fileChannel("collector"), fileRoll).listening(),
			compose("flume-edge", taildir, fileChannel("edge"), avroSink),
		}
	}
	const stream = `
a1.channels.c1.type = jetstream
a1.channels.c1.stream = bench
`
	return []agentFile{
		compose("collector", stream, fmt.Sprintf("a1.channels.c1.listen = 127.0.0.1:%d\n", s.port), fileRoll).listening(),
		compose("edge", taildir, stream, fmt.Sprintf("a1.channels.c1.servers = nats://127.0.0.1:%d\n", s.port)),
	}
}

func toHDFS(s setting) []agentFile {
	return []agentFile{compose("agent", taildir, memory, sink, `a1.sinks.k1.type = hdfs
a1.sinks.k1.hdfs.path = hdfs://`+s.namenode+hdfsFolder+`
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.hdfs.batchSize = 1000
a1.sinks.k1.hdfs.rollInterval = 0
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollCount = 0
`)}
}

func morphlineFile(commands string) string {
	return `morphlines : [{
  id : convert
  importCommands : ["org.kitesdk.**"]
  commands : [` + commands + `  ]
}]
`
}

const (
	csvCommands = `
    { readCSV { charset : UTF-8, columns : [id, date, customer, status] } }
    { toAvro { schemaString : """{"type": "record", "name": "order", "fields": [
      {"name": "id", "type": "int"}, {"name": "date", "type": "string"},
      {"name": "customer", "type": "int"}, {"name": "status", "type": "string"}]}""" } }
    { writeAvroToByteArray { format : containerlessBinary } }
    { removeFields { blacklist : ["regex:.*"], whitelist : ["literal:_attachment_body"] } }
`
	// Kite's jars hold no dictionary.
	grokCommands = `
    { readLine { charset : UTF-8 } }
    { grok {
      dictionaryString : """
IP \d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}
HOST [A-Za-z][A-Za-z0-9.-]*
IPORHOST (?:%{IP}|%{HOST})
USER [\w.-]+
HTTPDATE \d\d/[A-Z][a-z][a-z]/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}
WORD \w+
NOTSPACE \S+
NUMBER \d+(?:\.\d+)?
QS "[^"\\]*(?:\\.[^"\\]*)*"
COMBINED %{IPORHOST:clientip} %{USER:ident} %{USER:auth} \[%{HTTPDATE:timestamp}\] "%{WORD:verb} %{NOTSPACE:request}(?: HTTP/%{NUMBER:httpversion})?" %{NUMBER:response} (?:%{NUMBER:bytes}|-) %{QS:referrer} %{QS:agent}
"""
      expressions : { message : "%{COMBINED}" }
    } }
    { setValues { message : [] } }
`
	xqueryCommands = `
    { xquery { fragments : [{ fragmentPath : "/", queryString : """
      for $o in /order
      return <row><csv>{ string-join(($o/@id, $o/customer, $o/status, $o/total), ",") }</csv></row>""" }] } }
    { setValues { _attachment_body : "@{csv}" } }
    { setValues { csv : [] } }
    { toByteArray { field : _attachment_body } }
`
)

// rsyslogFile has one worker, which keeps the order, and a queue that never drops. Its paths
// are absolute, since rsyslog leaves its working folder.
func rsyslogFile(dir string, j *rsyslogJob) string {
	return fmt.Sprintf(`global(workDirectory=%q)
module(load="imfile")
input(type="imfile" file=%q tag="bench" ruleset="job")
template(name="event" type="string" string=%q)
ruleset(name="job" queue.type="FixedArray" queue.size="100000" queue.dequeueBatchSize="1000"
        queue.workerThreads="1" queue.timeoutEnqueue="60000") {%s
  action(type="omfile" file=%q template="event" ioBufferSize="256k")
}
`, dir+"/run/state", dir+"/run/in/*.log", j.template, j.rules, dir+"/run/out/events")
}

// An rsyslogJob is a job in rsyslog's terms.
type rsyslogJob struct{ rules, template string }

var (
	rsyslogPass         = &rsyslogJob{template: "%msg%\n"}
	rsyslogInterceptors = &rsyslogJob{
		rules: `
  if re_match($msg, "DEBUG|TRACE") then stop
  set $.masked = replace($msg, re_extract($msg, "card=[0-9]+", 0, 0, "card=****"), "card=****");`,
		template: "{timestamp=%timegenerated:::date-unixtimestamp%000} %$.masked%\n",
	}
)
