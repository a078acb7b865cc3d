package payouts

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// payoutsWithID has at most one of each provider.
func payoutsWithID(payers []*payer, id string) (found []*reconcile.Payout) {
	for _, p := range payers {
		if payout := p.known[id]; payout != nil {
			found = append(found, payout)
		}
	}
	return found
}

// pair gives each payout the entries that have any of its ids. Several providers may each have a payout of one id.
func pair(ids []string, payers []*payer, entries map[string][]reconcile.Entry, cases map[string][]*reconcile.Case) (transfers []*transfer) {
	byPayout := map[reconcile.Keyed]*transfer{}
	byID := map[string][]*transfer{}
	add := func(t *transfer) {
		transfers = append(transfers, t)
		byID[t.id] = append(byID[t.id], t)
	}
	queue := slices.Sorted(slices.Values(ids))
	paired := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if paired[id] {
			continue
		}
		paired[id] = true
		var candidates []*transfer
		for _, payout := range payoutsWithID(payers, id) {
			key := reconcile.Keyed{Provider: payout.Provider, ID: payout.ID}
			if byPayout[key] == nil {
				byPayout[key] = &transfer{id: payout.ID, payout: payout}
				add(byPayout[key])
				queue = append(queue, payout.IDs()...)
			}
			candidates = append(candidates, byPayout[key])
		}
		for _, t := range place(id, entries[id], candidates) {
			add(t)
		}
		// An entry's own case ends once its payout turns up under another id.
		if byID[id] == nil {
			add(&transfer{id: id})
		}
	}
	for id, alike := range byID {
		providers := make([]string, len(alike))
		for i, t := range alike {
			providers[i] = t.provider()
		}
		for i, share := range check.ShareCases(cases[id], providers) {
			alike[i].cases = share
		}
	}
	return transfers
}

// place adds each entry to the payout that it is for, and returns transfers for the entries that have none.
func place(id string, entries []reconcile.Entry, candidates []*transfer) (alone []*transfer) {
	var unsure []reconcile.Entry
	for _, e := range entries {
		at := slices.IndexFunc(candidates, func(t *transfer) bool { return t.payout.Provider == e.Provider || e.Provider == "" && t.fits(e) })
		switch {
		case at >= 0:
			candidates[at].entries = append(candidates[at].entries, e)
		case e.Provider == "" && len(candidates) > 0:
			unsure = append(unsure, e)
		default:
			at = slices.IndexFunc(alone, func(t *transfer) bool { return t.provider() == e.Provider || t.provider() == "" || e.Provider == "" })
			if at < 0 {
				at = len(alone)
				alone = append(alone, &transfer{id: id})
			}
			alone[at].entries = append(alone[at].entries, e)
		}
	}
	// An entry that names no provider and fits no payout goes to the first that is not yet booked in full.
	for _, e := range unsure {
		at := slices.IndexFunc(candidates, func(t *transfer) bool { return t.booked().Of(t.payout.Currency) != t.payout.Sent() })
		t := candidates[max(at, 0)]
		t.entries = append(t.entries, e)
	}
	return alone
}

// fits reports whether the entry is all that the payout lacks.
func (t *transfer) fits(e reconcile.Entry) bool {
	return len(t.entries) == 0 && e.Currency == t.payout.Currency && e.Amount == t.payout.Amount
}
