package statement

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
)

func TestAmountSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"10": "10", ".11": "0.11", "0,500": "0.5", "1234.567": "1234.567", "1,234,567": "1234567", "1.234,5": "1234.5",
		"1\u00a0234,500": "1234.5", "1'234.50": "1234.5", "12,34,567.00": "1234567", "+5": "5", "(5.10)": "-5.1", "5.10-": "-5.1",
		"\u22125": "-5", "1.999E+1": "19.99", "1,5e-3": "0.0015", "0.123456789012345678": "0.123456789012345678",
		"": "", ".": "", "-": "", "1.2.3": "", "12,34.5": "", "1,234.5.6": "", "1.234,567.8": "", "12 50": "", "0,123,456": "",
		"--5": "", "NaN": "", "1e999999999": "", "12345678901234": "", "5 EUR": "",
	} {
		var r numberReader
		got, err := r.read(text, 0)
		if (err != nil) != (want == "") || err == nil && (got.String() != want || r.mark.assumed != undecided) {
			t.Errorf("%q: got %s, %v, assuming %d; want %q", text, got, err, r.mark.assumed, want)
		}
	}
}

func TestMinorUnits(t *testing.T) {
	for text, want := range map[string]string{"5": "0.05", "-1999": "-19.99", "1 999": "19.99", "1999.00": "19.99", "19.99": ""} {
		got, err := new(numberReader).read(text, 2)
		if (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %s, %v; want %q", text, got, err, want)
		}
	}
}

func TestAnAmountIsReadRightOrFoundAmbiguous(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := strconv.Itoa(rapid.IntRange(0, 1e12).Draw(t, "whole"))
		fraction := rapid.StringMatching(`[0-9]{0,5}`).Draw(t, "fraction")
		style := rapid.SampledFrom([][2]string{{"", "."}, {",", "."}, {"'", "."}, {"", ","}, {".", ","}, {"\u202f", ","}}).Draw(t, "style")
		sign := rapid.SampledFrom([]string{"%s", "-%s", "(%s)", "%s-"}).Draw(t, "sign")
		want, _ := reconcile.ParseAmount(whole + "." + fraction)
		if sign != "%s" {
			want = want.Neg()
		}
		for i := len(whole) - 3; i > 0; i -= 3 {
			whole = whole[:i] + style[0] + whole[i:]
		}
		text, mark := fmt.Sprintf(sign, strings.TrimSuffix(whole+style[1]+fraction, style[1])), markSide(style[1][0])

		for _, r := range []*numberReader{{}, {mark: choice{fixed: mark}}} {
			got, err := r.read(text, 0)
			if _, decided := r.mark.verdict(); err != nil || decided && got != want || r.mark.proven[first+second-mark] {
				t.Fatalf("%q: got %s, %v, %+v; want %s", text, got, err, r.mark, want)
			}
		}
	})
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"19.99", "1,234", "(1 234,50)", "1.5e3", "5."} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, shift uint8) {
		var quick, thorough numberReader
		got, err := quick.read(text, int(shift%19))
		want, wantErr := thorough.readAny(text, int(shift%19))
		if (err == nil) != (wantErr == nil) || err == nil && (got != want || quick.mark != thorough.mark) {
			t.Fatalf("the quick path gives %s, %v; the other %s, %v", got, err, want, wantErr)
		}
		significant := func(s string) string {
			return strings.Trim(strings.Map(func(c rune) rune {
				if c < '0' || c > '9' {
					return -1
				}
				return c
			}, s), "0")
		}
		if err == nil && !strings.ContainsAny(text, "eE") && significant(got.String()) != significant(text) {
			t.Fatalf("%s has other digits", got)
		}
	})
}
