//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// latency sends each event only after the last has shown in the file, and a pause.
func (b *bench) latency(ctx context.Context) ([]goalResult, error) {
	j := job{name: "latency", format: plainLines, agents: func(s setting) []agentFile {
		sink := untunedFileRoll
		if s.flume {
			// Flume would wait three seconds for the rest of a batch.
			sink += "a1.sinks.k1.sink.batchSize = 1\n"
		}
		return []agentFile{compose("agent", listeningSource("netcat", s.port), untunedMemory, sink).listening()}
	}}
	w, err := b.prepareWith(ctx, j, 100, max(100, int(500*b.scale)))
	if err != nil {
		return nil, err
	}
	g := goalResult{Title: "A lone event from netcat to file, 99th percentile", Unit: " ms", AtMost: 10}
	err = b.inTurn(func(contender string) error {
		return w.try(ctx, launch{contender: contender}, func(t *trial) (span, error) {
			all := w.span(0, w.timed.end)
			delays, err := t.sendOneByOne(ctx, all)
			if err == nil {
				g.add(contender, delays[w.timed.first:].percentile(99))
			}
			return all, err
		})
	})
	if err != nil {
		return nil, err
	}
	return []goalResult{g}, w.finish()
}

func (t *trial) sendOneByOne(ctx context.Context, events span) (delays series, err error) {
	writes, err := watchWrites(string(t.out()))
	if err != nil {
		return nil, err
	}
	defer writes.Close()
	connection, err := net.Dial("tcp", t.address)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	go func() { _, _ = io.Copy(io.Discard, connection) }()

	notices := make([]byte, 4096)
	var due int64
	for number, e := range events.examples {
		if err := t.pause(ctx, glance); err != nil {
			return nil, err
		}
		due += int64(len(e.want))
		sent := time.Now()
		if err := writes.SetReadDeadline(sent.Add(patience)); err != nil {
			return nil, err
		}
		if _, err := connection.Write(e.line); err != nil {
			return nil, err
		}
		for size := int64(0); size < due; {
			if _, err := writes.Read(notices); err != nil {
				return nil, fmt.Errorf("waiting for event %d: %w", number+1, err)
			}
			if size, err = t.output.size(); err != nil {
				return nil, err
			}
		}
		delays = append(delays, milliseconds(time.Since(sent)))
	}
	return delays, nil
}

// watchWrites returns a file that can be read after each write in the folder, so that nothing need poll.
func watchWrites(dir string) (*os.File, error) {
	descriptor, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), "inotify")
	if _, err := unix.InotifyAddWatch(descriptor, dir, unix.IN_MODIFY); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
