package stripe

import (
	"context"
	"net/url"
	"slices"
	"sync"
)

const (
	// An index serves the fixes of about one run, so that a long-lived process does not keep ever more events.
	indexLifeSeconds = 10 * 60
	// The newest events may not all be listed yet, so their time is read again.
	eventLagSeconds = 60
)

// eventLog shares what fixes have read of the event log. Events never change, so this is safe to keep.
type eventLog struct {
	mu      sync.Mutex
	current *eventIndex
}

func (l *eventLog) index(p *Provider, types []string) *eventIndex {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := p.env.Now().Unix()
	if l.current == nil || now > l.current.expires || !slices.Equal(l.current.types, types) {
		l.current = &eventIndex{
			provider: p, types: types, expires: now + indexLifeSeconds,
			byPayment: map[string][]*event{}, underway: map[span]chan struct{}{},
		}
	}
	return l.current
}

// eventIndex holds events of some types, and reads each span of the log once.
type eventIndex struct {
	provider *Provider
	types    []string
	expires  int64

	mu        sync.Mutex
	byPayment map[string][]*event
	read      []span
	underway  map[span]chan struct{}
}

// find returns the known events of a payment by all its ids, which include all of those in the span.
func (x *eventIndex) find(ctx context.Context, ids []string, within span) ([]*event, error) {
	for {
		gaps, wait := x.claim(within)
		if wait == nil {
			err := x.load(ctx, gaps)
			x.mu.Lock()
			defer x.mu.Unlock()
			var events []*event
			for _, id := range ids {
				events = append(events, x.byPayment[id]...)
			}
			return events, err
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// claim returns the unread parts of the span, or something to wait for if another fix is reading one of them.
func (x *eventIndex) claim(within span) (gaps []span, wait <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	gaps = within.without(x.read)
	for other, done := range x.underway {
		if slices.ContainsFunc(gaps, func(gap span) bool { return gap.From < other.To && other.From < gap.To }) {
			return nil, done
		}
	}
	for _, gap := range gaps {
		x.underway[gap] = make(chan struct{})
	}
	return gaps, nil
}

func (x *eventIndex) load(ctx context.Context, gaps []span) (err error) {
	settled := x.provider.env.Now().Unix() - eventLagSeconds
	for _, gap := range gaps {
		var events []*event
		if err == nil {
			events, err = listCreated[*event](ctx, x.provider, eventsPath, url.Values{"types[]": x.types}, gap)
		}
		x.mu.Lock()
		for _, e := range events {
			x.byPayment[e.paymentID()] = append(x.byPayment[e.paymentID()], e)
		}
		if err == nil {
			x.read = merged(append(x.read, span{gap.From, min(gap.To, settled)}))
		}
		close(x.underway[gap])
		delete(x.underway, gap)
		x.mu.Unlock()
	}
	return err
}
