package match

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// LongestLead is how far apart a payment and its order may be made. Some shops create the order only after the payment.
const LongestLead = 7 * times.Day

// UsualLead allows for a shop that writes its row just after the payment.
const UsualLead = 10 * time.Minute

// narrow drops what is out of scope, unless the other side's money says that it belongs here.
func (g *Group) narrow() {
	charged := slices.ContainsFunc(g.Payments, func(p reconcile.Payment) bool { return !p.Excluded && p.Captured.Positive() })
	g.Orders = slices.DeleteFunc(g.Orders, func(o reconcile.Order) bool {
		if o.Status == reconcile.Ignored || o.Excluded && !charged {
			g.SetAside = append(g.SetAside, o)
			return true
		}
		if o.Excluded {
			g.OrdersCorrection.Add(o.Currency, o.Net())
		}
		return false
	})
	g.Payments = slices.DeleteFunc(g.Payments, func(p reconcile.Payment) bool {
		if p.Excluded && len(g.Orders) == 0 {
			g.ExcludedPayments++
			return true
		}
		if p.Excluded {
			g.ProviderCorrection.Add(p.Currency, p.Net())
		}
		return false
	})
}

// setRenewalsAside keeps of a subscription's payments only those that pay for the group's orders, or are in dispute.
func (g *Group) setRenewalsAside() {
	g.Sort()
	stored := map[string]bool{}
	for row := range g.AllRows {
		stored[row.PaymentID] = true
	}
	claimed := func(p *reconcile.Payment) bool {
		return p.Subscription == "" || stored[p.ID] || slices.ContainsFunc(p.AltIDs, func(id string) bool { return stored[id] })
	}
	var lacking reconcile.Amount
	for i := range g.Orders {
		lacking = lacking.Add(g.Orders[i].Amount)
	}
	for i := range g.Payments {
		if claimed(&g.Payments[i]) {
			lacking = lacking.Sub(g.Payments[i].Captured)
		}
	}
	created, _ := g.Life()
	g.Payments = slices.DeleteFunc(g.Payments, func(p reconcile.Payment) bool {
		_, disputed := p.Contested()
		if claimed(&p) || disputed || p.Invalid != "" {
			return false
		}
		if lacking.Positive() && (!p.Amount.Exceeds(lacking) || p.CreatedAt.Sub(created) <= LongestLead) {
			lacking = lacking.Sub(p.Captured)
			return false
		}
		g.Renewals = append(g.Renewals, p)
		g.ExcludedPayments++
		g.ProviderCorrection.Add(p.Currency, p.Net().Neg())
		return true
	})
}
