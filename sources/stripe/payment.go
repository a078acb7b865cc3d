package stripe

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"time"

	"payrecon/reconcile"
)

// decimals lists the currencies that Stripe does not count in hundredths. It departs from ISO 4217 for MGA, ISK and UGX.
var decimals = map[reconcile.Currency]int{
	"BIF": 0, "CLP": 0, "DJF": 0, "GNF": 0, "JPY": 0, "KMF": 0, "KRW": 0, "MGA": 0,
	"PYG": 0, "RWF": 0, "VND": 0, "VUV": 0, "XAF": 0, "XOF": 0, "XPF": 0,
	"BHD": 3, "JOD": 3, "KWD": 3, "OMR": 3, "TND": 3,
}

func amount(units int64, currency reconcile.Currency) reconcile.Amount {
	if places, ok := decimals[currency]; ok {
		return reconcile.MinorUnits(units, places)
	}
	return reconcile.MinorUnits(units, 2)
}

var intentStatuses = map[string]reconcile.Status{
	"requires_payment_method": reconcile.Created,
	"requires_confirmation":   reconcile.Created,
	"requires_action":         reconcile.RequiresAction,
	"processing":              reconcile.Pending,
	"requires_capture":        reconcile.Authorized,
	"succeeded":               reconcile.Succeeded,
	"canceled":                reconcile.Canceled,
}

var chargeStatuses = map[string]reconcile.Status{
	"pending": reconcile.Pending, "failed": reconcile.Failed, "succeeded": reconcile.Succeeded,
}

func unixTime(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

func (r *record) payment(settings *Settings) reconcile.Payment {
	s := r.sale()
	p := reconcile.Payment{
		ID: s.ID, CustomerID: s.Customer, RawStatus: s.Status, Status: r.status(),
		CreatedAt: unixTime(s.Created), ChangedAt: unixTime(r.changedAt()), Excluded: r.excluded(settings.Only),
	}
	if !r.ofAnotherSite(settings.SiteURL) {
		p.OrderRef, _ = r.orderRef(settings.OrderID)
	}
	p.Link = dashboardLink(settings.Account, s.Livemode, "payments", s.ID)
	if p.Status == reconcile.Unknown {
		p.Invalid = fmt.Sprintf("status %q: not a status of a Stripe payment", s.Status)
	}
	var err error
	if p.Currency, err = reconcile.ParseCurrency(s.Currency); err != nil {
		p.Invalid = fmt.Sprintf("currency %q: %v", s.Currency, err)
	}
	p.Amount = amount(s.Amount, p.Currency)
	if r.intent != nil {
		p.Captured = amount(r.intent.AmountReceived, p.Currency)
		p.CustomerID = cmp.Or(p.CustomerID, r.intent.CustomerAccount)
		r.addAttempts(&p)
	} else if p.Status == reconcile.Succeeded {
		p.Captured = amount(r.charge.AmountCaptured, p.Currency)
	}
	if id := r.sessionID(); id != "" {
		p.AltIDs = append(p.AltIDs, id)
	}
	if r.invoice != nil {
		p.Subscription = r.subscriptionID()
		p.AltIDs = append(p.AltIDs, r.invoice.ID)
	}
	if r.charge != nil {
		p.Method = r.charge.Method.Type
		if r.charge.Created > s.Created {
			p.SubmittedAt = unixTime(r.charge.Created)
		}
		if p.Status == reconcile.Authorized {
			p.CaptureBy = unixTime(r.charge.Method.Card.CaptureBefore)
		}
		r.addReversals(&p)
	}
	p.Lacks = r.lacks(p.OrderRef)
	return p
}

func (r *record) status() reconcile.Status {
	if r.intent == nil {
		return r.charge.status()
	}
	in := r.intent
	switch {
	// A declined intent goes back to its first status.
	case in.Status == "requires_payment_method" && (in.LastPaymentError != nil || r.charge != nil && r.charge.Status == "failed"):
		return reconcile.Failed
	case in.Status == "canceled" && (in.CancellationReason == "expired" || in.CancellationReason == "automatic"):
		return reconcile.Expired
	}
	return intentStatuses[in.Status]
}

func (c *charge) status() reconcile.Status {
	switch {
	case c.Status != "succeeded" || c.Captured:
		return chargeStatuses[c.Status]
	case c.Refunded:
		return reconcile.Canceled
	}
	return reconcile.Authorized
}

func (r *record) changedAt() int64 {
	last := max(r.sale().Created, r.lastEvent)
	if r.intent != nil {
		last = max(last, r.intent.CanceledAt)
	}
	if r.charge != nil {
		last = max(last, r.charge.Created)
	}
	for _, f := range r.refunds {
		last = max(last, f.Created)
	}
	for _, d := range r.disputes {
		last = max(last, d.Created)
	}
	return last
}

func (r *record) sessionID() string {
	if r.session != nil {
		return r.session.ID
	}
	return r.link.Via
}

func oldestFirst[T listed](items []T) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(a.head().Created, b.head().Created) })
}

func (r *record) addAttempts(p *reconcile.Payment) {
	charges := r.charges
	if r.charge != nil {
		charges = append([]*charge{r.charge}, charges...)
	}
	for _, c := range oldestFirst(charges) {
		if slices.Contains(p.AltIDs, c.ID) {
			continue
		}
		p.AltIDs = append(p.AltIDs, c.ID)
		if c.Status == "failed" {
			p.Attempts = append(p.Attempts, reconcile.Attempt{ID: c.ID, Status: reconcile.Failed, Reason: c.FailureCode, At: unixTime(c.Created)})
		} else if len(p.Attempts) > 0 {
			// Without the last attempt, the timeline would end with a decline.
			p.Attempts = append(p.Attempts, reconcile.Attempt{ID: c.ID, Status: c.status(), At: unixTime(c.Created)})
		}
	}
}

func dashboardLink(account string, live bool, collection, id string) string {
	mode := "test"
	if live {
		mode = ""
	}
	return "https://dashboard.stripe.com/" + path.Join(account, mode, collection, url.PathEscape(id))
}
