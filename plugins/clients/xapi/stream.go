package xapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/millrace/millrace/core/event"
)

const streamPath = "/2/tweets/search/stream" +
	"?expansions=author_id,attachments.media_keys" +
	"&tweet.fields=created_at,lang,entities,public_metrics,referenced_tweets,in_reply_to_user_id" +
	"&user.fields=description,location,public_metrics&media.fields=url"

// ErrDropped is the end of a connection that had worked.
var ErrDropped = errors.New("the stream was dropped")

// Stream connects, calls connected, and then take with each line that is not a heartbeat. A line
// is valid for the call. It ends with ErrDropped, a failure to connect, or the error of take.
func (c *Client) Stream(ctx context.Context, stall time.Duration, connected func(), take func(line []byte) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("it has stalled: nothing came for %v", stall)) })
	defer watchdog.Stop()
	body, err := c.open(ctx, streamPath, nil)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer body.Close()
	connected()

	lines := bufio.NewScanner(body)
	lines.Buffer(nil, event.MaxFromNetwork)
	lines.Split(wholeLines)
	for lines.Scan() {
		// Waiting for the channels is not a stall.
		watchdog.Stop()
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := take(line); err != nil {
				return err
			}
		}
		watchdog.Reset(stall)
	}
	return fmt.Errorf("%w: %w", ErrDropped, cmp.Or(context.Cause(ctx), lines.Err(), errors.New("the server closed it")))
}

// wholeLines never takes what a drop has cut off for a line.
func wholeLines(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }

// Farewell returns ErrDropped with X's words if the line is what X says before it disconnects.
// Ask it only of a line that holds no post, since a post may have errors too, about its expansions.
func (c *Client) Farewell(line []byte) error {
	var notice problem
	if json.Unmarshal(line, &notice) != nil || notice.String() == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrDropped, c.quote(notice))
}

// Backoff gives the pauses that X asks for. The zero value is ready for use.
type Backoff struct{ network, status, limit time.Duration }

// After returns how long to wait after a failure.
func (b *Backoff) After(err error, now time.Time) time.Duration {
	// X's windows are 15 minutes long, but its monthly cap ends later.
	const longestReset = time.Hour
	refusal, isRefusal := errors.AsType[*StatusError](err)
	switch {
	case errors.Is(err, ErrDropped):
		*b = Backoff{}
		return 0
	case !isRefusal:
		b.network = min(b.network+250*time.Millisecond, 16*time.Second)
		return b.network
	case refusal.Status == http.StatusTooManyRequests:
		b.limit = min(max(2*b.limit, time.Minute), 16*time.Minute)
		return max(b.limit, min(refusal.Reset.Sub(now), longestReset))
	}
	b.status = min(max(2*b.status, 5*time.Second), 320*time.Second)
	return b.status
}
