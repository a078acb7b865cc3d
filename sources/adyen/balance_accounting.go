package adyen

import (
	"context"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

var accountingFeeColumns = []string{"Commission (SC)", "Markup (SC)", "Scheme Fees (SC)", "Interchange (SC)"}

// accountingRows passes on every row of a Payment accounting report.
var accountingRows = &statement.Layout{
	Columns: accounting.Columns, Required: accounting.Required, Format: accounting.Format, InAccountZone: true,
	Types: map[string]statement.Rule{"*": {Effect: statement.Receive}},
}

// accountingBalance is for a folder without settlement reports. It has each payment's fees, and neither payouts nor a balance.
func (f *folder) accountingBalance(ctx context.Context, files []statement.File, month reconcile.Window) (listing reconcile.BalanceListing, err error) {
	reader, err := statement.New(f.env, nil, statement.Options{Format: f.format}, accountingRows)
	if err != nil {
		return listing, err
	}
	listing.Unproved = "path holds no Settlement details report, which has the payouts"
	seen := map[reconcile.BalanceLine]bool{}
	for _, file := range files {
		tables, err := statement.Tables(ctx, reader, &file, accountingLines)
		if err != nil {
			return listing, err
		}
		for _, rows := range tables {
			for _, lines := range rows {
				for _, l := range lines {
					if month.Contains(l.At) && !seen[l] {
						listing.Lines = append(listing.Lines, l)
						seen[l] = true
					}
				}
			}
		}
	}
	// Reports without the settlement columns say no more than the payments do.
	listing.NotItemized = len(listing.Lines) == 0
	return listing, nil
}

// accountingLines are what a row made payable, and the processing fee that it cost.
func accountingLines(row *statement.Row) (lines []reconcile.BalanceLine) {
	common := reconcile.BalanceLine{ID: strings.Clone(row.MovementID), At: row.CreatedAt.UTC(), PaymentID: strings.Clone(row.Text(statement.PaymentID))}
	if currency, err := reconcile.ParseCurrency(row.TextUnder("Processing Fee Currency")); err == nil {
		l := common
		l.Type, l.Currency, l.Fee = reconcile.FeeLine, currency, row.AmountUnder("Processing Fee (FC)")
		lines = append(lines, l)
	}
	kind := strings.ToLower(row.RawStatus)
	currency, err := reconcile.ParseCurrency(row.TextUnder("Settlement Currency"))
	// The rows for sending repeat the amounts of those for settling.
	if err != nil || itemTypes[kind] == "" || strings.HasPrefix(kind, "sentfor") {
		return lines
	}
	l := common
	l.Type, l.Currency = lineTypes[itemTypes[kind]], currency
	for _, column := range accountingFeeColumns {
		l.Fee = l.Fee.Add(row.AmountUnder(column))
	}
	l.Gross = row.AmountUnder("Payable (SC)").Add(l.Fee)
	return append(lines, l)
}
