package statement

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

// Payer is a Provider whose files may show payouts.
type Payer struct{ *Provider }

// Payouts returns those that the files list, or that their rows name.
func (p Payer) Payouts(ctx context.Context, request reconcile.PayoutRequest) (listing reconcile.PayoutListing, err error) {
	r := p.newRun()
	if err := r.findFiles(ctx); err != nil {
		return listing, err
	}
	lines, err := r.payoutLines(ctx, &request)
	if err != nil {
		return listing, err
	}
	if !slices.ContainsFunc(r.files, func(file *File) bool { return r.summaries[file].ShowsPayouts }) {
		return reconcile.PayoutListing{None: true}, nil
	}
	spans, w := r.coverage(), request.Window
	if listing.Payouts, err = payoutsOf(lines, spans, r.files[len(r.files)-1].SavedAt); err != nil {
		return reconcile.PayoutListing{}, err
	}
	listing.Covered = spans.firstStretch(w)
	listing.Notes = spans.notes(w)
	if !request.Resume {
		listing.Covered.From = later(listing.Covered.From, w.From)
		listing.Payouts = slices.DeleteFunc(listing.Payouts, func(payout reconcile.Payout) bool {
			return !w.Contains(payout.PaidAt) && !slices.Contains(request.IDs, payout.ID)
		})
	}
	listing.Cursor, err = json.Marshal(cursor{Version: cursorVersion, Settings: p.settings, Files: r.covers})
	return listing, err
}

// payoutLines returns all the lines of the payouts that are asked for, or that have a line in a new file or near the window.
func (r *run) payoutLines(ctx context.Context, request *reconcile.PayoutRequest) ([]*Line, error) {
	before := r.filesOf(reconcile.DecodeCursor[cursor](request.Cursor))
	// A payout is made some time after the rows that name it.
	near := reconcile.Window{From: request.Window.From.Add(-maxQuietDays * duration.Day), To: request.Window.To}
	first := r.filesThat(func(file *File) bool {
		known, ok := r.summaries[file]
		_, listed := before[file.identity()]
		return !ok || known.ShowsPayouts && (request.Resume && !listed || !request.Resume && known.overlaps(near))
	})
	var reader lineReader
	if err := r.readLines(ctx, &reader, first); err != nil {
		return nil, err
	}
	keys := newKeySet()
	for _, id := range request.IDs {
		keys.add(payoutKey(id))
	}
	for _, table := range reader.tables {
		for _, l := range table.lines {
			if l.PayoutID != "" {
				keys.add(l.payoutKey)
			}
		}
	}
	if len(keys.fresh) == 0 {
		return nil, nil
	}
	others := r.filesThat(func(file *File) bool { return r.summaries[file].ShowsPayouts && !slices.Contains(first, file) })
	others, err := r.index.holding(ctx, others, keys.fresh)
	if err != nil {
		return nil, err
	}
	if err := r.readLines(ctx, &reader, others); err != nil {
		return nil, err
	}
	lines := reader.distinct()
	// The other files also hold parts of payouts that were not asked for, and whose other parts were not read.
	wanted := map[string]bool{}
	for _, l := range lines {
		wanted[l.PayoutID] = wanted[l.PayoutID] || l.PayoutID != "" && keys.all[l.payoutKey]
	}
	return slices.DeleteFunc(lines, func(l *Line) bool { return !wanted[l.PayoutID] }), nil
}

func payoutsOf(lines []*Line, spans coverage, exported time.Time) (payouts []reconcile.Payout, err error) {
	var ids []string
	byID := map[string][]*Line{}
	for _, l := range lines {
		if l.Invalid != "" {
			return nil, fmt.Errorf("payout %s in the statements: %s", quote(l.PayoutID), l.Invalid)
		}
		if byID[l.PayoutID] == nil {
			ids = append(ids, l.PayoutID)
		}
		byID[l.PayoutID] = append(byID[l.PayoutID], l)
	}
	for _, id := range ids {
		payout := payoutOf(byID[id], exported)
		payout.MayLackRows = payout.Derived && !spans.coverAllOf(byID[id])
		payouts = append(payouts, payout)
	}
	return payouts, nil
}

// coverAllOf reports whether one span covers a payout's rows and a day on each side, which shows that it has no others.
// No row is later than the payout itself.
func (c coverage) coverAllOf(lines []*Line) bool {
	last := lines[len(lines)-1]
	from, to := lines[0].At.Add(-duration.Day), last.At.Add(duration.Day)
	if last.PayoutAt.After(last.At) {
		to = earlier(to, last.PayoutAt)
	}
	return slices.ContainsFunc(c, func(s span) bool { return !s.First.After(from) && !s.To.Before(to) })
}

var itemTypes = map[Effect]reconcile.ItemType{
	Capture: reconcile.PaymentItem, CaptureReversal: reconcile.PaymentItem, Refund: reconcile.RefundItem, RefundReversal: reconcile.RefundItem,
	Chargeback: reconcile.DisputeItem, ChargebackReversal: reconcile.DisputeItem, Cost: reconcile.FeeItem,
}

// payoutOf takes a payout's own rows and those that it carried, in the order of time. Without a row of its own, it is the sum of the others.
func payoutOf(lines []*Line, exported time.Time) reconcile.Payout {
	payout := reconcile.Payout{ID: lines[0].PayoutID, Status: reconcile.Succeeded, Currency: lines[0].SettledIn, Derived: true}
	var carried, returned reconcile.Amount
	var lastRow time.Time
	for _, l := range lines {
		payout.PaidAt = later(payout.PaidAt, l.PayoutAt)
		if l.Effect != Payout {
			item := reconcile.PayoutItem{Type: cmp.Or(itemTypes[l.Effect], reconcile.AdjustmentItem), PaymentID: l.PaymentID, Gross: l.Gross, Fee: l.Fee}
			payout.Items = append(payout.Items, item)
			carried = carried.Add(l.Net())
			lastRow = l.At
			continue
		}
		payout.Derived = false
		payout.Status = l.Status
		if l.Gross.Positive() {
			returned = returned.Add(l.Gross)
		} else {
			payout.Amount = payout.Amount.Sub(l.Gross)
		}
		lastRow = l.At
	}
	payout.PaidAt = cmp.Or(payout.PaidAt, lastRow)
	switch {
	case payout.Derived:
		payout.Amount = carried
	case returned.Positive() && returned == payout.Amount:
		payout.Status = reconcile.Failed
	default:
		payout.Amount = payout.Amount.Sub(returned)
	}
	// An export by dates holds only some rows of its first payouts, which says nothing against them.
	if carried != payout.Amount {
		payout.Items = nil
	}
	if payout.Status == reconcile.Succeeded && payout.PaidAt.After(exported) {
		payout.Status = reconcile.Pending
	}
	return payout
}
