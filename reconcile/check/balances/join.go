package balances

import (
	"cmp"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// Join is the result's month with the providers' lines, each tied to its order, payout and bank line.
func (r Reading) Join(result *check.Result, redact func(string) string) reconcile.MonthDetails {
	month := result.Month
	for _, a := range r.accounts {
		if a.err != nil {
			month.Problems = append(month.Problems, reconcile.Problem{Source: a.name + " balance", Error: redact(a.err.Error())})
			continue
		}
		if a.listing.NotItemized {
			a.listing.Lines = derivedLines(a.name, r.month, result.Movements, a.payouts)
		}
		payouts := slices.DeleteFunc(slices.Clone(result.Payouts), func(p reconcile.Payout) bool { return p.Provider != a.name })
		lines := withOwners(a.name, a.listing.Lines, month.Owners)
		lines = withBankLines(lines, payouts)
		for _, arrival := range month.Arrivals {
			if arrival.Line.Provider == a.name && r.month.Contains(arrival.Line.At) {
				lines = append(lines, arrival.Line)
			}
		}
		// The longer list is not copied.
		if len(lines) > len(month.Lines) {
			lines, month.Lines = month.Lines, lines
		}
		month.Lines = append(month.Lines, lines...)
		a.listing.Lines = nil
		month.Listings = append(month.Listings, reconcile.NamedListing{Provider: a.name, BalanceListing: a.listing})
	}
	reconcile.SortLines(month.Lines)
	return month
}

// withOwners leaves out the lines that move nothing.
func withOwners(provider string, listed []reconcile.BalanceLine, owners map[reconcile.Keyed]*reconcile.Owner) []reconcile.BalanceLine {
	lines := slices.DeleteFunc(slices.Clone(listed), func(l reconcile.BalanceLine) bool { return l.Gross.IsZero() && l.Fee.IsZero() })
	reconcile.SortLines(lines)
	converted := map[*reconcile.Owner]bool{}
	for i := range lines {
		l := &lines[i]
		l.Provider = provider
		l.At = l.At.UTC()
		if l.Charged.Currency == l.Currency {
			l.Charged = reconcile.Money{}
		}
		if owner := owners[reconcile.Keyed{Provider: provider, ID: l.PaymentID}]; owner != nil {
			l.PaymentID, l.OrderID = owner.PaymentID, owner.OrderID
			// Where only the payment says what the buyer paid, its first line gets all of that.
			if l.Type == reconcile.PaymentLine && l.Charged.Currency == "" && owner.Captured.Currency != l.Currency {
				l.Charged.Currency = owner.Captured.Currency
				if !converted[owner] {
					l.Charged = owner.Captured
				}
				converted[owner] = true
			}
		}
		// An id must read back from the store as it is, or its line would be corrected at every reading.
		for _, id := range []*string{&l.ID, &l.PaymentID, &l.PayoutID, &l.OrderID} {
			*id = strings.ToValidUTF8(*id, "\uFFFD")
		}
	}
	return lines
}

// withBankLines names the bank line of each line's payout.
func withBankLines(lines []reconcile.BalanceLine, payouts []reconcile.Payout) []reconcile.BalanceLine {
	bankLines := map[string]string{}
	for _, p := range payouts {
		var ids []string
		for _, receipt := range p.Received {
			if !receipt.Pending {
				ids = append(ids, receipt.LineID)
			}
		}
		for _, id := range p.IDs() {
			bankLines[id] = strings.Join(ids, ", ")
		}
	}
	for i := range lines {
		lines[i].BankLine = bankLines[lines[i].PayoutID]
	}
	return lines
}

var (
	movementTypes = map[reconcile.Line]reconcile.LineType{
		reconcile.LineCaptured: reconcile.PaymentLine, reconcile.LineRefunded: reconcile.RefundLine, reconcile.LineDisputed: reconcile.DisputeLine,
	}
	itemTypes = map[reconcile.ItemType]reconcile.LineType{reconcile.FeeItem: reconcile.FeeLine, reconcile.AdjustmentItem: reconcile.AdjustmentLine}
)

// derivedLines are what can be told of a balance from payments and payouts. A fee counts on the day of its payout.
func derivedLines(provider string, month reconcile.Window, movements []reconcile.Movement, payouts []reconcile.Payout) (lines []reconcile.BalanceLine) {
	carriers := map[string]string{}
	for _, p := range payouts {
		if p.Sent().IsZero() {
			continue
		}
		own := []reconcile.BalanceLine{{Type: reconcile.PayoutLine, Gross: p.Amount.Neg()}}
		for _, item := range p.Items {
			if item.Type == reconcile.PaymentItem {
				carriers[item.PaymentID] = p.ID
			}
			l := reconcile.BalanceLine{Type: cmp.Or(itemTypes[item.Type], reconcile.FeeLine), PaymentID: item.PaymentID, Fee: item.Fee}
			if itemTypes[item.Type] != "" {
				l.Gross = item.Gross
			}
			own = append(own, l)
		}
		for _, l := range own {
			l.ID, l.PayoutID, l.At, l.Currency = p.ID, p.ID, p.PaidAt, p.Currency
			if month.Contains(p.PaidAt) {
				lines = append(lines, l)
			}
		}
	}
	for _, m := range movements {
		l := reconcile.BalanceLine{Type: movementTypes[m.Line], At: m.At, Currency: m.Currency, Gross: m.Amount.Neg(), PaymentID: m.ID}
		if l.Type == reconcile.PaymentLine {
			l.Gross, l.PayoutID = m.Amount, carriers[m.ID]
		}
		if m.Provider == provider && l.Type != "" {
			lines = append(lines, l)
		}
	}
	return lines
}

// NameCases gives each line that lacks an order the case about its payment.
func NameCases(lines []reconcile.BalanceLine, cases []*reconcile.Case) {
	if len(lines) == 0 {
		return
	}
	byPayment := map[reconcile.Keyed]string{}
	for _, c := range check.CasesOf(cases, reconcile.OrderTopic) {
		for _, id := range c.PaymentIDs {
			byPayment[reconcile.Keyed{Provider: c.Provider, ID: id}] = c.Case
		}
	}
	for i := range lines {
		if l := &lines[i]; l.LacksOrder() {
			l.Case = byPayment[reconcile.Keyed{Provider: l.Provider, ID: l.PaymentID}]
		}
	}
}
