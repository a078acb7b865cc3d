package statement

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
	"payrecon/sources"
)

// lineTypes leaves every other effect an adjustment.
var lineTypes = map[Effect]reconcile.LineType{
	Capture: reconcile.PaymentLine, CaptureReversal: reconcile.PaymentLine, Refund: reconcile.RefundLine, RefundReversal: reconcile.RefundLine,
	Hold: reconcile.DisputeLine, Release: reconcile.DisputeLine, Chargeback: reconcile.DisputeLine, ChargebackReversal: reconcile.DisputeLine,
	Cost: reconcile.FeeLine, Payout: reconcile.PayoutLine,
}

// conversionWords are in the types that exports give an exchange between two of the account's currencies. T02 is PayPal's code.
var conversionWords = regexp.MustCompile(`(?i)^T02\d\d$|conversi|conversã|umrechnung|omrekening|przeliczenie`) //nolint:misspell // Portuguese

// BalanceLine is the line as a close has it.
func (l *Line) BalanceLine() reconcile.BalanceLine {
	kind := cmp.Or(lineTypes[l.Effect], reconcile.AdjustmentLine)
	if kind == reconcile.AdjustmentLine && conversionWords.MatchString(l.Type) {
		kind = reconcile.ConversionLine
	}
	return reconcile.BalanceLine{
		ID: l.ID, Type: kind, At: l.At, Currency: l.SettledIn, Gross: l.Gross, Fee: l.Fee,
		Charged: reconcile.Money{Currency: l.Currency, Amount: l.Amount}, PaymentID: l.PaymentID, PayoutID: l.PayoutID,
	}
}

// Balance takes the provider's own balance from a column that has it, or else from the payouts that carried the rows.
func (p *Provider) Balance(ctx context.Context, request reconcile.BalanceRequest) (reconcile.BalanceListing, error) {
	month := request.Month
	around := reconcile.Window{From: month.From.Add(-maxQuietDays * duration.Day), To: month.To.Add(maxQuietDays * duration.Day)}
	if !request.OpeningKnown {
		around.From = time.Unix(0, 0)
	}
	r := p.newRun()
	lines, err := r.lines(ctx, around)
	if err != nil {
		return reconcile.BalanceListing{}, err
	}
	return balanceOf(lines, request), nil
}

// balanceOf needs the lines in the order of time.
func balanceOf(lines []*Line, request reconcile.BalanceRequest) (listing reconcile.BalanceListing) {
	month := request.Month
	lines = slices.DeleteFunc(lines, func(l *Line) bool {
		fault := cmp.Or(l.Invalid, l.doubt)
		if fault != "" && (l.At.IsZero() || month.Contains(l.At)) {
			listing.Incomplete = fmt.Sprintf("a row of %s is unreadable and left out (%s)", quote(cmp.Or(l.PaymentID, l.ID)), fault)
		}
		return fault != ""
	})
	earlier := map[reconcile.Currency]reconcile.Amount{}
	first := sort.Search(len(lines), func(i int) bool { return !lines[i].At.Before(month.From) })
	end := sort.Search(len(lines), func(i int) bool { return !lines[i].At.Before(month.To) })
	implied := impliedPayouts(lines)
	listing.Lines = make([]reconcile.BalanceLine, 0, end-first+len(implied))
	for _, some := range [][]*Line{lines, implied} {
		for _, l := range some {
			if l.At.Before(month.From) {
				earlier[l.SettledIn] = earlier[l.SettledIn].Add(l.Net())
			} else if month.Contains(l.At) {
				listing.Lines = append(listing.Lines, l.BalanceLine())
			}
		}
	}
	listing.Openings = map[reconcile.Currency]reconcile.Opening{}
	if !request.OpeningKnown {
		listing.Openings = sources.Openings(earlier, reconcile.FromEarlierRows)
	}
	openings, closings := runningBalances(lines, month)
	if len(closings) == 0 {
		openings, closings = balancesByPayouts(lines, month)
	}
	maps.Copy(listing.Openings, sources.Openings(openings, reconcile.FromProvider))
	listing.Closings = closings
	listing.Unproved = "the files have neither a running balance nor the payouts of all the month's rows"
	return listing
}

// impliedPayouts are those that rows name, and that have no row of their own. Each takes out what its rows brought in.
func impliedPayouts(lines []*Line) (payouts []*Line) {
	hasRow := payoutsWithRow(lines)
	at := map[string]int{}
	for _, l := range lines {
		if l.PayoutID == "" || l.PayoutAt.IsZero() || hasRow[l.PayoutID] {
			continue
		}
		key := l.PayoutID + " " + string(l.SettledIn)
		if _, seen := at[key]; !seen {
			at[key] = len(payouts)
			payouts = append(payouts, &Line{Effect: Payout, ID: l.PayoutID, PayoutID: l.PayoutID, At: l.PayoutAt, Currency: l.SettledIn, SettledIn: l.SettledIn})
		}
		payouts[at[key]].Gross = payouts[at[key]].Gross.Sub(l.Net())
	}
	return payouts
}

func payoutsWithRow(lines []*Line) map[string]bool {
	ids := map[string]bool{}
	for _, l := range lines {
		if l.Effect == Payout && l.PayoutID != "" {
			ids[l.PayoutID] = true
		}
	}
	return ids
}

// runningBalances reads the balances at both ends of the month from the rows that state one.
func runningBalances(lines []*Line, month reconcile.Window) (openings, closings map[reconcile.Currency]reconcile.Amount) {
	byCurrency := map[reconcile.Currency][]*Line{}
	for _, l := range lines {
		if l.Balance != nil && l.At.Before(month.To) {
			byCurrency[l.SettledIn] = append(byCurrency[l.SettledIn], l)
		}
	}
	openings, closings = map[reconcile.Currency]reconcile.Amount{}, map[reconcile.Currency]reconcile.Amount{}
	for currency, rows := range byCurrency {
		_, closings[currency] = balancesAround(rows, rows[len(rows)-1].At)
		first := slices.IndexFunc(rows, func(l *Line) bool { return month.Contains(l.At) })
		switch {
		case first < 0:
			openings[currency] = closings[currency]
		case first > 0:
			_, openings[currency] = balancesAround(rows, rows[first-1].At)
		default:
			openings[currency], _ = balancesAround(rows, rows[0].At)
		}
	}
	return openings, closings
}

// balancesAround are those before and after all the rows of one moment, which a file may list in any order.
// The first of them starts from a balance that no other ends with.
func balancesAround(rows []*Line, at time.Time) (before, after reconcile.Amount) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(l *Line) bool { return !l.At.Equal(at) })
	ends := map[reconcile.Amount]int{}
	for _, l := range rows {
		ends[*l.Balance]++
		ends[l.Balance.Sub(l.Net())]--
	}
	// Rows that cancel out leave only the file's order to go by.
	before = rows[0].Balance.Sub(rows[0].Net())
	after = *rows[len(rows)-1].Balance
	for _, l := range rows {
		if start := l.Balance.Sub(l.Net()); ends[start] < 0 {
			before = start
		}
		if ends[*l.Balance] > 0 {
			after = *l.Balance
		}
	}
	return before, after
}

// balancesByPayouts needs every row of the month to name a payout that has a row of its own.
func balancesByPayouts(lines []*Line, month reconcile.Window) (openings, closings map[reconcile.Currency]reconcile.Amount) {
	hasRow := payoutsWithRow(lines)
	carriedEarlier := map[string]bool{}
	var batched []sources.BatchedLine
	var firstPayout string
	for _, l := range lines {
		switch {
		case !hasRow[l.PayoutID] && month.Contains(l.At):
			return nil, nil
		case !hasRow[l.PayoutID]:
			continue
		case l.At.Before(month.From):
			carriedEarlier[l.PayoutID] = true
		case l.Effect == Payout:
			firstPayout = cmp.Or(firstPayout, l.PayoutID)
		}
		batched = append(batched, sources.BatchedLine{BalanceLine: l.BalanceLine(), Batch: l.PayoutID})
	}
	if !slices.ContainsFunc(batched, func(l sources.BatchedLine) bool { return l.Type != reconcile.PayoutLine }) {
		return nil, nil
	}
	// Files that begin with the month do not show what its first payouts carried from the month before.
	if carriedEarlier[firstPayout] {
		openings = sources.BalanceBefore(month.From, batched)
	}
	return openings, sources.BalanceBefore(month.To, batched)
}
