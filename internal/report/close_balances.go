package report

import (
	"reflect"
	"slices"

	"payrecon/reconcile"
)

// ProofOf says "proved", the exact difference, or why a balance cannot be proved.
func ProofOf(b *reconcile.Balance) string {
	money := func(a reconcile.Amount) string { return reconcile.Money{Currency: b.Currency, Amount: a}.String() }
	var faults []string
	if !b.Difference().IsZero() {
		faults = append(faults, "the provider's closing balance is "+money(*b.Stated)+", which differs by "+money(b.Difference()))
	}
	if !b.OpeningDifference().IsZero() {
		faults = append(faults, "last month closed with "+money(*b.LastMonth)+", and the opening differs by "+money(b.OpeningDifference()))
	}
	switch b.Proof() {
	case reconcile.Proved:
		return "proved"
	case reconcile.Differs:
		return Join("; ", append(faults, b.Unproved)...)
	default:
		return Join("; ", "cannot be proved: "+b.Unproved, unknownEnds(b))
	}
}

func unknownEnds(b *reconcile.Balance) string {
	switch {
	case !b.OpeningKnown() && !b.ClosingKnown():
		return "the opening and the closing are not known"
	case !b.OpeningKnown():
		return "the opening is not known"
	case !b.ClosingKnown():
		return "the closing is not known"
	}
	return ""
}

// BalancesChanged reports whether the last reading gave other balances or proofs than the frozen ones.
func BalancesChanged(c *reconcile.Close) bool {
	return !slices.EqualFunc(c.Balances, c.Latest, func(a, b reconcile.Balance) bool { return newBalanceJSON(a).equal(newBalanceJSON(b)) })
}

var proofTones = map[reconcile.Proof]tone{reconcile.Proved: good, reconcile.Differs: bad, reconcile.NotProved: warn}

// Term is a signed step of a roll-forward.
type Term struct {
	Name   string
	Amount reconcile.Amount
	// Unknown is set for an opening or a closing whose Amount must not be shown.
	Unknown bool
}

// Terms add up to the last, which is the closing.
func Terms(b *reconcile.Balance) []Term {
	return []Term{
		{"opening", b.Opening, !b.OpeningKnown()},
		{"captured", b.Captured, false}, {"refunds", b.Refunds.Neg(), false}, {"disputes", b.Disputes.Neg(), false}, {"fees", b.Fees.Neg(), false},
		{"conversions", b.Conversions, false}, {"adjustments", b.Adjustments, false}, {"payouts", b.Payouts.Neg(), false},
		{"closing", b.Closing(), !b.ClosingKnown()},
	}
}

func (t Term) value(c reconcile.Currency) value {
	if t.Unknown {
		return words("unknown")
	}
	return money(c, t.Amount)
}

// plain is blank if the amount is unknown.
func (t Term) plain(c reconcile.Currency) string {
	if t.Unknown {
		return ""
	}
	return c.Format(t.Amount)
}

func balanceTable(title string, balances []reconcile.Balance) table {
	names := each(Terms(&reconcile.Balance{}), func(t Term) string { return capital(t.Name) })
	return table{
		Title: title, Note: "In the currency of settlement, by the day on which the provider booked each amount. Each row adds up to its closing.",
		columns: slices.Concat([]string{"Provider", "Currency"}, names),
		rows: rowsOf(balances, func(b reconcile.Balance) []value {
			return append([]value{words(b.Provider), words(b.Currency)}, each(Terms(&b), func(t Term) value { return t.value(b.Currency) })...)
		}),
	}
}

func proofTable(title string, balances []reconcile.Balance) table {
	return table{Title: title, rows: rowsOf(balances, func(b reconcile.Balance) []value {
		return toned(proofTones[b.Proof()], words(b.Provider+" "+string(b.Currency)+": "+ProofOf(&b)))
	})}
}

func (d *Document) balances() []table {
	c := d.Close
	tables := []table{balanceTable("The providers' balances, frozen", c.Balances), proofTable("Proof of the frozen balances", c.Balances)}
	if BalancesChanged(c) {
		tables = append(tables, balanceTable("The providers' balances, adjusted", c.Latest), proofTable("Proof of the adjusted balances", c.Latest))
	}
	return append(tables, table{
		Title:   "From the frozen figures to the balances",
		Note:    "Only where the two differ. The balance counts a dispute while it is open, a refund while it is pending, and a payout once it has left.",
		columns: []string{"Provider", "Currency", "Line", "Figure", "Converted", "Of other payments", "At another time", "In the balance", "Those at another time"},
		rows: rowsOf(c.Ties, func(t reconcile.TermTie) []value {
			amounts := each([]reconcile.Amount{t.Figure, t.Converted, t.Unmatched, t.Timing, t.Term()}, func(a reconcile.Amount) value { return money(t.Currency, a) })
			return slices.Concat([]value{words(t.Provider), words(t.Currency), words(capital(t.Line))}, amounts, []value{words(t.TimingOf)})
		}),
	})
}

func (p *textPage) balances(title string, balances []reconcile.Balance) {
	if len(balances) == 0 {
		return
	}
	p.table(new(balanceTable(title, balances)), -1)
	for _, b := range balances {
		p.field("  ", b.Provider+" "+string(b.Currency)+": "+Plain(ProofOf(&b)))
	}
}

// balanceJSON has a null opening or closing where that is not known.
type balanceJSON struct {
	Provider    string             `json:"provider"`
	Currency    reconcile.Currency `json:"currency"`
	Opening     *string            `json:"opening"`
	Captured    string             `json:"captured"`
	Refunds     string             `json:"refunds"`
	Disputes    string             `json:"disputes"`
	Fees        string             `json:"fees"`
	Conversions string             `json:"conversions"`
	Adjustments string             `json:"adjustments"`
	Payouts     string             `json:"payouts"`
	Closing     *string            `json:"closing"`

	Status      reconcile.Proof  `json:"status"`
	Proof       string           `json:"proof"`
	OpeningFrom reconcile.Origin `json:"opening_from"`
	// These are null where there is nothing to compare with.
	ProviderClosing   *string `json:"provider_closing"`
	Difference        *string `json:"difference"`
	LastClosing       *string `json:"last_month_closing"`
	OpeningDifference *string `json:"opening_difference"`
}

// equal ignores the fields whose values are already stated in the proof's sentence.
func (b balanceJSON) equal(other balanceJSON) bool {
	for _, x := range []*balanceJSON{&b, &other} {
		x.OpeningFrom, x.ProviderClosing, x.Difference, x.LastClosing, x.OpeningDifference = "", nil, nil, nil, nil
	}
	return reflect.DeepEqual(b, other)
}

func newBalanceJSON(b reconcile.Balance) balanceJSON {
	format := b.Currency.Format
	j := balanceJSON{
		Provider: b.Provider, Currency: b.Currency, Captured: format(b.Captured), Refunds: format(b.Refunds),
		Disputes: format(b.Disputes), Fees: format(b.Fees), Conversions: format(b.Conversions), Adjustments: format(b.Adjustments),
		Payouts: format(b.Payouts), Status: b.Proof(), Proof: ProofOf(&b), OpeningFrom: b.OpeningFrom,
	}
	if b.OpeningKnown() {
		j.Opening = new(format(b.Opening))
	}
	if b.ClosingKnown() {
		j.Closing = new(format(b.Closing()))
	}
	if b.Stated != nil {
		j.ProviderClosing, j.Difference = new(format(*b.Stated)), new(format(b.Difference()))
	}
	if b.LastMonth != nil {
		j.LastClosing, j.OpeningDifference = new(format(*b.LastMonth)), new(format(b.OpeningDifference()))
	}
	return j
}

type tieJSON struct {
	Provider  string             `json:"provider"`
	Currency  reconcile.Currency `json:"currency"`
	Line      reconcile.Line     `json:"line"`
	Figure    string             `json:"figure"`
	Converted string             `json:"converted"`
	Unmatched string             `json:"other_payments"`
	Timing    string             `json:"other_times"`
	Term      string             `json:"in_balance"`
}

func newTieJSON(t reconcile.TermTie) tieJSON {
	format := t.Currency.Format
	return tieJSON{t.Provider, t.Currency, t.Line, format(t.Figure), format(t.Converted), format(t.Unmatched), format(t.Timing), format(t.Term())}
}
