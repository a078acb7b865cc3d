package braintree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

type gatewaySubscription struct {
	ID              string               `xml:"id"`
	Status          string               `xml:"status"`
	MerchantAccount string               `xml:"merchant-account-id"`
	CreatedAt       time.Time            `xml:"created-at"`
	Balance         string               `xml:"balance"` // what the buyer owes
	HasTrial        bool                 `xml:"trial-period"`
	Cycle           int                  `xml:"current-billing-cycle"`
	Cycles          int                  `xml:"number-of-billing-cycles"`
	FirstBilling    date                 `xml:"first-billing-date"`
	FirstDay        date                 `xml:"billing-period-start-date"`
	LastDay         date                 `xml:"billing-period-end-date"`
	PaidThrough     date                 `xml:"paid-through-date"`
	Transactions    []gatewayTransaction `xml:"transactions>transaction"` // newest first
	History         []struct {
		Status   string    `xml:"status"`
		At       time.Time `xml:"timestamp"`
		Currency string    `xml:"currency-iso-code"`
	} `xml:"status-history>status-event"`
}

func (s gatewaySubscription) key() string { return s.ID }

// hasEnded says, for every known status, whether the subscription is over.
var hasEnded = map[string]bool{"Pending": false, "Active": false, "Past Due": false, "Canceled": true, "Expired": true}

// days is the window of a billing period, whose last day is included.
func days(first, last date) reconcile.Window {
	return reconcile.Window{From: first.Time, To: last.Add(day)}
}

func (s *gatewaySubscription) subscription(reversed map[string]reconcile.Payment) reconcile.Subscription {
	ended, known := hasEnded[s.Status]
	sub := reconcile.Subscription{ID: s.ID, RawStatus: s.Status, Canceled: ended || s.Cycles > 0 && s.Cycle >= s.Cycles}
	if !known {
		sub.Doubt = fmt.Sprintf("status %q: not a status of a Braintree subscription", s.Status)
	}
	for _, event := range s.History {
		sub.Currency = cmp.Or(sub.Currency, reconcile.Currency(event.Currency))
		if ended && hasEnded[event.Status] && event.At.After(sub.EndedAt) {
			sub.EndedAt = event.At
		}
	}
	if s.HasTrial {
		sub.Periods = append(sub.Periods, reconcile.Period{
			Window: reconcile.Window{From: s.CreatedAt, To: s.FirstBilling.Time}, State: reconcile.PeriodTrial, ChangedAt: s.CreatedAt,
		})
	}
	for _, t := range slices.Backward(s.Transactions) {
		if t.Type != "sale" {
			continue
		}
		sale := t.payment(reversed)
		period := periodOf(&sale, days(t.FirstDay, t.LastDay))
		// A change of price is charged for the rest of the period that it falls in.
		period.Proration = slices.ContainsFunc(sub.Periods, func(earlier reconcile.Period) bool {
			return earlier.State == reconcile.PeriodPaid && earlier.To.Equal(period.To)
		})
		// A retry replaces the unpaid attempt for the same period.
		sub.Periods = slices.DeleteFunc(sub.Periods, func(earlier reconcile.Period) bool {
			return earlier.State == reconcile.PeriodUnpaid && earlier.To.Equal(period.To)
		})
		sub.Periods = append(sub.Periods, period)
		sub.CustomerID = t.CustomerID
		sub.Currency = cmp.Or(sale.Currency, sub.Currency)
		sub.Doubt = cmp.Or(sub.Doubt, sale.Invalid)
	}
	s.addFreePeriods(&sub)
	slices.SortStableFunc(sub.Periods, func(a, b reconcile.Period) int { return a.To.Compare(b.To) })
	return sub
}

// addFreePeriods adds the periods that have no transaction, as when a discount or a credit covers the price.
func (s *gatewaySubscription) addFreePeriods(sub *reconcile.Subscription) {
	add := func(first, last date, state reconcile.PeriodState) {
		w := days(first, last)
		if w.To.After(s.FirstBilling.Time) && !slices.ContainsFunc(sub.Periods, func(p reconcile.Period) bool { return p.To.Equal(w.To) }) {
			sub.Periods = append(sub.Periods, reconcile.Period{Window: w, State: state, ChangedAt: w.From})
		}
	}
	switch owed, err := reconcile.ParseAmount(s.Balance); {
	case err != nil:
		sub.Doubt = cmp.Or(sub.Doubt, fmt.Sprintf("balance %q: %v", s.Balance, err))
	case owed.Positive() && s.Status != "Active":
		add(s.FirstDay, s.LastDay, reconcile.PeriodUnpaid)
	default:
		add(s.FirstDay, s.LastDay, reconcile.PeriodPaid)
	}
	add(s.PaidThrough, s.PaidThrough, reconcile.PeriodPaid) // Braintree does not give an earlier period's first day
}

func (t gatewayTransaction) reversed() bool { return len(t.Refunds)+len(t.Disputes) > 0 }

func (t gatewayTransaction) payment(reversed map[string]reconcile.Payment) reconcile.Payment {
	sale, found := reversed[t.ID]
	if !found {
		n := node{record: record{LegacyID: t.ID, Status: strings.ToUpper(t.Status), CreatedAt: t.CreatedAt}, Amount: money{t.Amount, t.Currency}}
		sale = n.payment()
	}
	switch {
	case t.reversed() && !found:
		sale.Invalid = "transaction " + t.ID + " has a refund or a dispute, but Braintree did not return it"
	case t.LastDay.IsZero():
		sale.Invalid = "transaction " + t.ID + " has no billing period"
	}
	return sale
}

func periodOf(sale *reconcile.Payment, w reconcile.Window) reconcile.Period {
	period := reconcile.Period{
		Window: w, State: reconcile.PeriodUnpaid, PaymentID: sale.ID, Amount: sale.Amount,
		Returned: sale.Captured.Sub(sale.Net()), Disputed: sale.Status == reconcile.Disputed, ChangedAt: sale.ChangedAt,
	}
	switch {
	case sale.Captured.Positive():
		period.State = reconcile.PeriodPaid
	case sale.Status == reconcile.Pending || sale.Status == reconcile.Authorized:
		period.State = reconcile.PeriodProcessing
	}
	return period
}
