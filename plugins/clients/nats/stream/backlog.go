package stream

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/status"
)

// Backlog asks the server what the stream holds for all its consumers. The server counts
// messages, which are batches, so the number of events is not known.
func (s *Stream) Backlog(ctx context.Context) (backlog status.Backlog, known bool) {
	// Going through ready would inspect, and hold up those that publish.
	l := s.lastReady.Load()
	if l == nil {
		return backlog, false
	}
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	stream, err := l.js.Stream(ctx, s.settings.Name)
	if err != nil {
		return backlog, false
	}
	config, state := stream.CachedInfo().Config, stream.CachedInfo().State
	backlog.Events, backlog.Bytes = -1, int64(state.Bytes)
	backlog.Fill = max(component.Fill(backlog.Bytes, config.MaxBytes), component.Fill(int64(state.Msgs), config.MaxMsgs))
	// Under limits, the first message may have been delivered long ago.
	if state.Msgs > 0 && config.Retention != jetstream.LimitsPolicy {
		backlog.Oldest = state.FirstTime
	}
	return backlog, true
}
