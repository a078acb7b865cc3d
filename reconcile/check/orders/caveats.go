package orders

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/match"
)

// caveats are what a provider has said of its files during one check.
type caveats struct {
	betweenFiles []reconcile.Window
	rowsGone     []reconcile.Caveat
	hideHolds    bool
	byPayment    map[string]reconcile.Caveat
	byKind       map[reconcile.Kind][]reconcile.Caveat
}

// add keeps the earlier caveats on payments, since an answer may have only those that were asked for.
func (c *caveats) add(said reconcile.Caveats) {
	c.hideHolds = c.hideHolds || said.HideHolds
	if len(said.BetweenFiles)+len(said.RowsGone)+len(said.OnRows) == 0 {
		return
	}
	c.betweenFiles = said.BetweenFiles
	c.rowsGone = said.RowsGone
	c.byKind = map[reconcile.Kind][]reconcile.Caveat{}
	if c.byPayment == nil {
		c.byPayment = map[string]reconcile.Caveat{}
	}
	for _, caveat := range said.OnRows {
		if caveat.PaymentID != "" {
			c.byPayment[caveat.PaymentID] = caveat
		} else {
			c.byKind[caveat.Kind] = append(c.byKind[caveat.Kind], caveat)
		}
	}
}

func (c *caveats) about(p *reconcile.Payment, kind reconcile.Kind) *reconcile.Caveat {
	if caveat, found := c.byPayment[p.ID]; found {
		return new(caveat)
	}
	for _, id := range p.AltIDs {
		if caveat, found := c.byPayment[id]; found {
			return new(caveat)
		}
	}
	for i, caveat := range c.byKind[kind] {
		if caveat.During.Contains(p.LastChange()) && cmp.Or(caveat.Currency, p.Currency) == p.Currency {
			return &c.byKind[kind][i]
		}
	}
	return nil
}

// withCaveat replaces the advice of a finding that may be the fault of a file.
func (s *snapshot) withCaveat(found reconcile.Case, c *compare.Comparison) reconcile.Case {
	g := &c.Group
	caveat := cmp.Or(s.withdrawnRow(g), s.rivalExports(g), s.caveatOnRows(g, found.Kind), s.lackingRow(c, &found.Finding))
	if caveat == nil {
		return found
	}
	found.Explanation += " " + caveat.Reason
	found.NextStep = caveat.Advice
	found.Stale = true // The evidence does not keep the caveat, so the next run must ask the files again.
	return found
}

func (s *snapshot) caveatOnRows(g *match.Group, kind reconcile.Kind) *reconcile.Caveat {
	for i := range g.Payments {
		payment := &g.Payments[i]
		if p := s.provider(payment.Provider); p != nil {
			if caveat := p.caveats.about(payment, kind); caveat != nil {
				return caveat
			}
		}
	}
	return nil
}

// lackingRow is the caveat of a finding that a row is lacking, if a file has lost one of that time, or it would lie between two files.
// A payment follows an order's creation, and a payment or a refund goes with its last change. A lost refund may be of any later time.
func (s *snapshot) lackingRow(c *compare.Comparison, f *reconcile.Finding) *reconcile.Caveat {
	lacksPayment := c.Tally.RestsOnAbsence(f.Kind)
	lacksRefund := f.Kind == reconcile.RefundNotSent || f.Kind == reconcile.PaidAfterCancel || f.Kind == reconcile.DuplicateCharge
	if !lacksPayment && !lacksRefund {
		return nil
	}
	created, changed := s.life(&c.Group)
	wouldHoldRow := func(w reconcile.Window) bool {
		return w.Contains(created) || w.Contains(created.Add(s.settings.Settle)) || w.Contains(changed)
	}
	for _, p := range s.providers {
		if !s.concerns(p, &c.Group) {
			continue
		}
		for _, gone := range p.caveats.rowsGone {
			if lacksRefund && gone.During.To.After(created) {
				return &reconcile.Caveat{Reason: gone.Reason, Advice: gone.Advice}
			}
			if wouldHoldRow(gone.During) {
				return &reconcile.Caveat{Reason: gone.Reason, Advice: gone.Advice + " If no row is lacking: " + f.NextStep}
			}
		}
		i := slices.IndexFunc(p.caveats.betweenFiles, wouldHoldRow)
		if i < 0 || !lacksPayment && f.Kind != reconcile.RefundNotSent {
			continue
		}
		between := p.caveats.betweenFiles[i]
		return &reconcile.Caveat{
			Reason: "One file of " + p.name() + " ends at " + words.Date(between.From) + " and the next begins at " + words.Date(between.To) +
				", so an export that was cut short may lack the row.",
			Advice: "Move no money yet. Export both days in one file, or look in the provider's panel. If no row is lacking: " + f.NextStep,
		}
	}
	return nil
}

// mayHaveUnseenHold reports whether a group without payments is young enough for a hold that its provider's files would not show.
func (s *snapshot) mayHaveUnseenHold(g *match.Group) bool {
	if created, _ := s.life(g); len(g.Payments) > 0 || s.now.Sub(created) > compare.HoldAge {
		return false
	}
	return slices.ContainsFunc(s.providers, func(p *provider) bool { return p.caveats.hideHolds && s.concerns(p, g) })
}
