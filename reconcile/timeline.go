package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile/internal/words"
)

// Moment is one line of a timeline.
type Moment struct {
	At     time.Time `json:"at"`
	Source string    `json:"source"` // "shop", a provider's name, "payrecon" or a person
	What   string    `json:"what"`
	// Undated is set when the source gives no time. At then only places it in the list, at its payment's last change.
	Undated bool `json:"undated,omitzero"`
}

// When is zero for a moment whose time is not known.
func (m Moment) When() time.Time {
	if m.Undated {
		return time.Time{}
	}
	return m.At
}

func dated(at time.Time, source, what string) Moment {
	return Moment{At: at, Source: source, What: what}
}

// Moments are what happened on both sides, record by record.
func (s Sides) Moments() []Moment {
	moments := slices.Concat(s.renewalMoments(), s.payoutMoments())
	for i := range s.Orders {
		moments = append(moments, s.Orders[i].moments()...)
	}
	for i := range s.Payments {
		moments = append(moments, s.Payments[i].moments()...)
	}
	return moments
}

func (o *Order) moments() []Moment {
	moments := []Moment{dated(o.CreatedAt, "shop", "order "+o.ID+" created for "+Money{o.Currency, o.Amount}.String())}
	if o.UpdatedAt.After(o.CreatedAt) {
		moments = append(moments, dated(o.UpdatedAt, "shop", "order "+o.ID+" last changed; it is "+cmp.Or(o.RawStatus, o.Status.String())))
	}
	return moments
}

func (p *Payment) moments() (moments []Moment) {
	add := func(at time.Time, what string) {
		m := dated(at, p.Provider, what)
		if at.IsZero() {
			m = Moment{At: p.LastChange(), Source: p.Provider, What: what + " (no date is given)", Undated: true}
		}
		moments = append(moments, m)
	}
	money := func(a Amount) string { return Money{p.Currency, a}.String() }
	add(p.CreatedAt, "payment "+p.ID+" started for "+money(p.Amount)+"; it is now "+p.Status.String())
	for _, attempt := range p.Attempts {
		add(attempt.At, strings.TrimSpace("attempt "+attempt.ID+" "+attempt.Status.String()+" "+attempt.Reason))
	}
	for _, refund := range p.Refunds {
		add(refund.At, "refund "+refund.ID+" of "+money(refund.Amount)+": "+refund.Status.String())
	}
	if len(p.Refunds) == 0 && p.Refunded.Positive() {
		add(time.Time{}, money(p.Refunded)+" of "+p.ID+" refunded")
	}
	for _, dispute := range p.Disputes {
		add(dispute.At, "dispute "+dispute.ID+" of "+dispute.Money(p.Currency).String()+": "+dispute.Outcome())
	}
	return moments
}

func (s Sides) renewalMoments() (moments []Moment) {
	for p := range s.Subscription.PeriodsThatBuyTime {
		price := Money{s.Subscription.Currency, p.Amount}
		what := "the period from " + words.Date(p.From) + " to " + words.Date(p.To) + " (" + price.String() + ") " + p.Describe()
		moments = append(moments, dated(cmp.Or(p.ChangedAt, p.From), s.Subscription.Provider, what))
	}
	if a := s.Access; a != nil && !a.UpdatedAt.IsZero() {
		moments = append(moments, dated(a.UpdatedAt, "shop", "subscription "+a.ID+" last changed"))
	}
	return moments
}

func (s Sides) payoutMoments() (moments []Moment) {
	if p := s.Payout; p != nil {
		moments = append(moments, dated(p.PaidAt, p.Provider, p.Describe()))
		moments = append(moments, p.Arrivals()...)
	}
	for _, r := range s.Deposits {
		moments = append(moments, r.Moment())
	}
	for _, e := range s.Entries {
		moments = append(moments, dated(e.PaidAt, "books", Money{e.Currency, e.Amount}.String()+" booked"))
	}
	return moments
}
