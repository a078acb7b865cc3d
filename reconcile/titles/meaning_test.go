package titles

import (
	"regexp"
	"testing"
)

func TestWhichTitlesSpeakOfARefund(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]bool{
		"Refund": true, "SEPA Recall": true, "Rückerstattung Schuhe": true, "RUECKUEBERWEISUNG": true, "Erstattung Versandkosten": true, "zwrot za buty": true,
		"": false, "rent": false, "Tax return 2026": false, "Reisekostenerstattung": false, "Erstattung Auslagen": false,
		"Rückzahlung Darlehen": false, "zwrot kosztów delegacji": false, "Refund of travel expenses": false,
	} {
		if got := SpeaksOfRefund(title); got != want {
			t.Errorf("%q speaks of a refund: %v, want %v", title, got, want)
		}
	}
}

func TestWhichTitlesArePlain(t *testing.T) {
	t.Parallel()
	index := NewIndex(2)
	index.Add("ORD-10234", 0)
	index.Add("ORD-10235", 1)
	finder := index.Finder(regexp.MustCompile(`(?i)invoice (\d+)`))
	for texts, want := range map[Texts]bool{
		{Title: "ORD-10234"}: true, {Title: "ord 1O234 and 10235, thanks"}: true, {Title: "Bestellung Nr. ORD-10234 vom 3.11.2026"}: true,
		{Title: "NOWAK ANNA zapłata za zamówienie ORD-10234"}: true, {Title: "Invoice 10234"}: true,
		{CreditorRef: "ORD-10234", EndToEndID: "XKQ-77"}: true,

		{Title: "Erstattung Versandschaden ORD-10234"}: false, {Title: "same as ORD-10234"}: false, {Title: "Gutschein fuer ORD-10234"}: false,
		{Title: "Bestellstorno ORD-10234"}: false, {Title: "ORD-10234 was cancelled"}: false, {Title: "this is not meant for ORD-10234"}: false,
		{Title: "GutscheinORD-10234"}: false, {Title: "Gutschein", CreditorRef: "ORD-10234"}: false, {EndToEndID: "CLAIM ORD-10234"}: false,
	} {
		if got := finder.IsPlain(texts, "Anna Nowak"); got != want {
			t.Errorf("%+v is plain: %v, want %v", texts, got, want)
		}
	}
	if title := "Gutschein ORD-10234"; finder.IsPlain(Texts{Title: title}, title) {
		t.Error("a title is taken for its sender's name")
	}
}
