package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/status"
)

// patience is how long a question may take that the agent answers from memory.
const patience = 10 * time.Second

// Client reaches the agent that is running on a state folder.
type Client struct{ StateDir string }

// Knock connects and asks nothing, so it does not wait for an agent that hangs.
func (c Client) Knock() error {
	connection, err := atSocket(c.StateDir, net.Dial)
	if err != nil {
		return err
	}
	return connection.Close()
}

// Status is agent.Agent's.
func (c Client) Status() (now status.Agent, err error) {
	err = c.ask(statusPath, &now)
	return now, err
}

// Link leads to the page, and holds its token.
func (c Client) Link() (link string, err error) {
	err = c.ask(linkPath, &link)
	return link, err
}

// Replay is agent.Agent's.
func (c Client) Replay(selection deadletter.Selection, at string) (replayed agent.Replayed, err error) {
	err = c.call(context.Background(), http.MethodPost, replayPath, lettersRequest{selection, at}, &replayed)
	return replayed, err
}

// Purge is agent.Agent's.
func (c Client) Purge(selection deadletter.Selection) error {
	return c.call(context.Background(), http.MethodPost, purgePath, lettersRequest{Selection: selection}, new(any))
}

// Tap yields up to rate events a second from each side of a component. It ends without an
// error when ctx does, or when the agent stops.
func (c Client) Tap(ctx context.Context, path string, sides []string, rate int) iter.Seq2[status.Sample, error] {
	return func(yield func(status.Sample, error) bool) {
		query := url.Values{"component": {path}, "side": sides, "rate": {strconv.Itoa(rate)}}
		body, err := c.open(ctx, http.MethodGet, tapPath+"?"+query.Encode(), nil)
		if err == nil {
			defer body.Close()
		}
		for decoder := json.NewDecoder(body); err == nil; {
			var sample status.Sample
			if err = decoder.Decode(&sample); err == nil && !yield(sample, nil) {
				return
			}
		}
		if ctx.Err() == nil && !errors.Is(err, io.EOF) {
			yield(status.Sample{}, err)
		}
	}
}

func (c Client) ask(path string, answer any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return c.call(ctx, http.MethodGet, path, nil, answer)
}

func (c Client) call(ctx context.Context, method, path string, request, answer any) error {
	body, err := c.open(ctx, method, path, request)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(answer)
}

func (c Client) open(ctx context.Context, method, path string, request any) (io.ReadCloser, error) {
	var content bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&content).Encode(request); err != nil {
			return nil, err
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, "http://agent"+path, &content)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return atSocket(c.StateDir, net.Dial) },
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(outgoing)
	if err != nil {
		return nil, fmt.Errorf("the agent holds %s but does not answer; it may be starting or stopping (%w)", c.StateDir, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		message, _ := io.ReadAll(response.Body)
		return nil, errors.New(string(bytes.TrimSpace(message)))
	}
	return response.Body, nil
}
