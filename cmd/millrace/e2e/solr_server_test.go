//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
)

// solrLauncher runs real Solr. The comments of Solr.java give the commands.
const solrLauncher = checkout + "/.ci/solr/run"

var solrRows = solrMorphline(`{ readJson {} }
    { extractJsonPaths { paths { key : /key, text : /text, count : /count, time : /time, tags_ss : "/tags[]", unknown : /key, _loadSolr_deleteById : /gone } } }
    { extractJsonPaths { flatten : false, paths { text : /textTree, count : /countTree } } }
    { if { conditions : [{ equals { text : binary } }], then : [{ setValues { data : "@{text}" } }, { toByteArray { field : data } }] } }`)

// searchSolr opens a searcher first, since the sink's commits do not.
func searchSolr(t *testing.T, collection, query string) (found int, docs []map[string]any) {
	t.Helper()
	var answer struct {
		Response struct {
			NumFound int
			Docs     []map[string]any
		}
	}
	for _, path := range []string{"/update?softCommit=true", "/select?fl=key,text,count,time,data,tags_ss&sort=key+asc&q=" + url.QueryEscape(query)} {
		response, err := http.Get(collection + path)
		must(t, err)
		err = json.NewDecoder(response.Body).Decode(&answer)
		if response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s, %v", path, response.Status, err)
		}
	}
	return answer.Response.NumFound, answer.Response.Docs
}

func startSolrAgent(t *testing.T, keys string) (*workspace, *agent) {
	w := newWorkspace(t)
	w.mkdir("in")
	w.write("m.conf", solrRows)
	w.write("a.conf", spoolToSolr+keys+"a1.sinks.k.morphlineVariable.SOLR_LOCATOR.batchSize = 200\n")
	w.warm("check", "-f", "a.conf")
	return w, w.start("agent", "-f", "a.conf")
}

func awaitSpooled(w *workspace, a *agent, name string) {
	w.t.Helper()
	a.await("the end of "+name, func() bool { return len(w.glob("in/"+name+".COMPLETED")) == 1 })
}

// solrRoute is a way to a collection, and how many rows each file sends along it.
type solrRoute struct {
	name, collection, keys string
	rows                   int
	// alone says that the sink cannot find the leaders.
	alone bool
}

// solrRestartLosesNothing stops Solr when some events are committed and others are on their way.
// The routes share one restart, which takes most of the time.
func solrRestartLosesNothing(t *testing.T, server *javaProgram, routes ...solrRoute) {
	const files = 10
	workspaces, agents := make([]*workspace, len(routes)), make([]*agent, len(routes))
	for i, route := range routes {
		workspaces[i], agents[i] = startSolrAgent(t, route.keys)
	}
	for file := range files {
		if file == files-1 {
			for i := range routes {
				awaitSpooled(workspaces[i], agents[i], "0")
			}
			server.do(t, "stop")
		}
		for i, route := range routes {
			var text strings.Builder
			for row := range route.rows {
				fmt.Fprintf(&text, `{"key": "%s-%d-%d", "text": "s%d"}`+"\n", route.name, file, row, row%2)
			}
			workspaces[i].spoolForSolr(fmt.Sprint(file), text.String())
		}
	}
	for i, route := range routes {
		agents[i].awaitLog("delivery fails")
		t.Logf("%s: %d of %d files were delivered before the stop", route.name, len(workspaces[i].glob("in/*.COMPLETED")), files)
	}
	server.do(t, "start")
	for i, route := range routes {
		w, a := workspaces[i], agents[i]
		for file := range files {
			awaitSpooled(w, a, fmt.Sprint(file))
		}
		a.stop()
		if found, _ := searchSolr(t, route.collection, "key:"+route.name+"-*"); found != files*route.rows {
			t.Errorf("%s: Solr has %d of %d documents", route.name, found, files*route.rows)
		}
		if strings.Contains(a.log(), "one to a request") != route.alone {
			t.Errorf("%s: want updates to go alone: %t", route.name, route.alone)
		}
	}
}

func askSolrCloud(t *testing.T, node, query string) {
	t.Helper()
	response, err := http.Get(node + "/admin/collections?" + query)
	must(t, err)
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", query, response.Status)
	}
}

func solrRefusalsAreDeadLetters(t *testing.T, collection, keys string) {
	w, a := startSolrAgent(t, keys+"a1.sources.r.deserializer.maxLineLength = 100000\n")
	refused := []string{`{"key": "r4", "count": "many"}`, `{"text": "no key"}`, `{"key": "r5", "time": "yesterday"}`, `{"key": "r6", "countTree": {"inc": 1}}`,
		`{"key": "r7", "text": "` + strings.Repeat("x", 40000) + `"}`}
	w.spoolForSolr("rows", strings.Join([]string{
		`{"key": "r0"}`, refused[0], `{"key": "r1", "text": "\"}},\"delete\":{\"query\":\"*:*\"}\n\u0000é😀", "tags": ["a", 2]}`, refused[1], refused[2],
		`{"gone": "r0"}`, `{"key": "r2", "count": 7, "time": "2024-05-17T10:15:30Z", "textTree": {"set": 1}}`, refused[3], refused[4], `{"key": "r3", "text": "binary"}`, "",
	}, "\n"))
	awaitSpooled(w, a, "rows")
	if a.stop(); strings.Contains(a.log(), "one to a request") {
		t.Error("updates were not routed")
	}
	want := []map[string]any{
		{"key": "r1", "text": "\"}},\"delete\":{\"query\":\"*:*\"}\n\x00é😀", "tags_ss": []any{"a", "2"}},
		{"key": "r2", "count": 7.0, "time": "2024-05-17T10:15:30Z", "text": `{"set":1}`},
		{"key": "r3", "text": "binary", "data": "YmluYXJ5"},
	}
	if _, docs := searchSolr(t, collection, "key:r?"); !reflect.DeepEqual(docs, want) {
		t.Errorf("Solr has %q, want %q", docs, want)
	}
	if letters := w.run("dead-letters", "list", "-n", "a1").stdout; strings.Count(letters, "400 Bad Request") != len(refused) {
		t.Errorf("want %d dead letters:\n%s", len(refused), letters)
	}
}

// solrKeysFindTheirLeaders holds the sink's hashing to Solr's, which tells when it passes a document on.
func solrKeysFindTheirLeaders(t *testing.T, collection, keys string) {
	w, a := startSolrAgent(t, keys)
	forms := []string{"k%d", "ké😀%d", "k!%d", "k%d!x", "k%d!", "k%d!!", "k%d!u!", "k%d!u!x!y", "k/0!%d", "k/1!%d", "k/0!%d/4!x", "k/0!u/0!%d", `k\"%d`}
	var text strings.Builder
	for i := range 40 {
		for _, form := range forms {
			fmt.Fprintf(&text, `{"key": "`+form+`"}`+"\n", i)
		}
		fmt.Fprintf(&text, `{"gone": "k%d"}`+"\n", i)
	}
	w.spoolForSolr("rows", text.String())
	awaitSpooled(w, a, "rows")
	a.stop()
	if found, _ := searchSolr(t, collection, "key:k*"); found != 40*(len(forms)-1) || strings.Contains(a.log(), "passed on") || strings.Contains(a.log(), "one to a request") {
		t.Errorf("Solr has %d documents", found)
	}
}

func TestSolrCloud(t *testing.T) {
	t.Parallel()
	cloud := startJava(t, solrLauncher, "Solr", []string{"cloud"}, nil)
	addresses := cloud.answer(t, "start")
	collection := addresses[1] + "/events"
	byZooKeeper := "a1.sinks.k.morphlineVariable.SOLR_LOCATOR.zkHost = " + addresses[0] + "\n"

	t.Run("refusals", func(t *testing.T) { solrRefusalsAreDeadLetters(t, collection, byZooKeeper) })
	t.Run("keys", func(t *testing.T) { solrKeysFindTheirLeaders(t, collection, atSolrURL(collection)) })
	t.Run("restarted", func(t *testing.T) {
		node := addresses[1]
		askSolrCloud(t, node, "action=CREATE&name=named&collection.configName=events&router.name=implicit&router.field=text&shards=s0,s1")
		askSolrCloud(t, node, "action=CREATEALIAS&name=both&collections=events,named")
		solrRestartLosesNothing(t, cloud,
			solrRoute{name: "zkHost", collection: collection, keys: byZooKeeper, rows: 1000},
			solrRoute{name: "solrUrl", collection: collection, keys: atSolrURL(collection), rows: 1000},
			solrRoute{name: "implicit", collection: node + "/named", keys: atSolrURL(node + "/named"), rows: 200},
			solrRoute{name: "alias", collection: collection, keys: atSolrURL(node + "/both"), rows: 10, alone: true},
		)
	})
	t.Run("a forgotten path is named", func(t *testing.T) {
		w, a := startSolrAgent(t, strings.Replace(byZooKeeper, "/solr", "", 1))
		w.spoolForSolr("rows", "{}\n")
		a.awaitLog("zkHost must end in Solr's path")
		a.kill()
	})
}

// Without an update log, only a commit survives kill -9.
func TestSolrAlone(t *testing.T) {
	t.Parallel()
	address := newWorkspace(t).address("@PORT@")
	_, port, _ := strings.Cut(address, ":")
	server := startJava(t, solrLauncher, "Solr", []string{"core", port}, nil)
	server.answer(t, "start")
	collection := "http://alice:alice-secret@" + address + "/solr/events"
	login := atSolrURL("http://"+address+"/solr") + "a1.sinks.k.username = alice\na1.sinks.k.password = "

	t.Run("refusals", func(t *testing.T) { solrRefusalsAreDeadLetters(t, collection, atSolrURL(collection)) })
	t.Run("killed", func(t *testing.T) {
		solrRestartLosesNothing(t, server, solrRoute{name: "killed", collection: collection, keys: login + "alice-secret\n", rows: 1000})
	})
	t.Run("a wrong password is named and not shown", func(t *testing.T) {
		w, a := startSolrAgent(t, login+"hunter2\n")
		w.spoolForSolr("rows", "{}\n")
		a.awaitLog("check the sink's username and password")
		if a.kill(); strings.Contains(a.log(), "hunter2") {
			t.Error("the log has the password")
		}
	})
}
