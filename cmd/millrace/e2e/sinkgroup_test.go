package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// groupFlow has the sinks k1 and k2, which write to out and spare.
func groupFlow(processor ...string) string {
	const keys = "\na1.sinkgroups.g.processor."
	return textFlow + `a1.sinks = k1 k2
a1.sinks.k2.type = file_roll
a1.sinks.k2.channel = c1
a1.sinks.k2.sink.directory = @DIR@/spare
a1.sinks.k2.sink.rollInterval = 0
a1.sinkgroups = g
a1.sinkgroups.g.sinks = k1 k2` + keys + strings.Join(processor, keys) + "\n"
}

// deliverRow returns the folder that a row arrives in.
func (a *agent) deliverRow(w *workspace, row string) (folder string) {
	w.sendTCP("@PORT@", row+"\n")
	a.await("the row "+row, func() bool {
		for _, folder = range []string{"out", "spare"} {
			if strings.Contains(w.contents(folder+"/*"), row+"\n") {
				return true
			}
		}
		return false
	})
	return folder
}

func TestFailoverGoesBackToTheFirstSinkOnceItWorks(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	flow := groupFlow("type = failover", "priority.k2 = 5", "maxpenalty = 50")
	w.write("a.conf", flow)
	w.write("spare", "a file where the folder should be")
	a := w.start("agent", "-f", "a.conf")
	if a.deliverRow(w, "first") != "out" {
		t.Error("the sink that works did not stand in")
	}
	a.awaitLog("a1.sinks.k2: unhealthy")

	must(t, os.Remove(w.path("spare")))
	rows := 0
	a.await("a row in the preferred sink", func() bool {
		rows++
		return a.deliverRow(w, fmt.Sprint("probe", rows)) == "spare"
	})
	a.edit(w, flow+"a1.sinks.k2.sink.rollInterval = 600\n")
	if a.deliverRow(w, "after a change of the sink") != "spare" {
		t.Error("the changed sink lost its place")
	}
	a.edit(w, groupFlow("type = failover", "priority.k1 = 5"))
	if a.deliverRow(w, "after a change of the group") != "out" {
		t.Error("the new priorities do not hold")
	}
	a.stop()
	if got := strings.Count(w.contents("out/*")+w.contents("spare/*"), "\n"); got != rows+3 {
		t.Errorf("%d rows arrived, want %d", got, rows+3)
	}
}

func TestAStandbyThatOnceFailedDoesNotKeepTheAgentUnhealthy(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", groupFlow("type = failover", "maxpenalty = 50"))
	unblock := w.blockOutput()
	w.write("spare", "a file where the folder should be")
	a := w.startMonitored()
	w.sendTCP("@PORT@", "row\n")
	a.awaitLog("a1.sinks.k2: unhealthy")
	w.expect(1, "status", "k1: delivery fails", "k2: delivery fails")

	unblock()
	w.awaitMetrics(a, "agent_healthy 1", `component_info{component="a1.sinks.k2",group="g",kind="sink",name="k2",type="file_roll"} 1`)
	w.expect(0, "status", "group g, standby\n", "k2 stands by for k1, and has not been tried since it failed: ")
	a.stop()
}

func TestLoadBalanceSharesBatchesAndPassesOverAFailedSink(t *testing.T) {
	t.Parallel()
	for _, selector := range []string{"ROUND_ROBIN", "random"} {
		w := newWorkspace(t)
		flow := groupFlow("type = load_balance", "backoff = true", "selector = "+selector)
		w.write("a.conf", flow)
		a := w.start("agent", "-f", "a.conf")
		used, rows := map[string]bool{}, 0
		a.await("rows in both sinks", func() bool {
			rows++
			used[a.deliverRow(w, fmt.Sprint("shared", rows))] = true
			return len(used) == 2
		})
		a.edit(w, flow+"a1.sinks.k2.sink.directory = @DIR@/a.conf/below\n")
		for i := range 6 {
			a.deliverRow(w, fmt.Sprint("alone", i))
		}
		a.stop()
		if got := strings.Count(w.contents("out/*")+w.contents("spare/*"), "\n"); got != rows+6 {
			t.Errorf("%s: %d rows arrived, want %d", selector, got, rows+6)
		}
	}
}

func TestMistakesInAGroupAreNamed(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for flow, want := range map[string]string{
		groupFlow("type = failower"):                                                       `did you mean "failover"?`,
		groupFlow("priority.k1 = 1"):                                                       "needs processor.type = failover or load_balance",
		groupFlow("type = failover", "priority.k1 = high"):                                 "a1.sinkgroups.g.processor.priority.k1",
		groupFlow("type = failover") + "a1.sinkgroups = g h\na1.sinkgroups.h.sinks = k1\n": `"k1" is in the group "g" already`,
	} {
		w.write("a.conf", flow)
		w.expect(2, "check -f a.conf", want)
	}
}

func TestTheLoadBalancingSelectorGivesEachChannelItsTurn(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", groupFlow("type = failover")+`a1.channels = c1 c2
a1.channels.c2.type = memory
a1.sinks.k2.channel = c2
a1.sources.r1.channels = c1 c2
a1.sources.r1.selector.type = load_balancing
`)
	a := w.start("agent", "-f", "a.conf")
	a.awaitLog("only those on one channel stand in for each other")
	w.sendTCP("@PORT@", "1\n2\n3\n4\n5\n")
	a.stop()
	w.expectContents("out/*", "1\n3\n5\n")
	w.expectContents("spare/*", "2\n4\n")
}
