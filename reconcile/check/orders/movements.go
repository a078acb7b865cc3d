package orders

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/match"
)

// movements takes from every record that was read the money that moved in the window. The caveats say where that is not sure.
func (s *snapshot) movements(w reconcile.Window) (all []reconcile.Movement, caveats []string) {
	// Nearly every record makes one movement.
	all = make([]reconcile.Movement, 0, s.records.Size())
	unsure := map[string][]string{}
	var g match.Group
	for root := range s.records.RootsWithout(match.Discarded) {
		s.loadForMonth(root, &g)
		for _, o := range g.Orders {
			if o.Currency != "" && !o.Collected().IsZero() && w.Contains(o.CreatedAt) {
				all = append(all, reconcile.NewMovement("", o.ID, reconcile.LineOrdered, o.Currency, o.Collected(), o.CreatedAt))
			}
		}
		for _, p := range append(g.Payments, g.Renewals...) {
			all = appendMovements(all, &p, w)
			if caveat := cmp.Or(caveatOf(&p, w), s.caveatOfRivals(&g, &p, w)); caveat != "" {
				caveat = p.Provider + ": " + caveat
				unsure[caveat] = append(unsure[caveat], strings.Clone(p.ID))
			}
		}
	}
	for _, caveat := range slices.Sorted(maps.Keys(unsure)) {
		caveats = append(caveats, caveat+" ("+words.Few(slices.Sorted(slices.Values(unsure[caveat])))+")")
	}
	return all, caveats
}

// loadForMonth takes the money off the rows that were rejected. Such a row may be a payout, a fee or a refund, and the journal leaves it out too.
// A ledger's payment has only the money of its readable rows anyway.
func (s *snapshot) loadForMonth(root match.Node, g *match.Group) {
	s.records.Load(root, g)
	for i := range g.Payments {
		if p := &g.Payments[i]; p.Invalid != "" && s.fileOf(p).File != "" {
			p.Captured, p.Refunded = reconcile.Amount{}, reconcile.Amount{}
			p.Captures, p.Refunds, p.Disputes = nil, nil, nil
		}
	}
}

// caveatOfRivals is for a payment that two exports may show in different ways, so that both count.
func (s *snapshot) caveatOfRivals(g *match.Group, p *reconcile.Payment, w reconcile.Window) string {
	from := s.provider(p.Provider)
	if from == nil || !from.abilities.FromFiles || !changedIn(p, w) {
		return ""
	}
	caveat := from.caveats.byPayment[p.ID]
	if len(g.Payments) > 1 && p.HasDerivedID() {
		caveat = *cmp.Or(s.rivalExports(g), &caveat)
	}
	if caveat.Rivals == "" {
		return ""
	}
	return "the figures and the journal may count money twice, since " + caveat.Rivals + " have different rows for it; take the wrong file out, and close the month again"
}

// changedIn is also true of a payment whose date is unreadable.
func changedIn(p *reconcile.Payment, w reconcile.Window) bool {
	return p.CreatedAt.IsZero() || p.CreatedAt.Before(w.To) && !p.LastChange().Before(w.From)
}

func appendMovements(all []reconcile.Movement, p *reconcile.Payment, w reconcile.Window) []reconcile.Movement {
	add := func(line reconcile.Line, a reconcile.Amount, at time.Time) {
		if p.Currency != "" && !a.IsZero() && w.Contains(at) {
			all = append(all, reconcile.NewMovement(p.Provider, p.ID, line, p.Currency, a, at))
		}
	}
	atOnce := p.Captured
	for _, c := range p.Captures {
		add(reconcile.LineCaptured, c.Amount, c.At)
		atOnce = atOnce.Sub(c.Amount)
	}
	add(reconcile.LineCaptured, atOnce, p.CreatedAt)
	for _, r := range p.Refunds {
		if isDated(r) {
			add(reconcile.LineRefunded, r.Amount, r.At)
		} else if !r.ReversedAt.IsZero() {
			add(reconcile.LineRefunded, r.Amount, r.At)
			add(reconcile.LineRefunded, r.Amount.Neg(), r.ReversedAt)
		}
	}
	add(reconcile.LineRefunded, undatedRefunds(p), p.LastChange())
	for _, d := range p.Disputes {
		if d.State == reconcile.DisputeLost {
			add(reconcile.LineDisputed, d.Amount, cmp.Or(d.At, p.LastChange()))
		} else if !d.ReversedAt.IsZero() {
			add(reconcile.LineDisputed, d.Amount, d.At)
			add(reconcile.LineDisputed, d.Amount.Neg(), d.ReversedAt)
		}
	}
	return all
}

func isDated(r reconcile.Refund) bool { return r.Status == reconcile.Succeeded && !r.At.IsZero() }

func undatedRefunds(p *reconcile.Payment) reconcile.Amount {
	undated := p.Refunded
	for _, r := range p.Refunds {
		if isDated(r) {
			undated = undated.Sub(r.Amount)
		}
	}
	return undated
}

func caveatOf(p *reconcile.Payment, w reconcile.Window) string {
	undatedLoss := func(d reconcile.Dispute) bool { return d.State == reconcile.DisputeLost && d.At.IsZero() }
	unclear := func(d reconcile.Dispute) bool { return d.Unclear != "" && w.Contains(d.At) }
	switch {
	case !changedIn(p, w):
		return ""
	case p.Invalid != "" || p.Unmeasured || slices.ContainsFunc(p.Disputes, unclear):
		return "the figures may lack money that could not be read"
	case !undatedRefunds(p).IsZero() || slices.ContainsFunc(p.Disputes, undatedLoss):
		return "money that went back has no date, so all of it counts at the payment's last change, which may be in another month"
	}
	return ""
}
