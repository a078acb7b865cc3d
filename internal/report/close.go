package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"payrecon/reconcile"
)

// CloseStatus says who has signed a close.
func CloseStatus(c *reconcile.Close, zone *time.Location) string {
	if c.IsDraft() {
		return "Drafted by payrecon on " + minute(c.Prepared.At, zone) + ", and not yet signed by a preparer"
	}
	status := "Prepared by " + c.Prepared.By + " on " + minute(c.Prepared.At, zone) + ", and "
	if c.Approved.By == "" {
		return status + "not yet approved"
	}
	return status + "approved by " + c.Approved.By + " on " + minute(c.Approved.At, zone)
}

// MonthName is such as "December 2026".
func MonthName(c *reconcile.Close) string {
	first, _ := time.Parse("2006-01", c.Month) // only a month can be closed
	return first.Format("January 2006")
}

// lineNet is captured less refunded less lost disputes.
const lineNet reconcile.Line = "net"

// CloseLine is a frozen figure, with what was added to it later.
type CloseLine struct {
	reconcile.Figure
	Adjustments reconcile.Amount
}

func (l CloseLine) Adjusted() reconcile.Amount { return l.Amount.Add(l.Adjustments) }

// closeLines also has the lines that only adjustments brought, and a net for each provider.
func closeLines(c *reconcile.Close) []CloseLine {
	lines := map[reconcile.Figure]CloseLine{}
	add := func(f reconcile.Figure, adjustment reconcile.Amount) {
		key := reconcile.Figure{Currency: f.Currency, Provider: f.Provider, Line: f.Line}
		sum := lines[key]
		f.Records, f.Amount = f.Records+sum.Records, f.Amount.Add(sum.Amount)
		lines[key] = CloseLine{f, adjustment.Add(sum.Adjustments)}
	}
	addWithNet := func(f reconcile.Figure, adjustment reconcile.Amount) {
		add(f, adjustment)
		switch f.Line {
		case reconcile.LineRefunded, reconcile.LineDisputed:
			f.Amount = f.Amount.Neg()
			adjustment = adjustment.Neg()
			fallthrough
		case reconcile.LineCaptured:
			f.Line, f.Records = lineNet, 0
			add(f, adjustment)
		default:
		}
	}
	for _, f := range c.Figures {
		addWithNet(f, reconcile.Amount{})
	}
	for _, a := range c.Adjustments {
		addWithNet(reconcile.Figure{Currency: a.Currency, Provider: a.Provider, Line: a.Line}, a.Amount)
	}
	order := slices.Insert(slices.Clone(reconcile.Lines), slices.Index(reconcile.Lines, reconcile.LineDisputed)+1, lineNet)
	return slices.SortedFunc(maps.Values(lines), func(a, b CloseLine) int {
		// The shop's lines have no provider, and sort last.
		return cmp.Or(cmp.Compare(a.Currency, b.Currency), cmp.Compare(cmp.Or(a.Provider, "~"), cmp.Or(b.Provider, "~")),
			slices.Index(order, a.Line)-slices.Index(order, b.Line))
	})
}

// acrossProviders sums a line for each currency of the close.
func acrossProviders(lines []CloseLine, line reconcile.Line) (sums []CloseLine) {
	for _, l := range lines {
		if len(sums) == 0 || sums[len(sums)-1].Currency != l.Currency {
			sums = append(sums, CloseLine{Figure: reconcile.Figure{Currency: l.Currency, Line: line}})
		}
		if sum := &sums[len(sums)-1]; l.Line == line {
			sum.Amount, sum.Adjustments = sum.Amount.Add(l.Amount), sum.Adjustments.Add(l.Adjustments)
		}
	}
	return sums
}

// CloseNets are the providers' nets of the month, per currency.
func CloseNets(c *reconcile.Close) []CloseLine { return acrossProviders(closeLines(c), lineNet) }

func sourceName(provider string) string { return cmp.Or(provider, "the shop") }

func (b bookLayout) closeSummary() []table {
	lines := closeLines(b.Close)
	var rows [][]value
	for i, net := range acrossProviders(lines, lineNet) {
		c := net.Currency
		of := func(line reconcile.Line) value { return money(c, acrossProviders(lines, line)[i].Amount) }
		rows = append(rows, []value{
			words(c).withTone(strong), of(reconcile.LineCaptured), of(reconcile.LineRefunded), of(reconcile.LineDisputed),
			money(c, net.Amount).withTone(strong), money(c, net.Adjustments), money(c, net.Adjusted()),
		})
	}
	return []table{{
		Title: "The month's money", Empty: "No money moved.", rows: fixedRows(rows),
		Note:    "Each movement counts by its own date; the notes name any that has none. " + adjustmentsNote(b.Close, b.Zone),
		columns: []string{"Currency", "Captured", "Refunded", "Lost disputes", "Net, frozen", "Adjustments", "Net, adjusted"},
	}, proofTable("The providers' balances", b.Close.Latest), sentenceTable("When the month was frozen", "", []string{b.sums.verdict(b.Report) + "."}), sentenceTable("What this close lacks", warn, CloseLacks(b.Close))}
}

// isOfOneMonth reports whether the totals and the bridge are those of a month's figures.
func (d *Document) isOfOneMonth() bool { return d.Close != nil && !d.Close.WholeLives }

// CloseLacks says what a close of an earlier release does not have.
func CloseLacks(c *reconcile.Close) (lacks []string) {
	if c.WholeLives {
		lacks = append(lacks, "An earlier release froze this close. Its totals, bridge and list of payouts cover all that its run read, "+
			"and not only the month. It does not say which payouts had a case.")
	}
	if !c.HasBalances {
		lacks = append(lacks, "It has no fees by payment, no balances and no journal. If it is not yet approved, `payrecon close "+c.Month+" --again` adds them.")
	}
	return lacks
}

func adjustmentsNote(c *reconcile.Close, zone *time.Location) string {
	found := Count(len(c.Adjustments), "adjustment")
	if len(c.LateLines) > 0 {
		found += ", and " + Count(len(c.LateLines), "change") + " to the balances,"
	}
	return found + " as of the last reading, on " + minute(c.CheckedAt, zone) + "."
}

func (d *Document) figures() *table {
	return &table{
		Title: "Frozen figures", Empty: "No money moved.", Note: "The shop's line holds what it collected for the orders that were created in the month.",
		columns: []string{"Currency", "Source", "Line", "Records", "Frozen", "Adjustments", "Adjusted"},
		rows: rowsOf(closeLines(d.Close), func(l CloseLine) []value {
			records, weight := count(l.Records), tone("")
			if l.Line == lineNet {
				records, weight = value{}, strong
			}
			return toned(weight, words(l.Currency), words(sourceName(l.Provider)), words(capital(l.Line)), records,
				money(l.Currency, l.Amount), money(l.Currency, l.Adjustments), money(l.Currency, l.Adjusted()))
		}),
	}
}

var movementColumns = []string{"Currency", "Source", "Line", "Payment, payout or order", "Amount"}

func movementRow(m reconcile.Movement) []value {
	return []value{words(m.Currency), words(sourceName(m.Provider)), words(capital(m.Line)), words(m.ID), money(m.Currency, m.Amount)}
}

func (d *Document) adjustments() *table {
	return &table{
		Title: "Adjustments", Empty: "None.", Note: "What changed in the month after it was frozen. " + adjustmentsNote(d.Close, d.Zone),
		columns: slices.Concat(movementColumns, []string{"Found", "By"}),
		rows: rowsOf(d.Close.Adjustments, func(a reconcile.Adjustment) []value {
			return append(movementRow(a.Movement), d.timeCell(a.Found.At), words(a.Found.By))
		}),
	}
}

func (b bookLayout) closeSheets() []sheet {
	sheets := []sheet{
		{name: "Figures", widths: []float64{13, 16, 20, 12, 18, 18, 18}, list: b.figures()},
		{name: "Adjustments", widths: []float64{13, 16, 20, 34, 18, 19, 28}, list: b.adjustments()},
	}
	if b.Close.HasBalances {
		sheets = append(sheets, sheet{name: "Balances", widths: []float64{16, 11, 16, 16, 16, 18, 16, 16, 22, 16, 16}, tables: b.balances})
	}
	return sheets
}

func (b bookLayout) movements() sheet {
	return sheet{name: "Movements", widths: []float64{13, 16, 20, 34, 18, 19}, list: &table{
		Title: "The movements behind the frozen figures", Empty: "No money moved.", Note: "Several of one payment and line are summed, under the last one's date.",
		columns: slices.Concat(movementColumns, []string{"Date"}),
		rows:    streamed(b.Movements, func(m reconcile.Movement) []value { return append(movementRow(m), b.timeCell(m.At)) }),
	}}
}

func closeText(w io.Writer, d *Document) error {
	b := d.layout()
	var err error
	if b.sums, err = d.totalCases(); err != nil {
		return err
	}
	var p textPage
	head := b.summaryHeader()
	p.line(head.Title + " (" + d.Close.Ref() + ")")
	p.line(head.Verdict)
	p.line(head.Subtitle)
	p.table(d.figures(), -1)
	p.balances("The providers' balances", d.Close.Balances)
	p.table(d.adjustments(), maxWorst)
	if BalancesChanged(d.Close) {
		p.balances("The providers' balances, adjusted", d.Close.Latest)
	}
	p.line("")
	p.line(adjustmentsNote(d.Close, d.Zone))
	p.line("When it was frozen: " + b.sums.verdict(d.Report))
	p.flow(d.Report.Flow)
	p.list("Notes", sentences(d.Report.Notes))
	p.list("What this close lacks", sentences(CloseLacks(d.Close)))
	if c := d.Close; d.SignIn && c.Approved.By == "" {
		p.line("")
		p.line("Next: two people sign in, check these figures and sign them on the Closes page")
	} else if c.IsDraft() {
		p.line("")
		p.line("Next: a person checks these figures and signs them: payrecon close sign " + c.Ref())
	} else if c.Approved.By == "" {
		p.line("")
		p.line("Next: another person checks these figures and approves them: payrecon close approve " + c.Ref())
	}
	_, err = p.WriteTo(w)
	return err
}

// closeCSV has a row for each frozen figure and each adjustment, so that the amounts of a line add up to its adjusted figure.
func closeCSV(w io.Writer, d *Document) error {
	c := d.Close
	rows := [][]string{{"month", "entry", "currency", "provider", "line", "id", "records", "amount", "at", "by", "approved_at", "approved_by"}}
	stamp := func(s reconcile.Signature) []string {
		if s.By == "" {
			return []string{"", ""}
		}
		return []string{s.At.In(d.Zone).Format(time.RFC3339), cell(s.By)}
	}
	for _, f := range c.Figures {
		rows = append(rows, slices.Concat([]string{
			c.Month, "frozen", cell(string(f.Currency)), cell(f.Provider), string(f.Line), "", strconv.Itoa(f.Records), f.Currency.Format(f.Amount),
		}, stamp(c.Prepared), stamp(c.Approved)))
	}
	for _, a := range c.Adjustments {
		rows = append(rows, slices.Concat([]string{
			c.Month, "adjustment", cell(string(a.Currency)), cell(a.Provider), string(a.Line), cell(a.ID), "", a.Currency.Format(a.Amount),
		}, stamp(a.Found), stamp(reconcile.Signature{})))
	}
	for _, b := range c.Balances {
		for _, term := range Terms(&b) {
			rows = append(rows, slices.Concat([]string{
				c.Month, "balance", cell(string(b.Currency)), cell(b.Provider), "balance_" + term.Name, "", "", term.plain(b.Currency),
			}, stamp(c.Prepared), stamp(c.Approved)))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
