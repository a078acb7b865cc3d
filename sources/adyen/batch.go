package adyen

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

const batchColumn, netCurrencyColumn, netCreditColumn, netDebitColumn = "Batch Number", "Net Currency", "Net Credit (NC)", "Net Debit (NC)"

var (
	feeColumns = []string{"Commission (NC)", "Markup (NC)", "Scheme Fees (NC)", "Interchange (NC)"}
	// payoutColumns are those that only payouts need.
	payoutColumns = append([]string{batchColumn, netCurrencyColumn, netCreditColumn, netDebitColumn}, feeColumns...)
)

// batchRows reads a Settlement details report as the net movements of batches, so the id of every row is its batch's.
var batchRows = &statement.Layout{
	Columns: map[statement.Field][]string{
		statement.PaymentID:  {batchColumn},
		statement.AltID:      {"Psp Reference"},
		statement.CreatedAt:  {"Creation Date"},
		statement.Zone:       {"TimeZone"},
		statement.Type:       {"Type"},
		statement.MovementID: {"Modification Reference"},
		statement.Currency:   {netCurrencyColumn},
		statement.Amount:     {netCreditColumn},
		statement.Debit:      {netDebitColumn},
		statement.Extra:      {"Gross Currency"},
	},
	Required: []statement.Field{
		statement.PaymentID, statement.AltID, statement.CreatedAt, statement.Type, statement.MovementID,
		statement.Currency, statement.Amount, statement.Debit,
	},
	Types:  map[string]statement.Rule{"*": {Effect: statement.Receive}},
	Format: statement.Format{FloatIDs: statement.Keep},

	InAccountZone: true,
}

// noRows passes over an accounting report that lies among the settlement reports.
var noRows = &statement.Layout{
	Columns: accounting.Columns, Required: accounting.Required, Types: map[string]statement.Rule{"*": {Effect: statement.Skip}},
}

// itemTypes leaves out the adjustments, which are all other types.
var itemTypes = func() map[string]reconcile.ItemType {
	types := map[string]reconcile.ItemType{}
	for item, names := range map[reconcile.ItemType][]string{
		reconcile.PaymentItem: slices.Concat(movements[statement.Capture], movements[statement.CaptureReversal], []string{settledInstallment}),
		reconcile.RefundItem:  slices.Concat(movements[statement.Refund], movements[statement.RefundReversal], []string{refundedInstallment}),
		reconcile.DisputeItem: slices.Concat(movements[statement.Chargeback], movements[statement.ChargebackReversal]),
		reconcile.FeeItem:     costs,
	} {
		for _, name := range names {
			types[strings.ToLower(name)] = item
		}
	}
	return types
}()

// line is a row of a batch.
type line struct {
	reconcile.PayoutItem
	batch     int
	currency  reconcile.Currency
	at        time.Time
	isPayout  bool // or its return
	reference string
	charged   reconcile.Money // the gross in the payment's currency
	invalid   string
}

func readLine(row *statement.Row) line {
	l := line{currency: row.Currency, at: row.CreatedAt}
	l.isPayout = strings.EqualFold(row.RawStatus, merchantPayout) || strings.EqualFold(row.RawStatus, returnedPayout)
	l.Type = cmp.Or(itemTypes[strings.ToLower(row.RawStatus)], reconcile.AdjustmentItem)
	if len(row.AltIDs) > 0 {
		l.PaymentID = strings.Clone(row.AltIDs[0])
	}
	l.reference = strings.Clone(row.MovementID)
	net := row.Amount
	if row.Debit {
		net = net.Neg()
	}
	// Gross less net takes in every fee, also those of columns that the report leaves out. A converted amount has no such gross.
	gross := row.AmountUnder("Gross Credit (GC)").Sub(row.AmountUnder("Gross Debit (GC)").Abs())
	if !gross.IsZero() && strings.EqualFold(row.Text(statement.Extra), string(row.Currency)) {
		l.Fee = gross.Sub(net)
	} else {
		for _, column := range feeColumns {
			l.Fee = l.Fee.Add(row.AmountUnder(column))
		}
	}
	l.Gross = net.Add(l.Fee)
	if currency, err := reconcile.ParseCurrency(row.Text(statement.Extra)); err == nil && !gross.IsZero() {
		l.charged = reconcile.Money{Currency: currency, Amount: gross}
	}

	var err error
	if l.batch, err = strconv.Atoi(strings.TrimSuffix(row.Text(statement.PaymentID), ".0")); err != nil {
		l.invalid = fmt.Sprintf("%s %.60q: not a number", batchColumn, row.Text(statement.PaymentID))
	} else {
		l.invalid = row.Invalid
	}
	return l
}

// batch is what one settlement paid out: nothing if its balance was carried over, and else a payout for each currency.
type batch struct {
	number  int
	closed  time.Time
	payouts []reconcile.Payout
	credits []credit
	lines   []line
}

func readBatches(ctx context.Context, reader *statement.Provider, file *statement.File) (batches []batch, err error) {
	tables, err := statement.Tables(ctx, reader, file, readLine)
	if err != nil {
		return nil, err
	}
	for _, lines := range tables {
		if i := slices.IndexFunc(lines, func(l line) bool { return l.invalid != "" }); i >= 0 {
			return nil, fmt.Errorf("%s: a row is unreadable, so its payout cannot be proved (%s); use the report as Adyen wrote it", file.Name, lines[i].invalid)
		}
		order := func(a, b line) int { return cmp.Or(cmp.Compare(a.batch, b.batch), cmp.Compare(a.currency, b.currency)) }
		slices.SortStableFunc(lines, order)
		for start, end := 0, 0; start < len(lines); start = end {
			for end < len(lines) && order(lines[start], lines[end]) == 0 {
				end++
			}
			if start == 0 || lines[start-1].batch != lines[start].batch {
				batches = append(batches, batch{number: lines[start].batch})
			}
			batches[len(batches)-1].add(lines[start:end])
		}
	}
	return batches, nil
}

// transferID is in the text that Adyen sends to the bank, unless the merchant has changed that text.
var transferID = regexp.MustCompile(`\bTX\w+XT\b`)

// add takes the lines of one currency.
func (b *batch) add(lines []line) {
	payout := reconcile.Payout{Status: reconcile.Succeeded, Currency: lines[0].currency, Items: make([]reconcile.PayoutItem, 0, len(lines))}
	var names []string
	b.lines = append(b.lines, lines...)
	for i := range lines {
		l := &lines[i]
		if l.at.After(b.closed) {
			b.closed = l.at
		}
		net := l.Gross.Sub(l.Fee)
		if l.isPayout && net.Negative() {
			payout.Amount = payout.Amount.Sub(net)
			payout.PaidAt = l.at
			payout.RawStatus = merchantPayout
			if id := transferID.FindString(l.reference); id != "" {
				names = append(names, id, l.reference)
			}
			continue
		}
		payout.Items = append(payout.Items, l.PayoutItem)
		if l.isPayout && net.Positive() {
			b.credits = append(b.credits, credit{reconcile.Money{Currency: l.currency, Amount: net}, l.reference, l.at})
		}
	}
	if payout.Amount.IsZero() {
		return
	}
	if number := strconv.Itoa(b.number); len(b.payouts) == 0 {
		names = append(names, "batch "+number, number)
	} else {
		names = append(names, "batch "+number+" "+string(payout.Currency))
	}
	names = slices.Compact(names)
	payout.ID, payout.AltIDs = names[0], names[1:]
	b.payouts = append(b.payouts, payout)
}
