package braintree

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

// statuses apply to sales and refunds alike.
var statuses = map[string]reconcile.Status{
	"AUTHORIZING":              reconcile.Pending,
	"SETTLEMENT_PENDING":       reconcile.Pending,
	"AUTHORIZED":               reconcile.Authorized,
	"SUBMITTED_FOR_SETTLEMENT": reconcile.Succeeded,
	"SETTLING":                 reconcile.Succeeded,
	"SETTLED":                  reconcile.Succeeded,
	"SETTLEMENT_CONFIRMED":     reconcile.Succeeded,
	"FAILED":                   reconcile.Failed,
	"GATEWAY_REJECTED":         reconcile.Failed,
	"PROCESSOR_DECLINED":       reconcile.Failed,
	"SETTLEMENT_DECLINED":      reconcile.Failed,
	"VOIDED":                   reconcile.Canceled,
	"AUTHORIZATION_EXPIRED":    reconcile.Expired,
}

var methods = map[string]string{
	"CreditCardDetails":                 "card",
	"CreditCardTransactionDetails":      "card",
	"PayPalTransactionDetails":          "paypal",
	"VenmoAccountDetails":               "venmo",
	"UsBankAccountDetails":              "us_bank_account",
	"SEPADirectDebitTransactionDetails": "sepa_debit",
	"LocalPaymentDetails":               "local_payment",
}

// paymentBuilder is a payment being read. Whatever is unreadable makes it invalid.
type paymentBuilder struct{ reconcile.Payment }

// payment reads a sale with all its parts, or a refund that has no sale.
func (n *node) payment() reconcile.Payment {
	d := paymentBuilder{reconcile.Payment{
		ID: n.name(), AltIDs: []string{n.ID}, OrderRef: n.OrderID, CustomerID: n.Customer.LegacyID,
		RawStatus: n.Status, Method: methods[n.Method.Typename],
		CreatedAt: n.CreatedAt, ChangedAt: slices.MaxFunc(n.changeTimes(), time.Time.Compare),
	}}
	var err error
	if d.Currency, err = reconcile.ParseCurrency(n.Amount.CurrencyCode); err != nil {
		d.invalid("currency %q: %v", n.Amount.CurrencyCode, err)
	}
	d.Status = d.status(n)
	d.InReview = n.Risk.Decision == "REVIEW"
	if n.Typename == refundType {
		d.addRefund(n)
		d.Fragment = d.Refunded.Positive()
		if !d.Fragment {
			d.Status = reconcile.Canceled
		}
	} else {
		d.addSale(n)
	}
	switch {
	case d.Status != reconcile.Succeeded:
	case slices.ContainsFunc(d.Disputes, func(d reconcile.Dispute) bool { return d.State != reconcile.DisputeWon }):
		d.Status = reconcile.Disputed
	default:
		d.Status = d.PaidStatus()
	}
	return d.Payment
}

func (d *paymentBuilder) addSale(n *node) {
	d.Amount = d.amount(cmp.Or(n.Partial.Authorized, n.Amount), n.name())
	if len(n.Partial.Captures) > 0 {
		d.addCaptures(n.Partial.Captures)
	} else if d.Status == reconcile.Succeeded {
		d.collect(n)
	}
	for _, event := range n.History {
		if d.Status == reconcile.Authorized && event.ExpiresAt.After(d.CaptureBy) {
			d.CaptureBy = event.ExpiresAt
		}
	}
	for _, part := range append([]*node{n}, n.Partial.Captures...) {
		for _, refund := range part.Refunds {
			d.addRefund(refund)
		}
		d.addDisputes(part)
	}
}

func (d *paymentBuilder) collect(n *node) {
	amount := d.amount(n.Amount, n.name())
	d.Captured = d.Captured.Add(amount)
	d.DateCapture(amount, n.capturedAt())
}

// addCaptures counts the partial captures in place of their parent, whose own amount repeats them.
func (d *paymentBuilder) addCaptures(captures []*node) {
	pending := false
	for _, capture := range captures {
		d.AltIDs = append(d.AltIDs, capture.name(), capture.ID)
		d.OrderRef = cmp.Or(d.OrderRef, capture.OrderID)
		status := d.status(capture)
		pending = pending || status == reconcile.Pending
		if status == reconcile.Succeeded {
			d.collect(capture)
		}
	}
	switch {
	case d.Captured.Positive():
		d.Status = reconcile.Succeeded
	case pending:
		d.Status = reconcile.Pending
	case d.Status == reconcile.Succeeded:
		d.Status = reconcile.Failed
	}
}

func (d *paymentBuilder) addRefund(n *node) {
	if slices.ContainsFunc(d.Refunds, func(r reconcile.Refund) bool { return r.ID == n.name() }) {
		return
	}
	refund := reconcile.Refund{ID: n.name(), Status: reconcile.Failed, Amount: d.amount(n.Amount, n.name()), At: n.CreatedAt}
	switch d.status(n) {
	case reconcile.Succeeded:
		refund.Status = reconcile.Succeeded
		d.Refunded = d.Refunded.Add(refund.Amount)
	case reconcile.Pending, reconcile.Authorized:
		refund.Status = reconcile.Pending
	case reconcile.Canceled:
		refund.Canceled = true
	default:
	}
	d.Refunds = append(d.Refunds, refund)
}

func (d *paymentBuilder) status(n *node) reconcile.Status {
	status, known := statuses[n.Status]
	if !known {
		d.invalid("status %q of %s: not a status of a Braintree payment", n.Status, n.name())
	}
	return status
}

func (d *paymentBuilder) amount(m money, of string) reconcile.Amount {
	amount, err := reconcile.ParseAmount(m.Value)
	switch {
	case err != nil:
		d.invalid("amount %q of %s: %v", m.Value, of, err)
	case m.CurrencyCode != string(d.Currency):
		d.invalid("currency %q of %s: not the payment's currency", m.CurrencyCode, of)
	default:
		return amount
	}
	return reconcile.Amount{}
}

func (d *paymentBuilder) invalid(format string, args ...any) {
	d.Invalid = cmp.Or(d.Invalid, fmt.Sprintf(format, args...))
}
