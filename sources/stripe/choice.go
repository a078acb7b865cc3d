package stripe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	sessionSettled   = "checkout.session.async_payment_succeeded"
	sessionCompleted = "checkout.session.completed"
	intentSucceeded  = "payment_intent.succeeded"
	chargeCaptured   = "charge.captured"
	chargeSucceeded  = "charge.succeeded"
)

// completionEvents are in order of preference: a shop that uses Checkout fulfils orders on its events.
var completionEvents = []string{sessionSettled, sessionCompleted, intentSucceeded, chargeCaptured, chargeSucceeded}

// renewalEvents are in order of preference too. The second is not sent for an invoice that was marked paid by hand.
var renewalEvents = []string{"invoice.paid", "invoice.payment_succeeded"}

// The events of one completion are created within this time of each other.
const completionSeconds = 120

// choice says which event types may be sent to the shop for one payment.
type choice struct {
	// types are in order of preference.
	types []string
	// evenUnpaid admits an event that was sent before the money was collected.
	evenUnpaid bool
	// listed are the types to read from the event log. They are the same for all payments, so that fixes share the reading.
	listed []string
}

// handler is the shop's, which is at webhook.url or else at the endpoint's address.
func (p *Provider) handler(endpointURL string) sources.Handler {
	return cmp.Or(sources.HandlerAt(string(p.settings.Webhook.URL)), sources.HandlerAt(endpointURL))
}

func (p *Provider) chooseCompletion(handler sources.Handler, fix *reconcile.Fix) choice {
	if event := p.settings.Fix.Event; event != "" {
		return choice{types: []string{event}, evenUnpaid: true, listed: []string{event}}
	}
	return completionFor(handler, fix)
}

func (p *Provider) chooseRenewal() choice {
	return choice{types: p.wantedRenewalEvents(), listed: p.wantedRenewalEvents()}
}

func completionFor(handler sources.Handler, fix *reconcile.Fix) choice {
	inWooCommerce := slices.ContainsFunc(fix.Orders, func(o reconcile.Order) bool { return strings.HasPrefix(o.RawStatus, "wc-on-hold") })
	switch {
	case handler == sources.Medusa || handler == sources.PaymentPlugins:
		return choice{types: []string{intentSucceeded}, listed: []string{intentSucceeded}}
	// A relay may hide the handler's address, and then only the order's status shows the platform.
	case handler == sources.WooCommerce || inWooCommerce:
		return completionForWooCommerce(fix)
	}
	return choice{types: completionEvents, listed: completionEvents}
}

// voucherMethods have no charge until the buyer pays, so WooCommerce holds their orders without a charge's id.
var voucherMethods = []string{"boleto", "multibanco", "oxxo"}

// completionForWooCommerce follows the gateway, which ignores the intent's event for an order on hold, and knows the
// charge's id only for such an order.
func completionForWooCommerce(fix *reconcile.Fix) choice {
	onHold := slices.ContainsFunc(fix.Orders, func(o reconcile.Order) bool {
		return o.Status == reconcile.Authorized || strings.HasPrefix(o.RawStatus, "wc-on-hold")
	})
	hasSession := slices.ContainsFunc(fix.Payment.AltIDs, func(id string) bool { return strings.HasPrefix(id, "cs_") })
	c := choice{types: completionEvents, listed: completionEvents}
	switch {
	case onHold && !slices.Contains(voucherMethods, fix.Payment.Method):
		c.types = []string{sessionSettled, chargeCaptured, chargeSucceeded, intentSucceeded}
	case hasSession:
		// The order stores only the session's id. On either event the gateway reads the payment's present state from Stripe.
		c.types = []string{sessionSettled, sessionCompleted}
		c.evenUnpaid = true
	}
	return c
}

// matching returns those of a payment's events that show it as paid, the preferred first, and one of each type.
func (c choice) matching(events []*event) (matches []*event) {
	for _, t := range c.types {
		i := slices.IndexFunc(events, func(e *event) bool { return e.Type == t && (c.evenUnpaid || e.paid()) })
		if i >= 0 {
			matches = append(matches, events[i])
		}
	}
	return matches
}

// keepNamingOrder keeps the preferred event, and those others by which the shop could find the order. A shop that labels only
// its Checkout Sessions can do nothing with an intent's event, and an attempt would be wasted on it.
func (p *Provider) keepNamingOrder(ctx context.Context, events []*event, fix *reconcile.Fix) ([]*event, error) {
	if fix.LastEvent == "" || len(fix.Orders) == 0 {
		return events, nil
	}
	kept := []*event{events[0]}
	for _, e := range events[1:] {
		var whole struct {
			Data struct{ Object labels }
		}
		if err := p.read(ctx, byID(eventsPath, e.ID, nil), &whole); err != nil {
			return nil, err
		}
		isStored := slices.ContainsFunc(fix.Orders, func(o reconcile.Order) bool {
			return o.PaymentID != "" && (o.PaymentID == e.Data.Object.ID || o.PaymentID == e.Data.Object.Intent)
		})
		if isStored || whole.Data.Object.first(p.settings.OrderID) != "" {
			kept = append(kept, e)
		}
	}
	return kept, nil
}

// next returns the preferred event at first. One that was sent and changed nothing is followed by the next that fits.
func next(events []*event, fix *reconcile.Fix) *event {
	last := slices.IndexFunc(events, func(e *event) bool { return e.ID == fix.LastEvent })
	switch {
	case last < 0:
		return events[0]
	case !fix.LastSent:
		return events[last]
	}
	return events[(last+1)%len(events)]
}

// FixesWithoutOrder is true because the events are Stripe's own, and nothing in them comes from the order.
func (*Provider) FixesWithoutOrder() bool { return true }

// checkOrderless refuses to tell WooCommerce of a payment that has no order. It would look for an order by the
// payment's number, which may be another site's.
func checkOrderless(handler sources.Handler, fix *reconcile.Fix) error {
	if len(fix.Orders) == 0 && handler.IsWordPress() {
		return refuse("WooCommerce does not create an order from a payment's notification")
	}
	return nil
}

// paid is false for an event that was sent before the money was collected.
func (e *event) paid() bool {
	switch e.Type {
	case sessionCompleted:
		return e.Data.Object.PaymentStatus == "paid"
	case chargeSucceeded:
		return e.Data.Object.Captured
	}
	return true
}

// completions returns at least one event. It looks around the payment's last change, then at all time since its creation,
// and last at the newest events, which must be read anew for each fix.
func (p *Provider) completions(ctx context.Context, payment *reconcile.Payment, c choice) ([]*event, error) {
	now := p.env.Now().Unix()
	index := p.events.index(p, c.listed)
	ids := append([]string{payment.ID}, payment.AltIDs...)
	sinceCreation := span{max(payment.CreatedAt.Unix(), now-eventLogSeconds), now + completionSeconds}
	changed := max(payment.ChangedAt.Unix(), payment.CreatedAt.Unix())
	aroundChange := span{max(changed-completionSeconds, sinceCreation.From), min(changed+completionSeconds, sinceCreation.To)}
	settled := span{sinceCreation.From, now - eventLagSeconds}
	for _, within := range []span{aroundChange, settled, sinceCreation} {
		events, err := index.find(ctx, ids, within)
		if err != nil {
			return nil, err
		}
		matches := c.matching(events)
		if len(matches) == 0 {
			continue
		}
		if len(c.types) == 1 {
			return matches, nil
		}
		// Other events of the same completion may lie just outside what was read.
		created := matches[0].Created
		events, err = index.find(ctx, ids, span{max(created-completionSeconds/4, sinceCreation.From), created + completionSeconds/4})
		return c.matching(events), err
	}
	if payment.CreatedAt.Unix() < sinceCreation.From {
		return nil, refuse("the events of %s are older than the 30 days in which Stripe can resend them; update the shop by hand", payment.ID)
	}
	return nil, refuse("Stripe has no %s event that shows %s as paid; update the shop by hand, or check fix.event and the endpoint's events",
		strings.Join(c.types, " or "), payment.ID)
}

// WantedEvents leaves out what a known handler ignores, and names one by one the events that it needs.
func (p *Provider) WantedEvents(handler sources.Handler) []sources.Events {
	eventsFor := func(news string, types ...string) sources.Events { return sources.Events{News: news, Types: types} }
	completed := eventsFor("completed payments", intentSucceeded)
	if handler == sources.UnknownHandler {
		completed.Types = completionEvents
	}
	if event := p.settings.Fix.Event; event != "" {
		completed.Types = []string{event}
	}
	reversals := []sources.Events{
		eventsFor("refunds", "charge.refunded"), eventsFor("disputes", "charge.dispute.created"), eventsFor("the outcome of disputes", "charge.dispute.closed"),
	}
	switch handler {
	case sources.Medusa:
		return []sources.Events{completed, eventsFor("authorizations", "payment_intent.amount_capturable_updated")}
	case sources.PaymentPlugins:
		return append([]sources.Events{completed}, reversals...)
	case sources.WooCommerce:
		return append([]sources.Events{
			completed, eventsFor("settled debits", chargeSucceeded), eventsFor("captures", chargeCaptured),
			eventsFor("Checkout Sessions", sessionCompleted), eventsFor("Checkout Sessions that settle late", sessionSettled),
		}, reversals...)
	}
	return []sources.Events{
		completed,
		eventsFor("payments that complete after the checkout", sessionSettled, intentSucceeded, chargeSucceeded),
		{News: "renewals", Types: p.wantedRenewalEvents(), Renewals: true},
		eventsFor("refunds", "charge.refunded", "refund.created", "refund.updated", "charge.refund.updated"),
		eventsFor("disputes", "charge.dispute.created", "charge.dispute.closed"),
	}
}
