package fakebraintree

import (
	"fmt"
	"time"
)

// Subscription is billed monthly, unless Every says otherwise.
type Subscription struct {
	ID string

	server      *Server
	price       Sale
	history     []event // oldest first
	firstBill   time.Time
	hasTrial    bool
	cycle       int
	cycleMonths int
	current     period
	paidThrough time.Time
	balance     string
	sales       []*Transaction
}

// period includes its last day.
type period struct{ first, last time.Time }

// Subscribe adds a subscription that is yet to be billed. The price's order id is not used.
func (s *Server) Subscribe(at time.Time, price Sale, trialDays int) *Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	price.OrderID = ""
	sub := &Subscription{
		ID: fmt.Sprintf("s%06d", len(s.subscriptions)+1), server: s, price: price, balance: "0.00", cycleMonths: 1,
		history: []event{{status: "Active", at: at}}, firstBill: at.UTC().Truncate(24*time.Hour).AddDate(0, 0, trialDays), hasTrial: trialDays > 0,
	}
	s.subscriptions = append(s.subscriptions, sub)
	return sub
}

// Every sets the months from one billing to the next. It comes before the first Renew.
func (sub *Subscription) Every(months int) *Subscription {
	sub.server.mu.Lock()
	defer sub.server.mu.Unlock()
	sub.cycleMonths = months
	return sub
}

func (sub *Subscription) nextBill() time.Time {
	return sub.firstBill.AddDate(0, sub.cycle*sub.cycleMonths, 0)
}

// Renew starts the next period, and charges for it at 10:00 UTC on its first day.
// Without statuses a discount covers the price, and there is no transaction.
func (sub *Subscription) Renew(statuses ...string) (sale *Transaction) {
	sub.server.mu.Lock()
	defer sub.server.mu.Unlock()
	first := sub.nextBill()
	sub.cycle++
	sub.current = period{first, sub.nextBill().AddDate(0, 0, -1)}
	at, status := first.Add(10*time.Hour), "Active"
	if len(statuses) > 0 {
		sale = sub.charge(at, sub.price, statuses)
	}
	if sale != nil && statuses[0] != "AUTHORIZED" {
		status, sub.balance = "Past Due", sub.price.Amount
	} else {
		sub.paidThrough, sub.balance = sub.current.last, "0.00"
	}
	sub.history = append(sub.history, event{status: status, at: at})
	return sale
}

// Charge collects an amount within the current period: a retry of what is past due, or else a proration.
func (sub *Subscription) Charge(at time.Time, amount string) *Transaction {
	sub.server.mu.Lock()
	defer sub.server.mu.Unlock()
	sale := sub.price
	sale.Amount = amount
	isProration := sub.paidThrough.Equal(sub.current.last)
	sub.paidThrough = sub.current.last
	sub.balance = "0.00"
	sub.history = append(sub.history, event{status: "Active", at: at})
	t := sub.charge(at, sale, Paid)
	if isProration {
		t.period.first = at.UTC().Truncate(24*time.Hour).AddDate(0, 0, 1) // it is for the days that are left
	}
	return t
}

func (sub *Subscription) charge(at time.Time, sale Sale, statuses []string) *Transaction {
	t := sub.server.add("transaction", at, sale, nil, statuses...)
	t.subscription, t.period, sub.sales = sub, sub.current, append(sub.sales, t)
	return t
}

// Become moves the subscription to another status, such as Canceled.
func (sub *Subscription) Become(at time.Time, status string) {
	sub.server.mu.Lock()
	defer sub.server.mu.Unlock()
	sub.history = append(sub.history, event{status: status, at: at})
}
