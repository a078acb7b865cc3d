package reconcile

import (
	"cmp"
	"time"

	"payrecon/reconcile/internal/times"
)

// Asked is what the rule table was told of a finding beyond its other fields, and the table's own answer before any
// guard. It holds a time instead of an age, so that it stays the same from run to run. Every case stores it as JSON.
type Asked struct {
	Method        string `json:"m,omitempty"`
	OrderStatus   Status `json:"o,omitzero"`
	PaymentStatus Status `json:"p,omitzero"`
	Unmeasured    bool   `json:"u,omitzero"`
	Amount        Amount `json:"a,omitzero"`
	Since         int64  `json:"t"` // seconds since 1970
	Answer        Action `json:"r"`
}

// Mismatch is the question about the finding at a time.
func (f *Finding) Mismatch(at time.Time) Mismatch {
	a := f.Asked
	return Mismatch{
		Kind: f.Kind, Provider: f.Provider, Currency: f.Currency, Method: a.Method, OrderStatus: a.OrderStatus, PaymentStatus: a.PaymentStatus,
		Difference: f.AtRisk, Measured: !a.Unmeasured, Amount: a.Amount, Age: max(at.Sub(time.Unix(a.Since, 0)), 0),
	}
}

// Classify asks the rule table about a finding whose age counts from since. Without that time it has no age.
func (f *Finding) Classify(rules Classifier, asked Asked, since, now time.Time) {
	f.Asked = asked
	f.Asked.Unmeasured = f.Unmeasured || asked.Unmeasured || len(f.Elsewhere) > 0
	f.Asked.Since = cmp.Or(since, times.Never).Unix()
	f.Decision = rules.Classify(f.Mismatch(now))
	f.Asked.Answer = f.Action
}
