package sources

import "sync"

// Pace is one account's rate limit, for all the clients that are opened with it. The zero value is ready for use.
type Pace struct {
	once  sync.Once
	pacer *pacer
}

// pacerFor gives a client that was opened without a Pace a pacer of its own.
func (p *Pace) pacerFor(perSecond float64) *pacer {
	if p == nil {
		return newPacer(perSecond)
	}
	p.once.Do(func() { p.pacer = newPacer(perSecond) })
	return p.pacer
}
