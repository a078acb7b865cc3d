package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

type Money struct {
	Currency string
	Amount   decimal.Decimal
}

// Truth is how the two sides of one sale stand, as declared by whoever made them so.
type Truth struct {
	// Kind is the finding that it deserves, or blank.
	Kind string
	// AnyKind lets payrecon choose the kind, where the manual names none. Kind then only names the fault.
	AnyKind bool
	// MayPassFor is a kind that a case may have instead, in a run that is incomplete.
	MayPassFor string
	// InFlight marks money on its way: no case may open, and none has to close.
	InFlight bool
	// Fixable is set while telling the shop again would be right.
	Fixable bool
	// Accepted is set once a person has accepted these amounts, which takes the finding out of the reports.
	Accepted bool
	// Undated marks a change that leaves no timestamp, so that payrecon cannot wait for it to settle.
	Undated bool
	// Grace is how much longer than the settling time payrecon may take to see it.
	Grace time.Duration
	// OutsideTotals marks a subscription or a payout, whose money is in no total.
	OutsideTotals bool
	// Held is the provider's net, and Booked is the shop's.
	Held, Booked Money
}

func (t Truth) is(kind string) bool { return t.Kind == kind || t.AnyKind }

func (t Truth) agrees() bool { return t.Kind == "" && !t.InFlight }

func (t Truth) String() string {
	standing := cmp.Or(t.Kind, "agrees")
	if t.InFlight {
		standing = "in flight"
	}
	return fmt.Sprintf("%s: held %v, booked %v", standing, t.Held, t.Booked)
}

// difference is provider minus shop, in the shop's currency.
func (t Truth) difference() decimal.Decimal {
	if t.Held.Currency != t.Booked.Currency {
		return t.Booked.Amount.Neg()
	}
	return t.Held.Amount.Sub(t.Booked.Amount)
}

type phase struct {
	Truth
	from, until time.Time
	// kindSince is when the unbroken series of phases of this kind began.
	kindSince time.Time
}

var forever = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// History is all that was ever true of one sale.
type History struct {
	// Sources are those without which it cannot be judged.
	Sources []string

	name    string
	phases  []phase
	faults  []*Fault
	resends []time.Time
}

// Fault is a disagreement that lasts until payrecon has found it.
type Fault struct {
	Kind    string
	anyKind bool
	// Found is closed once the store has a case of the kind for the sale.
	Found chan struct{}
	Case  string
}

// Set records what is true from now on.
func (h *History) Set(truth Truth) {
	now := time.Now()
	next := phase{truth, now, forever, now}
	if len(h.phases) > 0 {
		last := h.current()
		last.until = now
		if last.Kind == truth.Kind {
			next.kindSince = last.kindSince
		}
	}
	h.phases = append(h.phases, next)
}

// Plant is Set for a fault that must be found before the simulation ends.
func (h *History) Plant(truth Truth) *Fault {
	h.Set(truth)
	fault := &Fault{Kind: truth.Kind, anyKind: truth.AnyKind, Found: make(chan struct{})}
	h.faults = append(h.faults, fault)
	return fault
}

func (h *History) current() *phase { return &h.phases[len(h.phases)-1] }

// ever reports whether something held at any moment after the given one.
func (h *History) ever(after time.Time, holds func(phase) bool) bool {
	return slices.ContainsFunc(h.phases, func(p phase) bool { return p.until.After(after) && holds(p) })
}

// steady returns the truth if it has stood so long that a run which began at the given time must know it.
func (h *History) steady(runStart time.Time) (truth Truth, ok bool) {
	if len(h.phases) == 0 {
		return truth, false
	}
	p := h.current()
	return p.Truth, !p.InFlight && runStart.Sub(p.from) > settle+p.Grace+rounding
}

// deserves reports whether a finding of the kind was ever due after the given moment.
func (h *History) deserves(kind string, after time.Time) bool {
	return h.ever(after, func(p phase) bool {
		lasted := min(p.until.Sub(p.kindSince), time.Since(p.kindSince))
		return (p.is(kind) || p.MayPassFor == kind) && (p.Undated || lasted > settle-rounding)
	})
}

func (h *History) String() string {
	var text strings.Builder
	text.WriteString(h.name)
	for _, p := range h.phases {
		fmt.Fprintf(&text, "\n  %s %v", stamp(p.from), p.Truth)
	}
	for _, at := range h.resends {
		fmt.Fprintf(&text, "\n  %s a fix arrived", stamp(at))
	}
	return text.String()
}

func stamp(t time.Time) string { return t.UTC().Format("Jan 02 15:04:05.000") }
