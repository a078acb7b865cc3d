// Package report writes a run's result, or the answer about one order, as text, JSON, CSV, HTML or a workbook.
// It also holds the wording that alerts share with the text.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"payrecon/reconcile"
)

const minuteLayout = "2006-01-02 15:04 MST"

var english = message.NewPrinter(language.English)

// Number groups the digits of a count.
func Number(n int) string { return english.Sprintf("%d", n) }

// Count is "1 case" or "1,200 cases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Label turns a name such as missed_completion into words.
func Label[T ~string](name T) string { return strings.ReplaceAll(Plain(string(name)), "_", " ") }

// Verdict is the report in one line. Only a complete run that checked everything is all clear.
func Verdict(r *reconcile.Report) string { return caseTotalsOf(r).verdict(r) }

func (totals *caseTotals) verdict(r *reconcile.Report) string {
	var dryRun string
	if r.DryRun {
		dryRun = "Dry run, nothing was sent or changed."
	}
	return Join(" ", TestMode(r), dryRun, totals.statusLine(r))
}

// TestMode is blank unless a provider's payments are no real money.
func TestMode(r *reconcile.Report) string {
	if len(r.TestMode) == 0 {
		return ""
	}
	return "In test mode: " + Plain(strings.Join(r.TestMode, ", ")) + "."
}

func (totals *caseTotals) statusLine(r *reconcile.Report) string {
	open, critical := totals.open(), totals.critical
	cases := Count(open, "open case")
	if critical > 0 {
		cases += ", " + Number(critical) + " critical"
	}
	switch {
	case !r.Complete() && open > 0:
		return "INCOMPLETE: not everything could be checked. " + cases + " so far"
	case !r.Complete():
		return "INCOMPLETE: not everything could be checked, so mismatches may be missing"
	case open > 0:
		return "Needs attention: " + cases
	case totals.balanceDiffers:
		return "No open cases, but a provider's balance differs"
	case r.Counts.Unchecked > 0:
		return "No open cases, but " + Number(r.Counts.Unchecked) + " could not be checked"
	case !r.CheckedAll():
		return "No open cases, but not all the time since the first run has been read"
	case totals.changes.Fixed > 0:
		return "All clear: " + Count(totals.changes.Fixed, "case") + " fixed, none open"
	}
	return "All clear: no open cases"
}

// Period is the span that a run covered.
func Period(w reconcile.Window, zone *time.Location) string {
	return minute(w.From, zone) + " to " + minute(w.To, zone)
}

func minute(t time.Time, zone *time.Location) string { return t.In(zone).Format(minuteLayout) }

// Changes says what happened to the cases since the last report.
func Changes(c reconcile.Changes) string {
	return english.Sprintf("%d new, %d fixed, %d still open, %d cleared", c.New, c.Fixed, c.StillOpen, c.Cleared)
}

// Counts says what was read and how it ended up. Counts that are usually zero are left out when they are.
func Counts(c reconcile.Counts) string {
	unlessZero := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return ", " + Number(n) + " " + what
	}
	read := []string{Count(c.Orders, "order"), Count(c.Payments, "payment")}
	if c.Subscriptions > 0 {
		read = append(read, Count(c.Subscriptions, "subscription"))
	}
	if c.Payouts > 0 {
		read = append(read, Count(c.Payouts, "payout"))
	}
	text := english.Sprintf("%s and %s: %d matched, %d mismatched", strings.Join(read[:len(read)-1], ", "), read[len(read)-1], c.Matched, c.Mismatched)
	if among := unlessZero(c.Accepted, "accepted") + unlessZero(c.Ignored, "ignored"); among != "" {
		text += " (" + strings.TrimPrefix(among, ", ") + ")"
	}
	return text + unlessZero(c.InFlight, "in flight") + unlessZero(c.Unchecked, "unchecked") + unlessZero(c.Excluded, "excluded")
}

// Stake is the money that a finding is about, or blank if there is none.
func Stake(f *reconcile.Finding) string {
	switch {
	case f.AtRisk.Positive():
		return Plain(reconcile.Money{Currency: f.Currency, Amount: f.AtRisk}.String())
	case f.Unmeasured:
		return "amount unknown"
	}
	return ""
}

// Subject names a finding by its first order or, without one, its first payment. quote formats the id.
func Subject(f *reconcile.Finding, quote func(id string) string) string {
	noun, ids := string(f.Topic())+" ", f.OrderIDs
	if len(ids) == 0 {
		noun, ids = "payment ", f.PaymentIDs
	}
	switch len(ids) {
	case 0:
		return ""
	case 1:
		return noun + quote(ids[0])
	}
	return noun + quote(ids[0]) + " and " + Number(len(ids)-1) + " more"
}

// Progress says how far the repair of a finding got, or is blank if none was tried.
func Progress(f *reconcile.Finding) string { return progress[f.Outcome] }

var progress = map[reconcile.Outcome]string{
	reconcile.Sent:     "fix sent, not yet seen to work",
	reconcile.NotSent:  "fix failed",
	reconcile.Withheld: "fix withheld",
	reconcile.Planned:  "fix planned",
}

// Join leaves out blank parts.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(p string) bool { return p == "" }), separator)
}

// Cut renders at most limit items, and then says how many are left.
func Cut[T any](items []T, limit int, render func(T) string) []string {
	var lines []string
	for _, item := range items[:min(limit, len(items))] {
		lines = append(lines, render(item))
	}
	if left := len(items) - limit; left > 0 {
		lines = append(lines, fmt.Sprintf("and %s more", Number(left)))
	}
	return lines
}

// Step is one line of the bridge between a currency's two nets.
type Step struct {
	Label  string
	Amount reconcile.Amount
}

const unexplained = "UNEXPLAINED"

// Bridge lists the differences that are not zero, the largest first, and any unexplained rest last.
func Bridge(t reconcile.Total) []Step {
	var steps []Step
	for cause, amount := range t.Explained {
		if !amount.IsZero() {
			steps = append(steps, Step{Label(cause), amount})
		}
	}
	slices.SortFunc(steps, func(a, b Step) int {
		return cmp.Or(b.Amount.Abs().Cmp(a.Amount.Abs()), cmp.Compare(a.Label, b.Label))
	})
	if !t.Unexplained.IsZero() {
		steps = append(steps, Step{unexplained, t.Unexplained})
	}
	return steps
}
