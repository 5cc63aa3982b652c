//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// metrics uses the job with the cheapest events, in which counting them shows most.
func (b *bench) metrics(ctx context.Context) ([]goalResult, error) {
	j := passJob
	j.name, j.events = "metrics", j.events*3/4
	w, err := b.prepareWith(ctx, j, scaled(j.events/10, b.scale), scaled(j.events, b.scale))
	if err != nil {
		return nil, err
	}
	p, err := b.compare(ctx, w.timeMillrace, func(ctx context.Context) (round, error) {
		return w.time(ctx, launch{contender: millrace, flags: []string{"--http", "127.0.0.1:0"}}, scrapeEverySecond)
	})
	if err != nil {
		return nil, err
	}
	return []goalResult{
		{Title: "Speed with metrics scraped every second, over without", Unit: "x", Millrace: p.ratios(round.rate)},
		{Title: "CPU with metrics, over without", Unit: "x", AtMost: 1.02, Millrace: p.ratios(round.cpuMicro)},
	}, w.finish()
}

func scrapeEverySecond(t *trial) (end func() error, err error) {
	address, err := find(t.processes[0].log, `serving the page.*address=\S*?(127\.0\.0\.1:\d+)`)
	if err != nil {
		return nil, err
	}
	stop, result := make(chan struct{}), make(chan error, 1)
	go func() {
		for tick := time.Tick(time.Second); ; {
			if err := scrape("http://" + address + "/metrics"); err != nil {
				result <- err
				return
			}
			select {
			case <-tick:
			case <-stop:
				result <- nil
				return
			}
		}
	}()
	return func() error {
		close(stop)
		return <-result
	}, nil
}

func scrape(url string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "text/plain") // As Prometheus asks.
	client := http.Client{Timeout: patience}
	answer, err := client.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, answer.Status)
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return err
}
