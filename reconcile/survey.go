package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"
)

// never is later than any order.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// survey is one reading of both sides: the records, and what is known to be missing from them.
type survey struct {
	*Engine
	book
	now    time.Time
	views  []*view
	notes  map[node]*note
	topics topics

	askedShop  keySet
	bystanders []node
	// halt is why nothing can be judged: the orders were unreadable, or hardly any of them link.
	halt    *Problem
	haltErr error
	// trustEvidence spares the providers questions about cases in which nothing changed.
	trustEvidence bool
}

// view is what the survey has seen of one provider.
type view struct {
	Account
	Abilities
	// A group created from this time on needs no look-up while it agrees.
	since  time.Time
	listed bool
	until  time.Time // the end of the window that was listed
	reach  time.Time // where its data end
	// closed is set when the provider must not be asked, although nothing failed.
	closed bool
	err    error
	asked  keySet
	lookup func(context.Context, []Query) (Answer, error) // the provider's, or its listing's
}

// note is what the survey knows of a record beyond the record itself.
type note struct {
	cases []*Case
	watch *Watch
	// watchKept is set when the watch names a payment that could not be read, and so must stay as it is.
	watchKept bool
	doubts    []doubt
}

type doubt struct {
	Doubt
	view *view
}

func (e *Engine) newSurvey() *survey {
	s := &survey{Engine: e, book: book{shortCuts: map[node]node{}}, now: e.Now(), notes: map[node]*note{}}
	for _, account := range e.Accounts {
		s.views = append(s.views, &view{Account: account, Abilities: account.Provider.Abilities(), since: never, lookup: account.Provider.Lookup})
	}
	return s
}

// view returns nil for a provider that is no longer configured.
func (s *survey) view(provider string) *view {
	if i := slices.IndexFunc(s.views, func(v *view) bool { return v.Name == provider }); i >= 0 {
		return s.views[i]
	}
	return nil
}

func (s *survey) note(n node) *note {
	if s.notes[n] == nil {
		s.notes[n] = &note{}
		s.marks[n] |= annotated
	}
	return s.notes[n]
}

func (s *survey) casesOf(g *group) (cases []*Case) {
	for _, n := range g.annotated {
		cases = append(cases, s.notes[n].cases...)
	}
	return cases
}

// locate finds a record of the group that a case or a watch is about.
func (s *survey) locate(orderIDs []string, provider string, paymentIDs []string) node {
	for _, id := range orderIDs {
		if n := s.findOrder(id); n != none {
			return n
		}
	}
	for _, from := range [...]string{provider, ""} {
		for _, id := range paymentIDs {
			if n := s.findPayment(from, id); n != none {
				return n
			}
		}
	}
	return none
}

// attach ties a case to its group, and reports whether any of its records still exists.
func (s *survey) attach(c *Case, orderIDs []string) bool {
	n := s.locate(orderIDs, c.Provider, c.PaymentIDs)
	if n != none {
		s.note(n).cases = append(s.note(n).cases, c)
		s.disturb(n)
	}
	return n != none
}

// unreadable returns a provider that failed and could have money for the group, or nil.
func (s *survey) unreadable(g *group) *view {
	for _, v := range s.views {
		if v.err != nil && g.bearsOn(v.Name) {
			return v
		}
	}
	return nil
}

func (s *survey) shopFailed(err error) {
	if s.halt == nil {
		s.halt = &Problem{"orders", s.Redact(err.Error())}
		s.haltErr = err
	}
}

func (s *survey) problems() (problems []Problem) {
	if s.halt != nil {
		problems = append(problems, *s.halt)
	}
	for _, v := range s.views {
		if v.err != nil {
			problems = append(problems, Problem{v.Name, s.Redact(v.err.Error())})
		}
	}
	return append(problems, s.topics.problems...)
}

// complete looks up whatever lacks its counterpart, until no group has anything left to ask.
func (s *survey) complete(ctx context.Context) {
	for first := s.size(); s.halt == nil; {
		q := s.questionsFor(s.withoutBystanders(s.unsettled(), first))
		if q.empty() {
			return
		}
		s.ask(ctx, q)
	}
}

// unsettled links the records, sets aside the groups that plainly agree, and returns the others that changed.
func (s *survey) unsettled() []node {
	s.link(func(ref string) bool { return s.askedShop.orderRefs[ref] })
	inParallel(int(s.size()), 16*groupsAtATime, func(from, to int) {
		var g group
		var t tally
		for n := node(from); n < node(to); n++ {
			if s.marks[n]&(joined|plain|visited) != 0 {
				continue
			}
			if !s.obviouslyAgrees(n) {
				s.load(n, &g)
				t.count(&g, s.now)
				if !s.plainlyAgrees(&g, &t) {
					continue
				}
			}
			s.marks[n] |= plain
		}
	})
	return slices.Collect(s.rootsWithout(plain | visited))
}

// plainlyAgrees is true of nearly every group, which then only adds to the count of matches.
func (s *survey) plainlyAgrees(g *group, t *tally) bool {
	return t.hasOrder && len(g.annotated)+len(g.setAside)+len(g.renewals)+len(g.adoptedOrders)+len(g.adoptedPayments) == 0 &&
		!t.waiting() && !t.fragment && t.filledIn.IsZero() && t.kind() == "" && !s.predatesListings(g) && !s.anyLagsBehind(g, t)
}

// lagsBehind reports whether an order without money is newer than the listing, which a later one makes up for.
func (v *view) lagsBehind(g *group, t *tally) bool {
	if !v.reach.Before(v.until) || v.WatchUnpaid > 0 || !t.captured.IsZero() || !t.worth.Positive() {
		return false
	}
	_, changed := g.life()
	return !changed.Before(v.reach) && g.bearsOn(v.Name)
}

func (s *survey) anyLagsBehind(g *group, t *tally) bool {
	return slices.ContainsFunc(s.views, func(v *view) bool { return v.lagsBehind(g, t) })
}

// predatesListings reports whether the group may have payments that no listing would show.
func (s *survey) predatesListings(g *group) bool {
	created, _ := g.life()
	for _, v := range s.views {
		if created.Before(v.since) && g.bearsOn(v.Name) {
			return true
		}
	}
	return false
}

// ask puts the questions to the shop and all providers at once.
func (s *survey) ask(ctx context.Context, q *questions) {
	var (
		readers sync.WaitGroup
		orders  *Orders
		shopErr error
		answers = make([]Answer, len(s.views))
	)
	if !q.shop.Empty() {
		readers.Go(func() { orders, shopErr = s.Shop.Lookup(ctx, q.shop) })
	}
	for i, v := range s.views {
		if queries := q.providers[v].queries; len(queries) > 0 && v.err == nil {
			readers.Go(func() { answers[i], v.err = v.lookup(ctx, queries) })
		}
	}
	readers.Wait()

	for i, v := range s.views {
		roots := q.providers[v].roots
		if v.err != nil {
			answers[i] = Answer{}
			for query := range roots {
				answers[i].Doubts = append(answers[i].Doubts, Doubt{Query: query, Reason: "could not be read"})
			}
		}
		for _, batch := range answers[i].Payments {
			s.addPayments(batch, v.Name, false)
		}
		for _, d := range answers[i].Doubts {
			if root := roots[d.Query]; root != none {
				s.note(root).doubts = append(s.note(root).doubts, doubt{d, v})
			} else {
				q.unplaced = append(q.unplaced, doubt{d, v})
			}
		}
	}
	if shopErr != nil {
		s.shopFailed(shopErr)
	} else if orders != nil {
		s.addOrders(orders, false)
	}
}
