package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// An order may read as paid while its money is on its way, as when a shop ships before a debit clears. It then has a watch and no case.
// If the shop loses it, or is restored, the goods have still gone. So the watch keeps the row until the money has come or has failed.

// unfunded is a paid order without money that the shop no longer shows as it was.
type unfunded struct {
	// watch has the one row.
	watch watch
	// present is set if the shop has an older row of the order.
	present  bool
	payments []reconcile.Payment
}

func (u *unfunded) row() *reconcile.Order { return &u.watch.Rows[0] }

// findUnfunded comes once the shop was asked for the watches' orders.
func (s *snapshot) findUnfunded(watches []watch) (all []unfunded) {
	if s.halt != nil {
		return nil
	}
	found := map[string]bool{}
	for _, w := range watches {
		if w.Kind != reconcile.PaidWithoutPayment || w.Due.After(s.now) {
			continue
		}
		for _, was := range w.Rows {
			is, present := s.presentRow(&was)
			undone := !present || !is.Status.Paid() && s.history.wentBack(&was, &is)
			if was.Status.Paid() && undone && !found[was.ID] {
				found[was.ID] = true
				own := watch{Orders: []string{was.ID}, Payments: w.Payments, Rows: []reconcile.Order{was}, Kind: w.Kind, Since: w.Since}
				all = append(all, unfunded{watch: own, present: present})
			}
		}
	}
	return all
}

// lostUnfunded are the unfunded orders that have gone with no payment known, and whose money is not yet being looked for.
func (s *snapshot) lostUnfunded(watches []watch) (lost []match.KnownOrder) {
	sought := map[string]bool{}
	for _, w := range watches {
		if w.Lost != nil {
			sought[w.Lost.ID] = true
		}
	}
	for _, u := range s.findUnfunded(watches) {
		if !u.present && len(u.watch.Payments) == 0 && !sought[u.row().ID] {
			lost = append(lost, match.Known(u.row()))
		}
	}
	return lost
}

// assessUnfunded gives a finding to each unfunded order whose money can no longer come, and keeps the watches of those that must wait.
// newShop is set when the orders' settings have changed, so that an order may only have another id.
func (s *snapshot) assessUnfunded(assessments []check.Assessment, next nextWatches, watches []watch, cases []*reconcile.Case, newShop bool) ([]check.Assessment, nextWatches) {
	all := s.withPayments(s.findUnfunded(watches))
	if len(all) == 0 {
		return assessments, next
	}
	places := map[string]int{}
	for i := range assessments {
		places[assessments[i].ID] = i
	}
	// A run that was cut off may have stored the case and not yet dropped the watch.
	reported := map[string]bool{}
	for _, c := range cases {
		if c.Kind == reconcile.PaidWithoutPayment {
			reported[c.OrderID()] = true
		}
	}
	taken := map[string]bool{}
	var waiting []watch
	for _, u := range all {
		taken[u.row().ID] = true
		c := compare.Comparison{Group: match.Group{Orders: u.watch.Rows, Payments: u.payments}}
		c.Group.Sort()
		c.Count(&s.context)
		var related []int
		for _, id := range u.ids() {
			if at, found := places[id]; found {
				related = append(related, at)
			}
		}
		hasCase := reported[u.row().ID] || slices.ContainsFunc(related, func(at int) bool { return check.HasKind(assessments[at].Cases, reconcile.PaidWithoutPayment) })
		unsettled := slices.ContainsFunc(related, func(at int) bool { return !assessments[at].Settled() })
		switch {
		case c.Tally.Captured.Positive() || hasCase || newShop && s.mayBeRenumbered(&u):
			// What is left of the group is judged like any other.
		case unsettled || s.anyFailed() || c.Tally.Waiting() || s.lacksAny(u.watch.Payments):
			if s.now.Sub(u.watch.Since) < s.settings.Horizon {
				waiting = append(waiting, u.watch)
			}
		case c.Tally.Kind() != reconcile.PaidWithoutPayment:
			// A free order lacks no money.
		case len(related) > 0 && (u.present || len(u.payments) > 0):
			assessments[related[0]] = s.unfundedFinding(&c, assessments[related[0]], u.present)
		default:
			assessments = append(assessments, s.unfundedFinding(&c, check.Assessment{Topic: topic}, u.present))
		}
	}
	// A watch that was kept as it stood would come on top of the one that takes its place.
	others := slices.DeleteFunc(slices.Clone(next.kept), func(w watch) bool { return len(w.Orders) == 1 && len(w.Rows) == 1 && taken[w.Orders[0]] })
	next.kept = slices.Concat(waiting, others)
	return assessments, next
}

// ids are those under which what is left of the order's group may be assessed.
func (u *unfunded) ids() (ids []string) {
	if u.present || len(u.payments) == 0 {
		ids = append(ids, u.row().ID)
	}
	for i := range u.payments {
		ids = append(ids, u.payments[i].ID)
	}
	return ids
}

// withPayments finds the payments that were read of each order. It cannot go by groups, since a lost order joins none.
func (s *snapshot) withPayments(all []unfunded) []unfunded {
	if len(all) == 0 {
		return nil
	}
	byRef, byID := map[string][]int{}, map[string][]int{}
	for i := range all {
		o := all[i].row()
		byRef[o.ID] = append(byRef[o.ID], i)
		byRef[o.Reference] = append(byRef[o.Reference], i)
		byID[o.PaymentID] = append(byID[o.PaymentID], i)
		for _, p := range all[i].watch.Payments {
			byID[p.ID] = append(byID[p.ID], i)
		}
	}
	for n, p := range s.records.Payments {
		var owners []int
		for _, id := range append([]string{p.ID}, p.AltIDs...) {
			owners = append(owners, byID[id]...)
		}
		if reconcile.IsKey(p.OrderRef) {
			for _, i := range byRef[p.OrderRef] {
				if all[i].present || !s.isLaterOrders(p, all[i].row().ID) {
					owners = append(owners, i)
				}
			}
		}
		slices.Sort(owners)
		for _, i := range slices.Compact(owners) {
			all[i].payments = append(all[i].payments, s.records.Payment(n))
		}
	}
	return all
}

// isLaterOrders reports whether a payment was made after another order took over a lost order's number.
func (s *snapshot) isLaterOrders(p *reconcile.Payment, number string) bool {
	n := s.records.FindOrder(number)
	return n != match.None && !p.CreatedAt.Before(s.records.Order(n).CreatedAt)
}

// mayBeRenumbered is true of an order that has gone, unless its payments are left without any order.
func (s *snapshot) mayBeRenumbered(u *unfunded) bool {
	hasOrder := func(p reconcile.Payment) bool {
		found, _ := s.records.Sides(s.records.Root(s.records.FindPayment(p.Provider, p.ID)))
		return found
	}
	return !u.present && (len(u.payments) == 0 || slices.ContainsFunc(u.payments, hasOrder))
}

func (s *snapshot) lacksAny(payments []reconcile.Keyed) bool {
	return slices.ContainsFunc(payments, func(p reconcile.Keyed) bool { return s.records.FindPayment(p.Provider, p.ID) == match.None })
}

// unfundedFinding takes the place of an assessment that found nothing wrong with what is left. Later runs keep its case open
// as they do any whose order has gone or was restored.
func (s *snapshot) unfundedFinding(c *compare.Comparison, a check.Assessment, present bool) check.Assessment {
	a.Verdict = check.Verdict{Standing: reconcile.Mismatched, Kind: reconcile.PaidWithoutPayment}
	sides := reconcile.Sides{Orders: c.Group.Orders, Payments: c.Group.Relevant()}
	s.describeMismatch(c, &a, func() reconcile.Sides { return sides })
	if present {
		return s.orderRestored(a, a.Found)
	}
	return s.orderGone(a, a.Found)
}
