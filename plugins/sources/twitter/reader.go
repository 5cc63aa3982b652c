package twitter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/xapi"
)

const activity = "reading X's stream"

var errEnough = errors.New("maxPosts have been read")

// reader stays connected, and passes on the posts that match the source's rules.
type reader struct {
	client   xapi.Client
	tag      string
	rules    []string
	maxPosts int64
	stall    time.Duration
	setup    *component.Setup

	// connects keeps to X's 50 in 15 minutes, also when every connection is dropped at once.
	connects *rate.Limiter
	after    func(time.Duration) <-chan time.Time
	ruleIDs  []string
	read     int64
}

func newReader(client xapi.Client, tag string, rules []string, c *config, setup *component.Setup) *reader {
	return &reader{
		client: client, tag: tag, rules: rules, maxPosts: c.MaxPosts, stall: c.Stall, setup: setup,
		connects: rate.NewLimiter(rate.Every(15*time.Minute/25), 25), after: time.After,
	}
}

func (r *reader) run(ctx context.Context, posts chan<- *post) {
	var backoff xapi.Backoff
	for {
		err := r.connect(ctx, posts)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errEnough):
			r.setup.Log.Info("disconnected, having read maxPosts", "posts", r.read)
			return
		case errors.Is(err, xapi.ErrDropped):
			r.setup.Log.Warn("reconnecting; X does not send again what is posted meanwhile", "reason", err)
		default:
			r.setup.Health.Report(activity, err)
		}
		pause := backoff.After(err, time.Now())
		if _, isAnswer := errors.AsType[*xapi.StatusError](err); isAnswer || errors.Is(err, xapi.ErrDropped) {
			pause = max(pause, r.connects.Reserve().Delay())
		}
		select {
		case <-ctx.Done():
			return
		case <-r.after(pause):
		}
	}
}

// connect sets the rules each time, as someone may have removed them.
func (r *reader) connect(ctx context.Context, posts chan<- *post) (err error) {
	if r.ruleIDs, err = r.client.SetRules(ctx, r.tag, r.rules); err != nil {
		return err
	}
	connected := func() {
		r.setup.Health.Report(activity, nil)
		r.setup.Log.Info("connected", "rules", len(r.rules), "tag", r.tag)
	}
	return r.client.Stream(ctx, r.stall, connected, func(line []byte) error { return r.take(ctx, line, posts) })
}

func (r *reader) take(ctx context.Context, line []byte, posts chan<- *post) error {
	p := new(post)
	switch err := json.Unmarshal(line, p); {
	case err != nil:
		r.reject(ctx, line, err)
	case p.Data.ID == "":
		if farewell := r.client.Farewell(line); farewell != nil {
			return farewell
		}
		r.reject(ctx, line, errors.New("it has no data.id"))
	case slices.ContainsFunc(p.Rules, func(rule xapi.Rule) bool { return slices.Contains(r.ruleIDs, rule.ID) }):
		p.line = bytes.Clone(line)
		posts <- p
	default:
		r.setup.Counters.Get("of_other_rules").Add(1)
	}
	// Others' matches are billed too.
	if r.read++; r.read == r.maxPosts {
		return errEnough
	}
	return nil
}

func (r *reader) reject(ctx context.Context, line []byte, reason error) {
	var batch event.Batch
	batch.Add(time.Now().UnixMilli(), line)
	if err := r.setup.Reject(ctx, &batch, []component.Refusal{{Reason: "the line is not a post: " + reason.Error()}}); err != nil {
		r.setup.Log.Warn("a line that is not a post could not be kept", "reason", err)
	}
}
