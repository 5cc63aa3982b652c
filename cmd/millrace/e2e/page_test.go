//go:build integration

package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/millrace/millrace/core/sandbox/sandboxtest"
)

const (
	pageAgent = "agent -f a.conf --state-dir state --http 127.0.0.1:@PORT9@"

	steadyFlow = textFlow + `a1.sources = r1 r2
a1.sources.r2.type = stress
a1.sources.r2.size = 10
a1.sources.r2.maxEventsPerSecond = 200
a1.sources.r2.channels = c1
a1.channels.c1.capacity = 100
a1.channels.c1.transactionCapacity = 10
`
)

// withPage starts an agent on the file, and a browser that has not yet gone anywhere.
func (w *workspace) withPage(conf string) (*agent, *browser) {
	w.t.Helper()
	w.write("a.conf", conf)
	a := w.start(strings.Fields(pageAgent)...)
	return a, newBrowser(w.t, "http://"+w.address("@PORT9@"))
}

func nodeOf(path string) string { return `.node[data-path="a1.` + path + `"]` }

func TestThePageShowsWhyDataStandsAndThenThatItFlows(t *testing.T) {
	w := newWorkspace(t)
	unblock := w.blockOutput()
	// An operator's own token, as from "openssl rand -base64", is escaped in the link.
	w.write("state/token", "an+own/token&with%41#signs==\n")
	_, b := w.withPage(steadyFlow)
	b.open(strings.TrimPrefix(strings.TrimSpace(w.expect(0, "status --link --state-dir state").stdout), b.origin+"/"))

	b.awaitText("#verdict", "Data is not flowing")
	b.awaitText("#reasons li:first-child", "k1 fails at delivery")
	b.awaitText("#reasons li:first-child", "not a directory")
	b.awaitText("#reasons li", "c1 is full")
	b.awaitText(nodeOf("channels.c1"), "100%")
	b.await(`document.querySelector('.wire[data-state="blocked"]')`)

	unblock()
	b.await(`document.querySelector("#verdict").textContent === "Data is flowing"`)
	b.await(`parseFloat(document.querySelector(%q).textContent) > 0`, nodeOf("sinks.k1")+" .rate")
	b.await(`document.querySelectorAll('.wire[data-state="moving"]').length === 2`)
	b.awaitText(nodeOf("sources.r1"), "0/s")

	// The totals and the chart go on by themselves.
	b.click(nodeOf("sinks.k1"))
	b.awaitText("#inspector h2", "k1")
	for _, reading := range []string{`querySelector(".facts dd").textContent`, `querySelector(".chart .line").getAttribute("d")`} {
		b.await(`window.before = document.%s`, reading)
		b.await(`window.before !== document.%s`, reading)
	}
}

func TestThePageShowsASwapAndBothSidesOfATransform(t *testing.T) {
	w := newWorkspace(t)
	first, second := sandboxtest.Stamp("v", "1"), sandboxtest.Stamp("v", "2")
	w.writeBytes("m.wasm", first)
	_, b := w.withPage(textFlow + intercepting("type = wasm; module = m.wasm"))
	b.open("#view=modules&token=" + w.token())
	b.awaitText(".view", "No swaps yet")

	w.replace("m.wasm", second)
	for _, module := range [][]byte{first, second} {
		b.awaitText("#swaps", fmt.Sprintf("%.6x", sha256.Sum256(module)))
	}

	b.click("#tab-live")
	b.awaitText("#tap-state", "Live")
	const markup = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	w.sendTCP("@PORT@", markup+"\x1b[31m\u202egnp.exe\n")
	for _, side := range []string{"#side-in", "#side-out"} {
		b.awaitText(side+" .body", markup+`\x1B[31m\u{202E}gnp.exe`)
	}
	b.awaitText("#side-out [data-new]", "v=2")
	b.await(`!window.ran && !document.querySelector("main script, main img, #side-in .chip")`)
}

func TestThePageReplaysAndDeletesDeadLetters(t *testing.T) {
	w := newWorkspace(t)
	a, b := w.withPage(dating("yyyy"))
	b.open("#token=" + w.token())
	b.awaitText("#verdict", "No data is arriving")
	w.sendTCP("@PORT@", "2002-02\nscript>window.ran = true</script>\n2003-03\n")
	b.awaitText("#reasons", "r1 › i2 is making dead letters")
	b.click("#reasons a")
	b.awaitText("#letter-2 .body", "<script>window.ran = true</script>")
	b.await(`!window.ran && !document.querySelector("main script")`)

	a.edit(w, dating("yyyy-MM"))
	b.tabTo("#letter-1 .replay")
	b.press(kb.Enter)
	b.awaitText("#outcome", "Replayed 1 letter.")
	b.await(`!document.querySelector("#letter-1")`)

	b.click(`[aria-label="Delete letter 2"]`)
	b.awaitFocus("dialog button:not(#confirm)")
	b.press(kb.Escape)
	b.await(`!document.querySelector("dialog")`)
	w.expectLetters("--state-dir state", "<script>window.ran = true</script>", "<2003-03")
	b.click(`[aria-label="Delete letter 2"]`)
	b.click("#confirm")
	b.awaitText("#outcome", "Deleted letter 2.")

	b.click("#replay-all")
	b.click("#confirm")
	b.awaitText("#letters", "No dead letters")
	w.expectContents("out/*", "<2002-02>\n<2003-03>\n")
}

func TestThePageAsksForItsTokenAndOutlastsARestart(t *testing.T) {
	w := newWorkspace(t)
	a, b := w.withPage(textFlow)
	b.excuse("401")
	b.open("")
	for _, wrong := range []string{"wrong", "wröng…"} {
		b.awaitFocus("#token")
		b.press(wrong + kb.Enter)
		b.await(`sessionStorage.length === 0`)
		b.awaitText("#sign-in [role=alert]", "refused that token")
	}
	b.awaitFocus("#token")
	b.press(" " + w.token() + " " + kb.Enter)
	b.awaitText("#verdict", "No data is arriving")

	b.click("#sign-out")
	b.await(`document.querySelector("#token") && sessionStorage.length === 0`)
	b.await(`location.hash = "token=%s"`, w.token())
	b.await(`document.querySelector("#verdict") && location.href === %q && localStorage.length === 0`, b.origin+"/")
	b.do(chromedp.Reload())
	b.click("#tab-live")
	b.awaitText("#tap-state", "Live")

	b.excuse("net::ERR_", "503")
	a.stop()
	b.awaitText("#verdict", "No contact with the agent")
	w.start(strings.Fields(pageAgent)...)
	b.awaitText("#verdict", "No data is arriving")
	b.awaitText("#tap-state", "Live")
	w.sendTCP("@PORT@", "back again\n")
	b.awaitText("#side-out", "back again")
}

// thirtyComponents has five flows, each of a source, two interceptors, a channel and two sinks.
func thirtyComponents() string {
	conf := "a1.sources = r1 r2 r3 r4 r5\na1.channels = c1 c2 c3 c4 c5\na1.sinks = h1 h2 h3 h4 h5 k1 k2 k3 k4 k5\n"
	for n := range 5 {
		conf += strings.ReplaceAll(`a1.sources.r#.type = netcat
a1.sources.r#.bind = 127.0.0.1
a1.sources.r#.port = @PORT#@
a1.sources.r#.channels = c#
a1.sources.r#.interceptors = i1 an_interceptor_whose_name_goes_on_and_on_and_on_and_on
a1.sources.r#.interceptors.i1.type = timestamp
a1.sources.r#.interceptors.an_interceptor_whose_name_goes_on_and_on_and_on_and_on.type = static
a1.channels.c#.type = memory
a1.sinks.h#.type = http
a1.sinks.h#.endpoint = http://user:hunter2@127.0.0.1:@PORT8@/
a1.sinks.h#.channel = c#
a1.sinks.k#.type = null
a1.sinks.k#.channel = c#
`, "#", fmt.Sprint(n+1))
	}
	return conf
}

func TestThePageHoldsThirtyComponentsByKeyboardAtAnyWidthInBothThemes(t *testing.T) {
	w := newWorkspace(t)
	_, b := w.withPage(thirtyComponents())
	b.open("#token=" + w.token())
	b.await(`document.querySelectorAll(".node").length === 30 && document.querySelectorAll(".wire").length === 15`)

	b.tabTo(nodeOf("sources.r1"))
	for _, step := range [][2]string{{kb.ArrowDown, "sources.r1.interceptors.i1"}, {kb.ArrowRight, "channels.c1"}, {kb.ArrowDown, "channels.c2"}} {
		b.press(step[0])
		b.awaitFocus(nodeOf(step[1]))
	}
	b.press(kb.Enter)
	b.awaitText("#inspector h2", "c2")
	b.awaitFocus(nodeOf("channels.c2"))
	b.press(kb.Escape)
	b.awaitText("#inspector h2", "Whole agent")

	b.tabTo("#tab-config")
	b.press(kb.Enter)
	b.tabTo("#search")
	b.press("h3.endpoint")
	b.await(`document.querySelectorAll(".settings div").length === 1`)
	b.awaitText(".settings dd", "<secret>")

	for _, width := range []int64{1400, 800, 360} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, view := range []string{"table", "live", "modules", "letters", "config", "flow"} {
			b.click("#tab-" + view)
			b.await(`document.querySelector("#view-%s") && document.documentElement.scrollWidth <= innerWidth`, view)
		}
		b.await(`[...document.querySelectorAll(".node")].map(e => e.getBoundingClientRect()).every((a, i, boxes) =>
			boxes.slice(0, i).every(b => a.left >= b.right || a.top + 1 >= b.bottom))`)
	}

	const isDark = `parseInt(getComputedStyle(document.body).backgroundColor.slice("rgb(".length)) < 128`
	b.await(`!(%s)`, isDark)
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	})
	must(t, err)
	b.await(isDark)
	b.click("#theme")
	b.await(`!(%s)`, isDark)
}
