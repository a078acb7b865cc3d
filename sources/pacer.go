package sources

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	// After a 429 the pace over all endpoints drops to this share of the last second's, but not below minPace.
	slowdownFactor = 0.6
	minPace        = 4
	// Each request then wins a little back, which doubles the pace in about 15 seconds.
	recoveryPerRequest = 0.05
)

// pacer spaces the requests to each endpoint. A limit on the whole account depends on the kind of key
// and on the shop's own traffic, so it is learnt from 429s.
type pacer struct {
	perEndpoint rate.Limit
	overall     *rate.Limiter
	inFlight    *semaphore.Weighted

	mu       sync.Mutex
	lanes    map[string]*lane
	recent   []time.Time // the last second's requests
	slowedAt time.Time
}

// lane lets one request at a time wait for its endpoint, so that a long queue neither takes every
// place in flight nor leaves in a burst after a stall.
type lane struct {
	front   *semaphore.Weighted
	limiter *rate.Limiter
	// sinceRest counts the requests since a second passed without one.
	sinceRest int
	last      time.Time
	// latency is a moving average of how long the answers take. The pacer's lock guards it.
	latency time.Duration
}

// wait lets a fifth of a second's requests go at once after a rest, so that a question about one order
// waits for nothing. They still take their places in the schedule, so no second holds more than the limit.
func (l *lane) wait(ctx context.Context) error {
	if time.Since(l.last) > time.Second {
		l.sinceRest = 0
	}
	defer func() { l.last = time.Now() }()
	l.sinceRest++
	if rate.Limit(5*l.sinceRest) <= l.limiter.Limit() {
		l.limiter.Reserve()
		return nil
	}
	return l.limiter.Wait(ctx)
}

func newPacer(perSecond float64) *pacer {
	return &pacer{
		perEndpoint: rate.Limit(perSecond),
		overall:     rate.NewLimiter(rate.Inf, 1),
		inFlight:    semaphore.NewWeighted(maxInFlight),
		lanes:       map[string]*lane{},
	}
}

// admit waits for a request's turn. The caller calls done when the reply is read.
func (p *pacer) admit(ctx context.Context, endpoint string) (done func(), err error) {
	lane := p.lane(endpoint)
	if err := lane.front.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer lane.front.Release(1)
	if err := p.inFlight.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err = p.overall.Wait(ctx); err == nil {
		err = lane.wait(ctx)
	}
	if err != nil {
		p.inFlight.Release(1)
		return nil, err
	}
	p.record()
	admitted := time.Now()
	return func() {
		p.inFlight.Release(1)
		p.noteLatency(lane, time.Since(admitted))
	}, nil
}

func (p *pacer) noteLatency(l *lane, took time.Duration) {
	const smoothing = 8
	p.mu.Lock()
	defer p.mu.Unlock()
	l.latency = cmp.Or(l.latency, took)
	l.latency += (took - l.latency) / smoothing
}

// Concurrency is how many requests to the endpoint must be under way at once to use its rate limit, going by its latest answers.
func (c *Client) Concurrency(endpoint string) int {
	const betweenRequests = 0.5 // for the time that the caller spends on an answer
	l := c.pacer.lane(endpoint)
	c.pacer.mu.Lock()
	defer c.pacer.mu.Unlock()
	return int(min(math.Ceil(l.latency.Seconds()*c.api.RateLimit+betweenRequests), maxInFlight))
}

func (p *pacer) lane(endpoint string) *lane {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lanes[endpoint] == nil {
		p.lanes[endpoint] = &lane{front: semaphore.NewWeighted(1), limiter: rate.NewLimiter(p.perEndpoint, 1)}
	}
	return p.lanes[endpoint]
}

func (p *pacer) record() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.recent = append(p.recent, now)
	for now.Sub(p.recent[0]) > time.Second {
		p.recent = p.recent[1:]
	}
	if pace := p.overall.Limit(); pace != rate.Inf {
		p.overall.SetLimit(pace + recoveryPerRequest)
	}
}

// slowDown acts once a second, since the requests already in flight are refused together.
func (p *pacer) slowDown() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.slowedAt) >= time.Second {
		p.slowedAt = time.Now()
		p.overall.SetLimit(max(minPace, slowdownFactor*rate.Limit(len(p.recent))))
	}
}
