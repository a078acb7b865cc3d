package inbox

import (
	"context"
	"errors"
	"sync"
	"time"
)

// intake commits together all the requests that arrived during the commit before, so that they share one
// wait for the disk. A lone request waits for nobody.
type intake struct {
	mu         sync.Mutex
	next       *batch
	committers int
	// lastBurstAt is when a batch last had burstRequests or more.
	lastBurstAt time.Time
}

type batch struct {
	events   []*Event
	requests int
	done     chan struct{}
	err      error
}

// A provider waits only seconds, while a stored event can wait for the shop. So during a burst deliveries go on slowly.
const burstRequests, burstPause = 16, 200 * time.Millisecond

func (q *intake) pauseDuringBurst() {
	q.mu.Lock()
	left := burstPause - time.Since(q.lastBurstAt)
	q.mu.Unlock()
	time.Sleep(left)
}

var errStoreTooSlow = errors.New("the store is too slow")

// keep returns nil only once the events are on disk.
func (in *Inbox) keep(events []*Event) error {
	err := in.commit(events)
	in.outage.note(err, in.Now())
	return err
}

func (in *Inbox) commit(events []*Event) error {
	q := &in.intake
	q.mu.Lock()
	if q.next == nil {
		q.next = &batch{done: make(chan struct{})}
	}
	b := q.next
	// Requests that gave up stay in the batch, which must not grow while the store hangs.
	b.requests++
	if b.requests > maxConnections {
		q.mu.Unlock()
		return errStoreTooSlow
	}
	b.events = append(b.events, events...)
	if q.committers == 0 || b.requests >= burstRequests && q.committers < in.Store.Adders() {
		q.committers++
		go in.commitAll()
	}
	q.mu.Unlock()

	select {
	case <-b.done:
		return b.err
	case <-time.After(storeWithin):
		return errStoreTooSlow
	}
}

func (in *Inbox) commitAll() {
	for q := &in.intake; ; {
		q.mu.Lock()
		b := q.next
		q.next = nil
		if b == nil {
			q.committers--
		} else if b.requests >= burstRequests {
			q.lastBurstAt = time.Now()
		}
		q.mu.Unlock()
		if b == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), storeWithin)
		if b.err = in.Store.Add(ctx, b.events); b.err != nil {
			in.Log.Error("notifications were turned away, and their providers will send them again", "events", len(b.events), "error", b.err)
		}
		cancel()
		close(b.done)
	}
}
