package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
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

func compareMovements(a, b Movement) int {
	return cmp.Or(cmp.Compare(a.Currency, b.Currency), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID))
}

// netted sorts the movements in place, sums those of one record and line, and drops what comes to nothing.
func netted(movements []Movement) []Movement {
	slices.SortFunc(movements, compareMovements)
	net := movements[:0]
	for _, m := range movements {
		if last := len(net) - 1; last >= 0 && compareMovements(net[last], m) == 0 {
			net[last].Amount, net[last].At = net[last].Amount.Add(m.Amount), later(net[last].At, m.At)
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
	return netted(all)
}

// sums reports whether money that moved at the time counts towards the run's movements.
func (o RunOptions) sums(at time.Time) bool { return o.Movements && o.Window.Contains(at) }

// movements takes from every record that was read the money that moved in the window. The caveats say where that is not sure.
func (s *survey) movements(w Window) (all []Movement, caveats []string) {
	unsure := map[string][]string{}
	add := func(provider, id string, line Line, c Currency, a Amount, at time.Time) {
		if c != "" && !a.IsZero() && w.Contains(at) {
			// An id must read back from JSON as it is, or it would be corrected at every reading.
			all = append(all, Movement{provider, strings.ToValidUTF8(strings.Clone(id), "\uFFFD"), line, Money{c, a}, at.UTC()})
		}
	}
	var g group
	for root := range s.rootsWithout(discarded) {
		s.load(root, &g)
		for _, o := range g.orders {
			add("", o.ID, LineOrdered, o.Currency, o.Collected(), o.CreatedAt)
		}
		for _, p := range append(g.payments, g.renewals...) {
			atOnce := p.Captured
			for _, c := range p.Captures {
				add(p.Provider, p.ID, LineCaptured, p.Currency, c.Amount, c.At)
				atOnce = atOnce.Sub(c.Amount)
			}
			add(p.Provider, p.ID, LineCaptured, p.Currency, atOnce, p.CreatedAt)
			undated := p.Refunded
			for _, r := range p.Refunds {
				if r.Status == Succeeded && !r.At.IsZero() {
					add(p.Provider, p.ID, LineRefunded, p.Currency, r.Amount, r.At)
					undated = undated.Sub(r.Amount)
				}
			}
			add(p.Provider, p.ID, LineRefunded, p.Currency, undated, p.lastChange())
			for _, d := range p.Disputes {
				if d.State == DisputeLost {
					add(p.Provider, p.ID, LineDisputed, p.Currency, d.Amount, cmp.Or(d.At, p.lastChange()))
				}
			}
			var caveat string
			switch {
			case !p.CreatedAt.Before(w.To) || !p.CreatedAt.IsZero() && p.lastChange().Before(w.From):
				continue
			case p.Invalid != "" || p.Unmeasured:
				caveat = "the figures may lack money that could not be read"
			case !undated.IsZero() || slices.ContainsFunc(p.Disputes, func(d Dispute) bool { return d.State == DisputeLost && d.At.IsZero() }):
				caveat = "money that went back has no date, so all of it counts at the payment's last change, which may be in another month"
			default:
				continue
			}
			caveat = p.Provider + ": " + caveat
			unsure[caveat] = append(unsure[caveat], strings.Clone(p.ID))
		}
	}
	for _, p := range s.topics.statements {
		if p.Status == Succeeded {
			add(p.Provider, p.ID, LinePaidOut, p.Currency, p.Amount, p.PaidAt)
			if p.Breakdown != nil {
				add(p.Provider, p.ID, LineFees, p.Currency, p.Breakdown.Fees, p.PaidAt)
			}
		}
	}
	for _, caveat := range slices.Sorted(maps.Keys(unsure)) {
		caveats = append(caveats, caveat+" ("+few(slices.Sorted(slices.Values(unsure[caveat])))+")")
	}
	return netted(all), caveats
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
			last = last + 1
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
}

// Signature is blank until it is given.
type Signature struct {
	By string
	At time.Time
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
