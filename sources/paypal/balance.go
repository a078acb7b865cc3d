package paypal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

const balancesPath = "/v1/reporting/balances"

// Balance counts a row from the moment that it began, as PayPal's own statements do.
func (p *Provider) Balance(ctx context.Context, request reconcile.BalanceRequest) (listing reconcile.BalanceListing, err error) {
	month := request.Month
	reach, err := p.reach(ctx)
	if err != nil {
		return listing, err
	}
	// The search goes by a row's last change, which may be weeks after its beginning.
	searched, err := limitToSearchData(between(month.From, month.To.Add(maxSpan)), reach)
	if err != nil {
		return listing, err
	}
	rows, err := p.rows(ctx, merged(searched))
	if err != nil {
		return listing, err
	}
	book := newLedger()
	book.add(rows)
	for _, r := range book.where(func(r *row) bool { return r.changesBalance() && month.Contains(r.Created.at) }) {
		l, err := book.lineOf(r)
		if err != nil {
			return listing, fmt.Errorf("transaction %s: %w", r.ID, err)
		}
		listing.Lines = append(listing.Lines, l)
	}
	openings, err := p.balanceBefore(ctx, month.From, listing.Lines)
	if err == nil {
		listing.Closings, err = p.balanceBefore(ctx, month.To, listing.Lines)
	}
	if sources.Withheld(err) {
		listing.Unproved = "the app may not list balances"
		return listing, nil
	}
	listing.Openings = sources.Openings(openings, reconcile.FromProvider)
	return listing, err
}

// changesBalance leaves out authorizations and what was denied. Money that leaves is gone while it is still pending.
func (r *row) changesBalance() bool {
	return !strings.HasPrefix(r.Code, "T13") && r.Status != "D" && (r.Status != "P" || r.Amount.debit())
}

// lineTypes are by the group of an event code.
var lineTypes = map[string]reconcile.LineType{"T01": reconcile.FeeLine, "T02": reconcile.ConversionLine, "T04": reconcile.PayoutLine}

func (l *ledger) lineOf(r *row) (line reconcile.BalanceLine, err error) {
	line = reconcile.BalanceLine{ID: r.ID, At: r.Created.at, Type: cmp.Or(lineTypes[r.Code[:min(3, len(r.Code))]], reconcile.AdjustmentLine)}
	switch {
	case r.isPayment():
		line.Type, line.PaymentID = reconcile.PaymentLine, r.ID
	case r.Code == refundCode && r.Amount.debit():
		line.Type, line.PaymentID = reconcile.RefundLine, l.paymentOf(r)
	case r.isReversal() || r.Code == "T1110" || r.Code == "T1111": // the hold for a dispute, and its release
		line.Type, line.PaymentID = reconcile.DisputeLine, l.paymentOf(r)
	case r.Code == withdrawalReversalCode:
		line.Type, line.PayoutID = reconcile.PayoutLine, l.paymentOf(r)
	case line.Type == reconcile.PayoutLine:
		line.PayoutID = r.ID
	}
	if line.Currency, line.Gross, err = r.Amount.signed(); err != nil || r.Fee.Value == "" {
		return line, err
	}
	_, fee, err := r.Fee.signed()
	line.Fee = fee.Neg()
	return line, err
}

func (m money) signed() (reconcile.Currency, reconcile.Amount, error) {
	currency, err := reconcile.ParseCurrency(m.Code)
	if err != nil {
		return "", reconcile.Amount{}, fmt.Errorf("currency %q: %w", m.Code, err)
	}
	amount, err := reconcile.ParseAmount(m.Value)
	if err != nil {
		return "", amount, fmt.Errorf("amount %q: %w", m.Value, err)
	}
	return currency, amount, nil
}

// balanceBefore has a zero for each currency of the lines that PayPal does not list.
func (p *Provider) balanceBefore(ctx context.Context, at time.Time, lines []reconcile.BalanceLine) (map[reconcile.Currency]reconcile.Amount, error) {
	var reply struct {
		Balances []struct {
			Total money `json:"total_balance"`
		} `json:"balances"`
		AsOf instant `json:"as_of_time"`
	}
	query := url.Values{"as_of_time": {stamp(at.Add(-time.Second))}}
	if err := p.client.Read(ctx, sources.Request{Path: balancesPath, Query: query}, &reply); err != nil {
		return nil, err
	}
	if reply.AsOf.at.IsZero() {
		return nil, errors.New("GET " + balancesPath + ": the reply lacks as_of_time")
	}
	balances := map[reconcile.Currency]reconcile.Amount{}
	for i := range lines {
		balances[lines[i].Currency] = reconcile.Amount{}
	}
	for _, b := range reply.Balances {
		currency, total, err := b.Total.signed()
		if err != nil {
			return nil, fmt.Errorf("GET %s: %w", balancesPath, err)
		}
		balances[currency] = total
	}
	return balances, nil
}

var balanceHeaders = []string{"Balance", "Guthaben", "Solde", "Saldo"}

// readBalance takes the running balance of a download.
func readBalance(row *statement.Row, line *statement.Line) {
	for _, header := range balanceHeaders {
		if row.TextUnder(header) == "" {
			continue
		}
		// A balance that is unreadable only leaves the row without one.
		invalid := row.Invalid
		if balance := row.AmountUnder(header); row.Invalid == invalid {
			line.Balance = &balance
		}
		row.Invalid = invalid
	}
}
