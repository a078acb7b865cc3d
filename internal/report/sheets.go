package report

import (
	"cmp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// bookLayout arranges a document as sheets. The workbook and the HTML file differ only in how they draw them.
type bookLayout struct {
	*Document
	sums *caseTotals
}

func (d *Document) layout() bookLayout { return bookLayout{d, d.newCaseTotals()} }

func (b bookLayout) sheets() []sheet {
	sheets := []sheet{{name: "Summary", widths: []float64{30, 18, 18, 18, 18, 18, 18}, tables: b.summary}}
	if b.Close != nil {
		sheets = append(sheets, b.closeSheets()...)
	}
	sheets = append(sheets,
		sheet{name: "Bridge", widths: []float64{44, 22}, tables: b.bridges},
		sheet{name: "Cases by age", widths: []float64{30, 15, 15, 15, 15, 15, 17}, tables: b.ages},
		b.openCases(), b.endedCases())
	if len(b.Report.Payouts) > 0 && b.Close != nil {
		sheets = append(sheets, b.closePayouts())
	} else if len(b.Report.Payouts) > 0 {
		sheets = append(sheets, b.payouts())
	}
	if len(b.Runs) > 0 {
		sheets = append(sheets, b.runs())
	}
	if b.Close != nil {
		sheets = append(sheets, b.movements())
	}
	if b.Close != nil && b.Close.HasBalances {
		sheets = append(sheets, b.balanceLines())
	}
	sheets = append(sheets, sheet{name: "Evidence", widths: []float64{14, 20, 100}, tables: b.evidence})
	if b.Report.Basis != nil {
		sheets = append(sheets, b.rules())
	}
	return sheets
}

// summaryHeader is the title and verdict at the top of the summary.
type summaryHeader struct {
	Title, Subtitle, Verdict string
	Tone                     tone
}

func (b bookLayout) summaryHeader() summaryHeader {
	r := b.Report
	m := summaryHeader{"Payment reconciliation", Join(" · ", Period(r.Window, b.Zone), runName(r)), b.sums.verdict(r), good}
	if b.sums.open() > 0 || !r.CheckedAll() {
		m.Tone = warn
	}
	switch {
	case b.Close != nil:
		m.Title = "Close of " + MonthName(b.Close)
		m.Subtitle = Period(r.Window, b.Zone)
		m.Verdict = CloseStatus(b.Close, b.Zone)
		m.Tone = good
		if b.Close.Approved.By == "" {
			m.Tone = warn
		}
	case len(b.Runs) > 0:
		m.Subtitle = Count(len(b.Runs), "run") + " from " + Period(b.Period, b.Zone) + " · cases as of the last, " + r.RunID +
			", and totals only of that run, which covers " + Period(r.Window, b.Zone)
	case !b.AsOf.Equal(r.StartedAt):
		m.Subtitle += " · cases as of " + minute(b.AsOf, b.Zone)
	}
	if r.Basis != nil && r.Basis.Shop != "default" {
		m.Title += ": " + r.Basis.Shop
	}
	if !r.Complete() {
		m.Tone = bad
	}
	if r.Flow != nil && r.Flow.Unexplained() != 0 {
		m.Verdict, m.Tone = "THE COUNT OF CASES DOES NOT BALANCE. "+m.Verdict, bad
	}
	return m
}

func sentenceTable(title string, t tone, texts []string) table {
	return table{Title: title, rows: rowsOf(texts, func(text string) []value { return toned(t, words(text)) })}
}

func (b bookLayout) summary() []table {
	r := b.Report
	tables := []table{
		sentenceTable("Problems", bad, each(r.Problems, func(p reconcile.Problem) string { return p.Source + ": " + p.Error })),
		sentenceTable("Incidents", warn, r.Incidents),
	}
	if b.Close != nil {
		tables = append(tables, b.closeSummary()...)
	}
	return append(tables, b.nets(), b.flow(), b.kinds(), sentenceTable("What was read", "", append([]string{Counts(r.Counts) + "."}, r.Notes...)))
}

func (b bookLayout) nets() table {
	totals := slices.Clone(b.Report.Totals)
	for _, c := range b.sums.currencies() {
		if c != "" && !slices.ContainsFunc(totals, func(t reconcile.Total) bool { return t.Currency == c }) {
			totals = append(totals, reconcile.Total{Currency: c})
		}
	}
	note := "Captured less refunds and lost disputes, over the whole life of the orders and payments that were read."
	if b.isOfOneMonth() {
		note = "The month's frozen net, and what its orders collected before refunds. The cases are all that were open, of any month."
	}
	return table{
		Title: "Providers against orders", Empty: "No money was read.", Note: note + " The bridge explains each difference.",
		columns: []string{"Currency", "Providers hold", "Orders say", "Difference", "Unexplained", "Open cases", "At risk"},
		rows: rowsOf(totals, func(t reconcile.Total) []value {
			c, open := t.Currency, b.sums.inCurrency(t.Currency)
			return []value{
				words(c).withTone(strong), money(c, t.ProviderNet), money(c, t.OrdersNet), money(c, t.ProviderNet.Sub(t.OrdersNet)),
				money(c, t.Unexplained).withTone(badUnless(t.Unexplained.IsZero())), count(open.cases), money(c, open.atRisk),
			}
		}),
	}
}

func badUnless(fine bool) tone {
	if fine {
		return ""
	}
	return bad
}

func (b bookLayout) flow() table {
	f := b.Report.Flow
	if f == nil {
		return table{rows: fixedRows(nil)}
	}
	check := toned(good, words("Not accounted for"), count(f.Unexplained()))
	if f.Unexplained() != 0 {
		check = toned(bad, words("NOT ACCOUNTED FOR"), count(f.Unexplained()))
	}
	since := "Since payrecon began"
	if !f.Since.IsZero() {
		since = "Since " + minute(f.Since, b.Zone)
	}
	return table{
		Title: "Opening + new − closed = closing", Note: since + ".", columns: []string{"Open cases", "Cases"},
		rows: fixedRows([][]value{
			toned(strong, words("Opening"), count(f.Opening)),
			{words("New"), count(f.New)}, {words("Reopened"), count(f.Reopened)},
			{words("Closed: fixed"), count(-f.Fixed)}, {words("Closed: cleared"), count(-f.Cleared)}, {words("Closed: accepted"), count(-f.Accepted)},
			toned(strong, words("Closing"), count(f.Closing)), check,
		}),
	}
}

func currencyName(c reconcile.Currency) string { return cmp.Or(string(c), "Unreadable currency") }

func (b bookLayout) kinds() table {
	return table{Title: "Open cases by kind", columns: []string{"Kind", "Currency", "Cases", "At risk"}, rows: rowsOf(b.sums.groups(), func(g subtotalKey) []value {
		sum := b.sums.sum(func(k subtotalKey) bool { return k.currency == g.currency && k.kind == g.kind })
		return []value{words(capital(g.kind)), words(currencyName(g.currency)), count(sum.cases), money(g.currency, sum.atRisk)}
	})}
}

func (b bookLayout) bridges() []table {
	if len(b.Report.Totals) == 0 {
		return []table{{Title: "From orders net to provider net", Empty: "No money was read.", rows: fixedRows(nil)}}
	}
	orders, providers := "Orders net", "Provider net"
	if b.isOfOneMonth() {
		orders = "Orders collected"
	}
	return each(b.Report.Totals, func(t reconcile.Total) table {
		rows := [][]value{toned(strong, words(orders), money(t.Currency, t.OrdersNet))}
		for _, step := range Bridge(t) {
			rows = append(rows, toned(badUnless(step.Label != unexplained), words(capital(step.Label)), money(t.Currency, step.Amount)))
		}
		return table{
			Title: string(t.Currency) + ": from " + strings.ToLower(orders+" to "+providers), columns: []string{"Step", string(t.Currency)},
			rows: fixedRows(append(rows, toned(strong, words(providers), money(t.Currency, t.ProviderNet)))),
		}
	})
}

func (b bookLayout) ages() []table {
	columns := func(first string) []string {
		return slices.Concat([]string{first}, each(AgeRanges, func(a AgeRange) string { return a.Label }), []string{"Total"})
	}
	row := func(name string, wanted func(subtotalKey) bool, show func(subtotal) value) []value {
		cells := []value{words(name)}
		for i := range AgeRanges {
			cells = append(cells, show(b.sums.sum(func(k subtotalKey) bool { return k.ageRange == i && wanted(k) })))
		}
		return append(cells, show(b.sums.sum(wanted)).withTone(strong))
	}
	cases := func(s subtotal) value { return count(s.cases) }
	var counts [][]value
	for _, kind := range reconcile.Kinds {
		if ofKind := func(k subtotalKey) bool { return k.kind == kind }; b.sums.sum(ofKind).cases > 0 {
			counts = append(counts, row(capital(kind), ofKind, cases))
		}
	}
	counts = append(counts, toned(strong, row("All open cases", func(subtotalKey) bool { return true }, cases)...))
	return []table{
		{Title: "Open cases by age", Note: "Days since the case was opened, as of " + minute(b.AsOf, b.Zone) + ".", columns: columns("Kind"), rows: fixedRows(counts)},
		{Title: "Money at risk by age", columns: columns("Currency"), rows: rowsOf(b.sums.atRisk(), func(m reconcile.Money) []value {
			return row(string(m.Currency), func(k subtotalKey) bool { return k.currency == m.Currency }, func(s subtotal) value { return money(m.Currency, s.atRisk) })
		})},
	}
}

func (b bookLayout) evidence() []table {
	r := b.Report
	fact := func(source, name string, v value) []value { return []value{words(source), words(name), v} }
	const layout = "2006-01-02 15:04:05 -07:00"
	span := func(w reconcile.Window) string {
		return "From " + w.From.In(b.Zone).Format(layout) + " up to, but not including, " + w.To.In(b.Zone).Format(layout)
	}
	result := words("Complete: every source was read, and every cent is explained").withTone(good)
	if !r.Complete() {
		result = words("INCOMPLETE: see the problems in the summary").withTone(bad)
	}
	facts := [][]value{
		fact("Run", "Id", words(r.RunID)), fact("Run", "Started", words(r.StartedAt.In(b.Zone).Format(layout))),
		fact("Run", "Result", result), fact("Run", "Window", words(span(r.Window))), fact("Run", "Time zone", words(b.Zone.String())),
	}
	for _, c := range r.Coverage {
		seen := "Not listed; at most asked about the orders"
		if c.Listed {
			seen = span(c.Window)
		}
		if c.Gaps {
			seen += ", with gaps that the summary names"
		}
		facts = append(facts, fact(cmp.Or(c.Provider, "the books"), capital(cmp.Or(c.Topic, "payment"))+"s listed", words(seen)))
	}
	var settings [][]value
	if r.Basis != nil {
		settings = append(settings, fact("payrecon", "release", words(r.Basis.Release)), fact("payrecon", "name", words(r.Basis.Shop)))
		for _, s := range r.Basis.Settings {
			settings = append(settings, fact(cmp.Or(s.Source, "payrecon"), s.Name, code(s.Value)))
		}
	}
	return []table{
		{Title: "What the run covered", columns: []string{"Source", "Fact", "Value"}, rows: fixedRows(facts)},
		{Title: "Settings at that run", Note: "As written in the configuration, without credentials.", columns: []string{"Source", "Setting", "Value"}, rows: fixedRows(settings)},
	}
}

func (b bookLayout) rules() sheet {
	return sheet{name: "Rules", widths: []float64{36, 70, 12, 12, 26, 16}, list: &table{
		Title: "The rule table at that run", Note: "The first row that matches decides.",
		columns: []string{"Rule", "When", "Action", "Severity", "Teams", "From"},
		rows: rowsOf(b.Report.Basis.Rules, func(r reconcile.RuleBasis) []value {
			return []value{
				words(r.Rule), words(r.When), words(Label(r.Action)), words(cmp.Or(r.Severity, "by kind")),
				words(cmp.Or(strings.Join(r.Teams, ", "), "by kind")), words(r.Origin),
			}
		}),
	}}
}
