package e2e

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
)

// The page is on the second port, and Flume's counters on the third.
const withPorts = "agent -f a.conf --state-dir state --log-level trace --http @PORT2@ " +
	"-Dflume.monitoring.type=http -Dflume.monitoring.bind=127.0.0.1 -Dflume.monitoring.port=@PORT3@"

var guardedRequests = []string{
	"GET /api/status", "GET /api/history", "GET /api/config", "GET /api/dead-letters", "GET /api/tap?component=a1.sources.r1",
	"POST /api/dead-letters/replay {}", "POST /api/dead-letters/purge {}",
}

// openRequest sends "METHOD PATH [BODY]" with headers of the form "Name: value".
func (w *workspace) openRequest(port, line string, headers ...string) *http.Response {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	w.t.Cleanup(cancel)
	words := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(ctx, words[0], "http://"+w.address(port)+words[1], strings.NewReader(words[2]))
	must(w.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(w.expand(header), ": ")
		request.Header.Set(name, value)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(w.t, err)
	return response
}

func (w *workspace) request(port, line string, headers ...string) (int, string) {
	w.t.Helper()
	response := w.openRequest(port, line, headers...)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(w.t, err)
	return response.StatusCode, string(body)
}

func (w *workspace) token() string { return strings.TrimSpace(w.read("state/token")) }

func (w *workspace) bearer() string { return "Authorization: Bearer " + w.token() }

func TestEventsAndChangesNeedTheTokenAndTheOwnOrigin(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", dating("yyyy"))
	a := w.start(strings.Fields(withPorts)...)
	w.sendTCP("@PORT@", "year private\n")
	a.awaitLog("the transform failed")

	for _, line := range guardedRequests {
		for want, attempts := range map[int][][]string{
			http.StatusUnauthorized: {nil, {"Authorization: Bearer "}, {w.bearer() + "x"}, {"Cookie: token=" + w.token()}},
			http.StatusForbidden: {
				{w.bearer(), "Origin: http://elsewhere.example"}, {w.bearer(), "Origin: null"}, {w.bearer(), "Origin: http://127.0.0.1:@PORT3@"},
				{w.bearer(), "Sec-Fetch-Site: cross-site"}, {w.bearer(), "Sec-Fetch-Site: same-site"},
			},
		} {
			for _, headers := range attempts {
				if code, body := w.request("@PORT2@", line, headers...); code != want || strings.Contains(body, "private") {
					t.Errorf("%s with %q: %d %s", line, headers, code, body)
				}
			}
		}
		if code, _ := w.request("@PORT3@", line, w.bearer()); code != http.StatusNotFound {
			t.Errorf("%s on the monitoring port: %d", line, code)
		}
	}
	for _, line := range []string{"GET /api/link", `POST /api/dead-letters/purge {"ids":[]}`, `POST /api/dead-letters/purge {"id":7}`, "POST /api/dead-letters/purge"} {
		if code, _ := w.request("@PORT2@", line, w.bearer()); code/100 != 4 {
			t.Errorf("%s: %d", line, code)
		}
	}
	if code, body := w.request("@PORT2@", "GET /api/dead-letters", w.bearer(), "Origin: http://127.0.0.1:@PORT2@"); code != http.StatusOK || !strings.Contains(body, `year private","size"`) {
		t.Errorf("the letter should have outlasted all that: %d %s", code, body)
	}

	token := w.token()
	a.stop()
	w.start(strings.Fields(withPorts)...).stop()
	info, err := os.Stat(w.path("state/token"))
	must(t, err)
	if w.token() != token || strings.Contains(a.log(), token) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token should last, stay out of the log and be private; its mode is %v", info.Mode())
	}
}

func TestNoEndpointShowsASecret(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.setenv("LABEL=swordfish-filter")
	w.setenv("DB_PASSWORD=swordfish-variable")
	w.write("a.conf", textFlow+intercepting("type = static; key = label; value = ${env['LABEL']}", "type = json")+`
a1.configfilters = env
a1.configfilters.env.type = env
a1.sources = r1 r2
a1.sources.r2.type = exec
a1.sources.r2.command = true ${env:DB_PASSWORD}
a1.sources.r2.channels = c1
a1.sinks.k1.type = http
a1.sinks.k1.endpoint = http://app:swordfish-login@127.0.0.1:@PORT4@/${env['LABEL']}?token=swordfish-query
`)
	a := w.start(strings.Fields(withPorts)...)
	tap := w.openRequest("@PORT2@", "GET /api/tap?component=a1.sources.r1.interceptors.i1", w.bearer())
	defer tap.Body.Close()
	w.sendTCP("@PORT@", "not JSON\n{}\n")
	a.awaitLog("unhealthy: delivery")
	shown, err := bufio.NewReader(tap.Body).ReadString('\n')
	must(t, err)

	for _, path := range []string{"/api/status", "/api/history", "/api/config", "/api/dead-letters", "/metrics", "/healthz", "/readyz"} {
		for _, accept := range []string{"Accept: */*", "Accept: text/plain;version=0.0.4"} {
			_, body := w.request("@PORT2@", "GET "+path, w.bearer(), accept)
			shown += body
		}
	}
	shown = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(shown)
	for _, want := range []string{`"label":"<secret>"},"body":"not JSON"`, `"key":"endpoint","value":"<secret>"`, `"key":"command","value":"<secret>"`, `"activity":"delivery"`, " a1.sinks.k1\n"} {
		if !strings.Contains(shown, want) {
			t.Errorf("the endpoints lack %s:\n%s", want, shown)
		}
	}
	for line := range strings.Lines(shown + a.log()) {
		if strings.Contains(line, "swordfish") {
			t.Errorf("a secret shows in %s", line)
		}
	}
}

func TestAPasswordShowsNeitherInAReasonNorWhereABodyIsCut(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.setenv("DB_PASSWORD=swordfish")
	w.write("a.conf", dating("yyyy")+"a1.sources.r1.max-line-length = 100000\na1.sinks.k1.sink.directory = @DIR@/out/${env:DB_PASSWORD}\n")
	w.blockOutput()
	a := w.start(strings.Fields(withPorts)...)
	w.sendTCP("@PORT@", "2020\n"+strings.Repeat("x", 64<<10-len("<swordfi"))+"swordfish and more\n")
	a.awaitLog("the transform failed")
	a.awaitLog("unhealthy: delivery")
	var letters string
	a.await("the letter", func() bool {
		_, letters = w.request("@PORT2@", "GET /api/dead-letters", w.bearer())
		return strings.Contains(letters, `xxx","size"`)
	})
	if shown := w.expect(1, "status --state-dir state", "out/<secret>").stdout + letters + a.log(); strings.Contains(shown, "swordf") {
		t.Errorf("the password shows in %s", strings.ReplaceAll(shown, "xx", ""))
	}
}

func TestHealthFollowsTheSinkAndReadinessTheAgent(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	w.write("out", "a file where the folder should be")
	a := w.start(strings.Fields(withPorts)...)
	answers := func(path string, want int, text string) {
		t.Helper()
		for _, port := range []string{"@PORT2@", "@PORT3@"} {
			a.await(path+" to say "+text, func() bool { code, body := w.request(port, "GET "+path); return code == want && body == text+"\n" })
		}
	}
	w.sendTCP("@PORT@", "one\n")
	answers("/healthz", http.StatusServiceUnavailable, "unhealthy: a1.sinks.k1")
	answers("/readyz", http.StatusOK, "ok")
	must(t, os.Remove(w.path("out")))
	answers("/healthz", http.StatusOK, "ok")
	a.stop()
}

func TestAPortForThePageThatIsTakenOrMistyped(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	taken, err := net.Listen("tcp", w.address("@PORT2@"))
	must(t, err)
	defer taken.Close()
	w.expect(1, "agent -f a.conf --http @PORT2@", "--http: ", "in use")
	w.expect(1, "agent -f a.conf -Dflume.monitoring.type=HTTP -Dflume.monitoring.bind=127.0.0.1 -Dflume.monitoring.port=@PORT2@", "flume.monitoring.port: ", "in use")
	w.expect(2, "agent -f a.conf --http localhost", "not a port or host:port")
	w.expect(2, "agent -f a.conf -Dflume.monitoring.type=http -Dflume.monitoring.port=70000", "is not a port")
}
