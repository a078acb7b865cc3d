package braintree

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"payrecon/reconcile"
)

const (
	// Transactions get their disbursement details up to this long after the date.
	disbursementLag = 3 * day
	notGross        = "shows neither its deposits nor their fees, so its payouts were not checked; " +
		"set gross_payouts if the books hold each disbursement before fees"
)

// Payouts adds up each day's disbursed sales and refunds, as Braintree has no record of a payout itself.
func (p *Provider) Payouts(ctx context.Context, request reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	if !p.settings.GrossPayouts {
		return reconcile.PayoutListing{Notes: []string{notGross}}, nil
	}
	complete := p.env.Now().Add(-disbursementLag).Truncate(day) // the first day that may still grow
	listing := reconcile.PayoutListing{LookedUp: true}
	var dates []time.Time
	if w := request.Window; !w.Empty() {
		end := slices.MinFunc([]time.Time{w.To, complete}, time.Time.Compare)
		listing.Covered = reconcile.Window{From: slices.MinFunc([]time.Time{w.From, end.Add(-day)}, time.Time.Compare).Truncate(day), To: end}
		for date := listing.Covered.From; date.Before(end); date = date.Add(day) {
			dates = append(dates, date)
		}
	}
	for _, id := range request.IDs {
		text, _, ours := strings.Cut(id, "_")
		switch date, err := time.Parse(time.DateOnly, text); {
		case !ours || err != nil:
		case date.Before(complete):
			dates = append(dates, date)
		default:
			listing.LookedUp = false
		}
	}
	slices.SortFunc(dates, time.Time.Compare)
	var searches []rangeSearch
	for _, date := range slices.CompactFunc(dates, time.Time.Equal) {
		on := span{reconcile.Window{From: date, To: date}, day}.bounds()
		searches = append(searches, byCreation(disbursed, beforeFirstPayment, date.Add(2*day), criteria{DisbursedOn: on}))
	}
	sums := disbursements{Provider: p, seen: map[string]bool{}, byID: map[string]*reconcile.Payout{}}
	if err := p.searchRanges(ctx, searches, sums.add); err != nil || sums.err != nil {
		return reconcile.PayoutListing{}, cmp.Or(err, sums.err)
	}
	listing.Payouts = sums.payouts()
	return listing, nil
}

// disbursements gathers payouts. It is safe for concurrent use.
type disbursements struct {
	*Provider
	mu   sync.Mutex
	seen map[string]bool
	byID map[string]*reconcile.Payout
	err  error
}

func (d *disbursements) add(n *node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	details := &n.Disbursement
	// The parent of partial captures repeats their amounts.
	if d.seen[n.ID] || details.Held || len(n.Partial.Captures) > 0 || d.isOtherShops(n.MerchantAccount) {
		return
	}
	d.seen[n.ID] = true
	date, badDate := time.Parse(time.DateOnly, details.Date)
	paid, badAmount := details.Amount.parse()
	if err := cmp.Or(badDate, badAmount); err != nil {
		d.err = fmt.Errorf("disbursement of %s, %q %q on %q: %w", n.name(), details.Amount.CurrencyCode, details.Amount.Value, details.Date, err)
		return
	}
	id := details.Date + "_" + n.MerchantAccount + "_" + string(paid.Currency)
	if d.byID[id] == nil {
		d.byID[id] = &reconcile.Payout{ID: id, Status: reconcile.Succeeded, Currency: paid.Currency, PaidAt: d.env.OnItsDay(date), Derived: true}
	}
	item := reconcile.PayoutItem{Type: reconcile.PaymentItem, PaymentID: n.name(), Gross: paid.Amount}
	if n.Typename == refundType {
		item.Type = reconcile.RefundItem
		item.PaymentID = cmp.Or(n.RefundedSale.LegacyID, n.name())
	}
	payout := d.byID[id]
	payout.Items = append(payout.Items, item)
	payout.Amount = payout.Amount.Add(paid.Amount)
	d.env.Progress(1)
}

func (d *disbursements) payouts() (found []reconcile.Payout) {
	for _, id := range slices.Sorted(maps.Keys(d.byID)) {
		found = append(found, *d.byID[id])
	}
	return found
}
