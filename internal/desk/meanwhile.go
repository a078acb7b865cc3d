package desk

import (
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// eventTypesByVerb are the lines that each verb may write into the history.
var eventTypesByVerb = map[Verb][]reconcile.EventType{
	Note:    {reconcile.EventNoted},
	Assign:  {reconcile.EventAssigned},
	Snooze:  {reconcile.EventSnoozed},
	Accept:  {reconcile.EventAccepted, reconcile.EventProposed},
	Approve: {reconcile.EventApproved},
	Reopen:  {reconcile.EventReopened, reconcile.EventWithdrawn},
}

// conflictWithColleague refuses a decision if a colleague made one first. meanwhile is what people did since the page was shown.
func (o checkedChange) conflictWithColleague(c *store.Case, meanwhile []reconcile.Event) error {
	if o.verb == Note || o.verb == Assign {
		return nil
	}
	for _, e := range slices.Backward(meanwhile) {
		if e.Type != reconcile.EventNoted && e.Type != reconcile.EventAssigned && !o.by.is(e.Actor) {
			return refuse(Conflict, "%s has changed since you loaded the page: %s by %s (%s). If you still mean to %s it, do it again",
				c.ID(), e.Type, e.Actor, report.Clip(strings.TrimSuffix(e.Detail, "."), 300), o.verb)
		}
	}
	return nil
}

// isRepeat recognizes the same form sent twice, as by a double click. Notes and assignments may have come between.
func (o checkedChange) isRepeat(c *store.Case, meanwhile []reconcile.Event) bool {
	for _, e := range slices.Backward(meanwhile) {
		if o.matchesEvent(c, e) {
			return true
		}
		isDecision := e.Type != reconcile.EventNoted && e.Type != reconcile.EventAssigned
		if isDecision && o.verb != Note && o.verb != Assign {
			return false
		}
	}
	return false
}

// matchesEvent reports whether the event was written by an earlier copy of this change.
func (o checkedChange) matchesEvent(c *store.Case, e reconcile.Event) bool {
	same := o.by.is(e.Actor) && slices.Contains(eventTypesByVerb[o.verb], e.Type) && strings.HasSuffix(e.Detail, o.reason)
	switch {
	case o.verb == Note:
		return same && e.Detail == o.reason
	case o.verb == Assign:
		return same && c.Assignee == o.assignee
	case o.verb == Snooze && o.length > 0:
		// The first request counted the snooze from its own time, which was shortly before it wrote the event.
		return same && c.SnoozedUntil.Sub(e.At.Add(o.length)).Abs() < time.Minute
	case o.verb == Snooze:
		return same && c.SnoozedUntil.Equal(o.until)
	}
	return same
}
