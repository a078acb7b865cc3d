package bank

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/reconcile"
	"payrecon/sources"
)

// The account has few prices and titles, so that many lines look alike.
func TestAnyOverlapOfFilesAndFormatsCountsEachLineOnce(t *testing.T) {
	t.Parallel()
	formats := slices.Sorted(maps.Keys(writers))
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var account fakebank.Account
		want := map[string]int{}
		for range 25 {
			line := transfer(2+random.IntN(5), []int64{1000, 1000, 2500, -1000}[random.IntN(4)], fmt.Sprintf("order %d", 1040+random.IntN(4)))
			account.Book(line)
			want[fmt.Sprint(line.At.Day(), reconcile.MinorUnits(line.AmountMinor, 2), " ", line.Title)]++
		}
		f := newFolder(t)
		for i := range 4 {
			first, last := 2+random.IntN(5), 2+random.IntN(5)
			if i == int(seed%4) {
				first, last = 2, 6
			}
			format := formats[random.IntN(len(formats))]
			f.save(fmt.Sprint(i, format), writers[format](account.Statement(march(min(first, last)), march(max(first, last)))))
		}
		got, ids := map[string]int{}, map[string]bool{}
		for _, l := range f.lines() {
			got[fmt.Sprint(l.BookedAt.Day(), l.Amount, " ", strings.TrimPrefix(l.Title, "Ada Buyer "))]++
			ids[l.ID] = true
		}
		if !maps.Equal(got, want) || len(ids) != 25 {
			t.Fatalf("seed %d, files %v, %d ids:\n got %v\nwant %v", seed, slices.Sorted(maps.Keys(f.files)), len(ids), got, want)
		}
	}
}

func page(account string, opening, closing int, entries ...string) []byte {
	text := fmt.Sprintf(":20:A\n:25:%s\n:60M:C260302EUR%d,\n", account, opening)
	for _, entry := range entries {
		text += ":61:2603020302" + entry + "\n"
	}
	return fmt.Appendf(nil, "%s:62M:C260302EUR%d,\n", text, closing)
}

func TestLinesThatLookAlikeAndAreNot(t *testing.T) {
	t.Parallel()
	const five, table = "C5,NTRFNONREF\n:86:order 1042", "Date,Title,Amount (EUR)\n2026-03-02,"
	const numbered = "ID,Date,Title,Amount (EUR)\n"
	for name, c := range map[string]struct {
		first, second []byte
		lines         int
	}{
		"a page twice":                {page("1111111", 0, 5, five), page("1111111", 0, 5, five), 1},
		"two pages":                   {page("1111111", 5, 10, five), page("1111111", 0, 5, five), 2},
		"two accounts":                {page("1111111", 0, 5, five), page("2222222", 0, 5, five), 2},
		"a table of the same account": {page("1111111", 0, 5, five), []byte(table + "SEPA credit ORDER 1042 Ada,5\n"), 1},
		"a table of another":          {page("1111111", 0, 5, five), []byte(table + "order 1043,5\n"), 2},
		"a sub-account":               {page("1111111", 0, 5, five), page("111111101", 0, 5, five), 2},
		"rows that are numbered anew": {[]byte(numbered + "1,2026-03-02,a,5\n"), []byte(numbered + "1,2026-03-02,b,6\n2,2026-03-02,a,5\n"), 2},
		"two tables":                  {[]byte(table + "shoes,5\n"), []byte(table + "a hat,5\n"), 2},
	} {
		f := newFolder(t)
		f.save("a", c.first)
		f.save("b", c.second)
		ids := map[string]bool{}
		for _, l := range f.lines() {
			ids[l.ID] = true
		}
		equal(t, name, len(ids), c.lines)
	}
}

func TestABatchIsSplitByWhicheverFileShowsItsParts(t *testing.T) {
	t.Parallel()
	parts := []fakebank.Line{transfer(2, 100, "order 1042"), transfer(2, 200, "order 1043")}
	var whole, single fakebank.Account
	whole.Book(fakebank.Line{At: march(2), Parts: parts})
	single.Book(fakebank.Line{Reference: "N1", At: march(2), AmountMinor: 100, Title: "order 1042"})
	single.Book(fakebank.Line{Reference: "N2", At: march(2), AmountMinor: 200, Title: "order 1043"})
	batch, singles := whole.Statement(march(2), march(2)), single.Statement(march(2), march(2))
	for name, files := range map[string][][]byte{
		"camt.053":                    {batch.Camt053()},
		"camt.053 and a table":        {batch.CSV(), batch.Camt053()},
		"MT940 and a batch's details": {batch.MT940(), batch.Camt054()},
		"MT940 and single details":    {batch.MT940(), singles.Camt054()},
	} {
		f := newFolder(t)
		for i, content := range files {
			f.save(fmt.Sprint(i), content)
		}
		lines := f.lines()
		equal(t, name, brief(lines), "03-02 1.00 order 1042; 03-02 2.00 order 1043")
		equal(t, name+": proved", lines[0].Proved, true)
		equal(t, name+": found by id", brief(f.find(reconcile.BankQuery{IDs: []string{lines[1].ID}}).Lines), "03-02 2.00 order 1043")
	}
	uneven := strings.Replace(string(batch.Camt053()), ">2.00<", ">2.50<", 1)
	equal(t, "parts that do not add up", brief(linesOf(t, uneven)), "03-02 3.00")
}

func TestIDsStayAndStayApart(t *testing.T) {
	t.Parallel()
	var account fakebank.Account
	for day := 2; day <= 3; day++ {
		line := transfer(day, 500, fmt.Sprint("order 104", day))
		line.Reference = "0001"
		account.Book(line)
	}
	f := newFolder(t)
	f.save("a.csv", account.Statement(march(2), march(2)).CSV())
	digest := f.run(march(3)).Lines[0].ID
	f.save("a.xml", account.Statement(march(2), march(2)).Camt053())
	better := f.run(march(3)).Lines[0]
	equal(t, "the id once the bank's is known", better.ID, "0001")
	equal(t, "the earlier id is kept", slices.Contains(better.AltIDs, digest), true)
	equal(t, "found by the earlier id", f.find(reconcile.BankQuery{IDs: []string{digest}}).Lines[0].ID, "0001")
	f.save("b.xml", account.Statement(march(3), march(3)).Camt053())
	next := f.run(march(4)).Lines
	equal(t, "the new lines", brief(next), "03-03 5.00 order 1043")
	contains(t, next[0].ID, "2026-03-03-")
}

func TestAReversalFindsWhatItUndoes(t *testing.T) {
	t.Parallel()
	line := func(day int, amountMinor int64, title, endToEndID, iban string) fakebank.Line {
		return fakebank.Line{At: march(day), AmountMinor: amountMinor, Title: title, EndToEndID: endToEndID, IBAN: iban, Reversal: amountMinor < 0}
	}
	for name, c := range map[string]struct {
		reversal fakebank.Line
		undoes   string
	}{
		"by its end-to-end id, with a fee": {line(20, -1300, "returned", "E2", ""), "B000000002"},
		"by its title":                     {line(20, -1000, "Storno 20.03.2026: order 1042", "", ""), "B000000001"},
		"by the account":                   {line(20, -1000, "returned", "", "DE333333"), "B000000003"},
		"by an amount, soon after":         {line(5, -777, "", "", ""), "B000000004"},
		"not by an amount, long after":     {line(20, -777, "", "", ""), ""},
		"not by an amount that many have":  {line(5, -1000, "", "", ""), ""},
		"not by an account that has two":   {line(20, -1000, "", "", "DE111111"), ""},
		"not against the title":            {line(5, -777, "order 2000", "", ""), ""},
	} {
		var account fakebank.Account
		account.Book(line(2, 1000, "order 1042", "E1", "DE111111"))
		account.Book(line(2, 1000, "order 1043", "E2", "DE111111"))
		account.Book(line(3, 1000, "order 1044", "", "DE333333"))
		account.Book(line(3, 777, "order 1045", "", ""))
		account.Book(c.reversal)
		f := newFolder(t)
		f.save("a", account.Statement(march(2), march(3)).Camt053())
		f.run(march(4))
		f.save("b", account.Statement(march(4), march(20)).Camt053())
		listed := f.run(march(21)).Lines
		equal(t, name, listed[len(listed)-1].Reverses, c.undoes)
		if c.undoes != "" {
			equal(t, name+": what it undoes is listed with it", listed[0].ID, c.undoes)
			equal(t, name+": it is found with what it undoes", brief(f.find(reconcile.BankQuery{IDs: []string{c.undoes}}).Lines), brief(listed))
		}
	}
}

func TestAPendingLineLastsUntilALaterStatement(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"camt.052", "camt.054", "csv"} {
		var early, late fakebank.Account
		early.Book(fakebank.Line{Reference: "P1", At: march(2), AmountMinor: 500, Title: "order 1042", Pending: true})
		early.Book(fakebank.Line{Reference: "P2", At: march(2), AmountMinor: 600, Title: "order 1043", Pending: true})
		late.Book(transfer(3, 500, "order 1042"))
		f := newFolder(t)
		f.save("early", writers[format](early.Statement(march(2), march(2))))
		equal(t, format, brief(f.lines()), "03-02 5.00 order 1042 (pending); 03-02 6.00 order 1043 (pending)")
		f.save("late", late.Statement(march(2), march(3)).Camt053())
		equal(t, format+", then a statement", brief(f.lines()), "03-03 5.00 order 1042")
	}
}

func TestSettingsSayWhatALineIs(t *testing.T) {
	t.Parallel()
	var account fakebank.Account
	for _, line := range []fakebank.Line{{Name: "ING Bank N.V."}, {Name: "Mr Herring"}, {IBAN: "DE111111", Title: "Weekly settlement"}, {IBAN: "DE111111"}} {
		line.At, line.AmountMinor = march(2), 100
		account.Book(line)
	}
	f := newFolder(t)
	f.save("a", account.Statement(march(2), march(2)).Camt053())
	f.run(march(3))
	f.settings.Lines = []LineRule{{Counterparty: "ing", Is: "other"}, {Counterparty: "de11 1111", Text: "SETTLEMENT", Is: "payout", Provider: "courier"}}
	var purposes []string
	for _, l := range f.run(march(3)).Lines {
		purposes = append(purposes, string(l.Purpose)+l.PayoutOf)
	}
	equal(t, "the purposes", strings.Join(purposes, ","), "other,,payoutcourier,")
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for setting, s := range map[string]Settings{
		"path":              {},
		"lines[0]":          {Path: "a", Lines: []LineRule{{Text: "-", Is: "other"}}},
		"lines[0].is":       {Path: "a", Lines: []LineRule{{Text: "a", Is: "rent"}}},
		"lines[0].provider": {Path: "a", Lines: []LineRule{{Text: "a", Is: "other", Provider: "stripe"}}},
		"columns.sum":       {Path: "a", Reading: Reading{Columns: map[string]string{"sum": "Sum"}}},
		"statuses.ok":       {Path: "a", Reading: Reading{Statuses: map[string]string{"ok": "paid"}}},
		"currency":          {Path: "a", Reading: Reading{Currency: "euro"}},
		"timezone":          {Path: "a", Reading: Reading{Timezone: "Mars"}},
	} {
		_, err := s.Open(sources.Env{})
		contains(t, fmt.Sprint(err), setting+": ")
	}
}
