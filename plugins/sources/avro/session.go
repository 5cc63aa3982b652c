package avro

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/listener"
	"github.com/millrace/millrace/plugins/formats/avrorpc"
)

// session serves one connection.
type session struct {
	*source
	conn   *listener.Conn
	host   netip.Addr
	calls  *avrorpc.Responder
	intake component.Intake
}

func (s *source) serve(ctx context.Context, conn *listener.Conn, intake component.Intake) {
	defer conn.Close()
	peer := &session{source: s, conn: conn, host: hostOf(conn.RemoteAddr()), intake: intake}
	if rule := s.filter.denial(ctx, net.DefaultResolver, peer.host, hostOf(conn.LocalAddr())); rule != "" {
		peer.report("connections_refused", "refused a connection", "ipFilterRules has "+rule)
		return
	}
	defer conn.Linger()
	share := s.budget.Share()
	defer share.Release()
	peer.calls = avrorpc.NewResponder(conn, s.options, share)
	for {
		if err := peer.calls.Await(); err != nil {
			if !errors.Is(err, io.EOF) && ctx.Err() == nil {
				peer.report("connections_refused", "refused a connection", err.Error())
			}
			return
		}
		// A peer that keeps calling must not keep the agent from stopping.
		if !peer.relay(ctx) || ctx.Err() != nil {
			return
		}
	}
}

func hostOf(address net.Addr) netip.Addr {
	return address.(*net.TCPAddr).AddrPort().Addr().Unmap().WithZone("")
}

// relay takes in the calls that are at hand, and reports whether the connection goes on.
func (s *session) relay(ctx context.Context) bool {
	batch := event.NewBatch()
	defer batch.Release()
	problem := s.calls.Receive(batch)
	answerErr := s.calls.Answer(batch.Len() == 0 || s.send(batch))
	if problem == nil {
		return answerErr == nil
	}
	reason := problem.Error()
	switch {
	case errors.Is(problem, avrorpc.ErrEventTooLarge):
		reason = s.config.EventTooLarge()
	case errors.Is(problem, avrorpc.ErrNoRoom):
		reason = s.config.BuffersFull()
	case errors.Is(problem, io.ErrUnexpectedEOF):
		reason = "the connection ended within a call"
	case errors.Is(problem, os.ErrDeadlineExceeded) && ctx.Err() != nil:
		reason = "the agent is stopping; send the call again"
	case errors.Is(problem, os.ErrDeadlineExceeded):
		reason = "the call " + listener.TooSlow(s.config.Timeout, "request-timeout")
	}
	s.report("calls_refused", "refused a call", reason)
	_ = s.calls.Refuse(reason) // A peer that has gone needs no reason.
	return false
}

func (s *session) send(batch *event.Batch) bool {
	if !s.queue.enter(s, s.config.KeepAlive) {
		s.setup.Counters.Get("calls_failed").Add(1)
		return false
	}
	defer s.queue.leave(s)
	return s.intake.Send(batch, nil) == nil
}

func (s *session) report(counter, message, reason string) {
	s.setup.Counters.Get(counter).Add(1)
	s.warnings.Do(func() { s.setup.Log.Warn(message, "peer", s.conn.RemoteAddr().String(), "reason", reason) })
}
