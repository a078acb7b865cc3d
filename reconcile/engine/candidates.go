package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/search"
)

// findings are what a looser reading of a text leads to.
type findings struct {
	readAs, unclear string
	ofBuyer         bool
	candidates      []reconcile.Candidate
	// doubts name where a payment may be that the search could not see.
	doubts   []string
	problems []reconcile.Problem
}

var shopName = reconcile.Source{Topic: reconcile.OrderTopic}.String()

func isOfShop(p reconcile.Problem) bool { return p.Source == shopName }

func (e *Engine) problem(source string, err error) reconcile.Problem {
	return reconcile.Problem{Source: source, Error: e.Redact(err.Error())}
}

// findLoosely fails only if the store does.
func (e *Engine) findLoosely(ctx context.Context, q search.Query) (findings, error) {
	if q.Charge != nil {
		return e.findCharge(ctx, q.Charge)
	}
	found, err := e.findOrders(ctx, q)
	if err != nil {
		found.problems = []reconcile.Problem{e.problem(shopName, err)}
	}
	return found, nil
}

// findOrders goes from the cheapest search to the dearest, and stops at the first that finds any.
func (e *Engine) findOrders(ctx context.Context, q search.Query) (found findings, err error) {
	directory, searchable := e.Shop.(reconcile.Directory)
	if q.ID != "" {
		found.candidates, err = e.ordersWith(ctx, q.Spellings(), nil)
		if err == nil && len(found.candidates) == 0 && searchable {
			ids, failure := directory.OrdersLike(ctx, q.ID)
			found.candidates, err = e.ordersWith(ctx, ids, failure)
		}
		if err != nil || len(found.candidates) > 0 {
			found.readAs = "ids like " + q.ID
			return found, err
		}
	}
	found.unclear = q.Unclear
	if q.Buyer == (reconcile.Buyer{}) || !searchable {
		return found, nil
	}
	column := "name"
	found.readAs = "this buyer's name"
	if q.Buyer.Email != "" {
		column = "email"
		found.readAs = "this e-mail address"
	}
	ids, searched, err := directory.OrdersOf(ctx, q.Buyer)
	if err == nil && len(ids) == 0 && q.ID != "" {
		// One word that is nobody's name was meant as an id.
		return findings{unclear: q.Unclear}, nil
	}
	found.ofBuyer = true
	if err == nil && !searched {
		found.unclear = "To search for a buyer, orders.query must return the column " + column + ". Give an id, or an amount and a date such as 49.90 2026-12-03."
	}
	found.candidates, err = e.ordersWith(ctx, ids, err)
	// The shop also returns the orders of other buyers whose reference is one of these ids.
	own := map[string]bool{}
	for _, id := range ids {
		own[id] = true
	}
	found.candidates = slices.DeleteFunc(found.candidates, func(c reconcile.Candidate) bool { return !own[c.Key] })
	return found, err
}

// ordersWith passes on the failure of the search that gave the keys.
func (e *Engine) ordersWith(ctx context.Context, keys []string, failure error) ([]reconcile.Candidate, error) {
	if failure != nil || len(keys) == 0 {
		return nil, failure
	}
	orders, err := e.Shop.Lookup(ctx, reconcile.Keys{OrderRefs: keys})
	if err != nil {
		return nil, err
	}
	list := newShortlist()
	for o := range orders.All {
		list.addOrder(o)
	}
	return list.candidates, nil
}

// findCharge lists the days at the shop and at every provider, since a payment may have no order, or one of another amount.
func (e *Engine) findCharge(ctx context.Context, charge *search.Charge) (findings, error) {
	start, err := e.loadStart(session{reading: ctx, storing: ctx}, RunOptions{})
	if err != nil {
		return findings{}, err
	}
	windows := charge.Windows()
	listings := make([]chargeListing, len(e.Accounts))
	var providers sync.WaitGroup
	for i, account := range e.Accounts {
		if listings[i].err = start.refused[account.Name]; listings[i].err == nil {
			providers.Go(func() { listings[i] = listCharges(ctx, account.Provider, charge, start.run.Now) })
		}
	}
	found, list := findings{readAs: charge.String()}, newShortlist()
	for _, w := range windows {
		orders, err := e.Shop.List(ctx, w)
		if err != nil {
			found.problems = append(found.problems, e.problem(shopName, err))
			break
		}
		for o := range orders.All {
			if o.Status != reconcile.Ignored && charge.Is(o.Currency, o.Amount) {
				list.addOrder(o)
			}
		}
	}
	providers.Wait()
	for i, listing := range listings {
		name := e.Accounts[i].Name
		if listing.err != nil {
			found.problems = append(found.problems, e.problem(name, listing.err))
		}
		if listing.doubt != "" {
			found.doubts = append(found.doubts, name+": "+reconcile.InZone(listing.doubt, e.zone())+"; look for the payment in its panel")
		}
		for _, p := range listing.payments {
			list.addPayment(name, &p)
		}
	}
	found.candidates = list.candidates
	return found, nil
}

// chargeListing is one provider's payments of an amount.
type chargeListing struct {
	payments []reconcile.Payment
	doubt    string
	err      error
}

func listCharges(ctx context.Context, provider reconcile.Provider, charge *search.Charge, now time.Time) (result chargeListing) {
	if !provider.Abilities().Lists {
		return chargeListing{doubt: "it cannot be searched by amount"}
	}
	for _, w := range charge.Windows() {
		w.To = times.Earlier(w.To, now.Truncate(time.Second).Add(time.Second))
		if w.Empty() {
			continue
		}
		listing, err := provider.List(ctx, reconcile.ListRequest{Window: w})
		if err != nil {
			result.err = err
			return result
		}
		switch covered := listing.Covered; {
		case covered.Empty() || covered.From.After(w.From) || listing.Gaps || len(listing.Lacking) > 0:
			result.doubt = "its data lack some of these days"
		case covered.To.Add(time.Minute).Before(w.To):
			result.doubt = "its data end at " + words.Date(covered.To)
		}
		for _, batch := range listing.Payments {
			for p := range batch.All {
				if !p.Excluded && (charge.Is(p.Currency, p.Amount) || charge.Is(p.Currency, p.Captured)) {
					kept := *p
					kept.AltIDs = slices.Clone(p.AltIDs)
					result.payments = append(result.payments, kept)
				}
			}
		}
	}
	return result
}

// shortlist has one candidate for each purchase. Orders are added first, and a payment only if it leads to none of them.
type shortlist struct {
	candidates                      []reconcile.Candidate
	orderIDs, orderRefs, paymentIDs map[string]bool
}

func newShortlist() *shortlist {
	return &shortlist{orderIDs: map[string]bool{}, orderRefs: map[string]bool{}, paymentIDs: map[string]bool{}}
}

func (s *shortlist) addOrder(o *reconcile.Order) {
	if !s.orderIDs[o.ID] {
		price := reconcile.Money{Currency: o.Currency, Amount: o.Amount}
		s.candidates = append(s.candidates, reconcile.Candidate{Key: strings.Clone(o.ID), Status: o.Status, Price: price, CreatedAt: o.CreatedAt})
	}
	s.orderIDs[o.ID] = true
	s.orderRefs[o.ID] = true
	s.orderRefs[o.Reference] = true
	s.paymentIDs[o.PaymentID] = true
}

func (s *shortlist) addPayment(provider string, p *reconcile.Payment) {
	known := reconcile.IsKey(p.OrderRef) && s.orderRefs[p.OrderRef] ||
		slices.ContainsFunc(append([]string{p.ID}, p.AltIDs...), func(id string) bool { return s.paymentIDs[id] })
	if !known {
		price := reconcile.Money{Currency: p.Currency, Amount: p.Amount}
		s.candidates = append(s.candidates, reconcile.Candidate{Key: strings.Clone(p.ID), Provider: provider, Status: p.Status, Price: price, CreatedAt: p.CreatedAt})
	}
	s.orderRefs[p.OrderRef] = true
	s.paymentIDs[p.ID] = true
}
