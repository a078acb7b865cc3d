package stripe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
)

const (
	// A renewal's invoice is a draft for an hour or two before it is paid.
	draftSeconds = 3 * hour
	// Earlier invoices are listed this much at a time, which is one of each monthly subscription.
	invoiceSliceSeconds = 32 * day
)

// billingEvents report what happens to an older invoice or its payment. A renewal itself shows as a new invoice.
var billingEvents = []string{
	"invoice.paid", "invoice.payment_failed", "invoice.voided", "invoice.marked_uncollectible", "customer.subscription.deleted",
	"refund.failed", "charge.dispute.closed",
}

// billing is the state of one read of subscriptions.
type billing struct {
	*Provider
	now           int64
	subscriptions map[string]*invoicedSubscription
	// reversed holds the refunds and disputes of each payment that was asked about.
	reversed   map[string]*record
	processing map[string]bool // by invoice
	// since is how far back a subscription's invoices are wanted, if that is beyond its last paid one.
	since map[string]time.Time
}

func (p *Provider) newBilling() *billing {
	return &billing{p, p.env.Now().Unix(), map[string]*invoicedSubscription{}, map[string]*record{}, map[string]bool{}, nil}
}

// ListSubscriptions reads the window's invoices with their subscriptions, and then those that other changes point to.
func (p *Provider) ListSubscriptions(ctx context.Context, w reconcile.Window) ([]reconcile.Subscription, time.Time, error) {
	b, window := p.newBilling(), spanOf(w.From, w.To)
	unlogged, logged := p.splitAtEventLog(window)
	var invoices []*invoice
	var events []*event
	var refunds, disputes []*reversal
	query := url.Values{"expand[]": {"data.payments", "data.parent.subscription_details.subscription"}}
	err := runAll(ctx,
		createdInto(p, &invoices, invoicesPath, query, span{window.From - draftSeconds, window.To}),
		createdInto(p, &events, eventsPath, url.Values{"types[]": billingEvents}, logged),
		createdInto(p, &refunds, refundsPath, nil, window),
		createdInto(p, &disputes, disputesPath, nil, window),
	)
	if err != nil {
		return nil, w.To, err
	}
	ids, intents, err := p.unloggedBillingChanges(ctx, unlogged)
	if err != nil {
		return nil, w.To, err
	}
	for _, in := range invoices {
		if s := in.Parent.Details.Subscription.Object; s != nil && s.LatestInvoice.ID == in.ID {
			b.subscriptions[s.ID] = &invoicedSubscription{subscription: s}
		}
		ids = append(ids, in.subscriptionID())
	}
	b.addInvoices(invoices)
	for _, e := range events {
		if o := &e.Data.Object; strings.HasPrefix(e.Type, "invoice.") {
			ids = append(ids, cmp.Or(o.Parent.Details.Subscription.ID, o.Subscription))
		} else {
			ids = append(ids, o.ID)
			intents = append(intents, o.Intent)
		}
	}
	for _, v := range slices.Concat(refunds, disputes) {
		intents = append(intents, v.Intent)
	}
	// An intent does not name its invoice.
	billed, err := forEach(ctx, distinct(intents, "pi_"), func(ctx context.Context, id string) ([]*invoicePayment, error) {
		return listAll[*invoicePayment](ctx, p, invoicePaymentsPath, invoiceOf(id))
	})
	if err != nil {
		return nil, w.To, err
	}
	for _, payment := range billed {
		if in := payment.Invoice.Object; in != nil {
			ids = append(ids, in.subscriptionID())
		}
	}
	found, err := b.read(ctx, ids)
	return found, w.To, err
}

func (p *Provider) LookupSubscriptions(ctx context.Context, ids []string) ([]reconcile.Subscription, error) {
	return p.newBilling().read(ctx, ids)
}

func (p *Provider) SubscriptionsSince(ctx context.Context, since map[string]time.Time) ([]reconcile.Subscription, error) {
	b := p.newBilling()
	b.since = since
	return b.read(ctx, slices.Collect(maps.Keys(since)))
}

// read returns the subscriptions that are already loaded, and those with the ids.
func (b *billing) read(ctx context.Context, ids []string) (found []reconcile.Subscription, err error) {
	if err := b.findSubscriptions(ctx, slices.DeleteFunc(distinct(ids, "sub_"), func(id string) bool { return b.subscriptions[id] != nil })); err != nil {
		return nil, err
	}
	// A refund can show that the last paid period lies further back.
	for {
		if err := b.readPayments(ctx); err != nil {
			return nil, err
		}
		lackingInvoices := b.lackingInvoices()
		if len(lackingInvoices) == 0 {
			break
		}
		if err := b.readEarlier(ctx, lackingInvoices); err != nil {
			return nil, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.subscriptions)) {
		found = append(found, b.convert(b.subscriptions[id]))
	}
	return found, nil
}

func (b *billing) findSubscriptions(ctx context.Context, ids []string) error {
	var all []*subscription
	complete, err := b.tryListing(ctx, subscriptionsPath, len(ids), func(budget *pageBudget) (complete bool, err error) {
		query := url.Values{"status": {"all"}, "expand[]": {"data.latest_invoice.payments"}}
		all, complete, err = listWithin[*subscription](ctx, b.Provider, subscriptionsPath, query, span{0, b.now + day}, budget)
		return complete, err
	})
	if err == nil && !complete {
		all, err = forEach(ctx, ids, func(ctx context.Context, id string) ([]*subscription, error) {
			return get[*subscription](ctx, b.Provider, subscriptionsPath, id, expand("latest_invoice.payments"))
		})
	}
	for _, s := range all {
		if _, wanted := slices.BinarySearch(ids, s.ID); wanted {
			m := &invoicedSubscription{subscription: s, complete: s.LatestInvoice.Object == nil}
			b.subscriptions[s.ID] = m
			if !m.complete {
				m.invoices = []*invoice{s.LatestInvoice.Object}
			}
		}
	}
	return err
}

// tryListing reads a whole list in place of so many single requests, and reports whether that worked.
// It does not try if the list had more pages than that the last time.
func (b *billing) tryListing(ctx context.Context, path string, requests int, list func(*pageBudget) (complete bool, err error)) (bool, error) {
	if requests <= maxSingleReads {
		return false, nil
	}
	key := "pages:" + b.settings.Account + path
	facts, err := b.env.Memory.Recall(ctx, []string{key})
	if err != nil {
		return false, fmt.Errorf("recall the length of %s: %w", path, err)
	}
	for _, fact := range facts {
		if pages, _ := strconv.Atoi(string(fact.Value)); pages > requests {
			return false, nil
		}
	}
	budget := budgetOf(requests)
	complete, err := list(budget)
	if err != nil {
		return false, err
	}
	pages := int64(requests) - budget.Load()
	if !complete {
		pages *= 2
	}
	return complete, b.env.Memory.Remember(ctx, []reconcile.Fact{{Key: key, Value: strconv.AppendInt(nil, pages, 10)}})
}

func (b *billing) addInvoices(invoices []*invoice) {
	for _, in := range slices.Backward(oldestFirst(invoices)) {
		if m := b.subscriptions[in.subscriptionID()]; m != nil {
			m.add(in)
		}
	}
}

// lackingInvoices returns the subscriptions whose loaded invoices do not reach back to a paid period.
func (b *billing) lackingInvoices() (ids []string) {
	for id, m := range b.subscriptions {
		if _, _, reached := b.periods(m); !reached && !m.complete {
			ids = append(ids, id)
		}
	}
	return ids
}

// readEarlier lists all invoices from the present back while that is cheaper than asking for each subscription's.
func (b *billing) readEarlier(ctx context.Context, lackingInvoices []string) error {
	query := expand("data.payments")
	_, err := b.tryListing(ctx, invoicesPath, len(lackingInvoices), func(budget *pageBudget) (bool, error) {
		for to := b.now + 1; len(lackingInvoices) > maxSingleReads; to -= invoiceSliceSeconds {
			invoices, complete, err := listWithin[*invoice](ctx, b.Provider, invoicesPath, query, span{to - invoiceSliceSeconds, to}, budget)
			if !complete {
				return false, err
			}
			b.addInvoices(invoices)
			for _, m := range b.subscriptions {
				m.complete = m.complete || m.Created >= to-invoiceSliceSeconds
			}
			lackingInvoices = b.lackingInvoices()
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	invoices, err := forEach(ctx, lackingInvoices, func(ctx context.Context, id string) ([]*invoice, error) {
		return listAll[*invoice](ctx, b.Provider, invoicesPath, with(query, "subscription", id))
	})
	b.addInvoices(invoices)
	for _, id := range lackingInvoices {
		b.subscriptions[id].complete = true
	}
	return err
}

// readPayments reads what became of the payments of the invoices that count, until no further invoice does.
func (b *billing) readPayments(ctx context.Context) error {
	var paid, open []string
	since := span{b.now, b.now + day}
	for _, m := range b.subscriptions {
		_, invoices, _ := b.periods(m)
		for _, in := range invoices {
			for _, payment := range in.Payments.Data {
				_, asked := b.processing[in.ID]
				switch id := payment.Payment.Intent.ID; {
				case id != "" && payment.Status == "paid" && b.reversed[id] == nil:
					paid = append(paid, id)
					b.reversed[id] = &record{}
				case id != "" && payment.Status == "open" && in.Status == "open" && !asked:
					open = append(open, in.ID)
					b.processing[in.ID] = false
				default:
					continue
				}
				since.From = min(since.From, in.Created)
			}
		}
	}
	if len(paid)+len(open) == 0 {
		return nil
	}
	var refunds []*refund
	var disputes []*dispute
	var attempts []*invoicePayment
	err := runAll(ctx,
		into(&refunds, func(ctx context.Context) ([]*refund, error) {
			return listFor[*refund](ctx, b.Provider, refundsPath, nil, since, "payment_intent", paid)
		}),
		into(&disputes, func(ctx context.Context) ([]*dispute, error) {
			return listFor[*dispute](ctx, b.Provider, disputesPath, nil, since, "payment_intent", paid)
		}),
		into(&attempts, func(ctx context.Context) ([]*invoicePayment, error) {
			return listFor[*invoicePayment](ctx, b.Provider, invoicePaymentsPath, with(expand("data.payment.payment_intent"), "status", "open"), since, "invoice", open)
		}),
	)
	if err != nil {
		return err
	}
	slices.Sort(paid)
	for _, f := range refunds {
		if _, wanted := slices.BinarySearch(paid, f.Intent); wanted {
			b.reversed[f.Intent].refunds = append(b.reversed[f.Intent].refunds, f)
		}
	}
	for _, d := range disputes {
		if _, wanted := slices.BinarySearch(paid, d.Intent); wanted {
			b.reversed[d.Intent].disputes = append(b.reversed[d.Intent].disputes, d)
		}
	}
	for _, attempt := range attempts {
		if intent := attempt.Payment.Intent.Object; intent != nil && intent.Status == "processing" {
			b.processing[attempt.Invoice.ID] = true
		}
	}
	return b.readPayments(ctx)
}
