package cases

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/words"
)

// Mismatch is an assessment with the case that it has after an update. The case has yet to be advised.
type Mismatch struct {
	Assessment *check.Assessment
	Case       *reconcile.Case
	// Decision is the rule table's, before any guard.
	Decision reconcile.Decision
}

// Update revises and closes the cases that the assessments have. It returns the mismatches
// that have a case, and those that need one, the worst first; see Open.
func (r Run) Update(assessments []check.Assessment) (known []Mismatch, unknown []*check.Assessment) {
	for i := range assessments {
		a := &assessments[i]
		for _, c := range a.Overtaken {
			markStale(c)
		}
		for _, wait := range a.Waits {
			r.wait(wait)
		}
		switch {
		case a.Settled() && !a.Blind:
			for _, c := range a.Cases {
				r.Agree(c, a.Applied)
			}
		case a.Standing != reconcile.Mismatched:
		case a.Found.Action == reconcile.Ignore:
			r.clearOthers(a, nil, "Rule "+a.Found.Rule+" ignores the difference.")
		default:
			c := check.CaseOfKind(a.Cases, a.Kind)
			if c == nil {
				unknown = append(unknown, a)
			} else {
				known = append(known, Mismatch{a, c, a.Found.Decision})
				r.revise(c, a.Found)
			}
			r.clearOthers(a, c, "It continues as "+string(a.Kind)+".")
		}
	}
	// Numbered in the queue's order, new cases go to the end of every index of the store.
	SortWorstFirst(unknown, func(a *check.Assessment) *reconcile.Finding { return &a.Found.Finding })
	return known, unknown
}

// markStale has the case's providers asked again, and its evidence written anew, by the next run that can.
func markStale(c *reconcile.Case) {
	if !c.Stale {
		c.Stale = true
		c.Dirty = true
	}
}

// wait replaces a case's advice until a run can judge it again. Its amounts stay, and so does what people have decided of them.
func (r Run) wait(w check.Wait) {
	c := w.Case
	markStale(c)
	r.SetOutcome(c, c.Outcome, w.Advice)
	if w.Latest == nil || c.State != reconcile.CaseOpen || c.Explanation == w.Latest.Explanation {
		return
	}
	c.Explanation = w.Latest.Explanation
	c.Evidence = w.Latest.Evidence
	// A case without an order is known by its payment.
	if len(c.OrderIDs) > 0 {
		c.PaymentIDs = w.Latest.PaymentIDs
	}
	Record(c, r.Now, reconcile.EventChanged, c.Explanation)
}

func (r Run) clearOthers(a *check.Assessment, keep *reconcile.Case, why string) {
	for _, c := range a.Cases {
		if c != keep && !a.Blind {
			r.clear(c, why)
		}
	}
}

// revise brings a case in line with what was found. Its advice stays until it is advised again.
func (r Run) revise(c, found *reconcile.Case) {
	if c.Asked != found.Asked {
		c.Asked = found.Asked
		c.Dirty = true
	}
	if c.SaysTheSame(found) {
		return
	}
	switch {
	case c.State == reconcile.CaseAccepted && c.Stake != found.Stake:
		r.reopen(c, changedAfterAcceptance+" "+found.Explanation)
	case c.Explanation != found.Explanation:
		Record(c, r.Now, reconcile.EventChanged, found.Explanation)
	}
	before := c.Finding
	c.Finding = found.Finding
	c.Case = before.Case
	c.OpenedAt = before.OpenedAt
	c.Decision = before.Decision
	c.Outcome = before.Outcome
	c.NextStep = before.NextStep

	c.Stake = found.Stake
	c.Digest = found.Digest
	c.Evidence = found.Evidence
	c.Stale = found.Stale
	c.AwaitsFollowUp = found.AwaitsFollowUp
	c.Lookalikes = found.Lookalikes
	c.Dirty = true
}

// Anchors are those under which closed cases of the mismatches would be stored.
func Anchors(unknown []*check.Assessment) []int64 {
	anchors := make([]int64, len(unknown))
	for i, a := range unknown {
		anchors[i] = a.Found.Anchor()
	}
	return anchors
}

// identity is what makes a mismatch the same as that of a closed case.
type identity struct {
	kind                reconcile.Kind
	topic               reconcile.Topic
	id, provider, cause string
}

func identityOf(c *reconcile.Case) identity {
	switch {
	case c.Kind == reconcile.NotChecked:
		return identity{kind: c.Kind, cause: c.Cause}
	case len(c.OrderIDs) == 0:
		return identity{kind: c.Kind, id: words.First(c.PaymentIDs), provider: c.Provider}
	case c.Topic() == reconcile.OrderTopic:
		return identity{kind: c.Kind, topic: c.Topic(), id: c.OrderID()}
	}
	// Several providers may each have a subscription or a payout of one id.
	return identity{kind: c.Kind, topic: c.Topic(), id: c.OrderID(), provider: c.Provider}
}

// Open gives each mismatch a new case, or the number and history of a closed one if it was seen before.
func (r Run) Open(unknown []*check.Assessment, closed []*reconcile.Case) []Mismatch {
	earlier := map[identity]*reconcile.Case{}
	for _, c := range closed {
		earlier[identityOf(c)] = c
	}
	opened := make([]Mismatch, len(unknown))
	for i, a := range unknown {
		c := a.Found
		if old := earlier[identityOf(c)]; old != nil {
			delete(earlier, identityOf(c))
			c.Number = old.Number
			c.Case = old.Case
			c.Repair = old.Repair
			c.FollowUp = ""
			r.reopen(c, c.Explanation)
		}
		c.OpenedRun = r.Number
		c.Dirty = true
		opened[i] = Mismatch{a, c, c.Decision}
	}
	return opened
}

// WithOpened adds the opened cases to a run's current ones, in place of any closed copy of them.
func WithOpened(current []*reconcile.Case, opened []Mismatch) []*reconcile.Case {
	reopened := map[int64]bool{}
	for _, m := range opened {
		reopened[m.Case.Number] = true
	}
	all := slices.DeleteFunc(slices.Clone(current), func(c *reconcile.Case) bool { return c.State == reconcile.CaseClosed && reopened[c.Number] })
	for _, m := range opened {
		all = append(all, m.Case)
	}
	return all
}

// Rename gives the cases' payments their new ids.
func Rename(renamed []check.Renaming) error {
	for _, r := range renamed {
		c := r.Case
		sides, err := c.Sides()
		if err != nil {
			return err
		}
		listed := slices.Index(c.PaymentIDs, r.Payment.ID)
		kept := slices.IndexFunc(sides.Payments, func(p reconcile.Payment) bool { return p.ID == r.Payment.ID && p.Provider == r.Payment.Provider })
		if listed < 0 || kept < 0 {
			continue
		}
		if slices.Contains(c.PaymentIDs, r.NewID) {
			// The case had both a row and its correction.
			c.PaymentIDs = slices.Delete(c.PaymentIDs, listed, listed+1)
			sides.Payments = slices.Delete(sides.Payments, kept, kept+1)
		} else {
			c.PaymentIDs[listed] = r.NewID
			sides.Payments[kept].ID = r.NewID
			sides.Payments[kept].AltIDs = nil
		}
		c.Evidence = sides.Evidence()
		c.Dirty = true
	}
	return nil
}
