package przelewy24

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"payrecon/reconcile"
	"payrecon/sources"
)

// batch is the details of a payout's row.
type batch struct {
	ID      int64  `json:"batchId"`
	DateIn  string `json:"dateIn"`
	DateOut string `json:"dateOut"`
	Charge  int64  `json:"charge"`
}

// batchPart is one page's share of a batch.
type batchPart struct {
	Overall      historyRow[batch] `json:"overall"`
	Transactions []batchLine       `json:"transactions"`
	Refunds      []batchLine       `json:"refunds"`
}

// batchLine has no specified shape. It is read as a row of the history, or with the details beside its amount.
type batchLine struct {
	lineDetails
	Amount  *int64            `json:"amount"`
	Details many[lineDetails] `json:"details"`
}

type lineDetails struct {
	OrderID     int64       `json:"orderId"`
	SpecOrderID int64       `json:"ordrId"`
	Settled     *int64      `json:"settledAmount"`
	Fee         json.Number `json:"fee"`
}

func (p *Provider) Payouts(ctx context.Context, request reconcile.PayoutRequest) (listing reconcile.PayoutListing, err error) {
	wanted := map[string]*reconcile.Payout{} // nil for those that only the books name
	for _, id := range request.IDs {
		if orderIDShape.MatchString(id) {
			wanted[id] = nil
		}
	}
	if w := request.Window; p.settings.History && !w.Empty() {
		var unreadable error
		err := readHistory(ctx, p, "batch", w.From.Add(-usualDelay), w.To, func(row *historyRow[batch], b batch) {
			// A scheduled run takes them all, as a date of withdrawal may be filled in after it has passed.
			if _, asked := wanted[strconv.FormatInt(b.ID, 10)]; asked || request.Resume || p.within(w, b.DateIn, b.DateOut) {
				payout, err := p.payout(row, b)
				wanted[payout.ID] = &payout
				unreadable = cmp.Or(unreadable, err)
			}
		})
		if err := cmp.Or(err, unreadable); err != nil {
			return listing, err
		}
		listing.Covered = upTo(w, p.env.Now())
	}
	if !p.settings.History {
		listing.Notes = append(listing.Notes, "cannot list payouts without the history report: one that the books lack is not detected")
	}
	if !p.settings.BatchDetails {
		listing.Notes = append(listing.Notes, "payouts are neither itemized nor looked up without batch_details")
	}

	payouts, err := sources.Each(ctx, slices.Sorted(maps.Keys(wanted)), func(ctx context.Context, id string) (*reconcile.Payout, error) {
		listed := wanted[id]
		if !p.settings.BatchDetails || listed != nil && request.Itemized(id) {
			return listed, nil
		}
		payout, err := p.itemized(ctx, id)
		if failure, ok := errors.AsType[*sources.StatusError](err); ok && failure.Status == http.StatusBadRequest && listed == nil {
			return nil, nil // how an unknown batch is answered
		} else if err != nil {
			return nil, fmt.Errorf("read batch %s: %w", id, p.needs("batch_details", err))
		}
		return payout, nil
	})
	for _, payout := range payouts {
		if payout != nil {
			listing.Payouts = append(listing.Payouts, *payout)
		}
	}
	return listing, err
}

func (p *Provider) payout(row *historyRow[batch], b batch) (reconcile.Payout, error) {
	out := reconcile.Payout{ID: strconv.FormatInt(b.ID, 10), Status: reconcile.Pending}
	currency, err := reconcile.ParseCurrency(row.Currency)
	made, madeOK := p.time(b.DateIn)
	sent, sentOK := p.time(b.DateOut)
	if err != nil || b.ID == 0 || row.Amount == nil || !madeOK || !sentOK {
		return out, fmt.Errorf("batch %d has no readable id, amount, currency (%q) or dates (%q, %q)", b.ID, row.Currency, b.DateIn, b.DateOut)
	}
	out.Currency = currency
	out.Amount = reconcile.MinorUnits(*row.Amount, decimals)
	out.PaidAt = cmp.Or(sent, made)
	if !sent.IsZero() && !sent.After(p.env.Now()) {
		out.Status = reconcile.Succeeded
	}
	return out, nil
}

func (p *Provider) itemized(ctx context.Context, id string) (*reconcile.Payout, error) {
	var overall historyRow[batch]
	var collected reconcile.Amount
	items := []reconcile.PayoutItem{}
	request := sources.Request{Path: "/report/batch/details", Query: url.Values{"batch": {id}}}
	missing, err := readPages(ctx, p.client, request, func(part *batchPart) (int, error) {
		if len(part.Overall.Details) > 0 {
			overall = part.Overall
		}
		lines := slices.Concat(part.Transactions, part.Refunds)
		for i := range lines {
			item, err := lines[i].item()
			if err != nil {
				return 0, err
			}
			if i < len(part.Transactions) {
				collected = collected.Add(item.Gross)
			} else {
				item = reconcile.PayoutItem{Type: reconcile.RefundItem, PaymentID: item.PaymentID, Gross: item.Gross.Abs().Neg()}
			}
			items = append(items, item)
		}
		p.env.Progress(len(lines))
		return len(lines), nil
	})
	switch {
	case err != nil:
		return nil, err
	case missing > 1: // the count may include the batch's own row
		return nil, errShort(missing)
	case len(overall.Details) == 0 || strconv.FormatInt(overall.Details[0].ID, 10) != id:
		return nil, errors.New("the reply does not hold it")
	}
	// The specification does not say whether the charge is a fee or the sum of the payments.
	if charge := reconcile.MinorUnits(overall.Details[0].Charge, decimals); !charge.IsZero() && charge != collected {
		items = append(items, reconcile.PayoutItem{Type: reconcile.FeeItem, Gross: charge.Abs().Neg()})
	}
	payout, err := p.payout(&overall, overall.Details[0])
	payout.Items = items
	return &payout, err
}

func (l *batchLine) item() (reconcile.PayoutItem, error) {
	details := l.lineDetails
	if len(l.Details) > 0 {
		details = l.Details[0]
	}
	orderID := cmp.Or(details.OrderID, details.SpecOrderID)
	fee, err := cmp.Or(details.Fee, "0").Int64()
	if l.Amount == nil || orderID == 0 || err != nil {
		return reconcile.PayoutItem{}, errors.New("a line has no readable orderId, amount or fee")
	}
	// A commission that is invoiced apart is not kept back from the payout.
	if details.Settled != nil {
		fee = *l.Amount - *details.Settled
	}
	return reconcile.PayoutItem{
		Type: reconcile.PaymentItem, PaymentID: strconv.FormatInt(orderID, 10),
		Gross: reconcile.MinorUnits(*l.Amount, decimals), Fee: reconcile.MinorUnits(fee, decimals),
	}, nil
}
