package orders

import (
	"context"
	"sync"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// askedKeys remembers what a source was asked, so that no key is asked twice.
type askedKeys struct{ orderRefs, paymentIDs map[string]bool }

func (k *askedKeys) addOrderRef(to *reconcile.Keys, ref string) {
	addOnce(&k.orderRefs, &to.OrderRefs, ref)
}

func (k *askedKeys) addPaymentID(to *reconcile.Keys, id string) {
	addOnce(&k.paymentIDs, &to.PaymentIDs, id)
}

func addOnce(seen *map[string]bool, list *[]string, key string) {
	if *seen == nil {
		*seen = map[string]bool{}
	}
	if key != "" && !(*seen)[key] {
		(*seen)[key] = true
		*list = append(*list, key)
	}
}

// askAgainIfLonger lets the group's references be asked once more, if an order that shares them has made its life longer.
// A provider may have searched only the time that it was given.
func (p *provider) askAgainIfLonger(g *match.Group, life reconcile.Window) {
	for row := range g.AllRows {
		if !reconcile.IsKey(row.Reference) {
			continue
		}
		before, asked := p.askedLives[row.Reference]
		if asked && len(g.Orders) > 1 && (life.From.Before(before.From) || life.To.After(before.To)) {
			delete(p.askedKeys.orderRefs, row.Reference)
		}
		p.askedLives[row.Reference] = life
	}
}

// questions is one round of look-ups.
type questions struct {
	shop      reconcile.Keys
	providers map[*provider]*queries
}

// queries has, for each, the group that it is about, or match.None.
type queries struct {
	list  []reconcile.Query
	roots []match.Node
}

func (q *questions) empty() bool { return q.shop.Empty() && len(q.providers) == 0 }

// add returns the query's index among the provider's, or -1 if there is nothing to ask.
func (q *questions) add(p *provider, root match.Node, query reconcile.Query) int {
	if query.Empty() {
		return -1
	}
	if q.providers == nil {
		q.providers = map[*provider]*queries{}
	}
	if q.providers[p] == nil {
		q.providers[p] = &queries{}
	}
	asked := q.providers[p]
	asked.list = append(asked.list, query)
	asked.roots = append(asked.roots, root)
	return len(asked.list) - 1
}

// answers are those to one round, in the order of the snapshot's providers.
type answers struct {
	orders    *reconcile.Orders
	shopErr   error
	providers []reconcile.Answer
	errs      []error
}

// ask puts the questions and takes in the answers.
func (s *snapshot) ask(ctx context.Context, q *questions) {
	if !s.stopped() {
		s.takeIn(q, s.put(ctx, q))
	}
}

// put asks the shop and all providers at once. It changes nothing.
func (s *snapshot) put(ctx context.Context, q *questions) answers {
	a := answers{providers: make([]reconcile.Answer, len(s.providers)), errs: make([]error, len(s.providers))}
	var readers sync.WaitGroup
	if !q.shop.Empty() {
		readers.Go(func() { a.orders, a.shopErr = s.shop.Lookup(ctx, q.shop) })
	}
	for i, p := range s.providers {
		if asked := q.providers[p]; asked != nil && p.err == nil {
			readers.Go(func() { a.providers[i], a.errs[i] = p.lookup(ctx, asked.list) })
		}
	}
	readers.Wait()
	return a
}

// takeIn returns the doubts about queries that have no group.
func (s *snapshot) takeIn(q *questions, a answers) (unplaced []doubt) {
	for i, p := range s.providers {
		asked := q.providers[p]
		if asked == nil {
			continue
		}
		if a.errs[i] != nil {
			p.err = a.errs[i]
		}
		answer := a.providers[i]
		if p.err != nil {
			answer = reconcile.Answer{}
			for query := range asked.list {
				answer.Doubts = append(answer.Doubts, reconcile.Doubt{Query: query, Reason: "could not be read"})
			}
		}
		p.dataEnd = answer.DataEnd
		p.caveats.add(answer.Caveats)
		s.addPayments(p, answer.Payments)
		s.addLinks(answer.Links)
		for _, d := range answer.Doubts {
			if root := asked.roots[d.Query]; root == match.None {
				unplaced = append(unplaced, doubt{d, p})
			} else {
				s.addDoubt(root, doubt{d, p})
			}
		}
	}
	if a.shopErr != nil {
		s.haltOn(shopFailure(a.shopErr))
	} else if a.orders != nil {
		s.records.AddOrders(a.orders, false)
	}
	return unplaced
}

// addDoubt leaves the group marked as asked, since a doubt gives nothing new to ask.
func (s *snapshot) addDoubt(n match.Node, d doubt) {
	if s.notes[n] == nil {
		s.notes[n] = &note{}
		s.records.Mark(n, match.Noted)
	}
	s.notes[n].doubts = append(s.notes[n].doubts, d)
}
