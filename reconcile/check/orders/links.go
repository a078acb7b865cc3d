package orders

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// addLinks takes in the links that people have made, and those by which a provider gives one payment to several orders.
func (s *snapshot) addLinks(links []reconcile.Link) {
	for _, l := range links {
		if _, known := s.linkOf[l.Payment]; known || len(l.Orders) == 0 {
			continue
		}
		if s.linkOf == nil {
			s.linkOf = map[reconcile.Keyed]int{}
		}
		s.linkOf[l.Payment] = len(s.links)
		s.links = append(s.links, l)
	}
}

// linkedPayment looks among all providers if the link's has since been given another name.
func (s *snapshot) linkedPayment(l *reconcile.Link) match.Node {
	if s.provider(l.Payment.Provider) == nil {
		return s.records.FindPayment("", l.Payment.ID)
	}
	return s.records.FindPayment(l.Payment.Provider, l.Payment.ID)
}

// joinLinked comes before any other linking, since a link overrules the order that a payment names.
func (s *snapshot) joinLinked() {
	for i := range s.links {
		payment := s.linkedPayment(&s.links[i])
		if payment == match.None {
			continue
		}
		s.records.IgnoreOrderRef(payment)
		for _, id := range s.links[i].Orders {
			if order := s.records.FindOrder(id); order != match.None {
				s.records.Join(order, payment)
			}
		}
	}
}

// questionLinks asks for the other side of each link of which one side was read.
func (s *snapshot) questionLinks(q *questions) {
	for i := range s.links {
		l := &s.links[i]
		hasPayment := s.linkedPayment(l) != match.None
		for _, id := range l.Orders {
			order := s.records.FindOrder(id)
			if hasPayment && order == match.None {
				s.askedShop.addOrderRef(&q.shop, id)
			}
			if hasPayment || order == match.None {
				continue
			}
			for _, p := range s.providersOf(l.Payment) {
				var query reconcile.Query
				p.askedKeys.addPaymentID(&query.Keys, l.Payment.ID)
				q.add(p, order, query)
			}
		}
	}
}

// watchesOfNewLinks has a run judge the records of the links that were made or undone since the last one. It also returns the latest change.
func watchesOfNewLinks(links []reconcile.Link, seen int64, now time.Time) (watches []watch, latest int64) {
	for _, l := range links {
		latest = max(latest, l.Change)
		if l.Change <= seen {
			continue
		}
		watches = append(watches, watch{Payments: []reconcile.Keyed{l.Payment}, Since: now})
		for _, id := range slices.Concat(l.Orders, l.Former) {
			watches = append(watches, watch{Orders: []string{id}, Since: now})
		}
	}
	return watches, latest
}

// linkHazard forbids sending a provider's own notification of a payment that a person has linked. It names no order, or the wrong one.
func (s *snapshot) linkHazard(g *match.Group) string {
	for i := range g.Payments {
		p := &g.Payments[i]
		at, linked := s.linkOf[reconcile.Keyed{Provider: p.Provider, ID: p.ID}]
		if account := &s.provider(p.Provider).account; linked && s.links[at].By != "" && account.Fixer != nil && !account.FixNamesOrders {
			return "payment " + p.ID + " was linked by a person, and the provider's notification does not name this order"
		}
	}
	return ""
}

// linkMoments say who linked the group's payments, and why.
func (s *snapshot) linkMoments(g *match.Group) (moments []reconcile.Moment) {
	for i := range g.Payments {
		at, linked := s.linkOf[reconcile.Keyed{Provider: g.Payments[i].Provider, ID: g.Payments[i].ID}]
		if linked && s.links[at].By != "" {
			l := &s.links[at]
			what := "linked payment " + l.Payment.ID + " in " + reconcile.CaseID(l.Case) + ": " + l.Reason
			moments = append(moments, reconcile.Moment{At: l.At, Source: l.By, What: what})
		}
	}
	return moments
}
