package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

const (
	maxDecimals  = 18
	attosPerUnit = 1e18
	// No payment has more digits before the point, and the bound keeps sums far from overflow.
	maxWholeDigits = 13
	maxSumDigits   = 17
)

var powersOfTen = [maxDecimals + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

var (
	errNotANumber = errors.New("not a number")
	errTooLarge   = fmt.Errorf("more than %d digits before the decimal point", maxWholeDigits)
	errTooFine    = fmt.Errorf("more than %d decimals", maxDecimals)
)

// Amount is an exact sum in major units with up to 18 decimals. It holds no pointer, so == compares values.
type Amount struct {
	whole int64 // rounded towards minus infinity
	attos int64 // 0 <= attos < attosPerUnit
}

// MinorUnits is the amount of n units of 10^-decimals: MinorUnits(1999, 2) is 19.99.
func MinorUnits(n int64, decimals int) Amount {
	if n < 0 {
		return MinorUnits(-(n + 1), decimals).Add(MinorUnits(1, decimals)).Neg()
	}
	unit := powersOfTen[decimals]
	return Amount{n / unit, n % unit * powersOfTen[maxDecimals-decimals]}
}

// ParseAmount reads a number with a decimal point and no grouping, such as -19.99 or 1.5e3.
func ParseAmount(text string) (Amount, error) { return parseAmount(text, maxWholeDigits) }

func parseAmount(text string, wholeDigits int) (Amount, error) {
	digits, negative := strings.CutPrefix(text, "-")
	var a Amount
	i := 0
	for ; i < len(digits) && digits[i]-'0' <= 9; i++ {
		a.whole = a.whole*10 + int64(digits[i]-'0')
		if a.whole >= powersOfTen[wholeDigits] {
			return Amount{}, errTooLarge
		}
	}
	seen := i
	if i < len(digits) && digits[i] == '.' {
		place := maxDecimals
		for i++; i < len(digits) && digits[i]-'0' <= 9; i++ {
			seen++
			place--
			if place >= 0 {
				a.attos += int64(digits[i]-'0') * powersOfTen[place]
			} else if digits[i] != '0' {
				return Amount{}, errTooFine
			}
		}
	}
	switch {
	case seen == 0:
		return Amount{}, errNotANumber
	case i < len(digits):
		return parseExponent(text)
	case negative:
		return a.Neg(), nil
	}
	return a, nil
}

func parseExponent(text string) (Amount, error) {
	d, err := decimal.NewFromString(text)
	if err != nil || !strings.ContainsAny(text, "eE") {
		return Amount{}, errNotANumber
	}
	return FromDecimal(d)
}

// FromDecimal refuses a value that an Amount cannot hold exactly.
func FromDecimal(d decimal.Decimal) (Amount, error) {
	// Writing out 1e999999999 would take a gigabyte.
	switch {
	case d.IsZero():
		return Amount{}, nil
	case d.Exponent() > maxWholeDigits:
		return Amount{}, errTooLarge
	case int(d.Exponent()) < -maxDecimals-d.NumDigits():
		return Amount{}, errTooFine
	}
	return ParseAmount(d.String())
}

// Decimal is for the rare arithmetic that goes beyond adding.
func (a Amount) Decimal() decimal.Decimal {
	return decimal.New(a.whole, 0).Add(decimal.New(a.attos, -maxDecimals))
}

func (a Amount) Add(b Amount) Amount {
	sum := Amount{a.whole + b.whole, a.attos + b.attos}
	if sum.attos >= attosPerUnit {
		return Amount{sum.whole + 1, sum.attos - attosPerUnit}
	}
	return sum
}

func (a Amount) Neg() Amount {
	if a.attos == 0 {
		return Amount{-a.whole, 0}
	}
	return Amount{-a.whole - 1, attosPerUnit - a.attos}
}

func (a Amount) Abs() Amount {
	if a.Negative() {
		return a.Neg()
	}
	return a
}

func (a Amount) Sub(b Amount) Amount { return a.Add(b.Neg()) }
func (a Amount) Cmp(b Amount) int {
	return cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.attos, b.attos))
}
func (a Amount) Exceeds(b Amount) bool {
	return a.whole > b.whole || a.whole == b.whole && a.attos > b.attos
}
func (a Amount) IsZero() bool   { return a == Amount{} }
func (a Amount) Negative() bool { return a.whole < 0 }
func (a Amount) Positive() bool { return a.Exceeds(Amount{}) }

// Format writes at least the given decimals, and more rather than round.
func (a Amount) Format(decimals int) string { return string(a.format(make([]byte, 0, 48), decimals)) }

func (a Amount) format(text []byte, decimals int) []byte {
	if a.Negative() {
		text = append(text, '-')
		a = a.Neg()
	}
	text = strconv.AppendInt(text, a.whole, 10)
	point := len(text)
	// The added unit pads the fraction with zeros, and its digit gives way to the point.
	if fraction := a.attos + attosPerUnit; decimals <= 2 && fraction%attosPerCent == 0 {
		text = strconv.AppendInt(text, fraction/attosPerCent, 10)
	} else {
		text = strconv.AppendInt(text, fraction, 10)
	}
	text[point] = '.'
	for len(text) > point+1+decimals && text[len(text)-1] == '0' {
		text = text[:len(text)-1]
	}
	if len(text) == point+1 {
		text = text[:point]
	}
	return text
}

func (a Amount) String() string                         { return a.Format(0) }
func (a Amount) MarshalText() ([]byte, error)           { return a.AppendText(nil) }
func (a Amount) AppendText(text []byte) ([]byte, error) { return a.format(text, 0), nil }

// UnmarshalText also reads sums, which may be larger than any one amount.
func (a *Amount) UnmarshalText(text []byte) (err error) {
	if *a, err = parseAmount(string(text), maxSumDigits); err != nil {
		return fmt.Errorf("amount %q: %w", text, err)
	}
	return nil
}

func (a Amount) Min(b Amount) Amount {
	if a.Exceeds(b) {
		return b
	}
	return a
}

// Above is how far a is above b, or zero.
func (a Amount) Above(b Amount) Amount { return a.Sub(a.Min(b)) }
