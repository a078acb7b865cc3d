package przelewy24

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	maxReportDays = 31
	// lookback finds a transfer that arrives days after its registration, whichever of the two dates the report goes by.
	lookback = watchUnpaid
	// zoneDoubt keeps a scheduled run from skipping a payment whose time is ambiguous, or in UTC after all.
	zoneDoubt = 2 * time.Hour
)

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	w, now := request.Window, p.env.Now()
	if request.Resume {
		w.From = w.From.Add(-zoneDoubt)
	}
	// An unreadable time may belong to any window.
	inWindow := func(times ...string) bool {
		return slices.ContainsFunc(times, func(text string) bool {
			at, ok := p.time(text)
			return !ok || w.Contains(at)
		})
	}

	// Refunds are read up to now, since a payment comes with its whole life.
	refunded, wanted := map[int64]bool{}, map[int64]bool{}
	if p.settings.Refunds {
		err := readHistory(ctx, p, "refund", w.From.Add(-lookback), now, func(_ *historyRow[refundRow], r refundRow) {
			if refunded[r.OrderID] = true; inWindow(r.DateIn, r.DateOut) {
				wanted[r.OrderID] = true
			}
		})
		if err != nil {
			return reconcile.Listing{}, err
		}
	}
	changed := map[string]*transaction{}
	err := readHistory(ctx, p, "transaction", w.From.Add(-lookback), w.To, func(row *historyRow[transaction], t transaction) {
		t.OrderID, t.Amount, t.Currency = cmp.Or(t.OrderID, t.SpecOrderID), row.Amount, row.Currency
		if wanted[t.OrderID] || inWindow(t.Registered, t.Paid, t.Verified) {
			changed[t.id()] = &t
			delete(wanted, t.OrderID)
		}
	})
	if err != nil {
		return reconcile.Listing{}, err
	}

	listed := slices.SortedFunc(maps.Values(changed), func(a, b *transaction) int { return cmp.Compare(a.id(), b.id()) })
	payments, err := sources.Each(ctx, listed, func(ctx context.Context, t *transaction) (*reconcile.Payment, error) {
		if !refunded[t.OrderID] && !t.is(returned) {
			return p.payment(t, nil), nil
		}
		refunds, err := p.refunds(ctx, t.OrderID)
		if err == nil && refunds == nil && refunded[t.OrderID] {
			err = errRefundUnknown(t.OrderID)
		}
		return p.payment(t, refunds), err
	})
	if err != nil {
		return reconcile.Listing{}, err
	}
	older, err := sources.Each(ctx, slices.Sorted(maps.Keys(wanted)), p.refundedPayment)
	if err != nil {
		return reconcile.Listing{}, err
	}
	batch, err := p.keep(ctx, append(payments, older...))
	covered := request.Window
	if now.Add(time.Second).Before(covered.To) {
		covered.To = now
	}
	return reconcile.Listing{Payments: batch, Covered: covered}, err
}

// refundedPayment finds an old payment through its refunds, which alone lead from an orderId to a sessionId.
func (p *Provider) refundedPayment(ctx context.Context, orderID int64) (*reconcile.Payment, error) {
	refunds, err := p.refunds(ctx, orderID)
	if refunds == nil || refunds.SessionID == "" {
		return nil, cmp.Or(err, errRefundUnknown(orderID))
	}
	t, err := p.transaction(ctx, refunds.SessionID)
	if err != nil {
		return nil, err
	}
	// A session that was paid twice answers with only one of its payments.
	if t == nil || t.OrderID != orderID {
		t = &transaction{OrderID: orderID, SessionID: refunds.SessionID, Status: new(verified), Amount: refunds.Amount, Currency: refunds.Currency}
	}
	return p.payment(t, refunds), nil
}

func errRefundUnknown(orderID int64) error {
	return fmt.Errorf("the history lists a refund of transaction %d that the refund look-up does not know; ask Przelewy24 to enable that service", orderID)
}

// readHistory passes on every row of one type in the days from first to last.
func readHistory[D any](ctx context.Context, p *Provider, kind string, first, last time.Time, take func(*historyRow[D], D)) error {
	const layout = "20060102"
	last = slices.MinFunc([]time.Time{last, p.env.Now()}, time.Time.Compare)
	lastDay := last.In(p.zone).Format(layout)
	for day := first.In(p.zone); day.Format(layout) <= lastDay; day = day.AddDate(0, 0, maxReportDays) {
		from, to := day.Format(layout), min(day.AddDate(0, 0, maxReportDays-1).Format(layout), lastDay)
		if err := readPages(ctx, p.client, url.Values{"type": {kind}, "dateFrom": {from}, "dateTo": {to}}, take); err != nil {
			return fmt.Errorf("read the history from %s to %s: %w", from, to, p.needs("history", err))
		}
	}
	return nil
}

// readPages goes by the count of records as well as the token, since how the last page shows is not specified.
func readPages[D any](ctx context.Context, client *sources.Client, query url.Values, take func(*historyRow[D], D)) error {
	const endpoint = "/report/history"
	request := sources.Request{Path: endpoint, Query: query}
	tokens := map[string]bool{}
	for read, stated := 0, 0; ; {
		var page historyPage[D]
		if err := client.Read(ctx, request, &page); err != nil {
			return err
		}
		if page.Rows == nil {
			return errors.New("the reply has no data")
		}
		for _, row := range *page.Rows {
			if row.Type != query.Get("type") {
				continue
			}
			if len(row.Details) == 0 {
				return errors.New("a row has no details")
			}
			for _, details := range row.Details {
				take(&row, details)
			}
		}
		if read += len(*page.Rows); len(page.Pages) > 0 {
			stated = page.Pages[0].RecordsAll
		}
		switch ended := page.Token == "" || len(*page.Rows) == 0; {
		case tokens[page.Token] && !ended && read != stated:
			return errors.New("its pages go round in a circle")
		case ended && read < stated:
			return fmt.Errorf("it ended after %d of %d records", read, stated)
		case ended || read == stated:
			return nil
		}
		tokens[page.Token] = true
		request = sources.Request{Path: endpoint + "/" + url.PathEscape(page.Token), Endpoint: endpoint}
	}
}
