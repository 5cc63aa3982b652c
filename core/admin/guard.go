package admin

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	tokenFile    = "token"
	minTokenSize = 16

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)

// loadToken makes a token if the state folder has none. Deleting the file revokes it at the next start.
func loadToken(stateDir string) (string, error) {
	path := filepath.Join(stateDir, tokenFile)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	switch {
	case token == "":
		token = rand.Text()
		// A file that a crash left empty is made anew, so that it is private too.
		return token, errors.Join(os.RemoveAll(path), os.WriteFile(path, []byte(token+"\n"), 0o600))
	case len(token) < minTokenSize || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("%s must hold one word of at least %d ASCII characters; delete it to get a new token", path, minTokenSize)
	}
	return token, nil
}

// linkTo puts the token in the fragment, which a browser sends to no one.
func linkTo(address *net.TCPAddr, token string) string {
	reachable := *address
	if reachable.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + reachable.String() + "/#token=" + url.QueryEscape(token)
}

// guard lets through only requests that have the token, and that no other site's page made.
// The token travels in a header and never in a cookie, so a browser does not add it by itself.
func guard(token string, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The check passes every GET, but here reading needs it as much as writing.
		probe := *r
		probe.Method = http.MethodPost
		if origins.Check(&probe) != nil {
			http.Error(w, "requests from other sites are refused", http.StatusForbidden)
			return
		}
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, `this needs the agent's token; "millrace status --link" gives it`, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
