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
	// Each later request raises the pace a little, which doubles it in about 15 seconds.
	recoveryPerRequest = 0.05
)

// pacer spaces the requests to each endpoint. A limit on the whole account depends on the kind of key
// and on the shop's own traffic, so it is learnt from 429s.
type pacer struct {
	perEndpoint rate.Limit
	overall     *rate.Limiter
	inFlight    *semaphore.Weighted

	mu       sync.Mutex
	queues   map[string]*endpointQueue
	recent   []time.Time // the last second's requests
	slowedAt time.Time
}

// endpointQueue lets one request at a time wait for its endpoint's rate limit. That keeps a long queue from taking all the in-flight
// slots, and from being sent in a burst after a stall.
type endpointQueue struct {
	head    *semaphore.Weighted
	limiter *rate.Limiter
	// sent holds the times of the last second's requests.
	sent []time.Time
	// latency is a moving average of how long the answers take. The pacer's lock guards it.
	latency time.Duration
}

// newEndpointQueue allows a burst of a fifth of a second's requests. A look-up of one order then does not wait, and a listing catches up
// after a short stall.
func newEndpointQueue(limit rate.Limit) *endpointQueue {
	return &endpointQueue{head: semaphore.NewWeighted(1), limiter: rate.NewLimiter(limit, int(min(max(limit/5, 1), maxInFlight)))}
}

// wait also keeps every second within the limit, which the limiter alone would exceed by its burst.
func (queue *endpointQueue) wait(ctx context.Context) error {
	if err := queue.limiter.Wait(ctx); err != nil {
		return err
	}
	for len(queue.sent) > 0 && time.Since(queue.sent[0]) >= time.Second {
		queue.sent = queue.sent[1:]
	}
	if rate.Limit(len(queue.sent)) >= queue.limiter.Limit() {
		if err := pause(ctx, time.Until(queue.sent[0].Add(time.Second))); err != nil {
			return err
		}
	}
	queue.sent = append(queue.sent, time.Now())
	return nil
}

func newPacer(perSecond float64) *pacer {
	return &pacer{
		perEndpoint: rate.Limit(perSecond),
		overall:     rate.NewLimiter(rate.Inf, 1),
		inFlight:    semaphore.NewWeighted(maxInFlight),
		queues:      map[string]*endpointQueue{},
	}
}

// acquire waits for a request's turn. The caller calls done when the reply is read.
func (p *pacer) acquire(ctx context.Context, endpoint string) (done func(), err error) {
	lane := p.queueFor(endpoint)
	if err := lane.head.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer lane.head.Release(1)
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

func (p *pacer) noteLatency(queue *endpointQueue, took time.Duration) {
	const smoothing = 8
	p.mu.Lock()
	defer p.mu.Unlock()
	queue.latency = cmp.Or(queue.latency, took)
	queue.latency += (took - queue.latency) / smoothing
}

// Concurrency is how many requests to the endpoint must be under way at once to use its rate limit, going by its latest answers.
func (c *Client) Concurrency(endpoint string) int {
	const betweenRequests = 0.5 // for the time that the caller spends on an answer
	queue := c.pacer.queueFor(endpoint)
	c.pacer.mu.Lock()
	defer c.pacer.mu.Unlock()
	return int(min(math.Ceil(queue.latency.Seconds()*c.api.RateLimit+betweenRequests), maxInFlight))
}

func (p *pacer) queueFor(endpoint string) *endpointQueue {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queues[endpoint] == nil {
		p.queues[endpoint] = newEndpointQueue(p.perEndpoint)
	}
	return p.queues[endpoint]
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
