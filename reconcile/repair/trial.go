package repair

import (
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

const (
	// This many fixes go first. If the shop applies none of them, the rest would only add to its trouble.
	trialFixes = 3
	// A shop that has not applied an event after this long is no longer taken for slow.
	longestDelay = 15 * time.Minute
	// An attempt that is older than this says nothing of the shop as it is now.
	attemptMemory = 2 * times.Day
)

// trial is the first fixes of a run on one route.
type trial struct {
	fixes []*fix
	// overdue counts the route's cases of which isOverdue is true.
	overdue int
}

// isOverdue reports whether the case's fix was sent lately, and has had more time than a slow shop needs.
func isOverdue(c *reconcile.Case, now time.Time) bool {
	waited := now.Sub(c.LastAttempt)
	return c.State == reconcile.CaseOpen && c.LastOutcome == reconcile.Sent && !c.AwaitsFollowUp && !c.IsLonePayment() &&
		waited >= longestDelay && waited < attemptMemory
}

// showsFault reports whether anything but the shop's slowness could explain that no fix has worked yet.
func (t trial) showsFault() bool {
	delivered := func(f *fix) bool { return f.err == nil }
	return t.overdue >= trialFixes || !slices.ContainsFunc(t.fixes, delivered)
}

// needsNoWait is true of a shop that is known to queue what it has just taken. Waiting for it would only hold up the
// other fixes, and WooCommerce cancels their orders within the hour.
func (t trial) needsNoWait() bool {
	return !t.showsFault() && slices.ContainsFunc(t.fixes, func(f *fix) bool { return f.err == nil && f.delivery.Queued })
}

// withoutEffect says why the other fixes are withheld: to each of their cases, and once for the run.
func (t trial) withoutEffect(receiver string, withheld int, waited time.Duration) (nextStep, incident string) {
	if t.showsFault() {
		return "Withheld, because the first fixes of the run had no effect. Mend " + receiver + "; the next run tries again.",
			fmt.Sprintf("%d fixes were tried and none took effect, so %d more were withheld. Check %s.", len(t.fixes), withheld, receiver)
	}
	return "Withheld until the first fixes of the run are seen to work, since " + receiver + " may only be slow. The next run goes on.",
		fmt.Sprintf("%d fixes were sent and had not taken effect after %v, so %d more were withheld until the next run. "+
			"If %s needs longer, raise fixes.verify_within.", len(t.fixes), waited, withheld, receiver)
}
