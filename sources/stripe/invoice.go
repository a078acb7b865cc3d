package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"payrecon/reconcile"
)

func (b *invoicePayment) paymentID() string { return cmp.Or(b.Payment.Intent.ID, b.Payment.Charge) }

func invoiceOf(intentID string) url.Values {
	return url.Values{"payment[type]": {"payment_intent"}, "payment[payment_intent]": {intentID}, "expand[]": {"data.invoice"}}
}

func (r *loader) addInvoice(b *invoicePayment) {
	if b.paymentID() != "" && b.Invoice.Object != nil {
		r.record(b.paymentID()).invoice = b.Invoice.Object
	}
}

func (r *record) subscriptionID() string {
	if r.invoice == nil {
		return ""
	}
	return r.invoice.subscriptionID()
}

// startsSubscription reports whether this is a subscription's first payment, the only one that can have an order in common with it.
func (r *record) startsSubscription() bool {
	return r.invoice != nil && r.invoice.Reason == "subscription_create"
}

// looksBilled goes by what Stripe writes on the intents of invoices, unless the shop has it write something else.
func (r *record) looksBilled() bool {
	return r.intent.Description == "Subscription creation" || r.intent.Description == "Subscription update" ||
		strings.HasPrefix(r.intent.PaymentDetails.OrderReference, "in_")
}

// mayBeBilled is false where the shop clearly made the payment itself. Such a shop then needs no requests or permission for invoices.
func (r *record) mayBeBilled(places Places) bool {
	if r.intent == nil || r.invoice != nil || r.session != nil || r.intent.Customer+r.intent.CustomerAccount == "" {
		return false
	}
	_, searchable := r.orderRef(places)
	return !searchable || r.looksBilled()
}

// findInvoices gives the billed payments their invoices. Those created in the listed span share one list.
func (r *loader) findInvoices(ctx context.Context, listed span) error {
	var candidates []*record
	var inList int
	for _, rec := range r.records {
		if rec.mayBeBilled(r.settings.OrderID) {
			candidates = append(candidates, rec)
			if listed.contains(rec.intent.Created) {
				inList++
			}
		}
	}
	var err error
	if inList > 0 {
		err = collectCreated(r, func(b *invoicePayment) {
			if r.records[b.paymentID()] != nil {
				r.addInvoice(b)
			}
		}, invoicePaymentsPath, expand("data.invoice"), span{listed.From - completionSeconds, listed.To + completionSeconds})(ctx)
	}
	var steps []step
	for _, rec := range candidates {
		if rec.invoice == nil && (rec.looksBilled() || !listed.contains(rec.intent.Created)) {
			steps = append(steps, collectAll(r, r.addInvoice, invoicePaymentsPath, invoiceOf(rec.intent.ID)))
		}
	}
	if err == nil {
		err = runAll(ctx, steps...)
	}
	refusal, refused := errors.AsType[*reconcile.SetupError](err)
	if !refused {
		return err
	}
	// A shop without subscriptions needs no permission to read invoices.
	for _, rec := range candidates {
		if rec.looksBilled() {
			return &reconcile.SetupError{Reason: fmt.Sprintf("%s was billed by an invoice, so the key must also read Invoices: %s", rec.intent.ID, refusal.Reason)}
		}
	}
	r.invoicesRefused = true
	return nil
}

// joinSessions gives first payments the Checkout sessions that started their subscriptions.
func (r *loader) joinSessions() {
	for _, rec := range r.records {
		if rec.startsSubscription() && rec.session == nil {
			rec.session = r.started[rec.invoice.subscriptionID()]
		}
	}
}

// firstPayments reads the invoices of the wanted sessions that started subscriptions.
func (l *lookup) firstPayments(ctx context.Context) error {
	var steps []step
	for _, s := range l.started {
		if s.Invoice != "" && (l.ids[s.ID] || l.refs[s.first(l.settings.OrderID)]) {
			steps = append(steps, l.fetch(s.Invoice)...)
		}
	}
	err := runAll(ctx, steps...)
	l.joinSessions()
	return err
}
