package reconcile

import "slices"

// reread reads the fixes' groups afresh and assesses each. The shop comes last, since it is the side
// that a late webhook changes.
func (r *repairer) reread(fixes []*fix) []assessment {
	if len(fixes) == 0 {
		return nil
	}
	if r.kind == RenewalNotApplied {
		return r.rereadRenewals(fixes)
	}
	s := r.newSurvey()
	var providers, shop questions
	for _, v := range s.views {
		// Files cannot be read again to any purpose, so what they said stands.
		v.closed = v.FromFiles
		var filed Payments
		for _, f := range fixes {
			if !f.group.bearsOn(v.Name) {
				continue
			}
			query := s.query(v, f.group)
			for _, p := range f.group.telling() {
				if p.Provider == v.Name && v.closed {
					filed.Add(&p)
				} else if p.Provider == v.Name {
					v.asked.addPaymentID(&query.Keys, p.ID)
				}
			}
			providers.add(v, none, query)
		}
		s.addPayments(&filed, v.Name, false)
	}
	s.ask(r.ctx, &providers)
	for _, f := range fixes {
		for _, id := range f.OrderIDs {
			s.askedShop.addOrderRef(&shop.shop, id)
		}
	}
	s.ask(r.ctx, &shop)
	s.complete(r.ctx)
	r.adoptFailures(s)

	fresh := make([]assessment, len(fixes))
	var g group
	for i, f := range fixes {
		if n := s.findOrder(f.OrderID()); n != none {
			fresh[i] = s.assess(s.root(n), &g, new(tally))
			// Payments do not vanish, and without its payment an unpaid order would seem to agree.
			fresh[i].blind = fresh[i].blind || s.findPayment(f.payment.Provider, f.payment.ID) == none
		} else {
			fresh[i].blind = s.halt != nil
		}
	}
	return fresh
}

// adoptFailures makes a failed re-read a problem of the run. The run's own reading stands.
func (d *docket) adoptFailures(s *survey) {
	for _, problem := range s.problems() {
		if !slices.ContainsFunc(d.repairProblems, func(p Problem) bool { return p.Source == problem.Source }) {
			d.repairProblems = append(d.repairProblems, Problem{problem.Source, "read again for a fix: " + problem.Error})
		}
	}
}

// turnedPaid asks only the shop, which costs no provider a request, whose orders now read paid.
func (r *repairer) turnedPaid(fixes []*fix) []*fix {
	if r.kind == RenewalNotApplied {
		return r.extended(fixes)
	}
	var keys Keys
	for _, f := range fixes {
		keys.OrderRefs = append(keys.OrderRefs, f.OrderIDs...)
	}
	orders, err := r.Shop.Lookup(r.ctx, keys)
	if err != nil {
		// Nothing is called fixed, and the next run sees what became of the sends.
		r.Log.Warn("could not read the orders to verify fixes", "error", r.Redact(err.Error()))
		return nil
	}
	paid := map[string]bool{}
	for o := range orders.All {
		paid[o.ID] = o.Status.Paid()
	}
	return slices.DeleteFunc(slices.Clone(fixes), func(f *fix) bool {
		return slices.ContainsFunc(f.OrderIDs, func(id string) bool { return !paid[id] })
	})
}
