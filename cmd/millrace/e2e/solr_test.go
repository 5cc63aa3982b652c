package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/plugins/clients/solr/solrtest"
)

// spoolToSolr lacks the morphline's variables.
const spoolToSolr = `a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = spooldir
a1.sources.r.spoolDir = @DIR@/in
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.sinks.k.type = org.apache.flume.sink.solr.morphline.MorphlineSolrSink
a1.sinks.k.channel = c
a1.sinks.k.morphlineFile = m.conf
a1.sinks.k.morphlineId = morphline1
a1.sinks.k.batchSize = 100
a1.sinks.k.batchDurationMillis = 1000
a1.sinks.k.handlerClass = org.apache.flume.sink.solr.morphline.MorphlineHandlerImpl
`

// solrMorphline is laid out as Cloudera's examples are.
func solrMorphline(commands string) string {
	return `SOLR_LOCATOR : {
  collection : events
  zkHost : "$ZK_HOST"
}
morphlines : [{
  id : morphline1
  importCommands : ["org.kitesdk.**", "org.apache.solr.**"]
  commands : [
    ` + commands + `
    { sanitizeUnknownSolrFields { solrLocator : ${SOLR_LOCATOR} } }
    { loadSolr { solrLocator : ${SOLR_LOCATOR} } }
  ]
}]`
}

func atSolrURL(url string) string {
	return "a1.sinks.k.morphlineVariable.SOLR_LOCATOR.solrUrl = " + url + "\n"
}

func (w *workspace) spoolForSolr(name, text string) {
	w.write(name, text)
	w.move(name, "in/"+name)
}

func TestASolrSinkFollowsItsMorphlineAndReplaysWhatWasRefused(t *testing.T) {
	t.Parallel()
	w, server := newWorkspace(t), solrtest.New(t)
	server.Start()
	w.mkdir("in")
	w.write("a.conf", spoolToSolr+atSolrURL(server.URL))
	w.write("m.conf", solrMorphline(`{ readLine {} }, { setValues { unknown : x } }`))
	w.warm("check", "-f", "a.conf")
	a := w.start("agent", "-f", "a.conf")
	expect := func(messages ...string) {
		t.Helper()
		a.await("the documents", func() bool {
			return slices.EqualFunc(server.Updates(), messages, func(update, message string) bool { return update == `add {"doc":{"message":"`+message+`"}}` })
		})
	}

	mend := server.Break(http.StatusServiceUnavailable, "")
	w.spoolForSolr("rows", "a\n"+solrtest.Poison+"\nb\n")
	a.awaitLog("503 Service Unavailable")
	mend()
	expect("a", "b")
	a.awaitLog("Error adding field")

	w.write("a.new", w.read("a.conf")+"# The sink is as it was.\n")
	w.move("a.new", "a.conf")
	a.awaitLog("reloaded")
	if strings.Contains(a.log(), "started with new settings") {
		t.Error("a sink that had not changed was replaced")
	}
	w.write("m.new", solrMorphline(`{ readLine {} }, { script { source : "event.body = event.body.lower()" } }`))
	w.warm("morph", "m.new", "m.new")
	w.move("m.new", "m.conf")
	a.awaitLog("started with new settings")
	w.expect(0, "dead-letters replay -n a1")
	expect("a", "b", "poison")
	a.stop()
}

func TestSolrCommandsOutsideTheSink(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("in", "home/conf")
	w.write("m.conf", solrMorphline(`{ readCSV { columns : [base_id, text] } }, { generateSolrSequenceKey { solrLocator : ${SOLR_LOCATOR} } }`))
	w.write("rows", "f,a\nf,b\n")
	w.write("home/conf/schema.xml", `<schema><field name="key"/><field name="text"/><uniqueKey>key</uniqueKey></schema>`)
	w.warm("morph", "m.conf", "rows")

	w.expect(0, "morph m.conf rows", `{"base_id":["f"],"id":["f#1"],"text":["b"]}`, "asks no server", "sends nothing")
	w.expect(0, "morph --var SOLR_LOCATOR.solrHomeDir=home m.conf rows", `{"key":["f#1"],"text":["b"]}`)

	w.write("a.conf", spoolToSolr+"a1.sources.r.interceptors = m\na1.sources.r.interceptors.m.type = morphline\na1.sources.r.interceptors.m.morphlineFile = m.conf\n")
	w.expect(2, "check -f a.conf", "loadSolr: it does not run in an interceptor", "a1.sinks.k: m.conf:11:", "Cloudera Manager")
}

func TestWhatASolrSinksMorphlineLetsGoCountsAsFiltered(t *testing.T) {
	t.Parallel()
	w, server := newWorkspace(t), solrtest.New(t)
	server.Start()
	w.mkdir("in")
	w.write("a.conf", spoolToSolr+atSolrURL(server.URL))
	w.write("m.conf", solrMorphline(`{ readLine {} }, { not { equals { message : debug } } }`))
	w.warm("check", "-f", "a.conf")
	a := w.start("agent", "-f", "a.conf")
	w.spoolForSolr("rows", "debug\na\n"+solrtest.Poison+"\ndebug\ndebug\nb\n")
	w.awaitFigures(a, "r 6+0=6+0+0+0", "c 6+0=6+0+0+0", "k 6+0=2+3+1+0")
	a.stop()
}
