package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/search"
)

// Ask answers whatever support typed. The command, the pages, the API and Slack all come here. It changes nothing.
// An id that exists as it was typed always wins over looser readings.
func (e *Engine) Ask(ctx context.Context, typed string) (*reconcile.Inquiry, error) {
	q := search.Parse(typed, e.Now().In(e.zone()))
	exact, err := e.askExactly(ctx, q)
	if err != nil || exact.Found || slices.ContainsFunc(exact.Problems, isOfShop) {
		return exact, err
	}
	found, err := e.findLoosely(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(found.candidates) == 0 && found.readAs == "" && q.ID != "" && q.ID != q.Text {
		// The shop has nothing like it, and a provider has yet to be asked.
		bare, err := e.LookUp(ctx, q.ID, false)
		if err != nil || bare.Found || q.Unclear == "" {
			return bare, err
		}
	}
	return e.answerWith(ctx, exact, found)
}

func (e *Engine) zone() *time.Location { return cmp.Or(e.Zone, time.UTC) }

// askExactly puts a phrase to the providers only if the shop knows it as an id, since it may name a person.
func (e *Engine) askExactly(ctx context.Context, q search.Query) (*reconcile.Inquiry, error) {
	if q.IsOneWord() {
		return e.LookUp(ctx, q.Text, false)
	}
	now := e.Now()
	nothing := &reconcile.Inquiry{Report: reconcile.Report{RunID: runID(now, 0, false), StartedAt: now, Window: reconcile.Window{From: now, To: now}}}
	if q.Charge != nil || q.ID != "" {
		nothing.Key = q.Text
	}
	orders, err := e.Shop.Lookup(ctx, reconcile.Keys{OrderRefs: []string{q.Text}, PaymentIDs: []string{q.Text}})
	if err != nil {
		nothing.Problems = []reconcile.Problem{e.problem(shopName, err)}
	} else if orders.Len() > 0 {
		return e.LookUp(ctx, q.Text, false)
	}
	return nothing, nil
}

// answerWith gives the verdict of a single candidate, and lists several. exact is the answer in which nothing was found.
func (e *Engine) answerWith(ctx context.Context, exact *reconcile.Inquiry, found findings) (inquiry *reconcile.Inquiry, err error) {
	inquiry = new(*exact)
	switch n := len(found.candidates); n {
	case 0:
		inquiry.Doubts = found.doubts
		inquiry.Unclear = found.unclear
		if found.unclear != "" {
			inquiry.Notes = nil
		}
	case 1:
		if inquiry, err = e.LookUp(ctx, found.candidates[0].Key, false); err != nil {
			return nil, err
		}
		if found.ofBuyer {
			inquiry = onlyOrder(*inquiry, found.candidates[0].Key)
		}
		inquiry.Key = exact.Key
		inquiry.Notes = slices.Concat(found.doubts, inquiry.Notes)
	default:
		slices.SortFunc(found.candidates, func(a, b reconcile.Candidate) int {
			return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Key, b.Key))
		})
		inquiry.Found = true
		inquiry.Candidates = found.candidates[:min(n, reconcile.MaxCandidates)]
		inquiry.LeftOut = n - len(inquiry.Candidates)
		inquiry.Notes = found.doubts
	}
	inquiry.ReadAs = found.readAs
	if found.ofBuyer {
		inquiry.Key = ""
	}
	for _, p := range found.problems {
		if !slices.ContainsFunc(inquiry.Problems, func(other reconcile.Problem) bool { return other.Source == p.Source }) {
			inquiry.Problems = append(inquiry.Problems, p)
		}
	}
	return inquiry, nil
}

// onlyOrder leaves out what a look-up found because the order's id is also the reference of another.
func onlyOrder(q reconcile.Inquiry, id string) *reconcile.Inquiry {
	var own []reconcile.Dossier
	subscriptions := map[string]bool{}
	// The orders come before the subscriptions that billed them.
	for _, d := range q.Groups {
		hasOrder := slices.ContainsFunc(d.Orders, func(o reconcile.Order) bool { return o.ID == id })
		switch {
		case hasOrder || d.Topic == reconcile.SubscriptionTopic && subscriptions[d.ID]:
			own = append(own, d)
			for _, p := range d.Payments {
				subscriptions[p.Subscription] = true
			}
		case d.Finding != nil && d.Finding.Kind == reconcile.MissedCompletion &&
			slices.ContainsFunc(d.Payments, func(p reconcile.Payment) bool { return p.OrderRef == id }):
			q.Notes = append(q.Notes, "A payment names "+id+", which is also the reference of another unpaid order. Ask for "+id+" to see both.")
		}
	}
	q.Groups = own
	q.Found = len(own) > 0
	q.Findings = slices.DeleteFunc(slices.Clone(q.Findings), func(f *reconcile.Finding) bool {
		return !slices.Contains(f.OrderIDs, id) && !slices.ContainsFunc(own, func(d reconcile.Dossier) bool {
			return d.Finding != nil && d.Finding.Kind == f.Kind && slices.Equal(d.Finding.OrderIDs, f.OrderIDs)
		})
	})
	return &q
}

// WithBuyers adds the optional columns of the inquiry's orders. Only what shows them to a person calls it.
func (e *Engine) WithBuyers(ctx context.Context, q *reconcile.Inquiry) error {
	directory, ok := e.Shop.(reconcile.Directory)
	if !ok {
		return nil
	}
	for i := range q.Groups {
		d := &q.Groups[i]
		var ids []string
		for _, o := range d.Orders {
			ids = append(ids, o.ID)
		}
		buyers, err := directory.Buyers(ctx, ids)
		if err != nil {
			return err
		}
		if len(ids) > 0 && len(buyers) == 0 {
			q.Notes = append(q.Notes, "The buyer cannot be shown: orders.query returns no email, name or url.")
		}
		d.Buyers = buyers
	}
	return nil
}
