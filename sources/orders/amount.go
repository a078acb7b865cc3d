package orders

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"payrecon/reconcile"
)

// unit gives the places by which the point of a shop's amount moves left, for a currency with the given decimals.
type unit func(decimals int) (shift int)

var units = map[string]unit{
	"":           func(int) int { return 0 },
	"major":      func(int) int { return 0 },
	"minor":      func(decimals int) int { return decimals },
	"hundredths": func(int) int { return 2 },
}

const (
	// A count of units below this is an amount that any currency can have.
	plainLimit = 1e13
	// Only coins have more decimals.
	maxFiatDecimals = 4
	maxCoinDecimals = 18
	// floatDigits is how many significant digits of a float are exact.
	floatDigits = 15
)

var errNotANumber = errors.New("not a number")

// scale reads the amounts of one currency.
type scale struct{ decimals, shift int }

func (s scale) text(text string) (reconcile.Amount, error) {
	text = strings.TrimSpace(text)
	if s.shift == 0 {
		return reconcile.ParseAmount(text)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return s.integer(n)
	}
	d, err := decimal.NewFromString(text)
	if err != nil {
		return reconcile.Amount{}, errNotANumber
	}
	return reconcile.FromDecimal(d.Shift(int32(-s.shift)))
}

func (s scale) integer(n int64) (reconcile.Amount, error) {
	if 0 <= n && n < plainLimit {
		return reconcile.MinorUnits(n, s.shift), nil
	}
	return reconcile.FromDecimal(decimal.New(n, int32(-s.shift)))
}

func (s scale) float(f float64) (reconcile.Amount, error) {
	places := s.decimals
	if places > maxFiatDecimals {
		places = maxCoinDecimals
	} else if minor := f * math.Pow10(places-s.shift); 0 <= minor && minor < plainLimit && math.Abs(minor-math.Round(minor)) < 0.25 {
		// Far from a half, the float's error cannot change the rounding.
		return reconcile.MinorUnits(int64(math.Round(minor)), places), nil
	}
	d, err := decimal.NewFromString(strconv.FormatFloat(f, 'e', floatDigits-1, 64))
	if err != nil {
		return reconcile.Amount{}, errNotANumber
	}
	return reconcile.FromDecimal(d.Shift(int32(-s.shift)).Round(int32(places)))
}
