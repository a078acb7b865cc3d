package stripe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// A bank can return a payout for five working days after it arrived.
const payoutReturnSeconds = 14 * day

var payoutEvents = []string{"payout.paid", "payout.failed", "payout.canceled", "payout.updated", "payout.reconciliation_completed"}

var payoutStatuses = map[string]reconcile.Status{
	"pending": reconcile.Pending, "in_transit": reconcile.Pending,
	"paid": reconcile.Succeeded, "failed": reconcile.Failed, "canceled": reconcile.Canceled,
}

// itemTypes leaves every other reporting category an adjustment.
var itemTypes = map[string]reconcile.ItemType{
	"charge": reconcile.PaymentItem, "charge_failure": reconcile.PaymentItem, "partial_capture_reversal": reconcile.PaymentItem,
	"refund": reconcile.RefundItem, "refund_failure": reconcile.RefundItem,
	"dispute": reconcile.DisputeItem, "dispute_reversal": reconcile.DisputeItem,
	"fee": reconcile.FeeItem, "network_cost": reconcile.FeeItem, "tax": reconcile.FeeItem,
}

// Payouts are those of the whole account, whatever `only` says: the bank receives them whole.
func (p *Provider) Payouts(ctx context.Context, request reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	listing := reconcile.PayoutListing{Covered: request.Window, LookedUp: true}
	found, err := p.findPayouts(ctx, request)
	if err != nil {
		return listing, err
	}
	listing.Payouts = make([]reconcile.Payout, len(found))
	var steps []step
	for i, po := range found {
		converted := &listing.Payouts[i]
		if *converted, err = p.convertPayout(po); err != nil {
			return listing, err
		}
		if po.Reconciliation == "completed" && po.inEffect() && !request.Itemized(po.ID) {
			steps = append(steps, into(&converted.Items, func(ctx context.Context) ([]reconcile.PayoutItem, error) {
				return p.payoutItems(ctx, po, converted.Currency)
			}))
		}
	}
	return listing, runAll(ctx, steps...)
}

// findPayouts returns, for a payout that reverses another, that other.
func (p *Provider) findPayouts(ctx context.Context, request reconcile.PayoutRequest) ([]*payout, error) {
	var read []*payout
	var events []*event
	if !request.Window.Empty() {
		window := spanOf(request.Window.From, request.Window.To)
		unlogged, logged := p.splitAtEventLog(window)
		if request.Resume && !unlogged.empty() {
			window.From -= payoutReturnSeconds
		}
		err := runAll(ctx,
			createdInto(p, &read, payoutsPath, expand("data.reversed_by"), window),
			createdInto(p, &events, eventsPath, url.Values{"types[]": payoutEvents}, logged))
		if err != nil {
			return nil, err
		}
	}
	ids := slices.Clone(request.IDs)
	for _, e := range events {
		ids = append(ids, e.Data.Object.ID)
	}
	found, asked := map[string]*payout{}, map[string]bool{}
	for len(read)+len(ids) > 0 {
		for _, po := range read {
			asked[po.ID] = true
			if po.Original == "" {
				found[po.ID] = po
			}
			ids = append(ids, po.Original)
		}
		ids = slices.DeleteFunc(distinct(ids, "po_"), func(id string) bool { return asked[id] })
		var err error
		read, err = forEach(ctx, ids, func(ctx context.Context, id string) ([]*payout, error) {
			return get[*payout](ctx, p, payoutsPath, id, expand("reversed_by"))
		})
		ids = nil
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *payout) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.ID, b.ID))
	}), nil
}

func (po *payout) inEffect() bool { return po.Status != "failed" && po.Status != "canceled" }

func (p *Provider) convertPayout(po *payout) (reconcile.Payout, error) {
	currency, err := reconcile.ParseCurrency(po.Currency)
	if err != nil {
		return reconcile.Payout{}, fmt.Errorf("payout %s: currency %q: %w", po.ID, po.Currency, err)
	}
	converted := reconcile.Payout{
		ID: po.ID, Status: payoutStatuses[po.Status], RawStatus: po.Status, Currency: currency, Amount: amount(po.Amount, currency),
		PaidAt: p.env.OnItsDay(unixTime(cmp.Or(po.ArrivalDate, po.Created))), Link: dashboardLink(p.settings.Account, po.Livemode, "payouts", po.ID),
	}
	if converted.Status == reconcile.Unknown {
		return converted, fmt.Errorf("payout %s: status %q: not a status of a Stripe payout", po.ID, po.Status)
	}
	aliases := []string{po.Trace.Value}
	// A payout and its reversal count as one, so the books may take the money back under either id.
	if reversal := po.ReversedBy.Object; reversal != nil {
		aliases = append(aliases, reversal.ID, reversal.Trace.Value)
		if reversal.inEffect() {
			converted.Status, converted.RawStatus = reconcile.Canceled, "reversed"
		}
	}
	for _, id := range aliases {
		if reconcile.IsKey(id) {
			converted.AltIDs = append(converted.AltIDs, id)
		}
	}
	return converted, nil
}

func isCharge(id string) bool { return strings.HasPrefix(id, "ch_") || strings.HasPrefix(id, "py_") }

// payoutItems expands only the sources of refunds and disputes. A charge's id is enough, and others would need more permissions.
func (p *Provider) payoutItems(ctx context.Context, po *payout, currency reconcile.Currency) ([]reconcile.PayoutItem, error) {
	query, ever := url.Values{"payout": {po.ID}}, span{0, p.env.Now().Unix() + day}
	transactions, err := listCreated[*balanceTransaction](ctx, p, transactionsPath, query, ever)
	// A payout is made of something, so an empty list leaves its items unknown.
	if err != nil || len(transactions) == 0 {
		return nil, err
	}
	var types []string
	for _, t := range transactions {
		if kind := itemTypes[t.Category]; kind != "" && kind != reconcile.FeeItem && t.Source.ID != "" && !isCharge(t.Source.ID) {
			types = append(types, t.Type)
		}
	}
	expanded, err := forEach(ctx, distinct(types, ""), func(ctx context.Context, itemType string) ([]*balanceTransaction, error) {
		return listCreated[*balanceTransaction](ctx, p, transactionsPath, with(with(query, "type", itemType), "expand[]", "data.source"), ever)
	})
	if err != nil {
		return nil, err
	}
	charges := map[string]string{}
	for _, t := range expanded {
		if source := t.Source.Object; source != nil {
			charges[source.ID] = source.Charge
		}
	}
	items := make([]reconcile.PayoutItem, 0, len(transactions))
	for _, t := range transactions {
		if t.Currency != po.Currency {
			return nil, nil
		}
		item := reconcile.PayoutItem{
			Type: cmp.Or(itemTypes[t.Category], reconcile.AdjustmentItem), PaymentID: charges[t.Source.ID],
			Gross: amount(t.Amount, currency), Fee: amount(t.Fee, currency),
		}
		if isCharge(t.Source.ID) {
			item.PaymentID = t.Source.ID
		}
		// The list includes the payout's own withdrawal from the balance.
		if t.Source.ID != po.ID || t.Type != "payout" {
			items = append(items, item)
		}
	}
	return items, nil
}
