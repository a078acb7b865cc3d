package titles

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"payrecon/reconcile"
)

func euros(whole int64) reconcile.Money {
	return reconcile.Money{Currency: "EUR", Amount: reconcile.MinorUnits(whole, 0)}
}

// chosen is for a shop whose orders all cost 100.
func chosen(numbers string, pattern *regexp.Regexp, texts Texts, paid int64) string {
	orders := strings.Fields(numbers)
	index := NewIndex(0)
	for i, number := range orders {
		index.Add(number, i)
	}
	var names []string
	for _, at := range Choose(index.Finder(pattern).Find(texts), euros(paid), func(int) reconcile.Money { return euros(100) }) {
		names = append(names, orders[at])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestTitles(t *testing.T) {
	t.Parallel()
	const prefixed, plain = "ORD-10234 ORD-10235 ORD-10230 ORD-1023 ORD-2026 ORD-000417", "10234 10235 2026 17 950"
	for _, c := range []struct {
		numbers, title string
		paid           int64
		want           string
	}{
		// A full number links whatever the amount.
		{prefixed, "ORD-10234", 90, "ORD-10234"},
		{prefixed, "thanks! ord 10234, Anna", 90, "ORD-10234"},
		{prefixed, "Ord.10234", 90, "ORD-10234"},
		{prefixed, "ORD10234danke", 90, "ORD-10234"},
		{prefixed, "0RD-1O234", 90, "ORD-10234"},
		{prefixed, "ORD-1023O", 90, "ORD-10230"},
		{prefixed, "OR\nD-10234", 90, "ORD-10234"},
		{prefixed, "ORD-417", 90, "ORD-000417"},
		{prefixed, "ORD-10234 ORD-10235", 190, "ORD-10234 ORD-10235"},
		{prefixed, "ORD-10234 flat 10235", 100, "ORD-10234"},
		{plain, "10234", 90, "10234"},
		{plain, "Zamówienie nr 10234", 90, "10234"},
		{plain, "Order #17", 90, "17"},
		{"ZAM/2026/0451 ZAM/2025/0451", "zam 2026 0451", 90, "ZAM/2026/0451"},
		{"K7X2M", "tickets k7x2m", 90, "K7X2M"},
		{"0b9e6f1c-3a52-4c0d-9f41-7d2e8a6b5c10", "0B9E6F1C3A524C0D9F417D2E8A6B5C10", 90, "0b9e6f1c-3a52-4c0d-9f41-7d2e8a6b5c10"},

		// Anything less needs the amount.
		{prefixed, "shoes 10234", 100, "ORD-10234"},
		{prefixed, "shoes 10234", 90, ""},
		{prefixed, "10234", 90, ""},
		{prefixed, "ORD-102\n35", 100, "ORD-10235"},
		{prefixed, "ORD-102 35", 90, ""},
		{prefixed, "BestellungORD-10234", 100, "ORD-10234"},
		{prefixed, "RECORD 10234", 90, ""},
		{prefixed, "ORD-10234, 10235", 200, "ORD-10234 ORD-10235"},
		{prefixed, "10234/10235", 200, "ORD-10234 ORD-10235"},
		{plain, "Anna 10234", 90, ""},
		{"ZAM/2026/0451", "2026/0451", 100, "ZAM/2026/0451"},
		{"MARIA", "from Maria", 90, ""},

		// Two readings, or digits that mean something else.
		{prefixed, "ORD-1023 4", 100, ""},
		{prefixed, "ORD-1023Oplata", 100, "ORD-1023"},
		{prefixed, "10234 or 10235", 100, ""},
		{prefixed, "ORD-102345", 100, ""},
		{prefixed, "ORD-10243", 100, ""},
		{prefixed, "Invoice 10234", 100, ""},
		{prefixed, "FV/10234", 100, ""},
		{prefixed, "RD-10234", 100, ""},
		{prefixed, "FORD-10234", 100, ""},
		{prefixed, "EUR 10234,50", 100, ""},
		{prefixed, "10.23.4", 100, ""},
		{plain, "rent 12.03.2026", 100, ""},
		{plain, "March 2026", 100, ""},
		{plain, "High Street 17", 100, ""},
		{plain, "00-950 Warszawa", 100, ""},
		{plain, "tel 600 102 34", 100, ""},
		{"ZAM/2026/1451 ZAM/2025/1451", "1451", 100, ""},
		{"K7X2M", "AK7X2M9", 100, ""},
		{prefixed, "not for ORD-10234", 100, ""},
		{prefixed, "ORD-10235 statt ORD-10234", 100, "ORD-10235"},
		{plain, "nicht für Bestellung Nr. 10234", 100, ""},
		{prefixed, "ORD-10234-2", 90, ""},
		{prefixed, "ORD-10234B", 90, ""},
		{plain, "gift, 10234 Berlin", 100, ""},
	} {
		if got := chosen(c.numbers, nil, Texts{Title: c.title}, c.paid); got != c.want {
			t.Errorf("%q for %d links %q, want %q", c.title, c.paid, got, c.want)
		}
	}
}

func TestReferencesAndPatterns(t *testing.T) {
	t.Parallel()
	// RF18 5390 0754 7034 is the example of ISO 11649.
	const numbers = "539007547034 ORD-10234 77881"
	for _, c := range []struct {
		texts   Texts
		pattern *regexp.Regexp
		want    string
	}{
		{Texts{CreditorRef: "RF18 5390 0754 7034"}, nil, "539007547034"},
		{Texts{Title: "shoes RF18 5390 0754 7034 Anna"}, nil, "539007547034"},
		{Texts{CreditorRef: "RF19539007547034"}, nil, ""},
		{Texts{CreditorRef: "ORD-10234"}, nil, "ORD-10234"},
		{Texts{EndToEndID: "ORD-10234"}, nil, "ORD-10234"},
		{Texts{Title: "WEB77881"}, nil, ""},
		{Texts{Title: "WEB77881"}, regexp.MustCompile(`WEB(\d+)`), "77881"},
	} {
		if got := chosen(numbers, c.pattern, c.texts, 90); got != c.want {
			t.Errorf("%+v links %q, want %q", c.texts, got, c.want)
		}
	}
	if got := chosen(numbers, nil, Texts{EndToEndID: "77881"}, 100); got != "" {
		t.Errorf("the payer's own reference links %q", got)
	}
}

func TestWhatIsSaidOfANumberQualifiesIt(t *testing.T) {
	t.Parallel()
	index := NewIndex(2)
	index.Add("ORD-10234", 0)
	index.Add("ORD-10235", 1)
	for title, want := range map[string]bool{
		"ORD-10234-2": true, "ORD-10234/2026": true, "ORD-10234B": true, "ord 10234 b": true, "ORD-10234 (2)": true, "ORD-10234bis": true,
		"ORD-10234": false, "ORD-10234, 2 shoes": false, "ORD-10234/ORD-10235": false, "ORD-10234 i ORD-10235": false,
		"ORD-10234.Thanks": false, "order no ORD-10234 notebook": false, "ORD-10234 of 3.11.2026": false,
	} {
		if got := index.Finder(nil).Find(Texts{Title: title})[0].Qualified; got != want {
			t.Errorf("%q is qualified: %v, want %v", title, got, want)
		}
	}
}

func TestUnknownNumbersAreSpeltAsTheShopDoes(t *testing.T) {
	t.Parallel()
	index := NewIndex(1)
	index.Add("ORD-010234", 0)
	for title, want := range map[string]string{
		"ord 17": "ORD-000017", "shoes 9O12": "9O12 ORD-009012", "k7x2m": "K7X2M k7x2m", "ORD-10234, flat 17": "",
	} {
		got := slices.Compact(slices.Sorted(slices.Values(index.Finder(nil).Unknown(title))))
		if strings.Join(got, " ") != want {
			t.Errorf("%q may have %q, want %q", title, got, want)
		}
	}
	for number, want := range map[string]string{"ORD-010234": "10234", "ZAM/2026/1451": "1451", "0950": "950", "K07X2M": "K07X2M"} {
		if got := Core(number); got != want {
			t.Errorf("the core of %s is %s, want %s", number, got, want)
		}
	}
}

func TestMistyped(t *testing.T) {
	t.Parallel()
	index := NewIndex(2)
	index.Add("ORD-10234", 0)
	index.Add("K7X2M", 1)
	for title, want := range map[string][]int{
		"ORD-10243": {0}, "ord 1024": {0}, "102344": {0}, "10934": {0}, "k7y2m": {1}, "ORD-19934": nil,
	} {
		if got := index.Finder(nil).Mistyped(title); !slices.Equal(got, want) {
			t.Errorf("%q is a slip from %v, want %v", title, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("ORD-10234", "Bestellung Nr. 1O2 34 #RF18 5390")
	f.Add("0", "o0Ö\xff#")
	f.Fuzz(func(t *testing.T, number, title string) {
		index := NewIndex(1)
		index.Add(number, 7)
		finder := index.Finder(nil)
		finder.Mistyped(title)
		finder.Unknown(title)
		Core(number)
		for _, m := range finder.Find(Texts{title, title, title}) {
			if m.Order != 7 {
				t.Fatalf("found order %d", m.Order)
			}
		}
	})
}
