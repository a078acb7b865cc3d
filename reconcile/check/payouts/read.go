package payouts

import (
	"cmp"
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// The books may date a payout this long after its provider does, so a first listing starts this much earlier.
const bankDelay = 7 * times.Day

// payer is what one check knows of a provider's payouts.
type payer struct {
	feed    *check.Feed
	known   map[string]*reconcile.Payout // by every id
	listing reconcile.PayoutListing
	// news are the listed payouts, but for those that a daily run only lists once more.
	news []*reconcile.Payout
	// span is the time whose payouts have been read, by this check or an earlier one.
	span reconcile.Window
}

// showsNone reports whether the provider was listed, and shows no payouts as it is set up.
func (p *payer) showsNone() bool { return !p.feed.Request.Window.Empty() && p.span.From.IsZero() }

// read lists the provider's payouts, asks for those with the ids, and remembers them.
func (p *payer) read(ctx context.Context, scope *check.Scope, ids []string) error {
	itemized := func(id string) bool { return p.known[id] != nil && p.known[id].Breakdown != nil }
	request := reconcile.PayoutRequest{ListRequest: p.feed.Request, IDs: ids, Itemized: itemized}
	lists := !request.Window.Empty()
	if !lists && len(ids) == 0 {
		return nil
	}
	first := !scope.Continues() || p.span.From.IsZero()
	if lists && first {
		request.Window.From = request.Window.From.Add(-bankDelay)
	}
	listing, err := p.feed.Account.Provider.(reconcile.Payer).Payouts(ctx, request)
	if err != nil {
		return err
	}
	p.listing = listing
	if lists && !listing.Covered.Empty() {
		if first {
			p.span = reconcile.Window{}
		}
		p.span = reconcile.Window{From: times.Earlier(p.span.From, listing.Covered.From), To: times.Later(p.span.To, listing.Covered.To)}
		p.feed.Read.Covered = listing.Covered
		p.feed.Read.Cursor = listing.Cursor
	}
	return p.remember(ctx)
}

func (p *payer) remember(ctx context.Context) error {
	account := &p.feed.Account
	returned := make([]string, len(p.listing.Payouts))
	for i := range returned {
		returned[i] = p.listing.Payouts[i].ID
	}
	stored, err := recallPayouts(ctx, account, returned)
	if err != nil {
		return err
	}
	var facts []reconcile.Fact
	for i := range p.listing.Payouts {
		payout := &p.listing.Payouts[i]
		payout.Provider = account.Name
		before := cmp.Or(p.known[payout.ID], stored[payout.ID])
		known := before != nil && before.ID == payout.ID
		if known {
			// A payout that is returned again, however old, may come with less than was known of it.
			payout.Breakdown = before.Breakdown
			lacking := slices.DeleteFunc(before.IDs(), func(id string) bool { return slices.Contains(payout.IDs(), id) })
			payout.AltIDs = slices.Concat(payout.AltIDs, lacking)
		}
		if payout.Items != nil {
			payout.Breakdown = reconcile.SumItems(payout.Items)
		}
		relisted := known && before.Status == payout.Status && !p.feed.Read.Relisted.IsZero() && payout.PaidAt.Before(p.feed.Fresh.From)
		if !relisted {
			p.news = append(p.news, payout)
		}
		facts = append(facts, factsOf(payout)...)
		payout.Items = nil
		for _, id := range payout.IDs() {
			p.known[id] = payout
		}
	}
	return account.Memory.Remember(ctx, facts)
}
