package orders

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

func TestAmountsInEachUnit(t *testing.T) {
	inEachDialect(t, oneRowSchema, func(t *testing.T, f fixture) {
		for _, c := range []struct{ unit, currency, value, want string }{
			{"", "EUR", "1999", "1999"},
			{"major", "EUR", "'19.995'", "19.995"},
			{"minor", "EUR", "1999", "19.99"},
			{"minor", "EUR", "'1999.5'", "19.995"},
			{"minor", "JPY", "1999", "1999"},
			{"minor", "KWD", "CAST(1999 AS numeric)", "1.999"},
			{"minor", "ETH", "'12345678901234567890123'", "12345.678901234567890123"},
			{"minor", "ETH", "1500000000000000000", "1.5"},
			{"minor", "EUR", "CAST(1998.9999999 AS float)", "19.99"},
			{"hundredths", "JPY", "199900", "1999"},
			{"hundredths", "JPY", "CAST(199950 AS float)", "2000"},
			{"major", "EUR", "CAST(0.1 AS float) + 0.2", "0.3"},
			{"major", "EUR", "CAST(1.005 AS float)", "1.01"},
			{"major", "EUR", "CAST(-1e-12 AS float)", "0"},
			{"major", "JPY", "CAST(1099.9 AS float)", "1100"},
			{"major", "ETH", "CAST(0.1 AS float) + 0.2", "0.3"},
			{"major", "BTC", "CAST(0.123456789012 AS float)", "0.123456789012"},
			{"major", "ETH", "CAST(1e-5 AS float) / 3", "0.000003333333333333"},
		} {
			if f.Dialect == database.MySQL {
				c.value = strings.NewReplacer("numeric", "decimal", "float", "double").Replace(c.value)
			}
			o := onlyOrder(t, f, Settings{AmountUnit: c.unit}, c.value+" AS amount", c.value+" AS refunded", "'"+c.currency+"' AS currency")
			if o.Amount.String() != c.want || o.Refunded != o.Amount || o.Invalid != "" {
				t.Errorf("%+v: got %+v", c, o)
			}
		}
	})
}

func TestAPriceReadsTheSameHoweverItIsHeld(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		decimals := []int{0, 2, 3, 8}[random.IntN(4)]
		minor := random.Int64N(int64(math.Pow10(1 + random.IntN(13))))
		want := reconcile.MinorUnits(minor, decimals)
		check := func(got reconcile.Amount, err error) {
			t.Helper()
			if got != want || err != nil {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
		}
		inMajor, inMinor := scale{decimals, 0}, scale{decimals, decimals}
		noisy := math.Nextafter(float64(minor)/math.Pow10(decimals), math.Inf(random.IntN(2)-1))
		check(inMajor.float(noisy))
		check(inMajor.text(want.Format(decimals)))
		check(inMinor.integer(minor))
		check(inMinor.float(float64(minor)))
		check(inMinor.text(strconv.FormatInt(minor, 10) + ".00"))
	}
}
