// Package xapi is a client of the filtered stream in version 2 of X's API: its token, its rules,
// the stream itself, and the pauses that X asks for between attempts.
package xapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	callTimeout   = 30 * time.Second
	maxAnswerSize = 4 << 20
)

// Client acts as one app. It is for one goroutine at a time.
type Client struct {
	BaseURL string
	// Token is the bearer token. Without it, one is fetched with Key and Secret.
	Token, Key, Secret string

	fetched string
}

var web = http.Client{
	// Redirects are not followed, so that the credentials reach one host only.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	// Each request has its own connection. Over HTTP/2 a stalled stream would otherwise be
	// replaced by another on the same dead connection.
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, DisableKeepAlives: true},
}

// StatusError is an answer other than success.
type StatusError struct {
	Status int
	// Reset is when a rate limit ends, if X says so.
	Reset   time.Time
	message string
}

func (e *StatusError) Error() string { return e.message }

// problem has the members of all of X's forms of an error.
type problem struct {
	Title, Detail, Message, Reason string
	Value                          string
	Details                        []string
	ConnectionIssue                string `json:"connection_issue"`
	Errors                         []problem
}

func (p problem) String() string {
	parts := append([]string{p.Title, p.ConnectionIssue, p.Reason, p.Value, p.Detail, p.Message}, p.Details...)
	for _, inner := range p.Errors {
		parts = append(parts, inner.String())
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// quote puts X's own words into a message, without the secrets that they may repeat.
func (c *Client) quote(p problem) string {
	text := p.String()
	for _, secret := range []string{c.Token, c.fetched, c.Secret, c.Key} {
		if secret != "" {
			text = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(text)
		}
	}
	return fmt.Sprintf("%.500q", text)
}

func (c *Client) refusal(response *http.Response, forToken bool) error {
	var p problem
	_ = json.NewDecoder(io.LimitReader(response.Body, maxAnswerSize)).Decode(&p) // A proxy's page has nothing to quote.
	refusal := &StatusError{Status: response.StatusCode, message: fmt.Sprintf("X answers %d %s", response.StatusCode, c.quote(p))}
	if seconds, err := strconv.ParseInt(response.Header.Get("X-Rate-Limit-Reset"), 10, 64); err == nil {
		refusal.Reset = time.Unix(seconds, 0)
	}
	switch status := response.StatusCode; {
	case forToken && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		refusal.message += "; consumerKey and consumerSecret are not an app's present API key and secret"
	case status == http.StatusUnauthorized:
		refusal.message += "; the bearer token is wrong or has been revoked"
		c.fetched = ""
	case status == http.StatusPaymentRequired:
		refusal.message += "; the app's account has no credits left"
	case status == http.StatusForbidden:
		refusal.message += "; the app must belong to a project whose plan includes the filtered stream"
	case p.ConnectionIssue == "TooManyConnections":
		refusal.message += "; an app may have one stream, and something else has this app's"
	}
	return refusal
}

// send returns the body of a successful answer.
func (c *Client) send(request *http.Request, forToken bool) (io.ReadCloser, error) {
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, c.refusal(response, forToken)
	}
	return response.Body, nil
}

func (c *Client) fetchToken(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL+"/oauth2/token", strings.NewReader("grant_type=client_credentials"))
	if err != nil {
		return err
	}
	request.SetBasicAuth(url.QueryEscape(c.Key), url.QueryEscape(c.Secret))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=UTF-8")
	body, err := c.send(request, true)
	if err != nil {
		return err
	}
	var answer struct {
		Token string `json:"access_token"`
	}
	if decode(body, &answer) != nil || answer.Token == "" {
		return errors.New("the answer to the request for a token holds none")
	}
	c.fetched = answer.Token
	return nil
}

// open posts content as JSON, or without any gets the path.
func (c *Client) open(ctx context.Context, path string, content any) (io.ReadCloser, error) {
	if c.Token == "" && c.fetched == "" {
		if err := c.fetchToken(ctx); err != nil {
			return nil, err
		}
	}
	method, encoded := http.MethodGet, []byte(nil)
	if content != nil {
		method = http.MethodPost
		encoded, _ = json.Marshal(content) // It is made of strings.
	}
	request, err := http.NewRequestWithContext(ctx, method, c.BaseURL+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+cmp.Or(c.Token, c.fetched))
	request.Header.Set("Content-Type", "application/json")
	return c.send(request, false)
}

func (c *Client) call(ctx context.Context, path string, content, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := c.open(ctx, path, content)
	if err != nil {
		return err
	}
	return decode(body, answer)
}

func decode(body io.ReadCloser, answer any) error {
	defer body.Close()
	return json.NewDecoder(io.LimitReader(body, maxAnswerSize)).Decode(answer)
}
