package przelewy24

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"payrecon/reconcile"
)

// decimals is the same for every currency that Przelewy24 takes.
const decimals = 2

var refundStatuses = map[int]reconcile.Status{1: reconcile.Succeeded, 2: reconcile.Pending, 3: reconcile.Pending, 4: reconcile.Failed}

// id is Przelewy24's own, which a transaction may lack until it is paid.
func (t *transaction) id() string {
	if t.OrderID == 0 {
		return t.SessionID
	}
	return strconv.FormatInt(t.OrderID, 10)
}

func (t *transaction) is(statuses ...int) bool {
	return t.Status != nil && slices.Contains(statuses, *t.Status)
}

// payment takes nil for a transaction without refunds.
func (p *Provider) payment(t *transaction, refunds *refundList) *reconcile.Payment {
	out := &reconcile.Payment{ID: t.id(), OrderRef: p.settings.OrderIDSeparator.OrderRef(t.SessionID)}
	if out.ID != t.SessionID {
		out.AltIDs = []string{t.SessionID}
	}
	reject := func(format string, args ...any) { out.Invalid = cmp.Or(out.Invalid, fmt.Sprintf(format, args...)) }
	date := func(field, text string) time.Time {
		at, ok := p.time(text)
		if !ok {
			reject("%s %q: not a time", field, text)
		}
		if at.After(out.ChangedAt) {
			out.ChangedAt = at
		}
		return at
	}
	out.CreatedAt = cmp.Or(date("date", t.Registered), date("dateOfTransaction", t.Paid), date("dateOfVerification", t.Verified))

	var err error
	if out.Currency, err = reconcile.ParseCurrency(t.Currency); err != nil {
		reject("currency %q: %v", t.Currency, err)
	}
	if t.Amount == nil || t.Status == nil {
		reject("amount or status: missing")
		return out
	}
	out.Amount = reconcile.MinorUnits(*t.Amount, decimals)
	out.RawStatus = strconv.Itoa(*t.Status)

	if refunds != nil {
		for _, r := range refunds.Refunds {
			refund := reconcile.Refund{
				ID: r.RequestID, Status: refundStatuses[r.Status], Amount: reconcile.MinorUnits(r.Amount, decimals).Abs(), At: date("refund date", r.Date),
			}
			if refund.Status == reconcile.Unknown {
				reject("refund status \"%d\": not known", r.Status)
				continue
			}
			out.Refunds = append(out.Refunds, refund)
			if refund.Status == reconcile.Succeeded {
				out.Refunded = out.Refunded.Add(refund.Amount)
			}
		}
	}

	switch *t.Status {
	case notPaid:
		out.Status = reconcile.Created
	case unverified:
		out.Status, out.Unverified = reconcile.Authorized, true
	case verified, returned:
		// A payment that went back without a refund, as one that nobody verified does, went back whole.
		if t.is(returned) && !slices.ContainsFunc(out.Refunds, func(r reconcile.Refund) bool { return r.Status != reconcile.Failed }) {
			out.Refunded = out.Amount
		}
		out.Captured = out.Amount
		out.Status = out.PaidStatus()
		// Without the history, no listing of a later month would return it.
		if p.settings.History {
			out.DateCapture(out.Captured, date("dateOfTransaction", t.Paid))
		}
	default:
		reject("status %q: not known", out.RawStatus)
	}
	return out
}

var timeLayouts = []string{"200601021504", "20060102150405", "20060102", time.DateTime, time.DateOnly, time.RFC3339}

// time reads a blank as the zero time.
func (p *Provider) time(text string) (at time.Time, ok bool) {
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, text, p.zone); err == nil {
			return at.UTC(), true
		}
	}
	return time.Time{}, text == "" || text == "0000-00-00 00:00:00"
}
