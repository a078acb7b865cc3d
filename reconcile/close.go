package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile/internal/times"
)

// Line is a kind of movement.
type Line string

const (
	LineCaptured Line = "captured"
	LineRefunded Line = "refunded"
	LineDisputed Line = "lost_disputes"
	LinePaidOut  Line = "paid_out"
	LineFees     Line = "payout_fees"
	// LineOrdered is what the shop believes it collected for an order, dated by the order's creation.
	LineOrdered Line = "orders_collected"
)

// Lines are in the order in which they are shown.
var Lines = []Line{LineCaptured, LineRefunded, LineDisputed, LinePaidOut, LineFees, LineOrdered}

// Movement is what one payment, payout or order added to a line in a period. An order has no Provider.
type Movement struct {
	Provider string `json:"provider,omitempty"`
	ID       string `json:"id"`
	Line     Line   `json:"line"`
	Money
	// At is when the money moved, or the last of it.
	At time.Time `json:"at,omitzero"`
}

// NewMovement copies the id in a form that reads back from JSON as it is, or it would be corrected at every reading.
func NewMovement(provider, id string, line Line, c Currency, a Amount, at time.Time) Movement {
	return Movement{provider, strings.ToValidUTF8(strings.Clone(id), "\uFFFD"), line, Money{c, a}, at.UTC()}
}

func compareMovements(a, b Movement) int {
	switch {
	case a.Currency != b.Currency:
		return cmp.Compare(a.Currency, b.Currency)
	case a.Provider != b.Provider:
		return cmp.Compare(a.Provider, b.Provider)
	case a.Line != b.Line:
		return cmp.Compare(a.Line, b.Line)
	}
	return strings.Compare(a.ID, b.ID)
}

// Netted sorts the movements in place, sums those of one record and line, and drops what comes to nothing.
func Netted(movements []Movement) []Movement {
	slices.SortFunc(movements, compareMovements)
	net := movements[:0]
	for _, m := range movements {
		if last := len(net) - 1; last >= 0 && compareMovements(net[last], m) == 0 {
			net[last].Amount, net[last].At = net[last].Amount.Add(m.Amount), times.Later(net[last].At, m.At)
		} else {
			net = append(net, m)
		}
	}
	return slices.DeleteFunc(net, func(m Movement) bool { return m.Amount.IsZero() })
}

// Corrections are what must be added to the known movements to arrive at the present ones.
func Corrections(known, present []Movement) []Movement {
	all := slices.Concat(known, present)
	for i := range known {
		all[i].Amount = all[i].Amount.Neg()
	}
	return Netted(all)
}

// Figure sums the movements of one currency, provider and line.
type Figure struct {
	Currency Currency `json:"currency"`
	Provider string   `json:"provider"`
	Line     Line     `json:"line"`
	Records  int      `json:"records"`
	Amount   Amount   `json:"amount"`
}

// Figures needs the movements in the order in which a report has them.
func Figures(movements []Movement) (figures []Figure) {
	for _, m := range movements {
		last := len(figures) - 1
		if last < 0 || figures[last].Currency != m.Currency || figures[last].Provider != m.Provider || figures[last].Line != m.Line {
			figures = append(figures, Figure{Currency: m.Currency, Provider: m.Provider, Line: m.Line})
			last++
		}
		figures[last].Records, figures[last].Amount = figures[last].Records+1, figures[last].Amount.Add(m.Amount)
	}
	return figures
}

// Close is a month's frozen figures, with who signed them and what has changed since.
type Close struct {
	Month string // such as 2026-12
	// Revision counts the preparations, from 1. An approved one is the last.
	Revision int64
	// Prepared is payrecon's own until a person signs a draft.
	Prepared, Approved Signature
	// Report is the reading that the figures come from, without findings or movements.
	Report      Report
	Figures     []Figure
	Adjustments []Adjustment // oldest first
	// CheckedAt is when the month was last read.
	CheckedAt time.Time
	// PayoutCases were open about the month's payouts when it was frozen.
	PayoutCases []PayoutCase
	// WholeLives marks a close of an earlier release, whose totals, bridge and payouts are those of its run, and not of the month.
	WholeLives bool

	// HasBalances is false in a close of an earlier release, which has none of what follows.
	HasBalances bool
	// Balances are frozen. Latest are those of the last reading, which LateLines lead to.
	Balances, Latest []Balance
	Ties             []TermTie
	LateLines        []LateLine // oldest first
}

// PayoutCase is an open case about a payout. It is stored as JSON.
type PayoutCase struct {
	Keyed
	Case string `json:"case"`
	Kind Kind   `json:"kind"`
}

// PayoutCases picks them from a run's findings.
func PayoutCases(findings []*Finding) (cases []PayoutCase) {
	for _, f := range findings {
		if f.Topic() == PayoutTopic {
			cases = append(cases, PayoutCase{Keyed{f.Provider, f.OrderID()}, f.Case, f.Kind})
		}
	}
	return cases
}

// Signature is blank until it is given.
type Signature struct {
	By string
	At time.Time
	// SignedIn is set when sign-in vouched for the name.
	SignedIn bool
}

// Adjustment is a change to a closed month, with who found it and when.
type Adjustment struct {
	Movement
	Found Signature
}

// IsDraft reports whether no person has yet answered for the figures.
func (c *Close) IsDraft() bool { return c.Prepared.By == SystemActor && c.Approved.By == "" }

// Ref names the month together with the figures that a person saw: 2026-12, or 2026-12.2 once it was prepared again.
func (c *Close) Ref() string {
	if c.Revision > 1 {
		return fmt.Sprintf("%s.%d", c.Month, c.Revision)
	}
	return c.Month
}

// ExactRef is Ref with the revision even if it is the first, so that it never names later figures.
func (c *Close) ExactRef() string { return fmt.Sprintf("%s.%d", c.Month, c.Revision) }

// HasRef reports whether a name is Ref or ExactRef.
func (c *Close) HasRef(ref string) bool { return ref == c.Ref() || ref == c.ExactRef() }
