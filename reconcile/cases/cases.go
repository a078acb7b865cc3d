// Package cases makes every change of a case's state, whether a run or a person causes it.
// It changes the cases that it is given, and stores nothing.
package cases

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

// Run is the run that changes cases.
type Run struct {
	Number int64
	Now    time.Time
}

// Record adds a line to a case's history.
func Record(c *reconcile.Case, at time.Time, event reconcile.EventType, detail string) {
	c.Unsaved = append(c.Unsaved, reconcile.Event{At: at, Actor: reconcile.SystemActor, Type: event, Detail: detail})
	c.Dirty = true
}

// Advise sets what is to be done about a case.
func (r Run) Advise(c *reconcile.Case, decision reconcile.Decision, outcome reconcile.Outcome, nextStep string) {
	if c.Number != 0 && (c.Action != decision.Action || c.Severity != decision.Severity) {
		Record(c, r.Now, reconcile.EventReclassified, fmt.Sprintf("Now %s, %s (rule %s). %s", decision.Action, decision.Severity, decision.Rule, nextStep))
	}
	c.Dirty = c.Dirty || !c.Equal(decision) || c.Outcome != outcome || c.NextStep != nextStep
	c.Decision = decision
	c.Outcome = outcome
	c.NextStep = nextStep
}

// SetOutcome leaves the rule table's decision as it is.
func (r Run) SetOutcome(c *reconcile.Case, outcome reconcile.Outcome, nextStep string) {
	r.Advise(c, c.Decision, outcome, nextStep)
}

func (r Run) SendToReview(c *reconcile.Case, outcome reconcile.Outcome, nextStep string) {
	decision := c.Decision
	decision.Action = reconcile.Review
	r.Advise(c, decision, outcome, nextStep)
}

// Agree ends a case whose records now agree. applied is set when the shop shows what a fix would have told it.
func (r Run) Agree(c *reconcile.Case, applied bool) {
	switch {
	case c.Attempts == 0 || !applied:
		r.clear(c, "The data now agree.")
	case c.FollowUp != "" && c.State == reconcile.CaseOpen:
		r.awaitFollowUp(c)
	default:
		r.close(c, "Nothing: the "+string(c.Topic())+" now reads paid.")
		c.Outcome = reconcile.Fixed
		Record(c, r.Now, reconcile.EventFixed, "The "+string(c.Topic())+" was read again and now agrees.")
	}
}

func (r Run) awaitFollowUp(c *reconcile.Case) {
	if !c.AwaitsFollowUp {
		c.AwaitsFollowUp = true
		c.Difference = reconcile.Amount{}
		c.AtRisk = reconcile.Amount{}
		c.Explanation = "The " + string(c.Topic()) + " was marked paid without the shop's own handler running."
		Record(c, r.Now, reconcile.EventChanged, c.Explanation)
	}
	r.SendToReview(c, reconcile.Open, c.FollowUp)
}

// clear closes a case that no fix has ended.
func (r Run) clear(c *reconcile.Case, why string) {
	r.close(c, "Nothing. "+why)
	Record(c, r.Now, reconcile.EventCleared, why)
}

func (r Run) close(c *reconcile.Case, nextStep string) {
	c.State = reconcile.CaseClosed
	c.ClosedRun = r.Number
	c.ClosedAt = r.Now
	c.NextStep = nextStep
}

// reopen is for a case that was closed or accepted.
func (r Run) reopen(c *reconcile.Case, why string) {
	c.State = reconcile.CaseOpen
	c.OpenedRun = r.Number
	Record(c, r.Now, reconcile.EventReopened, why)
}

// Unsaved are the cases that differ from the stored ones.
func Unsaved(all []*reconcile.Case) (changed []*reconcile.Case) {
	for _, c := range all {
		if c.Dirty {
			changed = append(changed, c)
		}
	}
	return changed
}

// MarkSaved is for cases that the store has taken.
func MarkSaved(saved ...*reconcile.Case) {
	for _, c := range saved {
		c.Unsaved = nil
		c.Dirty = false
	}
}

// SortWorstFirst sorts small keys instead of following pointers, which matters on a night of 200,000 findings.
func SortWorstFirst[T any](items []T, finding func(T) *reconcile.Finding) {
	type key struct {
		rank, at int
		size     int64
	}
	keys := make([]key, len(items))
	for i, item := range items {
		f := finding(item)
		keys[i] = key{slices.Index(reconcile.Severities, f.Severity), i, f.Size()}
		if f.Outcome == reconcile.Fixed {
			keys[i].rank = len(reconcile.Severities)
		}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.size, a.size), a.at-b.at) })
	unsorted := slices.Clone(items)
	for i, k := range keys {
		items[i] = unsorted[k.at]
	}
}
