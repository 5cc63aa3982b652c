package xapi

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestKeywordsStayText(t *testing.T) {
	got := KeywordRules([]string{"Hadoop", " big data ", "", "#spark", "-no", "from:x", `a")`, "OR", "café", "@"})
	if want := `Hadoop OR (big data) OR #spark OR "-no" OR "from:x" OR "a\")" OR "OR" OR café OR "@"`; len(got) != 1 || got[0] != want {
		t.Errorf("got %q", got)
	}
	many := KeywordRules(strings.Fields(strings.Repeat("keyword ", 200)))
	if joined := strings.Join(many, " OR "); len(many) != 3 || len(many[0]) > MaxRuleLength || strings.Count(joined, "keyword") != 200 {
		t.Errorf("got %q", many)
	}
}

func TestPausesAreThoseThatXAsksFor(t *testing.T) {
	now := time.Now()
	for want, err := range map[string]error{
		"[250ms 500ms 750ms] 16s":       errors.New("no route"),
		"[5s 10s 20s] 5m20s":            &StatusError{Status: 503},
		"[1m0s 2m0s 4m0s] 16m0s":        &StatusError{Status: 429},
		"[3m0s 3m0s 4m0s] 16m0s":        &StatusError{Status: 429, Reset: now.Add(3 * time.Minute)},
		"[0s 0s 0s] 0s":                 ErrDropped,
		"[1h0m0s 1h0m0s 1h0m0s] 1h0m0s": &StatusError{Status: 429, Reset: now.AddDate(0, 1, 0)},
	} {
		var backoff Backoff
		var pauses []time.Duration
		for range 100 {
			pauses = append(pauses, backoff.After(err, now))
		}
		if got := fmt.Sprint(pauses[:3], pauses[99]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if backoff.After(ErrDropped, now); backoff.After(err, now) != pauses[0] {
			t.Errorf("%s: a connection that worked does not reset the pause", want)
		}
	}
}

func TestAStalledConnectionIsNotUsedAgain(t *testing.T) {
	// It speaks HTTP/2 to a client that offers it.
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RemoteAddr+"\r\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	trusting := &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.RootCAs.AddCert(server.Certificate())
	web.Transport.(*http.Transport).TLSClientConfig = trusting

	client, addresses := Client{BaseURL: server.URL, Token: "token"}, []string(nil)
	for deadline := time.Now().Add(time.Minute); len(addresses) < 2 && time.Now().Before(deadline); {
		_ = client.Stream(t.Context(), 200*time.Millisecond, func() {}, func(line []byte) error {
			addresses = append(addresses, string(line))
			return nil
		})
	}
	if len(addresses) < 2 || addresses[0] == addresses[1] {
		t.Errorf("the streams came from %q", addresses)
	}
}
