package desk

import (
	"context"
	"slices"
	"strings"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// linksToPayout also says what they do, as a sentence.
func (d *Desk) linksToPayout(ctx context.Context, file *File, lineIDs []string) (links []reconcile.Link, what string, err error) {
	stored, err := d.Store.Links(ctx)
	if err != nil {
		return nil, "", err
	}
	current, err := d.Store.CurrentCases(ctx, 0)
	if err != nil {
		return nil, "", err
	}
	p := file.Sides.Payout
	payout := reconcile.Keyed{Provider: p.Provider, ID: p.ID}
	what = "Payout " + p.ID + " is linked to the bank's " + strings.Join(lineIDs, ", ") + "."
	own, others := d.linesOf(&file.Sides), d.linesToLink(current, stored)
	for _, id := range lineIDs {
		lines := withID(own, id)
		if len(lines) == 0 {
			lines = withID(others, id)
		}
		switch {
		case len(lines) == 0 && len(own) > 0:
			return nil, "", refuse(NotFound, "%q is none of the bank's lines that a case names, such as %s", report.Clip(id, 80), own[0].ID)
		case len(lines) == 0:
			return nil, "", refuse(NotFound, "%q is none of the bank's lines that a case names", report.Clip(id, 80))
		case len(lines) > 1:
			return nil, "", refuse(Conflict, "both %s and %s have a line %q; say in the bank's `lines` which is a payout", lines[0].Provider, lines[1].Provider, id)
		}
		links = append(links, reconcile.Link{Payment: lines[0], Payout: payout, Share: reconcile.Money{Currency: p.Currency, Amount: p.Amount}})
		what += sayOtherPayouts(lines[0], payout, stored)
	}
	return links, what, nil
}

// linesToLink are those of the cases, and those that a person has given to a payout, which may pay another too.
func (d *Desk) linesToLink(current []*reconcile.Case, stored []reconcile.Link) (lines []reconcile.Keyed) {
	for _, c := range current {
		if c.Topic() == reconcile.PayoutTopic || c.Kind == reconcile.DuplicateCharge || slices.Contains(d.Banks, c.Provider) {
			sides, _ := c.Sides() // Evidence that cannot be read offers no line.
			lines = append(lines, d.linesOf(&sides)...)
		}
	}
	for _, l := range stored {
		if l.Payout.ID != "" {
			lines = append(lines, l.Payment)
		}
	}
	return lines
}

func (d *Desk) linesOf(sides *reconcile.Sides) (lines []reconcile.Keyed) {
	receipts := sides.Deposits
	if sides.Payout != nil {
		receipts = slices.Concat(receipts, sides.Payout.Received)
	}
	for _, r := range receipts {
		lines = append(lines, reconcile.Keyed{Provider: r.Bank, ID: r.LineID})
	}
	for _, p := range sides.Payments {
		if slices.Contains(d.Banks, p.Provider) {
			lines = append(lines, reconcile.Keyed{Provider: p.Provider, ID: p.ID})
		}
	}
	return lines
}

// withID returns each line once.
func withID(lines []reconcile.Keyed, id string) (found []reconcile.Keyed) {
	for _, line := range lines {
		if line.ID == id && !slices.Contains(found, line) {
			found = append(found, line)
		}
	}
	return found
}

func sayOtherPayouts(line, payout reconcile.Keyed, stored []reconcile.Link) (text string) {
	for _, l := range stored {
		for _, part := range l.Parts() {
			if part.Payment == line && part.Payout.ID != "" && part.Payout != payout {
				text += " " + line.ID + " also pays " + part.Payout.ID + ", as linked in " + reconcile.CaseID(part.Case) + "."
			}
		}
	}
	return text
}
