//go:build integration

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// A browser is headless Chromium with one tab. Its test fails if the page asks for anything
// outside the agent's origin, or writes an error to the console.
type browser struct {
	t      *testing.T
	tab    context.Context //nolint:containedctx // chromedp's handle of a tab
	origin string

	mu sync.Mutex
	// excused are parts of the console's messages that the test provokes.
	excused []string
}

func newBrowser(t *testing.T, origin string) *browser {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU,
		chromedp.StartTimeout(patience),
		chromedp.WindowSize(1400, 900),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-domain-reliability", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-pings", true),
		chromedp.Flag("no-proxy-server", true),
		// Whatever the switches leave running finds no host but this one.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE "+loopback),
		// Drawn in software, the moving links would take a core from the agent.
		chromedp.Flag("force-prefers-reduced-motion", true),
	})
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	b := &browser{t: t, tab: tab, origin: origin}
	var watchers sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		watchers.Wait()
	})
	if err := chromedp.Do(tab); err != nil {
		t.Fatalf("starting Chromium, which must be on the PATH: %v", err)
	}

	messages, requests := chromedp.Console(tab), chromedp.Events(tab, network.RequestWillBeSent)
	watchers.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type != "debug" && !b.isExcused(message.Text) {
				t.Errorf("in the console: %s", message)
			}
		}
	})
	watchers.Go(func() {
		asked := 0
		for request, err := range requests {
			if err != nil {
				break
			}
			if asked++; !strings.HasPrefix(request.Request.URL, origin+"/") {
				t.Errorf("the page asked for %s", request.Request.URL)
			}
		}
		if asked == 0 {
			t.Error("no request was seen, so none was checked")
		}
	})
	return b
}

func (b *browser) excuse(messages ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.excused = append(b.excused, messages...)
}

func (b *browser) isExcused(message string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.excused, func(part string) bool { return strings.Contains(message, part) })
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func (b *browser) open(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + "/" + fragment))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// await fails the test unless the JavaScript expression comes true.
func (b *browser) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	ctx, cancel := context.WithTimeout(b.tab, 2*patience)
	defer cancel()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * pollInterval) {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("gave up waiting for %s (%v); the page says:\n%s", condition, err, text)
		}
	}
}

// awaitText waits for an element that matches the selector and holds the text.
func (b *browser) awaitText(selector, text string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
}

func (b *browser) awaitFocus(selector string) {
	b.t.Helper()
	b.await("document.activeElement.matches(%q)", selector)
}

// click finds and clicks in one step, since a drawing may move the element between two.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.await("(e => (e?.click(), e))(document.querySelector(%q))", selector)
}

// tabTo presses Tab until the focus is on a match of the selector.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	b.await("document.querySelector(%q)", selector)
	for range 100 {
		b.press("\t")
		there, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%q)", selector)))
		if must(b.t, err); there {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %s", selector)
}
