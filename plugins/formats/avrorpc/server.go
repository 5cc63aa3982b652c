package avrorpc

import (
	"bufio"
	"crypto/md5"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/listener"
	"github.com/millrace/millrace/plugins/formats/avrodata"
)

const (
	readBufferSize = 16 << 10
	maxGathered    = 256
	// answerTimeout keeps a peer that does not read its answers from holding up a stop.
	answerTimeout = 5 * time.Second
)

// ServerOptions describe a source's end of a connection.
type ServerOptions struct {
	// TLS is nil for none.
	TLS     *tls.Config
	Deflate bool
	Limits
	// Timeout is how long a peer may take over a TLS handshake, or fall behind within a call.
	Timeout time.Duration
}

// Responder reads the calls of one connection, and answers them in order.
type Responder struct {
	options ServerOptions
	socket  *paced
	// stream is the socket under its layers, from the peer's first bytes on.
	stream net.Conn
	reader eventReader
	// acquainted is whether a handshake has succeeded.
	acquainted bool
	// unanswered are sound calls, and broken is the one that made Receive fail.
	unanswered []call
	broken     *call
	scratch    []byte
}

// call is what its answer needs of it.
type call struct {
	serial    uint32
	handshake []byte
	hasEvents bool
}

// paced is a connection whose reads time out while the peer owes the rest of a call.
type paced struct {
	net.Conn
	isTimed bool
	pace    listener.Pace
}

func (c *paced) Read(p []byte) (int, error) {
	if !c.isTimed {
		return c.Conn.Read(p)
	}
	_ = c.SetReadDeadline(c.pace.Deadline(time.Now())) // On a closed connection the read fails too.
	n, err := c.Conn.Read(p)
	c.pace.Took(n, time.Now())
	return n, err
}

// NewResponder returns a Responder that keeps the events that it holds within room.
func NewResponder(conn net.Conn, options ServerOptions, room Room) *Responder {
	return &Responder{options: options, socket: &paced{Conn: conn}, reader: eventReader{limits: options.Limits, room: room}}
}

// Await waits for the start of a call. It returns io.EOF if the peer left between calls, or
// a deadline that the connection's owner set has passed.
func (r *Responder) Await() error {
	if r.stream == nil {
		if err := r.addLayers(); err != nil {
			return err
		}
	}
	r.socket.isTimed = false
	_ = r.socket.SetReadDeadline(time.Time{}) // On a closed connection the read fails too.
	_, err := r.reader.source.Peek(1)
	r.socket.isTimed, r.socket.pace = r.options.Timeout > 0, listener.NewPace(r.options.Timeout)
	if hasLeft(err) {
		return io.EOF
	}
	return err
}

// hasLeft allows for peers that close without ending their zlib stream, or with a reset.
func hasLeft(err error) bool {
	failure, _ := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, os.ErrDeadlineExceeded) ||
		failure != nil && (failure.Op == "read" || failure.Op == "write")
}

func (r *Responder) addLayers() error {
	socket := peekable{r.socket, bufio.NewReaderSize(r.socket, 16)}
	start, err := socket.Peek(2)
	if err != nil {
		return io.EOF
	}
	useTLS, useDeflate := r.options.TLS != nil, r.options.Deflate
	isTLS, isDeflate := startsTLS(start), startsZlib(start)
	var stream net.Conn = socket
	switch {
	case isTLS && !useTLS:
		return errors.New("the peer speaks TLS, but this source does not have ssl = true")
	case isDeflate && !useDeflate:
		return errors.New("the peer compresses, but this source does not have compression-type = deflate")
	case useTLS && !isTLS && !isDeflate:
		return errors.New("the peer does not speak TLS, but this source has ssl = true")
	case useTLS && isDeflate:
		stream, useDeflate = &deflated{Conn: stream}, false
	case useDeflate && !useTLS && !isDeflate:
		return errors.New("the peer does not compress, but this source has compression-type = deflate")
	}
	if useTLS {
		secured, deadline := tls.Server(stream, sparingOldFlume(r.options.TLS)), time.Now().Add(r.options.Timeout)
		if err := errors.Join(socket.SetReadDeadline(deadline), socket.SetWriteDeadline(deadline), secured.Handshake()); err != nil {
			return fmt.Errorf("TLS handshake: %w", err)
		}
		stream = secured
	}
	if useDeflate {
		stream = &deflated{Conn: stream}
	}
	r.stream, r.reader.source = stream, bufio.NewReaderSize(stream, readBufferSize)
	return nil
}

// Receive follows Await. It adds to the batch the events of one call, and of any further
// calls that are at hand. After an error the batch holds those of the sound calls before it,
// and the connection is good only for Answer and Refuse.
func (r *Responder) Receive(batch *event.Batch) error {
	for now := time.Now().UnixMilli(); ; {
		before := batch.Len()
		c := r.readCall(batch, now)
		if err := r.reader.err; err != nil {
			batch.Truncate(before)
			r.broken = new(c)
			if errors.Is(err, errFrameTooLarge) {
				return ErrNoRoom
			}
			return err
		}
		r.unanswered = append(r.unanswered, c)
		// Gathering calls must not use up the room that each would have had alone, nor
		// pile up answers, for which there is none.
		if !r.reader.ready() || r.reader.used > r.options.MaxBufferedBytes/1024 || !r.acquainted || len(r.unanswered) == maxGathered {
			return nil
		}
	}
}

func (r *Responder) readCall(batch *event.Batch, now int64) call {
	in := &r.reader
	c := call{serial: in.begin(min(r.options.MaxBufferedBytes, math.MaxInt64-maxText) + maxText)}
	if !r.acquainted {
		if c.handshake = r.readHandshake(); !r.acquainted {
			in.skipRest() // The peer repeats the call with its protocol's text.
			return c
		}
	}
	in.metadata()
	const longestName = 256
	switch r.scratch = in.appendFixed(r.scratch[:0], in.number(0, longestName)); string(r.scratch) {
	case "": // A ping.
		in.skipRest()
		return c
	case "append":
		in.event(batch, now)
	case "appendBatch":
		in.events(batch, now)
	default:
		in.fail(fmt.Errorf("there is no message %q; call append or appendBatch", r.scratch))
	}
	if in.more() {
		in.fail(errMalformed)
	}
	c.hasEvents = true
	return c
}

// readHandshake returns the handshake's answer.
func (r *Responder) readHandshake() []byte {
	in := &r.reader
	knowsClient := isKnown(in.appendFixed(nil, md5.Size))
	if in.isSet() {
		if err := checkProtocol(in.appendText(nil)); err != nil {
			in.fail(err)
		}
		knowsClient = true
	}
	knowsServer := isKnown(in.appendFixed(nil, md5.Size))
	isMillrace := in.isSet() && in.metadata()[metaVersion] != ""

	// A refusal is read only behind a handshake that has succeeded.
	r.acquainted = knowsClient || in.err != nil
	answer := []byte{matchBoth, 0, 0}
	if in.err == nil && (!knowsClient || !knowsServer) {
		match := matchNone
		if knowsClient {
			match = matchClient
		}
		answer = avrodata.AppendBytes(avrodata.AppendLong(avrodata.AppendLong([]byte(nil), match), 1), protocolText)
		answer = append(avrodata.AppendLong(answer, 1), protocolHash[:]...)
	}
	if !isMillrace {
		return append(answer, 0)
	}
	return appendMetadata(avrodata.AppendLong(answer, 1),
		metaMaxEvent, strconv.Itoa(r.options.MaxEventBytes), metaMaxBuffered, strconv.FormatInt(r.options.MaxBufferedBytes, 10))
}

func appendMetadata(dst []byte, keysAndValues ...string) []byte {
	dst = avrodata.AppendLong(dst, len(keysAndValues)/2)
	for _, text := range keysAndValues {
		dst = avrodata.AppendBytes(dst, text)
	}
	return append(dst, 0)
}

// Answer tells the peer whether the events of the sound calls were accepted, and frees their room.
func (r *Responder) Answer(accepted bool) error {
	r.reader.release()
	result := [2]byte{0, statusOK << 1}
	if !accepted {
		result[1] = statusFailed << 1
	}
	out := r.scratch[:0]
	for _, c := range r.unanswered {
		if c.hasEvents {
			out = appendFrame(out, c.serial, c.handshake, []byte{0}, result[:])
		} else {
			out = appendFrame(out, c.serial, c.handshake)
		}
	}
	r.scratch, r.unanswered = out, r.unanswered[:0]
	return r.write(out)
}

// Refuse answers the call that made Receive fail with an error, which the peer can show.
func (r *Responder) Refuse(reason string) error {
	return r.write(appendRefusal(nil, *r.broken, reason))
}

// Refusal is the answer to a first call that is never read, for a plain connection.
func Refusal(reason string) string {
	return string(appendRefusal(nil, call{serial: 1, handshake: []byte{matchBoth, 0, 0, 0}}, reason))
}

func appendRefusal(dst []byte, c call, reason string) []byte {
	// No metadata; it is an error; of the kind that is a string.
	return appendFrame(dst, c.serial, c.handshake, avrodata.AppendBytes([]byte{0, 1, 0}, reason))
}

func (r *Responder) write(frames []byte) error {
	if len(frames) == 0 {
		return nil
	}
	_ = r.socket.SetWriteDeadline(time.Now().Add(answerTimeout)) // On a closed connection the write fails too.
	_, err := r.stream.Write(frames)
	return err
}
