// Package compare holds the rules of money for one group of orders and payments: its sums, its kind of mismatch,
// the explanation and advice, and what forbids a fix. It reads nothing and changes nothing.
package compare

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// Context is what a comparison must know beyond the group's records.
type Context struct {
	Now time.Time
	// Accounts has an entry for each provider.
	Accounts []Account
	// EarlierOrder, if set, returns the id of an order outside the group that a run has seen the payment pay, or blank.
	// claimed says that the group's orders read as paid, and need all of its money.
	EarlierOrder func(g *match.Group, p *reconcile.Payment, claimed bool) string
	// RowsOf, if set, returns the rows of the order that has the id, in whichever group it is.
	RowsOf func(orderID string) []reconcile.Order
}

// Account describes a provider.
type Account struct {
	Name string
	// Siblings are the other live accounts at the same company. A shop's code may mix them up.
	Siblings []string
	// RoughTimes marks a provider whose payments may have a date and no time.
	RoughTimes bool
}

func (c *Context) account(name string) Account {
	for _, a := range c.Accounts {
		if a.Name == name {
			return a
		}
	}
	return Account{}
}

// Comparison is a group with its sums. One value is reused for group after group.
type Comparison struct {
	Group match.Group
	Tally Tally
}

// Count sums the group, and compares its ids, customers and times.
func (c *Comparison) Count(context *Context) {
	t := &c.Tally
	t.count(&c.Group, context.Now)
	if t.HasOrder && (t.Captured.Positive() || t.Unverified.Positive()) {
		t.retry = findRetry(&c.Group, t)
		t.references = compareReferences(&c.Group, t, context)
		t.references.rivalOrder = c.findRivalOrder(context)
	}
}

// Digests notice a change between runs: stake one of the amounts, and digest any that the explanation rests on.
// The group must be sorted. Both are stored, so a change here reopens accepted cases.
func (c *Comparison) Digests() (stake, digest int64) {
	var buffer [256]byte
	t := &c.Tally
	d := reconcile.Digest(buffer[:0]).Text(string(t.Currency))
	for _, a := range [...]reconcile.Amount{t.Worth, t.Collected, t.PaidBack, t.Captured.Sub(t.Unread), t.Refunded, t.Lost, t.Contested} {
		d = d.Amount(a)
	}
	for _, m := range t.Elsewhere {
		if !m.Amount.IsZero() {
			d = d.Text(m.String())
		}
	}
	for _, p := range c.Group.Relevant() {
		for _, dispute := range p.Disputes {
			// No amount shows that such a dispute has ended.
			if dispute.Unclear != "" {
				d = d.Text(dispute.ID)
			}
		}
	}
	if failure := t.unrecordedFailure(); failure.Positive() {
		d = d.Text("failed refund").Amount(failure)
	}
	stake = int64(d.Sum())
	for i := range c.Group.Orders {
		o := &c.Group.Orders[i]
		d = d.OrderKeys(o).OrderValues(o).Time(o.UpdatedAt)
	}
	for _, p := range c.Group.Relevant() {
		d = d.Text(p.ID).Text(p.RawStatus).Text(p.Invalid).Number(uint64(p.Status)).Amount(p.Amount)
		for _, refund := range p.Refunds {
			d = d.Number(uint64(refund.Status))
		}
		for _, dispute := range p.Disputes {
			d = d.Text(string(dispute.State)).Time(dispute.RespondBy)
		}
		if p.InReview {
			d = d.Text("in review")
		}
		if p.MayBePartial {
			d = d.Text("may be partial")
		}
	}
	return stake, int64(d.Sum())
}

// Leading is the payment that a finding is mostly about, or nil: one that may be an earlier order's,
// or else the latest of those that hold money.
func (c *Comparison) Leading() *reconcile.Payment {
	var lead *reconcile.Payment
	sign := func(p *reconcile.Payment) int { return p.Net().Cmp(reconcile.Amount{}) }
	relevant := c.Group.Relevant()
	for i := range relevant {
		p := &relevant[i]
		if p.ID != "" && p.ID == c.Tally.references.inDoubt() {
			return p
		}
		if lead == nil || cmp.Or(sign(p)-sign(lead), p.LastChange().Compare(lead.LastChange())) >= 0 {
			lead = p
		}
	}
	return lead
}

// Finding describes a mismatch of a sorted group, and has the rule table classify it.
// onlyProvider stands in where no record names one.
func (c *Comparison) Finding(kind reconcile.Kind, onlyProvider string, rules reconcile.Classifier, now time.Time) reconcile.Finding {
	g, t := &c.Group, &c.Tally
	f := reconcile.Finding{
		Kind: kind, Outcome: reconcile.Open, OpenedAt: now,
		OrderIDs: g.OrderIDs(), PaymentIDs: paymentIDs(g.Relevant()),
		Currency: t.Currency, Difference: t.Difference(), AtRisk: t.AtRisk(kind), Unmeasured: t.Unmeasured, Invalid: t.Invalid,
		Elsewhere:   slices.DeleteFunc(slices.Clone(t.Elsewhere), func(m reconcile.Money) bool { return m.Amount.IsZero() }),
		Explanation: c.Explain(kind), NextStep: t.Advice(kind),
	}
	asked := reconcile.Asked{Amount: t.Worth.Add(t.Held().Above(t.Worth)), Unmeasured: kind == reconcile.InvalidRecord}
	since, _ := g.Life()
	if t.HasOrder {
		o := &g.Orders[0]
		f.Provider = o.Provider
		f.Charge = reconcile.Charge{Amount: o.Amount, At: o.CreatedAt}
		asked.OrderStatus = o.Status
	}
	if p := c.Leading(); p != nil {
		f.Provider = p.Provider
		f.Link = p.Link
		f.Charge = reconcile.Charge{Amount: cmp.Or(p.Captured, p.Amount), At: p.CreatedAt}
		asked.Method = p.Method
		asked.PaymentStatus = p.Status
		since = p.LastChange()
	} else {
		f.Provider = cmp.Or(onlyProvider, f.Provider)
	}
	f.Classify(rules, asked, since, now)
	return f
}

func paymentIDs(payments []reconcile.Payment) []string {
	ids := make([]string, len(payments))
	for i := range ids {
		ids[i] = payments[i].ID
	}
	return ids
}
