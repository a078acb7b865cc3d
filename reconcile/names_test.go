package reconcile

import "testing"

func TestTheSpellingsOfANameFoldAlike(t *testing.T) {
	t.Parallel()
	seen := map[string]string{}
	for _, spellings := range [][]string{
		{"Jürgen Müller", "JUERGEN MUELLER", "JURGEN MULLER", "MUELLER, JUERGEN", "Herr Dr. Ju\u0308rgen Mu\u0308ller"},
		{"John Smith", "MR JOHN A SMITH", "Smith John", "ZELLE FROM JOHN SMITH 4471", "Online transfer to John Smith"},
		{"Łukasz Wójcik", "LUKASZ WOJCIK"},
		{"Søren Ågård", "SOEREN AAGAARD", "SOREN AGARD"},
		{"Zoë O'Neill-Groß", "ZOE ONEILL GROSS"},
		{"J. Smith", "SMITH J"},
		{"K. Smith"}, {"Jane Smith"}, {"Иван Петров", "ПЕТРОВ ИВАН"}, {"3M"}, {"Deutsche Bank"},
		{"", "ONLINE TRANSFER", "Deposit", "INTERAC E-TRANSFER 4471", "ACH CREDIT", "SEPA-Überweisung", "PRZELEW PRZYCHODZĄCY", "VIREMENT REÇU"},
	} {
		want := FoldName(spellings[0])
		if other, taken := seen[want]; taken {
			t.Errorf("%q is taken for %q", spellings[0], other)
		}
		seen[want] = spellings[0]
		for _, name := range spellings[1:] {
			if got := FoldName(name); got != want {
				t.Errorf("%q folds to %q, and %q to %q", name, got, spellings[0], want)
			}
		}
	}
}
