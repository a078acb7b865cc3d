package reconcile

import (
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"
)

var anyAmount = rapid.Custom(func(t *rapid.T) Amount {
	return MinorUnits(rapid.Int64Range(-1e12, 1e12).Draw(t, "units"), rapid.IntRange(0, maxDecimals).Draw(t, "decimals"))
})

func TestAmountAgreesWithDecimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := anyAmount.Draw(t, "a"), anyAmount.Draw(t, "b")
		x, y := decimal.RequireFromString(a.String()), decimal.RequireFromString(b.String())
		if !a.Add(b).Decimal().Equal(x.Add(y)) || !a.Sub(b).Decimal().Equal(x.Sub(y)) || !a.Abs().Decimal().Equal(x.Abs()) {
			t.Fatalf("%s and %s: sum %s, difference %s", a, b, a.Add(b), a.Sub(b))
		}
		if a.Cmp(b) != x.Cmp(y) || a.Exceeds(b) != x.GreaterThan(y) || a.Positive() != x.IsPositive() || a.Negative() != x.IsNegative() {
			t.Fatalf("%s and %s compare wrongly", a, b)
		}
		if back, err := ParseAmount(a.Format(2)); err != nil || back != a {
			t.Fatalf("%s reads back as %s (%v)", a.Format(2), back, err)
		}
	})
}

func TestAmountRefusesWhatItCannotHold(t *testing.T) {
	for _, text := range []string{"", "-", ".", "1,5", "1.2.3", "NaN", "1e999999999", "10000000000000", "0.0000000000000000001", "1e-19"} {
		if a, err := ParseAmount(text); err == nil {
			t.Errorf("%q reads as %s", text, a)
		}
	}
}

func FuzzParseAmount(f *testing.F) {
	for _, seed := range []string{"0", "-19.99", "1.5e3", ".5", "7.", "9999999999999.999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseAmount(text)
		if want, wantErr := decimal.NewFromString(text); err == nil && wantErr == nil && !want.IsZero() && !a.Decimal().Equal(want) {
			t.Fatalf("%q reads as %s", text, a)
		}
	})
}
