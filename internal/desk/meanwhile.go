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
func (checked checkedChange) conflictWithColleague(c *store.Case, meanwhile []reconcile.Event) error {
	if checked.verb == Note || checked.verb == Assign {
		return nil
	}
	for _, e := range slices.Backward(meanwhile) {
		if e.Type != reconcile.EventNoted && e.Type != reconcile.EventAssigned && !checked.by.is(e.Actor) {
			return refuse(Conflict, "%s has changed since you loaded the page: %s by %s (%s). If you still mean to %s it, do it again",
				c.ID(), e.Type, e.Actor, report.Clip(strings.TrimSuffix(e.Detail, "."), 300), checked.verb)
		}
	}
	return nil
}

// isRepeat recognizes the same form sent twice, as by a double click. Notes and assignments may have come between.
func (checked checkedChange) isRepeat(c *store.Case, meanwhile []reconcile.Event) bool {
	for _, e := range slices.Backward(meanwhile) {
		if checked.matchesEvent(c, e) {
			return true
		}
		isDecision := e.Type != reconcile.EventNoted && e.Type != reconcile.EventAssigned
		if isDecision && checked.verb != Note && checked.verb != Assign {
			return false
		}
	}
	return false
}

// matchesEvent reports whether the event was written by an earlier copy of this change.
func (checked checkedChange) matchesEvent(c *store.Case, e reconcile.Event) bool {
	same := checked.by.is(e.Actor) && slices.Contains(eventTypesByVerb[checked.verb], e.Type) && strings.HasSuffix(e.Detail, checked.reason)
	switch {
	case checked.verb == Note:
		return same && e.Detail == checked.reason
	case checked.verb == Assign:
		return same && c.Assignee == checked.assignee
	case checked.verb == Snooze && checked.length > 0:
		// The first request counted the snooze from its own time, which was shortly before it wrote the event.
		return same && c.SnoozedUntil.Sub(e.At.Add(checked.length)).Abs() < time.Minute
	case checked.verb == Snooze:
		return same && c.SnoozedUntil.Equal(checked.until)
	}
	return same
}
