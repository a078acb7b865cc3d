package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

// spec is a row as it is written.
type spec struct {
	Name          string               `yaml:"name"`
	Kind          []reconcile.Kind     `yaml:"kind"`
	Provider      []string             `yaml:"provider"`
	Currency      []reconcile.Currency `yaml:"currency"`
	Method        []string             `yaml:"method"`
	OrderStatus   []reconcile.Status   `yaml:"order_status"`
	PaymentStatus []reconcile.Status   `yaml:"payment_status"`
	MaxDifference *limit               `yaml:"max_difference"`
	MaxAmount     *limit               `yaml:"max_amount"`
	MinAge        time.Duration        `yaml:"min_age"`
	MaxAge        *time.Duration       `yaml:"max_age"`
	Action        reconcile.Action     `yaml:"action"`
	Severity      reconcile.Severity   `yaml:"severity"`
	Teams         []string             `yaml:"teams"`
}

// limit is the largest amount that a row matches.
type limit struct{ reconcile.Amount }

func (l *limit) UnmarshalText(text []byte) error {
	if err := l.Amount.UnmarshalText(text); err != nil {
		return fmt.Errorf("%w; write it like 1250.50, with a point and no currency sign or grouping", err)
	}
	if l.Negative() {
		return fmt.Errorf("%s is negative; a limit covers both directions, so leave out the minus", l)
	}
	return nil
}

func (s *spec) limitsMoney() bool { return s.MaxDifference != nil || s.MaxAmount != nil }

// nationalOnly reports whether the row has a limit but no currency. Such a limit must not reach coins:
// 0.01 is small change in every national currency, and hundreds of euros in BTC.
func (s *spec) nationalOnly() bool { return s.limitsMoney() && s.Currency == nil }

func national(c reconcile.Currency) bool { return c != "" && c.Decimals() <= 3 }
func coin(c reconcile.Currency) bool     { return !national(c) }

type rule struct {
	spec
	origin     string
	kinds      []reconcile.Kind // those it can match, whether or not it names any
	conditions []condition
}

type condition struct {
	subject, wanted string
	holds           func(reconcile.Mismatch) bool
	actual          func(reconcile.Mismatch) string
}

func (c *condition) reason(m reconcile.Mismatch) string {
	return fmt.Sprintf("%s is %s; the rule needs %s", c.subject, cmp.Or(c.actual(m), "unknown"), c.wanted)
}

// unmet returns the first condition that does not hold, or nil if the rule matches.
func (r *rule) unmet(m reconcile.Mismatch) *condition {
	for i := range r.conditions {
		if c := &r.conditions[i]; !c.holds(m) {
			return c
		}
	}
	return nil
}

func (r *rule) row() Row {
	row := Row{Name: r.Name, Origin: r.origin, Action: r.Action, Severity: r.Severity, Teams: slices.Clone(r.Teams)}
	for _, c := range r.conditions {
		row.Conditions = append(row.Conditions, c.subject+" is "+c.wanted)
	}
	return row
}

func compile(s spec, origin string) *rule {
	r := &rule{spec: s, origin: origin, kinds: s.Kind}
	var spared []reconcile.Kind
	if s.Kind == nil {
		for _, kind := range reconcile.Kinds {
			if s.spares(kind) {
				spared = append(spared, kind)
			} else {
				r.kinds = append(r.kinds, kind)
			}
		}
	}
	oneOf(r, "kind", r.kinds, func(m reconcile.Mismatch) reconcile.Kind { return m.Kind })
	if spared != nil {
		r.conditions[0].wanted = "any but " + either(spared)
	} else if s.Kind == nil {
		r.conditions[0].wanted = "any"
	}
	oneOf(r, "provider", s.Provider, func(m reconcile.Mismatch) string { return m.Provider })
	oneOf(r, "currency", s.Currency, func(m reconcile.Mismatch) reconcile.Currency { return m.Currency })
	oneOf(r, "method", s.Method, func(m reconcile.Mismatch) string { return m.Method })
	oneOf(r, "order status", s.OrderStatus, func(m reconcile.Mismatch) reconcile.Status { return m.OrderStatus })
	oneOf(r, "payment status", s.PaymentStatus, func(m reconcile.Mismatch) reconcile.Status { return m.PaymentStatus })
	r.requireMoney()
	r.requireAge()
	return r
}

// spares reports whether a row that names no kind leaves this one alone.
func (s *spec) spares(kind reconcile.Kind) bool {
	if s.Action == reconcile.Ignore {
		// The difference of a reference_mismatch is always zero, so any tolerance would hide them all.
		if moneyIsUnreliable(kind) || kind == reconcile.ReferenceMismatch && s.MaxDifference != nil {
			return true
		}
	}
	key, _ := s.impossibleFor(kind)
	return key != ""
}

func (r *rule) require(subject, wanted string, holds func(reconcile.Mismatch) bool, actual func(reconcile.Mismatch) string) {
	r.conditions = append(r.conditions, condition{subject, wanted, holds, actual})
}

func oneOf[T comparable](r *rule, subject string, values []T, field func(reconcile.Mismatch) T) {
	if values != nil {
		r.require(subject, either(values),
			func(m reconcile.Mismatch) bool { return slices.Contains(values, field(m)) },
			func(m reconcile.Mismatch) string { return fmt.Sprint(field(m)) })
	}
}

func (r *rule) requireMoney() {
	if r.nationalOnly() {
		r.require("currency", "a national one (not a coin)",
			func(m reconcile.Mismatch) bool { return national(m.Currency) },
			func(m reconcile.Mismatch) string { return string(m.Currency) })
	}
	if most := r.MaxDifference; most != nil {
		r.require("difference", "at most "+most.String(),
			func(m reconcile.Mismatch) bool { return m.Measured && !m.Difference.Abs().Exceeds(most.Amount) },
			func(m reconcile.Mismatch) string {
				if !m.Measured {
					return "not measured"
				}
				return m.Currency.Format(m.Difference)
			})
	}
	if most := r.MaxAmount; most != nil {
		r.require("amount", "at most "+most.String(),
			func(m reconcile.Mismatch) bool { return !m.Amount.Abs().Exceeds(most.Amount) },
			func(m reconcile.Mismatch) string { return m.Currency.Format(m.Amount) })
	}
}

// Ages are half-open, so that max_age: 7d and min_age: 7d split all findings between them.
func (r *rule) requireAge() {
	age := func(m reconcile.Mismatch) string { return duration.Format(m.Age) }
	if r.MinAge > 0 {
		r.require("age", "at least "+duration.Format(r.MinAge), func(m reconcile.Mismatch) bool { return m.Age >= r.MinAge }, age)
	}
	if r.MaxAge != nil {
		r.require("age", "under "+duration.Format(*r.MaxAge), func(m reconcile.Mismatch) bool { return m.Age < *r.MaxAge }, age)
	}
}

// either writes "a, b or c".
func either[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}
