package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/journal"
	"github.com/millrace/millrace/core/state"
)

// roundSize is how many bytes of letters are fed in before they are awaited and marked.
const roundSize = 4 << 20

// Replayed is what a replay did.
type Replayed struct {
	// Letters were fed in and are safe.
	Letters int `json:"letters"`
	// Homeless counts, by place, those kept again because the flow has no such place.
	Homeless map[string]int `json:"homeless,omitempty"`
	// New counts the other letters that were kept meanwhile, such as those that failed again.
	New int `json:"new"`
}

// Replay feeds the chosen letters in again where they failed, or at the place given,
// and waits until they are safe. It goes on if ctx ends, and after a restart.
func (a *Agent) Replay(ctx context.Context, selection deadletter.Selection, at string) (Replayed, error) {
	if at != "" && errors.Is(a.feed(ctx, at, new(event.Batch), nil), errNoSuchPlace) {
		return Replayed{}, fmt.Errorf("the flow has no source, interceptor or sink with the path %q", at)
	}
	done, err := a.replayer.request(selection, at)
	if err != nil {
		return Replayed{}, err
	}
	select {
	case replayed := <-done:
		return replayed, nil
	case <-ctx.Done():
		return Replayed{}, ctx.Err()
	case <-a.replayer.ended:
		return Replayed{}, errors.New("the agent has stopped; the replay goes on at its next start")
	}
}

// Letters yields the dead letters, oldest first, as deadletter.Store.All does.
func (a *Agent) Letters() iter.Seq2[deadletter.Stored, error] {
	// Reading beside the store, it sets no damage aside and holds no replay up.
	return deadletter.Read(state.DeadLetterDir(a.StateDir))
}

// Purge deletes the chosen letters.
func (a *Agent) Purge(selection deadletter.Selection) error { return a.deadLetters.Purge(selection) }

// feed sends a batch in at a place. A sink's goes to its channel.
func (a *Agent) feed(ctx context.Context, place string, batch *event.Batch, receipt *component.Receipt) error {
	send := func() error { return errNoSuchPlace }
	a.locked(func() {
		// The model has a sink also while a reload is replacing it.
		for _, sink := range a.model.Load().Sinks {
			if sink.Path == place {
				channel := inletOf(a.channels[sink.Channel])
				send = func() error { return channel.Put(ctx, batch, receipt) }
			}
		}
		for _, channel := range a.channels {
			if channel.section.Path == place {
				send = func() error { return inletOf(channel).Put(ctx, batch, receipt) }
			}
		}
		for _, source := range a.sources {
			if source.section.Path == place {
				send = func() error { return source.intake.replay(ctx, "", batch, receipt) }
			} else if strings.HasPrefix(place, source.section.Path+".interceptors.") {
				send = func() error { return source.intake.replay(ctx, place, batch, receipt) }
			}
		}
	})
	return send()
}

// replayer works through the queue of replays. It is a source that can read again: a
// letter goes only once its event is safe.
type replayer struct {
	agent *Agent
	wake  chan struct{}
	end   context.CancelFunc
	ended chan struct{}

	mu sync.Mutex
	// waiters stand beside the store's queue. Those of an earlier run are nil.
	waiters []chan Replayed
	abandon context.CancelFunc
	halted  bool
}

func startReplayer(a *Agent) *replayer {
	running, end := context.WithCancel(context.Background())
	r := &replayer{
		agent: a, wake: make(chan struct{}, 1), end: end, ended: make(chan struct{}),
		waiters: make([]chan Replayed, len(a.deadLetters.Replays())), abandon: func() {},
	}
	go r.run(running)
	return r
}

func (r *replayer) request(selection deadletter.Selection, at string) (<-chan Replayed, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.agent.deadLetters.Request(selection, at); err != nil {
		return nil, err
	}
	done := make(chan Replayed, 1)
	r.waiters = append(r.waiters, done)
	select {
	case r.wake <- struct{}{}:
	default:
	}
	return done, nil
}

func (r *replayer) run(running context.Context) {
	defer close(r.ended)
	store := r.agent.deadLetters
	for running.Err() == nil {
		queue := store.Replays()
		if len(queue) == 0 {
			select {
			case <-r.wake:
			case <-running.Done():
			}
			continue
		}
		replayed, began := Replayed{Homeless: map[string]int{}}, store.End()
		if r.agent.health.Retry(running, "replaying dead letters", func() error { return r.replay(running, queue[0], &replayed) }) != nil {
			return
		}
		replayed.New = int(store.End() - began)
		for _, count := range replayed.Homeless {
			replayed.New -= count
		}
		r.agent.log.Info("replayed dead letters", "letters", replayed.Letters, "new", replayed.New, "without_a_place", replayed.Homeless)
		r.mu.Lock()
		if r.waiters[0] != nil {
			r.waiters[0] <- replayed
		}
		r.waiters = r.waiters[1:]
		r.mu.Unlock()
	}
}

// restart gives up on the round under way, whose channel may have gone, unless it ends
// within the grace period. Feeding it again at once would repeat it in other channels.
func (r *replayer) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	time.AfterFunc(gracePeriod, r.abandon)
}

// stop lets the round under way finish within the grace period.
func (r *replayer) stop(grace context.Context) {
	r.end()
	defer context.AfterFunc(grace, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.halted = true
		r.abandon()
	})()
	<-r.ended
}

func (r *replayer) replay(running context.Context, replay deadletter.Replay, replayed *Replayed) error {
	store := r.agent.deadLetters
	var round []deadletter.Stored
	size := 0
	for letter, err := range store.All() {
		if _, isDamage := errors.AsType[*journal.Damage](err); isDamage {
			r.agent.log.Error("some dead letters cannot be replayed", "reason", err)
			continue
		} else if err != nil {
			return err
		} else if letter.ID >= replay.Before {
			break
		} else if !replay.Has(letter) {
			continue
		}
		if size >= roundSize {
			if err := cmp.Or(r.feedRound(replay, round, replayed), running.Err()); err != nil {
				return err
			}
			round, size = round[:0], 0
		}
		// A letter's event shares a buffer with its neighbours, which need not be chosen.
		letter.Event = slices.Clone(letter.Event)
		round, size = append(round, letter), size+len(letter.Event)+len(letter.Reason)
	}
	if err := r.feedRound(replay, round, replayed); err != nil {
		return err
	}
	if err := store.Reclaim(); err != nil {
		return err
	}
	return store.Finish()
}

func (r *replayer) feedRound(replay deadletter.Replay, round []deadletter.Stored, replayed *Replayed) error {
	if len(round) == 0 {
		return nil
	}
	ctx, abandon := context.WithCancel(context.Background())
	defer abandon()
	r.mu.Lock()
	if r.abandon = abandon; r.halted {
		abandon()
	}
	r.mu.Unlock()

	byPlace := map[string][]deadletter.Letter{}
	for _, letter := range round {
		place := cmp.Or(replay.At, letter.Place)
		byPlace[place] = append(byPlace[place], letter.Letter)
	}
	safe := make(chan struct{})
	receipt := component.NewReceipt(func() { close(safe) })
	homeless, fed := map[string]int{}, 0
	for _, place := range slices.Sorted(maps.Keys(byPlace)) {
		var batch event.Batch
		for _, letter := range byPlace[place] {
			batch.Append(letter.Event)
		}
		err := r.agent.feed(ctx, place, &batch, receipt)
		if errors.Is(err, errNoSuchPlace) {
			// Kept anew, they do not pin the space of all the letters after them.
			homeless[place], err = batch.Len(), r.agent.deadLetters.Keep(ctx, byPlace[place])
		} else {
			fed += batch.Len()
		}
		if err != nil {
			return err
		}
	}
	receipt.Release()
	select {
	case <-safe:
	case <-ctx.Done():
		return errors.New("the flow changed before the letters were safe")
	}
	replayed.Letters += fed
	for place, count := range homeless {
		replayed.Homeless[place] += count
	}
	return r.agent.deadLetters.Remove(replay.Selection, round[len(round)-1].ID+1)
}
