package orders

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/match"
)

// A copy of the shop's database can stall without any sign, and then shows an order as unpaid that was canceled since.
// Only the providers can tell: buyers go on paying for orders that the copy lacks.

// stall has the times of the two newest payments without an order, if the shop shows no change since the earlier.
// One such payment is an everyday fault. It is stored as JSON.
type stall struct {
	Earlier time.Time `json:"earlier,omitzero"`
	Later   time.Time `json:"later,omitzero"`
}

// orderDelay is how long a shop may take to write an order that it creates after the payment.
const orderDelay = 2 * time.Minute

// findStall returns the zero value unless the shop may have stalled. The witnesses spare most runs a question.
func (s *snapshot) findStall(ctx context.Context, assessments []check.Assessment, witnesses []witness) stall {
	paid := s.timesOfLonePayments(assessments)
	if len(paid) < 2 {
		return stall{}
	}
	slices.SortFunc(paid, time.Time.Compare)
	found := stall{Earlier: paid[len(paid)-2], Later: paid[len(paid)-1]}
	if slices.ContainsFunc(witnesses, func(w witness) bool { return s.isSince(w.CreatedAt, found.Earlier) }) {
		return stall{}
	}
	return s.unlessShopChanged(ctx, found)
}

// timesOfLonePayments leaves out those that a person or a rule has explained, and those whose time is not exact.
func (s *snapshot) timesOfLonePayments(assessments []check.Assessment) (paid []time.Time) {
	var c compare.Comparison
	for i := range assessments {
		a := &assessments[i]
		ignored := a.Found != nil && a.Found.Action == reconcile.Ignore
		if a.Kind != reconcile.MissingOrder || ignored || check.AllAccepted(a.Cases) {
			continue
		}
		n := s.records.FindPayment("", a.ID)
		if n == match.None || !s.hasNoOrder(n) {
			continue
		}
		s.load(n, &c)
		p := c.Leading()
		if p == nil || len(c.Group.SetAside) > 0 {
			continue
		}
		if abilities := s.provider(p.Provider).abilities; !abilities.FromFiles && !abilities.RoughTimes && s.now.Sub(p.LastChange()) > orderDelay {
			paid = append(paid, p.CreatedAt)
		}
	}
	return paid
}

// unlessShopChanged returns the zero value if the shop has created or changed any order since the earlier payment.
func (s *snapshot) unlessShopChanged(ctx context.Context, suspected stall) stall {
	if suspected.Earlier.IsZero() || s.stopped() {
		return stall{}
	}
	orders, err := s.shop.List(ctx, reconcile.Window{From: suspected.Earlier, To: times.Never})
	if err != nil {
		s.haltOn(shopFailure(err))
		return stall{}
	}
	for o := range orders.All {
		if s.isSince(o.ChangedAt(), suspected.Earlier) {
			return stall{}
		}
	}
	return suspected
}

// isSince is false of a time that lies ahead, which a stalled shop may have shown all along.
func (s *snapshot) isSince(t, from time.Time) bool {
	return !t.Before(from) && t.Before(s.now.Add(time.Hour))
}

// doubtShop has the fixes wait, and warns against acting on an order's absence.
func (st stall) doubtShop(assessments []check.Assessment) {
	if st.Earlier.IsZero() {
		return
	}
	doubt := "The shop's database may have stalled: it lacks the orders of several payments, and shows no change since " + words.Date(st.Earlier) + "."
	for i := range assessments {
		switch a := &assessments[i]; {
		case a.Standing != reconcile.Mismatched:
		case a.Kind == reconcile.MissingOrder:
			a.Advice = doubt + " Make sure that it is up to date. " + a.Advice
		case a.Completion != nil && !st.isOneMomentWith(a.Completion.Order.Payment.CreatedAt):
			a.ShopInDoubt = doubt
		}
	}
}

// isOneMomentWith reports whether a brief outage of the shop explains both the lost orders and a lost notification.
func (st stall) isOneMomentWith(paid time.Time) bool {
	return times.Later(st.Later, paid).Sub(times.Earlier(st.Earlier, paid)) < time.Minute
}
