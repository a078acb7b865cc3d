package inbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"payrecon/internal/report"
)

// outage follows the requests that could not be stored. It lives in the process, since the store is what fails.
type outage struct {
	mu sync.Mutex
	outageState
	// told belongs to watchStore.
	told bool
}

type outageState struct {
	turnedAway  int
	slowInARow  int
	cause       error // of the last failure that deserves an alert
	lastFailure time.Time
	working     bool // the last request was stored
}

func (o *outage) note(err error, now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.working = err == nil
	if err == nil {
		o.slowInARow = 0
		return
	}
	o.turnedAway++
	// A store may be slow for a moment. One that refuses a write, as on a full disk, does not recover by itself.
	if errors.Is(err, errStoreTooSlow) || errors.Is(err, context.DeadlineExceeded) {
		o.slowInARow++
		if o.slowInARow < incidentRun {
			return
		}
	}
	o.cause = err
	o.lastFailure = now
}

func (o *outage) state() outageState {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.outageState
}

// TurnedAway counts the requests that this process could not store.
func (in *Inbox) TurnedAway() int { return in.outage.state().turnedAway }

// watchStore tells when requests begin to be turned away, and when that has ended. A disk that is nearly full takes
// some requests and not others, which is one outage.
func (in *Inbox) watchStore(ctx context.Context) error {
	state := in.outage.state()
	failing := state.cause != nil && (!state.working || in.Now().Sub(state.lastFailure) < calmFor)
	if failing == in.outage.told {
		return nil
	}
	a := &alert{
		headline: "✅ The inbox is storing notifications again",
		lines:    []string{"It has turned away " + report.Count(state.turnedAway, "request") + " since it started."},
	}
	if failing {
		a.headline = "⛔ The inbox cannot store notifications"
		a.lines = []string{
			in.Redact(state.cause.Error()),
			"Providers are answered 503 and try again, but only for a limited time. Check the store, and the free space on its disk.",
		}
	}
	ctx, cancel := context.WithTimeout(ctx, tellWithin)
	defer cancel()
	if err := in.post(ctx, a); err != nil {
		return err
	}
	in.outage.told = failing
	return nil
}
