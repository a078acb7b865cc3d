package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"payrecon/reconcile"
)

var csvHeader = []string{
	"case", "kind", "severity", "outcome", "new", "provider", "order_id", "payment_ids", "currency", "difference", "at_risk",
	"explanation", "next_step", "teams", "rule", "action", "other_order_ids", "other_differences", "link", "opened_at", "run",
}

// CSV writes a row for each finding. Every row says whether the run was complete, and each problem has a row at the top.
func CSV(w io.Writer, r *reconcile.Report, zone *time.Location) error {
	return documentCSV(w, Of(r, zone))
}

func completeness(r *reconcile.Report) string {
	run := "complete"
	if !r.Complete() {
		run = "incomplete"
	}
	if r.DryRun {
		run += " dry run"
	}
	return run
}

func documentCSV(w io.Writer, d *Document) error {
	if d.Close != nil {
		return closeCSV(w, d)
	}
	r, zone, run := d.Report, d.Zone, completeness(d.Report)
	out := csv.NewWriter(bufio.NewWriterSize(w, 1<<16))
	// A csv.Writer keeps its first error for Error.
	write := func(row ...string) { _ = out.Write(row) }
	notice := func(kind, text string) {
		row := make([]string, len(csvHeader))
		for column, value := range map[string]string{"kind": kind, "explanation": cell(text), "run": run} {
			row[slices.Index(csvHeader, column)] = value
		}
		write(row...)
	}

	write(csvHeader...)
	for _, p := range r.Problems {
		notice("incomplete_run", "This list may lack mismatches. "+p.Source+": "+p.Error)
	}
	for _, unread := range r.Unread {
		notice("unread_time", "This list may lack mismatches. "+unread)
	}
	if r.Complete() && r.Counts.Unchecked > 0 {
		notice("unchecked", "This list may lack mismatches. "+Number(r.Counts.Unchecked)+" could not be checked.")
	}
	if len(r.TestMode) > 0 {
		notice("test_mode", TestMode(r))
	}
	if r.DryRun && r.Complete() && len(r.Findings) == 0 {
		notice("dry_run", Verdict(r))
	}
	err := d.each(func(row Row) error {
		f := row.Finding
		var difference, openedAt string
		if !f.Unmeasured {
			difference = f.Currency.Format(f.Difference)
		}
		if !f.OpenedAt.IsZero() {
			openedAt = f.OpenedAt.In(zone).Format(time.RFC3339)
		}
		write(f.Case, string(f.Kind), string(f.Severity), string(f.Outcome), strconv.FormatBool(f.New), cell(f.Provider),
			cell(f.OrderID()), cell(f.PaymentIDs...), cell(string(f.Currency)), difference, atRisk(f),
			cell(f.Explanation), cell(f.NextStep), cell(f.Teams...), cell(f.Rule), string(f.Action),
			cell(f.OrderIDs[min(1, len(f.OrderIDs)):]...), cell(sumsText(f.Elsewhere)), cell(f.Link), openedAt, run)
		return nil
	}, "", reconcile.EventFixed)
	out.Flush()
	return cmp.Or(err, out.Error())
}

// cell joins users' texts so that a spreadsheet finds no formula in them, even one that splits rows at semicolons.
func cell(texts ...string) string {
	text := Plain(strings.Join(texts, ", "))
	if startsFormula(strings.TrimSpace(text)) {
		text = "'" + text
	}
	if !strings.Contains(text, ";") {
		return text
	}
	parts := strings.Split(text, ";")
	for i := 1; i < len(parts); i++ {
		if startsFormula(strings.TrimLeft(parts[i], `"`)) {
			parts[i] = "'" + parts[i]
		}
	}
	return strings.Join(parts, ";")
}

func startsFormula(text string) bool {
	switch first, _ := utf8.DecodeRuneInString(text); first {
	case '=', '+', '-', '@', '＝', '＋', '－', '＠':
		return true
	}
	return false
}
