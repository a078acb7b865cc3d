package reconcile

import "testing"

func TestAnIDResemblesItsLooserForms(t *testing.T) {
	for typed, want := range map[string]bool{
		"so-0101159": true, "SO101159": true, "101159": true, "so 101159": true,
		"1159": false, "SO": false, "RE-101159": false, "X-SO-101159": false, "-": false,
	} {
		if got := Resembles(typed, "SO-0101159"); got != want {
			t.Errorf("%q: %v, want %v", typed, got, want)
		}
	}
}

func TestSizeRanksAcrossCurrencies(t *testing.T) {
	ascending := []Money{
		{"IDR", MinorUnits(50_000, 0)}, {"JPY", MinorUnits(1200, 0)}, {"BTC", MinorUnits(1, 3)}, {"EUR", MinorUnits(44890, 2)},
		{"EUR", MinorUnits(44891, 2)}, {"JPY", MinorUnits(1_000_000, 0)}, {"EUR", MinorUnits(1e16, 0)},
	}
	for i := range ascending[1:] {
		if a, b := ascending[i], ascending[i+1]; a.Size() >= b.Size() {
			t.Errorf("%s ranks at or above %s", a, b)
		}
	}
}
