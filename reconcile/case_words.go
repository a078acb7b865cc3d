package reconcile

import "slices"

// Summary is the explanation, unless the case has ended: then what it explains is past.
func (c *Case) Summary() string {
	switch {
	case c.Outcome == Fixed:
		return "The fix was sent, and the " + string(c.Topic()) + " now reads paid."
	case c.State == CaseClosed:
		return "This difference is gone. The timeline says what it was, and how it ended."
	}
	return c.Explanation
}

// Advice is the next step, also between a person's approval and the run that takes it up.
func (c *Case) Advice() string {
	if c.Approved && !c.ApprovalSeen {
		return "Nothing: the fix is approved, and the next run sends it if that is safe."
	}
	return c.NextStep
}

// InSequence dates no event before the one that it follows, so that sorting by time keeps a history's order.
// A run dates some events by its start, and others as they happen.
func InSequence(history []Event) []Event {
	events := slices.Clone(history)
	for i := 1; i < len(events); i++ {
		if events[i].At.Before(events[i-1].At) {
			events[i].At = events[i-1].At
		}
	}
	return events
}
