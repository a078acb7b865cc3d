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
		s.records.Load(root, &g)
		for _, o := range g.Orders {
			if o.Currency != "" && !o.Collected().IsZero() && w.Contains(o.CreatedAt) {
				all = append(all, reconcile.NewMovement("", o.ID, reconcile.LineOrdered, o.Currency, o.Collected(), o.CreatedAt))
			}
		}
		for _, p := range append(g.Payments, g.Renewals...) {
			all = appendMovements(all, &p, w)
			if caveat := caveatOf(&p, w); caveat != "" {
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
	case !p.CreatedAt.Before(w.To) || !p.CreatedAt.IsZero() && p.LastChange().Before(w.From):
		return ""
	case p.Invalid != "" || p.Unmeasured || slices.ContainsFunc(p.Disputes, unclear):
		return "the figures may lack money that could not be read"
	case !undatedRefunds(p).IsZero() || slices.ContainsFunc(p.Disputes, undatedLoss):
		return "money that went back has no date, so all of it counts at the payment's last change, which may be in another month"
	}
	return ""
}
