package cases

import (
	"fmt"
	"time"

	"payrecon/reconcile"
)

// BeginAttempt counts a fix as sent before it is, so that it can be stored first. It returns what undoes that.
func BeginAttempt(c *reconcile.Case, at time.Time, delivery *reconcile.Delivery) (undo func()) {
	before := c.Repair
	c.Repair = reconcile.Repair{
		Attempts: before.Attempts + 1, LastAttempt: at, LastOutcome: reconcile.Sent, LastEvent: delivery.Event, FollowUp: delivery.FollowUp,
	}
	Record(c, at, reconcile.EventAttempted, fmt.Sprintf("Attempt %d.", c.Attempts))
	return func() { c.Repair = before }
}

// SendFailed is for an attempt that was begun.
func SendFailed(c *reconcile.Case, reason string) {
	c.LastOutcome = reconcile.NotSent
	c.Failure = reason
}

// RecordFailure notes why a fix could not be prepared or sent. A refusal means that another try cannot help.
func RecordFailure(c *reconcile.Case, at time.Time, reason string, refused bool) {
	if reason != c.Refusal {
		Record(c, at, reconcile.EventFailed, reason)
	}
	if refused {
		c.Refusal = reason
		c.FollowUp = ""
	}
}

// SeeApproval is for a case that is about to be advised.
func SeeApproval(c *reconcile.Case) {
	if c.ApprovalSeen != c.Approved {
		c.ApprovalSeen = c.Approved
		c.Dirty = true
	}
}
