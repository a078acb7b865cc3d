package bank

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/titles"
)

// surroundings is how far before and after a line the lines of other orders and of payouts may bear on it.
// Lines of its own orders and its own sender do at any distance, and are found through the bank's index.
const surroundings = lateBy + DueWithin

// excerpt is the part of the statements and of the orders that a check has read. It only grows.
type excerpt struct {
	statements Statements
	shop       reconcile.Shop
	links      []reconcile.Link
	orders     *Orders
	// grown is set when it has changed since it was last sorted.
	grown bool

	span reconcile.Window
	// These are what is left of the statements' time: the days that no question has asked for, those that were not read with
	// their surroundings, and those that were not read at all. unlisted is the time of the orders that were not read.
	undecided, unsurrounded, unread, unlisted []reconcile.Window

	askedShop map[string]bool
	// searched has the time since which each thing has been sought in the statements.
	searched map[searchKey]time.Time
}

type searchKey struct{ kind, text string }

func newExcerpt(statements Statements, shop reconcile.Shop, links []reconcile.Link) *excerpt {
	e := &excerpt{
		statements: statements, shop: shop, links: links, span: statements.Span(),
		askedShop: map[string]bool{}, searched: map[searchKey]time.Time{},
	}
	var banks []string
	for _, s := range statements {
		banks = append(banks, s.Bank)
	}
	e.orders = NewOrders(&reconcile.Orders{}, banks)
	if !e.span.Empty() {
		all := []reconcile.Window{e.span}
		e.undecided = all
		e.unsurrounded = all
		e.unread = all
		e.unlisted = []reconcile.Window{widened(e.span, longestWait, longestLead)}
	}
	return e
}

func (e *excerpt) isWhole() bool { return len(e.unread) == 0 && len(e.unlisted) == 0 }

// decideAllOnceWhole takes all days as asked for, once nothing is left to read.
func (e *excerpt) decideAllOnceWhole() {
	if e.isWhole() {
		e.grown = e.grown || len(e.unsurrounded) > 0
		e.undecided = nil
		e.unsurrounded = nil
	}
}

func (e *excerpt) surrounded() []reconcile.Window {
	if e.span.Empty() {
		return nil
	}
	return subtract([]reconcile.Window{e.span}, e.unsurrounded)
}

// surround reads the days with their surroundings, and the orders that their lines may be for.
func (e *excerpt) surround(ctx context.Context, days []reconcile.Window) error {
	var ofLines, ofOrders []reconcile.Window
	for _, w := range days {
		if w.Empty() || !overlap(e.unsurrounded, w) {
			continue
		}
		e.unsurrounded = reconcile.Without(e.unsurrounded, w)
		ofLines = append(ofLines, widened(w, surroundings, surroundings))
		ofOrders = append(ofOrders, widened(w, longestWait, surroundings+longestLead))
		// Even with no further line or order, these days bring their payouts.
		e.grown = true
	}
	if err := e.read(ctx, ofLines); err != nil {
		return err
	}
	left := subtract(e.unlisted, ofOrders)
	for _, w := range subtract(e.unlisted, left) {
		listed, err := e.shop.List(ctx, w)
		if err != nil {
			return err
		}
		e.orders.add(listed)
	}
	e.unlisted = left
	return nil
}

// read asks for the earlier days again too, which the banks have in memory, so that each day's lines keep their order.
func (e *excerpt) read(ctx context.Context, days []reconcile.Window) error {
	if !slices.ContainsFunc(days, func(w reconcile.Window) bool { return overlap(e.unread, w) }) {
		return nil
	}
	e.unread = subtract(e.unread, days)
	e.grown = true
	for _, s := range e.statements.readable() {
		answer, err := s.source.FindLines(ctx, reconcile.BankQuery{Spans: subtract([]reconcile.Window{e.span}, e.unread)})
		if err != nil {
			return err
		}
		s.Lines = answer.Lines
	}
	return nil
}

// lookUpOrders asks the shop for each number once.
func (e *excerpt) lookUpOrders(ctx context.Context, numbers []string) error {
	var keys reconcile.Keys
	for _, number := range numbers {
		if !e.askedShop[number] && len(e.orders.index.Exactly(number)) == 0 {
			e.askedShop[number] = true
			keys.OrderRefs = append(keys.OrderRefs, number)
		}
	}
	if keys.Empty() {
		return nil
	}
	found, err := e.shop.Lookup(ctx, keys)
	if err != nil {
		return err
	}
	if e.orders.add(found) {
		e.grown = true
	}
	return nil
}

// fetchWhatBearsOn reads surroundings last, since the lines of a line's own orders often show that it needs none.
func (e *excerpt) fetchWhatBearsOn(ctx context.Context, s *Sorted, q Question) error {
	lines := s.related(s.linesIn(q))
	sought := lines
	if q.Completing {
		// A debit that seems to take a credit back may be the refund of an older one.
		sought = s.related(slices.Concat(lines, s.loose.takingBack(lines)))
	}
	if err := e.search(ctx, s.relativesOf(sought, q.Completing)); err != nil || e.grown {
		return err
	}
	var days []reconcile.Window
	for _, l := range lines {
		switch {
		case q.Completing:
			days = append(days, reconcile.Window{From: l.BookedAt, To: e.span.To})
		case !s.isPlain(l):
			days = append(days, wholeDay(l.BookedAt))
		}
	}
	return e.surround(ctx, days)
}

// search reads the days that have any of the relatives.
func (e *excerpt) search(ctx context.Context, r relatives) error {
	if e.isWhole() {
		return nil
	}
	// A title is not understood until its order has been read, so an unknown one is sought even on the days that are at hand.
	orders := slices.DeleteFunc(slices.Clone(r.orders), func(o sought) bool {
		return !e.isNew("order", o) || !e.mayLack(o) && len(e.orders.index.Exactly(o.text)) > 0
	})
	days, mentioned, err := e.findMentions(ctx, orders)
	if err != nil {
		return err
	}
	var query reconcile.BankQuery
	for _, id := range slices.Concat(r.ids, linesLinkedTo(orders, e.links)) {
		if e.isNew("line", sought{text: id}) {
			query.IDs = append(query.IDs, id)
		}
	}
	unsought := func(kind string, parties []sought) (texts []string) {
		for _, party := range parties {
			if e.mayLack(party) && e.isNew(kind, party) {
				texts = append(texts, party.text)
				query.Since = times.Earlier(query.Since, party.since)
			}
		}
		return texts
	}
	query.CreditsFrom = unsought("payer", r.payers)
	query.DebitsTo = unsought("payee", r.payees)
	if len(query.IDs)+len(query.CreditsFrom)+len(query.DebitsTo) > 0 {
		for _, s := range e.statements.readable() {
			answer, err := s.source.FindLines(ctx, query)
			if err != nil {
				return err
			}
			for i := range answer.Lines {
				days = append(days, wholeDay(answer.Lines[i].BookedAt))
			}
		}
	}
	if err := e.read(ctx, days); err != nil {
		return err
	}
	return e.lookUpOrders(ctx, mentioned)
}

// mayLack reports whether lines that have what is sought may be on a day that was not read.
func (e *excerpt) mayLack(s sought) bool {
	return overlap(e.unread, reconcile.Window{From: s.since, To: times.Never})
}

// isNew reports whether something has yet to be sought so far back, and notes that it now is.
func (e *excerpt) isNew(kind string, s sought) bool {
	key := searchKey{kind, s.text}
	if since, known := e.searched[key]; known && !s.since.Before(since) {
		return false
	}
	e.searched[key] = s.since
	return true
}

// findMentions returns the days of the lines that mention any of the orders, however weakly, and the numbers that they mention.
func (e *excerpt) findMentions(ctx context.Context, orders []sought) (days []reconcile.Window, mentioned []string, err error) {
	if len(orders) == 0 {
		return nil, nil, nil
	}
	index := titles.NewIndex(len(orders))
	query := reconcile.BankQuery{Since: slices.MinFunc(orders, func(a, b sought) int { return a.since.Compare(b.since) }).since}
	for i, o := range orders {
		index.Add(o.text, i)
		query.Texts = append(query.Texts, titles.Core(o.text))
	}
	for _, s := range e.statements.readable() {
		answer, err := s.source.FindLines(ctx, query)
		if err != nil {
			return nil, nil, err
		}
		finder := index.Finder(s.Pattern)
		for i := range answer.Lines {
			for _, m := range finder.Find(textsOf(&answer.Lines[i])) {
				days = append(days, wholeDay(answer.Lines[i].BookedAt))
				mentioned = append(mentioned, orders[m.Order].text)
			}
		}
	}
	return days, mentioned, nil
}

func linesLinkedTo(orders []sought, links []reconcile.Link) (ids []string) {
	wanted := map[string]bool{}
	for _, o := range orders {
		wanted[o.text] = true
	}
	for _, l := range links {
		if slices.ContainsFunc(l.Orders, func(id string) bool { return wanted[id] }) {
			ids = append(ids, l.Payment.ID)
		}
	}
	return ids
}
