package adyen

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// A batch is closed at least this often.
const longestBatchDays = 35

var lineTypes = map[reconcile.ItemType]reconcile.LineType{
	reconcile.PaymentItem: reconcile.PaymentLine, reconcile.RefundItem: reconcile.RefundLine, reconcile.DisputeItem: reconcile.DisputeLine,
	reconcile.FeeItem: reconcile.FeeLine, reconcile.AdjustmentItem: reconcile.AdjustmentLine,
}

// batchLines are the rows of the settlement reports, by batch.
type batchLines map[int][]sources.BatchedLine

// read lets a report replace what an earlier one said of the same batch.
func (b batchLines) read(ctx context.Context, reader *statement.Provider, file *statement.File) error {
	batches, err := readBatches(ctx, reader, file)
	for _, batch := range batches {
		b[batch.number] = batch.balanceLines()
	}
	return err
}

func (b *batch) balanceLines() []sources.BatchedLine {
	lines := make([]sources.BatchedLine, len(b.lines))
	for i, l := range b.lines {
		line := reconcile.BalanceLine{
			ID: l.reference, Type: lineTypes[l.Type], At: l.at, Currency: l.currency, Gross: l.Gross, Fee: l.Fee, Charged: l.charged, PaymentID: l.PaymentID,
		}
		if l.isPayout {
			line.Type = reconcile.PayoutLine
		}
		if at := slices.IndexFunc(b.payouts, func(p reconcile.Payout) bool { return p.Currency == l.currency }); at >= 0 {
			line.PayoutID = b.payouts[at].ID
		}
		lines[i] = sources.BatchedLine{BalanceLine: line, Batch: strconv.Itoa(b.number)}
	}
	return lines
}

// listing proves the balance by the batches, each of which ends with nothing left: it is paid out or carried over.
func (b batchLines) listing(month reconcile.Window) (listing reconcile.BalanceListing) {
	var all []sources.BatchedLine
	// first is the last batch that closed before the month, and last the first that began after it or closed then.
	first, last := 0, 0
	numbers := slices.Sorted(maps.Keys(b))
	for _, number := range numbers {
		all = append(all, b[number]...)
		closed := slices.MaxFunc(b[number], func(x, y sources.BatchedLine) int { return x.At.Compare(y.At) }).At
		if closed.Before(month.From) {
			first = number
		} else if !closed.Before(month.To) {
			last = cmp.Or(last, number)
		}
	}
	for _, l := range all {
		if month.Contains(l.At) {
			listing.Lines = append(listing.Lines, l.BalanceLine)
		}
	}
	for i := 1; i < len(numbers); i++ {
		if numbers[i] > first && (last == 0 || numbers[i] <= last) && numbers[i] != numbers[i-1]+1 {
			listing.Incomplete = noBatch(numbers[i-1] + 1)
		}
	}
	if first > 0 || numbers[0] == 1 {
		listing.Openings = sources.Openings(sources.BalanceBefore(month.From, all), reconcile.FromProvider)
	}
	if last == 0 {
		listing.Unproved = fmt.Sprintf("batch %d, which may hold the month's last rows, is not reported yet", numbers[len(numbers)-1]+1)
	} else {
		listing.Closings = sources.BalanceBefore(month.To, all)
	}
	return listing
}

func (f *folder) Balance(ctx context.Context, request reconcile.BalanceRequest) (listing reconcile.BalanceListing, err error) {
	reader, err := statement.New(f.env, nil, statement.Options{Format: f.format}, batchRows, noRows)
	if err != nil {
		return listing, err
	}
	files, err := f.source(ctx)
	if err != nil {
		return listing, err
	}
	slices.SortStableFunc(files, func(a, b statement.File) int { return a.SavedAt.Compare(b.SavedAt) })
	batches := batchLines{}
	for _, file := range files {
		if strings.HasPrefix(path.Base(file.Name), accountingPrefix) {
			continue
		}
		if err := batches.read(ctx, reader, &file); err != nil {
			return listing, err
		}
	}
	if len(batches) > 0 {
		return batches.listing(request.Month), nil
	}
	return f.accountingBalance(ctx, files, request.Month)
}

func (p *downloads) Balance(ctx context.Context, request reconcile.BalanceRequest) (listing reconcile.BalanceListing, err error) {
	reader, err := statement.New(p.env, nil, statement.Options{Format: p.options.Format}, batchRows, noRows)
	if err != nil {
		return listing, err
	}
	reading := p.newReading()
	days, err := reading.fetchBatches(ctx)
	if err != nil {
		return listing, err
	}
	batches := batchLines{}
	for number, d := range days {
		if d < dayOf(request.Month.From, p.zone)-longestBatchDays || d > dayOf(request.Month.To, p.zone)+longestBatchDays {
			continue
		}
		stored, err := reading.storedBatches(ctx, reader, batchReport(number), d)
		if err != nil {
			return listing, err
		}
		for _, batch := range stored {
			batches[batch.number] = batch.balanceLines()
		}
	}
	if len(batches) == 0 {
		return reconcile.BalanceListing{NotItemized: true, Unproved: "no Settlement details report of that time was downloaded (see first_batch)"}, nil
	}
	return batches.listing(request.Month), nil
}
