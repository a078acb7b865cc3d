package renewals

import (
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// pairs are the subscriptions that one check judges. Several providers may each have one of the same id.
type pairs struct {
	rows  map[string][]*reconcile.Access // all the shop's, one for each provider that is named
	cases map[string][]*reconcile.Case
	byID  map[string][]*renewal
}

func newPairs(rows []reconcile.Access, cases map[string][]*reconcile.Case) *pairs {
	p := &pairs{rows: make(map[string][]*reconcile.Access, len(rows)), cases: cases, byID: map[string][]*renewal{}}
	for i := range rows {
		row := &rows[i]
		if !reconcile.IsKey(row.ID) {
			continue
		}
		others := p.rows[row.ID]
		at := slices.IndexFunc(others, func(other *reconcile.Access) bool {
			return other.Provider == row.Provider || other.Provider == "" || row.Provider == ""
		})
		// Of several rows for one subscription an invalid one counts, or else the longest access.
		switch {
		case at < 0:
			p.rows[row.ID] = append(others, row)
		case row.Invalid != "" || others[at].Invalid == "" && row.Until.After(others[at].Until):
			others[at] = row
		}
	}
	return p
}

// want has the subscriptions of an id judged.
func (p *pairs) want(id string) []*renewal {
	if p.byID[id] != nil {
		return p.byID[id]
	}
	for _, row := range p.rows[id] {
		p.byID[id] = append(p.byID[id], &renewal{id: id, access: row})
	}
	if p.byID[id] == nil {
		p.byID[id] = []*renewal{{id: id}}
	}
	return p.byID[id]
}

// add takes a provider's subscription, in place of an earlier reading of it.
func (p *pairs) add(sub *reconcile.Subscription) {
	renewals := p.want(sub.ID)
	at := slices.IndexFunc(renewals, func(r *renewal) bool { return r.provider() == sub.Provider })
	if at < 0 {
		at = slices.IndexFunc(renewals, func(r *renewal) bool { return r.provider() == "" })
	}
	if at >= 0 {
		renewals[at].sub = sub
	} else {
		p.byID[sub.ID] = append(renewals, &renewal{id: sub.ID, sub: sub})
	}
}

// addAnswers takes all that the providers returned, or only what is wanted.
func (p *pairs) addAnswers(feeds []*check.Feed, found [][]reconcile.Subscription, all bool) {
	for i, f := range feeds {
		for n := range found[i] {
			sub := &found[i][n]
			if !f.Read.Failed() && (all || p.byID[sub.ID] != nil) {
				sub.Provider = f.Account.Name
				p.add(sub)
			}
		}
	}
}

// sorted returns the renewals, each with its cases.
func (p *pairs) sorted() (all []*renewal) {
	for _, id := range slices.Sorted(maps.Keys(p.byID)) {
		renewals := p.byID[id]
		providers := make([]string, len(renewals))
		for i, r := range renewals {
			providers[i] = r.provider()
		}
		for i, cases := range check.ShareCases(p.cases[id], providers) {
			renewals[i].cases = cases
		}
		all = append(all, renewals...)
	}
	return all
}

// unknown are the ids to ask a provider for.
func (p *pairs) unknown(account *reconcile.Account) (ids []string) {
	for id, renewals := range p.byID {
		lacks := func(r *renewal) bool {
			row := r.access
			return r.sub == nil && (row == nil || account.MayBe(row.Provider) && !row.Excluded && row.Status != reconcile.Ignored)
		}
		// A subscription without a row is known only by its case.
		hasCase := slices.ContainsFunc(p.cases[id], func(c *reconcile.Case) bool { return c.Provider == account.Name })
		known := slices.ContainsFunc(renewals, func(r *renewal) bool { return r.sub != nil && r.sub.Provider == account.Name })
		if slices.ContainsFunc(renewals, lacks) || hasCase && !known {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
