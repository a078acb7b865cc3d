package payouts

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

func (c *Checker) assess(scope *check.Scope, t *transfer, payers []*payer, j judge) check.Assessment {
	for _, p := range payers {
		if p.feed.Read.Failed() && p.feed.Account.MayBe(t.provider()) {
			return t.subject().Unreadable(p.feed.Account.Name)
		}
	}
	if j.bank != nil && j.bank.unreadable != "" {
		return t.subject().Unreadable(j.bank.unreadable)
	}
	v, d := j.verdict(t)
	if t.lostItsPayout(payers) {
		v = check.NoLongerShown()
	} else if t.payout == nil && v.Kind == reconcile.PayoutMismatch {
		v = *cmp.Or(c.doubtAbout(scope, t, payers), &v)
	}
	if j.bank != nil {
		v, d = j.bank.with(t, payers, v, d, !j.withoutBooks)
	}
	if d != nil && t.payout != nil && t.payout.MayLackRows && v.Kind != reconcile.InvalidRecord {
		d.Finding.Explanation += " The payout's amount is the sum of its rows, and the files may lack some, since they begin or end close to them."
		d.Advice = "Export all the rows of the payout, or look its amount up in the provider's panel, before you correct the books or ask the provider."
	}
	a := t.subject().Assess(v, d, c.Settings.Rules, scope.Now)
	a.Since = t.paidAt()
	if scope.Purpose == check.LookUp {
		a.Dossier = t.dossier(&a)
	}
	return a
}

// lostItsPayout reports whether a case's evidence has a payout that no provider shows any more.
func (t *transfer) lostItsPayout(payers []*payer) bool {
	return len(payoutsWithID(payers, t.id)) == 0 && slices.ContainsFunc(t.cases, func(c *reconcile.Case) bool {
		before, err := c.Sides()
		return err == nil && before.Payout != nil
	})
}

// doubtAbout is why an entry that no provider returned may still be a payout of one, or nil.
func (c *Checker) doubtAbout(scope *check.Scope, t *transfer, payers []*payer) *check.Verdict {
	if t.entries[0].Excluded {
		return &check.Verdict{Standing: reconcile.Excluded}
	}
	named := t.provider() != ""
	at := t.paidAt()
	for _, account := range c.Accounts {
		var p *payer
		if i := slices.IndexFunc(payers, func(p *payer) bool { return p.feed.Account.Name == account.Name }); i >= 0 {
			p = payers[i]
		}
		unchecked := func(reason string) *check.Verdict {
			return new(check.Unchecked("", account.Name, check.Unseen, reason))
		}
		switch {
		case !account.MayBe(t.provider()) || p != nil && p.listing.LookedUp:
		case !named && account.IsBank(): // It receives payouts, and makes none.
		case named && (p == nil || p.listing.None):
			return &check.Verdict{Standing: reconcile.Excluded}
		case named && p.span.From.IsZero():
			return unchecked("shows no payouts as it is set up; set that up, or leave its entries out of the books' query")
		case p == nil || p.span.From.IsZero():
			return unchecked("shows no payouts; a provider column in the books would tell whose entry it is")
		case at.Add(-bankDelay).Before(p.span.From):
			return unchecked("its payouts of that time were not read")
		case times.Earlier(at.Add(times.Day), scope.Window.To).After(p.span.To):
			return new(check.InFlight("", account.Name+": its payouts do not reach that day yet"))
		}
	}
	return nil
}
