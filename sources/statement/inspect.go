package statement

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Inspection is what a file is, and how it would be read.
type Inspection struct {
	// Format is the value for `layout:`.
	Format string `json:"format"`
	Title  string `json:"title"`
	// Columns gives each field's header.
	Columns map[string]string `json:"columns"`
	// Unread are the headers of the other columns.
	Unread []string `json:"unread"`
	// Rows counts all but the header, empty rows and totals.
	Rows     int       `json:"rows"`
	From     time.Time `json:"from,omitzero"` // the first row
	To       time.Time `json:"to,omitzero"`   // the last
	Payments int       `json:"payments"`
	Payouts  int       `json:"payouts"`
	Totals   []Total   `json:"totals"`
	// Skipped are the rows that belong to no payment, by type. Invalid are the records that would become cases, by cause.
	Skipped []Count  `json:"skipped"`
	Invalid []Count  `json:"invalid"`
	Notes   []string `json:"notes"`
	// Settings are those that the file has shown to be needed, such as date_order or columns.amount. A blank one is for the user to fill in.
	Settings map[string]string `json:"settings"`
}

// Total sums the rows that moved money in one currency, which is blank if the file does not name it.
type Total struct {
	Currency reconcile.Currency
	// Credits and Debits are of all such rows, before their fees. Neither is negative.
	Credits, Debits reconcile.Amount

	Captured, Refunded, Fees, PaidOut reconcile.Amount
}

// Format writes an amount with the decimals of the total's currency.
func (t *Total) Format(a reconcile.Amount) string {
	if t.Currency == "" {
		return a.Format(2)
	}
	return t.Currency.Format(a)
}

// MarshalJSON writes amounts as reports do.
func (t *Total) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Currency reconcile.Currency `json:"currency"`
		Credits  string             `json:"credits"`
		Debits   string             `json:"debits"`
		Captured string             `json:"captured"`
		Refunded string             `json:"refunded"`
		Fees     string             `json:"fees"`
		PaidOut  string             `json:"paid_out"`
	}{t.Currency, t.Format(t.Credits), t.Format(t.Debits), t.Format(t.Captured), t.Format(t.Refunded), t.Format(t.Fees), t.Format(t.PaidOut)})
}

// Count is how often something occurs.
type Count struct {
	What  string `json:"what"`
	Count int    `json:"count"`
}

// Inspect reads one file as a provider with these settings would. Where no layout fits, it guesses the columns by their headers.
func Inspect(ctx context.Context, file File, settings Settings) (*Inspection, error) {
	found, err := inspect(ctx, file, &settings)
	needed := map[string]string{}
	if missing, ok := errors.AsType[*headerError](err); ok && !missing.needsNewExport && (settings.Layout == byHeader || settings.Layout == genericName) {
		guessed := guessColumns(missing.rows, &settings)
		if guessed == nil {
			return nil, err
		}
		settings.Layout = genericName
		settings.Columns = maps.Clone(guessed)
		for field, header := range guessed {
			needed["columns."+field] = header
		}
		found, err = inspect(ctx, file, &settings)
	}
	if missing, ok := errors.AsType[*headerError](err); errors.Is(err, errNoCurrency) || ok && len(needed) > 0 && missing.lacksOnlyCurrency {
		// Any currency with two decimals and the sign $ reads the amounts.
		settings.Currency = "USD"
		needed["currency"] = ""
		found, err = inspect(ctx, file, &settings)
	}
	unread, guessesRefunds := errors.AsType[*unreadRefundsError](err)
	if guessesRefunds && unread.mappable {
		columns := map[string]string{Refunded.String(): unread.column}
		maps.Copy(columns, settings.Columns)
		settings.Columns = columns
		needed["columns.refunded"] = unread.column
		found, err = inspect(ctx, file, &settings)
	}
	if err != nil {
		return nil, err
	}
	if guessesRefunds {
		found.Notes = append(found.Notes, "column "+quote(unread.column)+" is guessed to hold the refunded amounts, in each row's currency; "+
			"check that, since a run refuses the file until columns.refunded is set")
	}
	if _, unknown := needed["currency"]; unknown {
		for i := range found.Totals {
			found.Totals[i].Currency = ""
		}
		found.Notes = append(found.Notes, "the file does not say in which currency it is, so the entry must")
	}
	if _, guessed := needed["columns.amount"]; guessed {
		found.Notes = append(found.Notes, "no layout fits, so the columns are guessed from their headers; check them")
	}
	maps.Copy(found.Settings, needed)
	return found, nil
}

// FitsLayout reports whether the file has all or nearly all the columns of a layout, without any guess.
func FitsLayout(ctx context.Context, file File, settings Settings) bool {
	_, err := inspect(ctx, file, &settings)
	missing, lacksHeader := errors.AsType[*headerError](err)
	_, badSetting := errors.AsType[*sources.SettingError](err)
	return !badSetting && (!lacksHeader || missing.nearly)
}

// HasHeadersOfExport reports whether a file that fits no layout has headers that tell a provider's export from a bank's table.
func HasHeadersOfExport(ctx context.Context, file File, settings Settings) bool {
	_, err := inspect(ctx, file, &settings)
	missing, lacksHeader := errors.AsType[*headerError](err)
	return lacksHeader && slices.ContainsFunc(missing.rows, headsAnExport)
}

func inspect(ctx context.Context, file File, settings *Settings) (*Inspection, error) {
	p, err := settings.open(sources.Env{}, func(context.Context) ([]File, error) { return []File{file}, nil })
	if err != nil {
		return nil, err
	}
	var seen inspector
	summary, err := p.read(ctx, &file, &seen)
	if err != nil {
		return nil, err
	}
	listing, err := p.Whole(ctx, allTime)
	if err != nil {
		return nil, err
	}
	found := seen.describe()
	found.Notes = append(found.Notes, summary.Notes...)
	for _, name := range summary.unreadSheets {
		found.Notes = append(found.Notes, "sheet "+quote(name)+" is not read")
	}
	if summary.unlabelled > 0 {
		found.Skipped = append(found.Skipped, Count{"with an amount but no date, id or status, taken for a total", summary.unlabelled})
	}
	found.countPayments(listing.Payments)
	found.sum(seen.lines.distinct())
	return found, nil
}

// inspector is the sink that notes what Inspect tells.
type inspector struct {
	tables []inspectedTable
	lines  lineReader
}

type inspectedTable struct {
	header      *header
	reader      *rowReader
	rows        int
	first, last time.Time
	skipped     map[string]int
}

func (i *inspector) begin(file *File, h *header, again bool) {
	if again {
		i.tables = i.tables[:len(i.tables)-1]
	}
	i.tables = append(i.tables, inspectedTable{header: h, skipped: map[string]int{}})
	i.lines.begin(file, h, again)
}

func (i *inspector) add(row *Row) {
	t := &i.tables[len(i.tables)-1]
	t.reader = row.reader
	t.rows++
	if !row.CreatedAt.IsZero() {
		t.first = earlier(cmp.Or(t.first, row.CreatedAt), row.CreatedAt)
		t.last = later(t.last, row.CreatedAt)
	}
	if row.Effect.isOtherBusiness() || row.typing == likelyNoSale {
		t.skipped[cmp.Or(row.RawStatus, row.Effect.String())]++
	}
	i.lines.add(row)
}

func (i *inspector) describe() *Inspection {
	h := i.tables[0].header
	found := &Inspection{Format: nameOf(h.original), Title: h.Title, Columns: map[string]string{}, Notes: []string{}, Settings: map[string]string{}}
	switch h.original {
	case generic:
		found.Title = "a statement with a row for each payment"
	case genericLedger:
		found.Title = "a ledger with a row for each movement"
	}
	for field := range Extra {
		if column := h.columns[field]; h.reads(column) {
			found.Columns[field.String()] = h.names[column]
		}
	}
	skipped, named := map[string]int{}, map[string]bool{}
	found.Unread = []string{}
	for _, t := range i.tables {
		for _, name := range t.unreadColumns() {
			if !named[name] {
				found.Unread = append(found.Unread, name)
			}
			named[name] = true
		}
		found.Rows += t.rows
		if !t.first.IsZero() {
			found.From = earlier(cmp.Or(found.From, t.first), t.first)
			found.To = later(found.To, t.last)
		}
		for what, count := range t.skipped {
			skipped[what] += count
		}
		// A later file of only a month's first days could not show the order of its dates.
		if t.reader != nil && t.reader.dates.order.proven[first] != t.reader.dates.order.proven[second] {
			found.Settings["date_order"] = string(DayFirst)
			if t.reader.dates.order.proven[second] {
				found.Settings["date_order"] = string(MonthFirst)
			}
		}
	}
	found.Skipped = counts(skipped)
	if r := i.tables[0].reader; r != nil && r.dates.zones.sawNone && h.Format.Timezone == "" && !strings.HasSuffix(fold(h.names[h.columns[CreatedAt]]), "utc") {
		found.Notes = append(found.Notes, "its times name no zone, and are read as UTC unless timezone says otherwise")
	}
	if h.columns[OrderID] < 0 && !h.Partial {
		found.Notes = append(found.Notes, "no column names the order, so each order must store its payment's id; or set columns.order_id")
	}
	return found
}

func (i *Inspection) countPayments(batches []*reconcile.Payments) {
	ids, invalid := map[uint64]bool{}, map[string]int{}
	for _, batch := range batches {
		for p := range batch.All {
			switch key := idKey(p.ID); {
			case ids[key]:
			case p.Invalid != "":
				invalid[p.Invalid]++
			case !p.Fragment:
				i.Payments++
			}
			ids[idKey(p.ID)] = true
		}
	}
	i.Invalid = counts(invalid)
}

func (i *Inspection) sum(lines []*Line) {
	totals, payouts := map[reconcile.Currency]*Total{}, map[string]bool{}
	in := func(currency reconcile.Currency) *Total {
		if totals[currency] == nil {
			totals[currency] = &Total{Currency: currency}
		}
		return totals[currency]
	}
	for _, l := range lines {
		if l.Invalid != "" && l.Currency == "" || l.Status == reconcile.Failed || l.Status.Abandoned() {
			continue
		}
		total := in(l.Currency)
		if l.Amount.Negative() {
			total.Debits = total.Debits.Sub(l.Amount)
		} else {
			total.Credits = total.Credits.Add(l.Amount)
		}
		switch l.Effect { //nolint:exhaustive // the others are only credits and debits
		case Capture, CaptureReversal:
			total.Captured = total.Captured.Add(l.Amount)
		case Refund, RefundReversal:
			total.Refunded = total.Refunded.Sub(l.Amount)
		case Cost:
			total.Fees = total.Fees.Sub(l.Amount)
		case Payout:
			total.PaidOut = total.PaidOut.Sub(l.Amount)
		}
		if !l.Fee.IsZero() {
			in(l.SettledIn).Fees = in(l.SettledIn).Fees.Add(l.Fee)
		}
		if l.PayoutID != "" {
			payouts[l.PayoutID] = true
		}
	}
	i.Payouts = len(payouts)
	i.Totals = []Total{}
	for _, currency := range slices.Sorted(maps.Keys(totals)) {
		i.Totals = append(i.Totals, *totals[currency])
	}
}

// counts puts the most frequent first.
func counts(byWhat map[string]int) []Count {
	all := []Count{}
	for what, count := range byWhat {
		all = append(all, Count{what, count})
	}
	slices.SortFunc(all, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.What, b.What)) })
	return all
}
