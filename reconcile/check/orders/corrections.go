package orders

import (
	"context"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// A case keeps a payment whose row has gone, since its file may have been put away. But the file may also have been
// corrected, and a row without an id then comes back as another payment. No money must move because of the old row.

// mayBeCorrected reports whether the files are to be asked if they still hold a case's payment that no listing returned.
func (s *snapshot) mayBeCorrected(c *reconcile.Case, p *provider, payment *reconcile.Payment) bool {
	if p.abilities.Reading == 0 {
		return false
	}
	relisted := p.listing != nil && !p.listing.Covered.Empty() && !payment.CreatedAt.Before(p.listing.Covered.From)
	filesGone := p.listing != nil && p.listing.FilesGone
	rests := s.scope.TrustsEvidence() && !filesGone || s.scope.Continues() && c.State == reconcile.CaseAccepted
	return relisted || c.Stale || !rests
}

// followCorrections returns the new ids of the payments whose rows were corrected, or are now read by other settings.
// It notes in the snapshot which of the others no file holds, although the files cover their time.
func (s *snapshot) followCorrections(ctx context.Context, cases []*reconcile.Case, rows []stray, newReading bool, renamed []check.Renaming) []check.Renaming {
	taken, followed := map[reconcile.Keyed]bool{}, map[reconcile.Keyed]bool{}
	for _, r := range renamed {
		taken[reconcile.Keyed{Provider: r.Payment.Provider, ID: r.NewID}] = true
		followed[r.Payment] = true
	}
	isHeld := func(row stray) bool { return s.records.FindPayment(row.payment.Provider, row.payment.ID) != match.None }
	rows = slices.DeleteFunc(slices.Clone(rows), func(row stray) bool {
		return s.provider(row.payment.Provider) == nil || followed[row.key()] || isHeld(row)
	})
	covered := s.askForRows(ctx, rows)
	rows = slices.DeleteFunc(rows, isHeld)
	if len(rows) == 0 {
		return nil
	}

	successors := s.successors(cases, rows, taken, newReading)
	var corrected []check.Renaming
	s.withdrawn = map[reconcile.Keyed]bool{}
	for _, row := range rows {
		if id := successors[row.key()]; id != "" {
			corrected = append(corrected, check.Renaming{Case: row.of, Payment: row.key(), NewID: id})
		} else if covered[row.key()] {
			s.withdrawn[row.key()] = true
		}
	}
	return corrected
}

// askForRows looks up the payments and the others of their orders, and returns those whose time the present files cover.
func (s *snapshot) askForRows(ctx context.Context, rows []stray) (covered map[reconcile.Keyed]bool) {
	if len(rows) == 0 || s.stopped() {
		return nil
	}
	var q questions
	covered = map[reconcile.Keyed]bool{}
	asked := map[*provider][]reconcile.Keyed{} // in the order of the queries
	for _, row := range rows {
		p, payment := s.provider(row.payment.Provider), row.payment
		keys := reconcile.Keys{PaymentIDs: []string{payment.ID}}
		if reconcile.IsKey(payment.OrderRef) {
			keys.OrderRefs = []string{payment.OrderRef}
		}
		q.add(p, match.None, reconcile.Query{Keys: keys, Created: payment.CreatedAt, Changed: payment.CreatedAt})
		asked[p] = append(asked[p], row.key())
		covered[row.key()] = !payment.CreatedAt.IsZero()
	}
	for _, d := range s.takeIn(&q, s.put(ctx, &q)) {
		if !d.AtEdge {
			delete(covered, asked[d.from][d.Query])
		}
	}
	return covered
}

// successors pairs each payment that had no id of its own with a row of its order that has taken its place.
func (s *snapshot) successors(cases []*reconcile.Case, gone []stray, taken map[reconcile.Keyed]bool, newReading bool) map[reconcile.Keyed]string {
	byOrder := map[string][]stray{}
	for _, row := range gone {
		if row.payment.HasDerivedID() && reconcile.IsKey(row.payment.OrderRef) {
			byOrder[row.payment.OrderRef] = append(byOrder[row.payment.OrderRef], row)
		}
	}
	if len(byOrder) == 0 {
		return nil
	}
	inCases := map[string]bool{}
	for _, c := range cases {
		for _, id := range c.PaymentIDs {
			inCases[id] = true
		}
	}
	ids := map[reconcile.Keyed]string{}
	for _, p := range s.records.Payments {
		if taken[reconcile.Keyed{Provider: p.Provider, ID: p.ID}] {
			continue
		}
		for _, row := range byOrder[p.OrderRef] {
			// Other settings give a row a new id, so one that a case knows is not their work.
			if ids[row.key()] == "" && takesPlaceOf(p, row.payment, newReading && !inCases[p.ID]) {
				ids[row.key()] = p.ID
				break
			}
		}
	}
	return ids
}

// takesPlaceOf compares two rows of one order. A corrected amount keeps its time, and
// another timezone or date_order keeps the amount and moves the time by quarters of an hour.
func takesPlaceOf(now, before *reconcile.Payment, newReading bool) bool {
	if now.Provider != before.Provider {
		return false
	}
	shift := now.CreatedAt.Sub(before.CreatedAt)
	sameMoney := now.Amount == before.Amount && now.Currency == before.Currency
	return shift == 0 || newReading && sameMoney && shift%(15*time.Minute) == 0
}

// withdrawnRow is the caveat of a group with a payment whose row has gone from files that cover its time.
func (s *snapshot) withdrawnRow(g *match.Group) *reconcile.Caveat {
	for _, p := range g.Relevant() {
		if s.withdrawn[reconcile.Keyed{Provider: p.Provider, ID: p.ID}] {
			return &reconcile.Caveat{
				Reason: fmt.Sprintf("The row of %s has changed or gone: no file holds it any more, although the files cover its time.", p.ID),
				Advice: "Move no money yet. Look for " + p.ID + " in the provider's panel. " +
					"If it is there, bring its export back; if the row was wrong, accept the case.",
			}
		}
	}
	return nil
}

// rivalExports names a file that has one of the group's payments without an id, and a later one that spans its time and has another instead.
func (s *snapshot) rivalExports(g *match.Group) *reconcile.Caveat {
	// An order may have very many rows, and comparing each with each would take too long.
	const mostCompared = 50
	rows := g.Relevant()
	rows = rows[:min(len(rows), mostCompared)]
	for i := range rows {
		for j := range rows {
			a, b := &rows[i], &rows[j]
			if i == j || a.Provider != b.Provider || !a.HasDerivedID() || !b.HasDerivedID() {
				continue
			}
			first, second := s.fileOf(a), s.fileOf(b)
			if first.File != "" && first.File != second.File && !first.SavedAt.After(second.SavedAt) && second.FileTimes.Contains(a.CreatedAt) {
				return new(reconcile.RivalExports(a.ID, first.File, second.File))
			}
		}
	}
	return nil
}

// fileOf is the batch that a payment was read in. It names a file only if that has a row for each payment.
func (s *snapshot) fileOf(p *reconcile.Payment) *reconcile.Payments {
	return s.records.Origin(s.records.FindPayment(p.Provider, p.ID)).Payments
}
