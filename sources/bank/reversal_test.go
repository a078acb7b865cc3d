package bank

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/reconcile"
)

func TestAReversalGoesByTheNameBeforeTheAmount(t *testing.T) {
	t.Parallel()
	const bernds, annas = "B000000001", "B000000002"
	for name, undoes := range map[string]string{
		"Bernd Lang":  bernds,
		"LANG, BERND": bernds,
		"Anna Kurz":   annas,
		"A. Kurz":     annas,
		"":            annas,
		"Anna Lang":   "",
		"Sparkasse":   "",
	} {
		for _, sign := range []int64{1, -1} {
			var account fakebank.Account
			account.Book(fakebank.Line{At: march(2), AmountMinor: sign * 4990, Name: "Bernd Lang", Title: "order 1042"})
			account.Book(fakebank.Line{At: march(17), AmountMinor: sign * 4990, Name: "Anna Kurz", Title: "order 1043"})
			account.Book(fakebank.Line{At: march(20), AmountMinor: -sign * 4990, Name: name, Title: "Rueckruf", Reversal: true})
			f := newFolder(t)
			f.save("a", account.Statement(march(2), march(18)).Camt053())
			f.run(march(19))
			f.save("b", account.Statement(march(19), march(20)).Camt053())
			listed := f.run(march(21)).Lines
			equal(t, name, listed[len(listed)-1].Reverses, undoes)
			if undoes != "" {
				equal(t, name+": it is found with what it undoes", brief(f.find(reconcile.BankQuery{IDs: []string{undoes}}).Lines), brief(listed))
			}
		}
	}
}

func TestAReversalsOnlyPartyIsReadInEitherRole(t *testing.T) {
	t.Parallel()
	var account fakebank.Account
	account.Book(fakebank.Line{At: march(2), AmountMinor: -4990, Name: "Bernd Lang", Title: "Rueckruf", Reversal: true})
	asDebtor := string(account.Statement(march(2), march(2)).Camt053())
	for _, text := range []string{asDebtor, strings.ReplaceAll(asDebtor, "Dbtr", "Cdtr")} {
		f := newFolder(t)
		f.save("a", []byte(text))
		equal(t, "the party", f.run(march(3)).Lines[0].Counterparty, "Bernd Lang")
	}
}
