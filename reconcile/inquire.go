package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Inquire checks one order, by its id or any payment's id, of any age. It changes nothing and needs
// no lease, unless fix is set: that stands for a person's approval, and sends the fix if it is safe.
func (e *Engine) Inquire(ctx context.Context, key string, fix bool) (*Inquiry, error) {
	if fix {
		held, release, err := e.Store.Lease(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
		ctx = held
	}
	store, cancel := outlast(ctx)
	defer cancel()

	started := time.Now()
	s := e.newSurvey()
	g := &gathering{survey: s}
	if fix {
		var err error
		if g.progress, err = e.Store.Progress(ctx); err != nil {
			return nil, err
		}
		if err := g.checkIdentity(ctx); err != nil {
			return nil, err
		}
	}
	doubts := s.find(ctx, key)
	d := &docket{survey: s, readOnly: !fix, approved: fix}
	histories, err := d.findStoredCases(ctx)
	if err != nil {
		return nil, err
	}
	if len(d.cases) > 0 {
		if g.progress, err = e.Store.Progress(ctx); err != nil {
			return nil, err
		}
		// As in a run, a case's payments count although their file was put away.
		if _, err := g.attachCases(ctx, d.cases); err != nil {
			return nil, err
		}
		s.focus(ctx, key)
	}
	subjectCases, err := d.findSubjects(ctx, key)
	if err != nil {
		return nil, err
	}
	if err := d.update(store); err != nil {
		return nil, err
	}
	inquiry := &Inquiry{Key: key, Report: Report{RunID: runID(s.now, d.run, !fix), StartedAt: s.now, Window: Window{s.now, s.now}}}
	if fix {
		if inquiry.Incidents, err = d.repair(ctx, store); err != nil {
			return nil, err
		}
	} else {
		for _, a := range d.fixable {
			if nextStep, outcome := d.postponed(a); nextStep != "" {
				d.setOutcome(a.found, outcome, nextStep)
			} else {
				d.setOutcome(a.found, Open, "The next run sends the fix; to send it now, run `payrecon order KEY --fix`.")
			}
		}
	}
	d.report(&inquiry.Report)
	if !fix {
		// Only a run closes cases.
		inquiry.Cleared = nil
		inquiry.Findings = slices.DeleteFunc(inquiry.Findings, func(f *Finding) bool { return f.Outcome == Fixed })
	}

	for i := range d.assessments {
		a := &d.assessments[i]
		cases := histories[a.root]
		if a.subject != nil && a.subject.sides().empty() {
			continue
		} else if a.subject != nil {
			cases = subjectCases[a.subject.id()]
		}
		if a.found != nil && a.found.Number != 0 && !slices.Contains(cases, a.found.Number) {
			cases = append(cases, a.found.Number)
		}
		dossier, err := d.dossier(store, a, cases)
		if err != nil {
			return nil, err
		}
		inquiry.Groups = append(inquiry.Groups, dossier)
	}
	inquiry.Found = len(inquiry.Groups) > 0
	if !inquiry.Found {
		for _, d := range doubts {
			inquiry.Notes = append(inquiry.Notes, d.view.Name+": "+e.Redact(d.Reason))
		}
	}
	inquiry.Duration = time.Since(started)
	return inquiry, nil
}

// find reads the groups that have the key. It returns the providers' doubts about a key that the shop does not know.
func (s *survey) find(ctx context.Context, key string) []doubt {
	var byOrder, byPayment, providers questions
	s.askedShop.addOrderRef(&byOrder.shop, key)
	s.ask(ctx, &byOrder)
	if s.orders == 0 && s.halt == nil && IsKey(key) {
		s.askedShop.addPaymentID(&byPayment.shop, key)
		s.ask(ctx, &byPayment)
	}
	if s.orders == 0 && IsKey(key) {
		for _, v := range s.views {
			var query Query
			v.asked.addOrderRef(&query.Keys, key)
			v.asked.addPaymentID(&query.Keys, key)
			providers.add(v, none, query)
		}
		s.ask(ctx, &providers)
	}
	s.focus(ctx, key)
	return providers.unplaced
}

// focus completes the groups, and discards those without the key: a provider may return more than it was asked for.
func (s *survey) focus(ctx context.Context, key string) {
	s.complete(ctx)
	s.dropBystanders()
	s.unsettled()
	var g group
	for root := range s.rootsWithout(0) {
		if s.marks[root]&discarded != 0 {
			s.marks[root] |= plain
			continue
		}
		s.load(root, &g)
		s.marks[root] &^= plain
		if !g.mentions(key) {
			s.discard(root, &g)
		}
	}
}

// findSubjects checks the subscriptions that billed the groups' payments and, if no group has the key, the
// subscription or payout that has it. It returns the numbers of their cases.
func (d *docket) findSubjects(ctx context.Context, key string) (numbers map[string][]int64, err error) {
	g := &gathering{survey: d.survey}
	var found group
	groups := 0
	for root := range d.rootsWithout(discarded) {
		groups++
		d.load(root, &found)
		for _, p := range slices.Concat(found.payments, found.renewals) {
			if p.Subscription != "" && !slices.Contains(g.only, p.Subscription) {
				g.only = append(g.only, p.Subscription)
			}
		}
	}
	if groups == 0 && IsKey(key) {
		g.only = []string{key}
	}
	if g.only == nil || d.halt != nil || d.Subscribers == nil && d.Books == nil {
		return nil, nil
	}
	var anchors []int64
	for _, id := range g.only {
		anchors = append(anchors, OrderAnchor(id))
	}
	stored, err := d.Store.CasesAt(ctx, anchors, false)
	if err != nil {
		return nil, err
	}
	numbers = map[string][]int64{}
	for _, c := range stored {
		if c.Topic() == OrderTopic {
			continue
		}
		numbers[c.OrderID()] = append(numbers[c.OrderID()], c.Number)
		if c.State != CaseClosed {
			d.cases = append(d.cases, c)
		}
	}
	if d.Subscribers != nil {
		g.checkSubscriptions(ctx, casesByID(stored, SubscriptionTopic))
	}
	if d.Books != nil && groups+d.topics.subscriptions == 0 {
		if g.progress, err = d.Store.Progress(ctx); err != nil {
			return nil, err
		}
		g.checkPayouts(ctx, casesByID(stored, PayoutTopic))
	}
	return numbers, nil
}

// discard takes a group out of the book's counts and sums.
func (b *book) discard(root node, g *group) {
	b.marks[root] |= discarded | plain
	b.orders -= len(g.orders) + len(g.setAside)
	b.payments -= len(g.payments) + g.excludedPayments
	b.ordersNet.AddAll(g.adoptedOrders)
	b.providerNet.AddAll(g.adoptedPayments)
	for i := range g.orders {
		b.ordersNet.Add(g.orders[i].Currency, g.orders[i].Net().Neg())
	}
	for i := range g.payments {
		b.providerNet.Add(g.payments[i].Currency, g.payments[i].Net().Neg())
	}
}

func (g *group) mentions(key string) bool {
	for _, rows := range [...][]Order{g.orders, g.rows, g.setAside} {
		if slices.ContainsFunc(rows, func(o Order) bool { return o.ID == key || o.Reference == key || o.PaymentID == key }) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Concat(g.payments, g.renewals), func(p Payment) bool {
		return p.ID == key || p.OrderRef == key || slices.Contains(p.AltIDs, key)
	})
}

// findStoredCases puts the groups' unclosed cases on the docket, and returns the numbers of all their cases.
func (d *docket) findStoredCases(ctx context.Context) (map[node][]int64, error) {
	var anchors []int64
	var g group
	for root := range d.rootsWithout(discarded) {
		d.load(root, &g)
		for _, o := range slices.Concat(g.orders, g.setAside) {
			anchors = append(anchors, OrderAnchor(o.ID))
		}
		for _, p := range g.payments {
			anchors = append(anchors, PaymentAnchor(p.ID))
		}
	}
	stored, err := d.Store.CasesAt(ctx, anchors, false)
	run, runErr := d.Store.NextRun(ctx)
	if err := errors.Join(err, runErr); err != nil {
		return nil, err
	}
	d.run = run
	numbers := map[node][]int64{}
	for _, c := range stored {
		if c.Topic() != OrderTopic {
			continue
		}
		n := d.locate(c.OrderIDs, c.Provider, c.PaymentIDs)
		if n == none {
			continue
		}
		numbers[d.root(n)] = append(numbers[d.root(n)], c.Number)
		if c.State != CaseClosed {
			d.cases = append(d.cases, c)
		}
	}
	return numbers, nil
}
