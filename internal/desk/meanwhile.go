package desk

import (
	"slices"
	"strings"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// eventsOf are the lines that each verb may write into the history.
var eventsOf = map[Verb][]reconcile.EventType{
	Note:    {reconcile.EventNoted},
	Assign:  {reconcile.EventAssigned},
	Snooze:  {reconcile.EventSnoozed},
	Accept:  {reconcile.EventAccepted, reconcile.EventProposed},
	Approve: {reconcile.EventApproved},
	Reopen:  {reconcile.EventReopened, reconcile.EventWithdrawn},
}

// overtaken refuses a decision that was made without knowing of a colleague's. meanwhile is what people did since the page was shown.
func (o order) overtaken(c *store.Case, meanwhile []reconcile.Event) error {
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

// doneAlready recognizes the same form sent twice, as by a double click.
func (o order) doneAlready(c *store.Case, meanwhile []reconcile.Event) bool {
	if len(meanwhile) == 0 {
		return false
	}
	last := meanwhile[len(meanwhile)-1]
	same := o.by.is(last.Actor) && slices.Contains(eventsOf[o.verb], last.Type) && strings.HasSuffix(last.Detail, o.reason)
	switch o.verb {
	case Note:
		return same && last.Detail == o.reason
	case Assign:
		return same && c.Assignee == o.assignee
	case Snooze:
		return same && c.SnoozedUntil.Equal(o.until)
	}
	return same
}
