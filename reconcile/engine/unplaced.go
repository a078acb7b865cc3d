package engine

import (
	"context"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/bank"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/words"
)

// A bank's line that is linked to no order may still be some order's payment or refund.
// What is said of that order must then name the line, so that nobody sends or asks for the money a second time.

// withUnplacedLines gives the orders' findings the debits that may be theirs, and a look-up's answers the credits too.
// current are the open and accepted cases.
func withUnplacedLines(ctx context.Context, result check.Result, reading *bank.Reading, current []*reconcile.Case) check.Result {
	var enquiries []bank.Enquiry
	for i := range result.Assessments {
		enquiries = append(enquiries, enquiriesOf(&result.Assessments[i], reading)...)
	}
	if len(enquiries) == 0 {
		return result
	}
	ofDebits := casesOfDebits(current, reading)
	byOrder := unplacedLines(ctx, reading, enquiries, current, ofDebits)
	// If the statements cannot be read, the bank's own listing or look-up reports the error.
	ofOwedAmount, _ := reading.DebitsOfOwedAmount(ctx, enquiries, ofDebits)
	for i := range result.Assessments {
		a := &result.Assessments[i]
		var lines []reconcile.UnplacedLine
		for _, order := range ordersOf(a) {
			for _, l := range byOrder[order] {
				if !slices.ContainsFunc(lines, func(other reconcile.UnplacedLine) bool { return other.Keyed == l.Keyed }) {
					lines = append(lines, l)
				}
			}
		}
		if a.Dossier != nil {
			a.Dossier.Unplaced = lines
		}
		if a.Found == nil || cannotWait(a.Kind) {
			continue
		}
		if debits := debitsOf(lines); len(debits) > 0 {
			*a = withDebits(*a, debits, adviceLinkFirst(debits))
		} else if debits := ofOwedAmount[words.First(ordersOf(a))]; len(debits) > 0 {
			*a = withDebits(*a, debits, adviceReadFirst(debits, a.Advice))
		}
	}
	return result
}

// withDebits names them in the finding, and keeps them in its evidence so that a person can link one there.
func withDebits(a check.Assessment, debits []reconcile.UnplacedLine, advice string) check.Assessment {
	found := *a.Found
	found.Explanation = withMentionOf(debits, found.Explanation)
	found.NextStep = advice
	if sides, err := found.Sides(); err == nil {
		sides.Debits = nil
		for _, l := range debits {
			sides.Debits = append(sides.Debits, l.Keyed)
		}
		found.Evidence = sides.Evidence()
	}
	a.Found = &found
	a.Advice = advice
	return a
}

// cannotWait is true of the kinds whose advice stands whatever the line turns out to be.
func cannotWait(kind reconcile.Kind) bool {
	return kind == reconcile.DisputeKind || kind == reconcile.InvalidRecord
}

func ordersOf(a *check.Assessment) (ids []string) {
	switch {
	case a.Dossier != nil:
		for i := range a.Dossier.Orders {
			ids = append(ids, a.Dossier.Orders[i].ID)
		}
	case a.Found != nil:
		ids = a.Found.OrderIDs
	}
	return ids
}

// enquiriesOf has one for each order. The first also asks about the money of the whole group.
func enquiriesOf(a *check.Assessment, reading *bank.Reading) (enquiries []bank.Enquiry) {
	for _, order := range ordersOf(a) {
		enquiries = append(enquiries, bank.Enquiry{Order: order})
	}
	if len(enquiries) == 0 {
		return nil
	}
	first := &enquiries[0]
	first.Credits = creditsOf(a, reading)
	first.Recalls = a.Dossier != nil || a.Kind == reconcile.MissedCompletion
	if a.Found != nil && leadsToRefund(a.Kind) && a.Found.Difference.Positive() {
		first.Owed = reconcile.Money{Currency: a.Found.Currency, Amount: a.Found.Difference}
		first.PaidAt = a.Found.Charge.At
	}
	return enquiries
}

// leadsToRefund is true of the kinds whose advice is to send back what is held beyond the shop's figure.
func leadsToRefund(kind reconcile.Kind) bool {
	return slices.Contains([]reconcile.Kind{reconcile.RefundNotSent, reconcile.DuplicateCharge, reconcile.PaidAfterCancel, reconcile.AmountMismatch}, kind)
}

func creditsOf(a *check.Assessment, reading *bank.Reading) (keys []reconcile.Keyed) {
	switch {
	case a.Dossier != nil:
		for i := range a.Dossier.Payments {
			if p := &a.Dossier.Payments[i]; reading.IsBank(p.Provider) && p.Net().Positive() {
				keys = append(keys, reconcile.Keyed{Provider: p.Provider, ID: p.ID})
			}
		}
	case reading.IsBank(a.Found.Provider):
		for _, id := range a.Found.PaymentIDs {
			keys = append(keys, reconcile.Keyed{Provider: a.Found.Provider, ID: id})
		}
	}
	return keys
}

// unplacedLines takes them from the open cases, and from the debits that have been read and have no case yet.
// If the statements cannot be read it has none, and the bank's own listing or look-up reports the error.
func unplacedLines(ctx context.Context, reading *bank.Reading, enquiries []bank.Enquiry, current []*reconcile.Case, ofDebits bank.DebitCases) map[string][]reconcile.UnplacedLine {
	cases := map[reconcile.Keyed]*reconcile.Case{}
	suggested := map[string][]reconcile.Keyed{}
	for _, c := range current {
		if !isOfOneLine(c, reading) {
			continue
		}
		key := reconcile.Keyed{Provider: c.Provider, ID: c.PaymentIDs[0]}
		cases[key] = c
		for _, order := range c.Lookalikes {
			suggested[order] = append(suggested[order], key)
		}
	}
	for i := range enquiries {
		enquiries[i].Suggested = suggested[enquiries[i].Order]
	}
	byOrder, _ := reading.Unplaced(ctx, enquiries, ofDebits)
	for order, lines := range byOrder {
		var open []reconcile.UnplacedLine
		for _, l := range lines {
			c := cases[l.Keyed]
			if c != nil {
				l.Case = c.Case
				l.Teams = c.Teams
			}
			if c == nil || c.State == reconcile.CaseOpen {
				open = append(open, l)
			}
		}
		byOrder[order] = open
	}
	return byOrder
}

func isOfOneLine(c *reconcile.Case, reading *bank.Reading) bool {
	return len(c.OrderIDs) == 0 && len(c.PaymentIDs) == 1 && reading.IsBank(c.Provider)
}

func casesOfDebits(current []*reconcile.Case, reading *bank.Reading) bank.DebitCases {
	states := bank.DebitCases{}
	for _, c := range current {
		if c.Kind == reconcile.RefundNotRecorded && isOfOneLine(c, reading) {
			states[reconcile.Keyed{Provider: c.Provider, ID: c.PaymentIDs[0]}] = c.State
		}
	}
	return states
}

func debitsOf(lines []reconcile.UnplacedLine) []reconcile.UnplacedLine {
	return slices.DeleteFunc(slices.Clone(lines), func(l reconcile.UnplacedLine) bool { return !l.Debit })
}

// mostMentioned bounds the lines that get a sentence.
const mostMentioned = 3

// withMentionOf adds a sentence for each line that the text does not yet have.
func withMentionOf(lines []reconcile.UnplacedLine, text string) string {
	for _, l := range lines[:min(len(lines), mostMentioned)] {
		sentence := l.Money.String() + " arrived in " + l.ID + ", which is linked to no order and may be this one's payment."
		if l.Debit {
			sentence = l.Money.String() + " went out in " + l.ID + ", which is linked to no order and may be this one's refund."
		}
		if !strings.Contains(text, sentence) {
			text += " " + sentence
		}
	}
	return text
}

func fewIDs(lines []reconcile.UnplacedLine) string {
	var ids []string
	for _, l := range lines {
		ids = append(ids, l.ID)
	}
	return words.Few(ids)
}

// adviceReadFirst is for debits that have no case. Nobody can accept them, so it must also say what to do if they are something else.
func adviceReadFirst(debits []reconcile.UnplacedLine, otherwise string) string {
	return "Move no money yet. First read " + fewIDs(debits) + " on the statement, and link this order's refund with " +
		"`payrecon cases link CASE ORDER --payment LINE`. Only if it is not there: " + otherwise
}

func adviceLinkFirst(lines []reconcile.UnplacedLine) string {
	return "Move no money yet. First read " + fewIDs(lines) + " on the statement: link what is this order's with `payrecon cases link CASE ORDER`, " +
		"and link or accept the rest."
}

// withReservation gives a look-up the reason for which a run would not complete the order. Once a person has, it no longer counts.
func withReservation(d reconcile.Dossier, reservation string) reconcile.Dossier {
	if reservation == "" || d.Finding == nil || d.Finding.Outcome == reconcile.Fixed || d.Waiver != nil {
		return d
	}
	d.Summary += " " + reservation + "."
	if d.SafeToShip == reconcile.Yes {
		d.SafeToShip = reconcile.CouldNotCheck
	}
	return d
}

// withUnplaced takes back what an answer says for certain, where one of its unplaced lines could make that wrong.
func withUnplaced(d reconcile.Dossier) reconcile.Dossier {
	if len(d.Unplaced) == 0 {
		return d
	}
	if d.Finding == nil || !cannotWait(d.Finding.Kind) {
		d.NextStep = adviceLinkFirst(d.Unplaced)
	}
	d.Teams = slices.Clone(d.Teams)
	for _, l := range d.Unplaced {
		if l.Case != "" {
			d.NextStep += " The case of " + l.ID + " is " + l.Case + "."
		}
		d.Teams = append(d.Teams, l.Teams...)
		switch {
		case l.Debit && d.SafeToShip == reconcile.Yes:
			d.SafeToShip = reconcile.CouldNotCheck
		case !l.Debit && d.Charged != reconcile.Yes:
			d.Charged = reconcile.CouldNotCheck
		}
	}
	if d.Teams = slices.Compact(slices.Sorted(slices.Values(d.Teams))); len(d.Teams) == 0 {
		d.Teams = []string{supportTeam}
	}
	if d.Standing == reconcile.Matched && (d.Charged == reconcile.CouldNotCheck || d.SafeToShip == reconcile.CouldNotCheck) {
		d.Standing = reconcile.Unchecked
		d.Summary = "The answer is not certain yet."
	}
	d.Summary = withMentionOf(d.Unplaced, d.Summary)
	return d
}
