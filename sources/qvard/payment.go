package qvard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"payrecon/reconcile"
)

// scalar is a JSON string or number as it was written. Qvard publishes no types, and a float would lose digits.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

type wirePayment struct {
	ID         scalar `json:"id"`
	Status     scalar `json:"status"`
	Price      scalar `json:"price"`
	Currency   scalar `json:"currency"`
	PaidAmount scalar `json:"paidAmount"`
	Token      scalar `json:"token"`
	CreatedAt  scalar `json:"createdAt"`
	PaidAt     scalar `json:"paidAt"`
}

var statuses = map[scalar]reconcile.Status{
	"wait": reconcile.Created, "partial": reconcile.Underpaid, "completed": reconcile.Succeeded, "rejected": reconcile.Failed,
}

func (w *wirePayment) payment(unit Unit) *reconcile.Payment {
	p := &reconcile.Payment{Status: statuses[w.Status], RawStatus: string(w.Status), Method: "crypto"}
	if p.Status == reconcile.Unknown {
		p.Invalid = fmt.Sprintf("status %.60q: not a known status", w.Status)
	}
	p.Currency = read(p, "currency", w.Currency, reconcile.ParseCurrency)
	p.Amount = read(p, "price", w.Price, parseAmount)
	p.CreatedAt = read(p, "createdAt", w.CreatedAt, parseTime)
	p.ChangedAt = cmp.Or(read(p, "paidAt", w.PaidAt, parseTime), p.CreatedAt)
	paid := read(p, "paidAmount", cmp.Or(w.PaidAmount, "0"), parseAmount)
	measured := unit == InCurrency || strings.EqualFold(string(w.Token), string(p.Currency))

	switch {
	case p.Status == reconcile.Succeeded:
		// Qvard has accepted it as the price. A smaller paidAmount may only be net of fees.
		p.Captured = p.Amount
		if measured && paid.Exceeds(p.Amount) {
			p.Captured = paid
		}
	case p.Status == reconcile.Created && paid.Positive():
		p.Status = reconcile.Pending
	case p.Status == reconcile.Underpaid, p.Status == reconcile.Failed && paid.Positive():
		// What arrived is still held once the invoice is rejected.
		p.Status = reconcile.Underpaid
		p.Unmeasured = !measured || paid.IsZero()
		if !p.Unmeasured {
			p.Captured = paid
		}
	}
	return p
}

// read makes the payment invalid if it cannot parse the value. Only the first reason is kept.
func read[T any](p *reconcile.Payment, field string, value scalar, parse func(string) (T, error)) T {
	parsed, err := parse(string(value))
	if err != nil && p.Invalid == "" {
		p.Invalid = fmt.Sprintf("%s %.60q: %v", field, value, err)
	}
	return parsed
}

// parseAmount takes exponents, which is how JSON encoders write small amounts of a coin.
func parseAmount(text string) (reconcile.Amount, error) {
	const maxExponent = 100
	d, err := decimal.NewFromString(text)
	if err != nil || d.IsNegative() || d.Exponent() > maxExponent || d.Exponent() < -maxExponent {
		return reconcile.Amount{}, errors.New("not an amount")
	}
	return reconcile.FromDecimal(d)
}

func parseTime(text string) (time.Time, error) {
	const firstMilliseconds = 1e11 // as seconds, the year 5138
	number, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	switch {
	case err != nil:
	case number == 0:
		return time.Time{}, nil
	case number < firstMilliseconds:
		return time.Unix(number, 0).UTC(), nil
	default:
		return time.UnixMilli(number).UTC(), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.New("not an ISO 8601 or Unix time")
}
