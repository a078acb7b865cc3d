package bank

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"payrecon/internal/sandbox/fakebank"
)

// withWash has ordinary days, and one whose lines add up to zero.
func withWash(washDay int, days ...int) *fakebank.Account {
	account := busyAccount(days...)
	account.Book(transfer(washDay, 7000, "order 777"))
	account.Book(transfer(washDay, -7000, "to savings"))
	return account
}

func (f *folder) saveNumbered(account *fakebank.Account, format string, numbers map[int]int) {
	for day, number := range numbers {
		content := writers[format](account.Statement(march(day), march(day)))
		content = bytes.Replace(content, []byte(":28C:00000"), fmt.Appendf(nil, ":28C:%05d", number), 1)
		content = bytes.Replace(content, []byte("<Acct>"), fmt.Appendf(nil, "<ElctrncSeqNb>%d</ElctrncSeqNb><Acct>", number), 1)
		f.save(fmt.Sprintf("day%02d", day), content)
	}
}

func TestNumbersShowAMissingStatementThatAddsUpToZero(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"camt.053", "mt940"} {
		account, f := withWash(4, 2, 3, 5), newFolder(t)
		f.saveNumbered(account, format, map[int]int{2: 41, 3: 42, 5: 44})
		contains(t, lacking(f.run(march(6))), "a statement is missing: day05 opens on 2026-03-05 as number 44")
		equal(t, format+": covered", spans(f.find(everything).Covered), "[2,4)[5,6)")
		f.saveNumbered(account, format, map[int]int{4: 43})
		equal(t, format+": once it has come", lacking(f.run(march(6))), "")

		for name, numbers := range map[string]map[int]int{
			"a day without lines":             {2: 41, 3: 42, 5: 43},
			"the count begins again":          {2: 41, 3: 42, 5: 1},
			"the bank counts across accounts": {2: 41, 3: 57, 5: 80},
		} {
			f = newFolder(t)
			f.saveNumbered(busyAccount(2, 3, 5), format, numbers)
			equal(t, format+": "+name, lacking(f.run(march(6))), "")
		}
	}
}

func TestHabitsShowAMissingStatementThatAddsUpToZero(t *testing.T) {
	t.Parallel()
	swept := busyAccount(2, 3, 4, 5, 6, 9)
	for _, day := range []int{2, 3, 4, 5, 6, 9} {
		swept.Book(transfer(day, -5990, "to savings"))
	}
	for name, account := range map[string]*fakebank.Account{"emptied every night": swept, "sends empty statements": withWash(4, 2, 5, 6, 9)} {
		f := newFolder(t)
		f.saveDays(account, "camt.053", 2, 3, 5, 6, 9)
		contains(t, lacking(f.run(march(10))), "no statement covers 2026-03-04")
		equal(t, name+": covered", spans(f.find(everything).Covered), "[2,4)[5,10)")
		f.saveDays(account, "camt.053", 4)
		equal(t, name+": once it has come", lacking(f.run(march(10))), "")
	}
}

func TestAnAccountWhoseStatementsStopIsNamed(t *testing.T) {
	t.Parallel()
	account, f := busyAccount(2, 3, 4, 5, 6, 9, 10, 11), newFolder(t)
	other := fakebank.Account{IBAN: "DE44500105175407324931"}
	for day := -3; day <= 4; day++ {
		f.save(fmt.Sprint("other", day), other.Statement(march(day), march(day)).Camt053())
	}
	f.saveDays(account, "camt.053", 2, 3, 4, 5, 6, 9)
	equal(t, "after five days", lacking(f.run(march(10))), "")
	f.saveDays(account, "camt.053", 10, 11)
	contains(t, lacking(f.run(march(12))), "the statements of one account end on 2026-03-04, with other4")
	f.settings.QuietDays = []string{"2026-03-05"}
	equal(t, "once it is said to be closed", lacking(f.run(march(12))), "")
}

func TestATableThatNamesNoAccountCountsNoLineTwice(t *testing.T) {
	t.Parallel()
	account := &fakebank.Account{}
	account.Book(transfer(3, 1000, "order 101"))
	account.Book(fakebank.Line{At: march(4), Parts: []fakebank.Line{transfer(4, 2000, "order 102"), transfer(4, 3000, "order 103")}})
	account.Book(transfer(5, 500, "order 105"))
	const last = "2026-03-05,5.00,EUR,order 105\n"
	for name, c := range map[string]struct {
		rows  string
		lines int
		fault string
	}{
		"the parts of a batch": {"2026-03-03,10.00,EUR,order 101\n2026-03-04,20.00,EUR,order 102\n2026-03-04,30.00,EUR,order 103\n" + last, 3, ""},
		"another date":         {"2026-03-02,10.00,EUR,order 101\n2026-03-04,50.00,EUR,batch\n" + last, 3, ""},
		"only the same lines":  {last, 3, ""},
		"it cannot be told":    {"2026-03-02,10.00,EUR,order 101\n", 4, "download names no account, and has a line on 2026-03-02"},
	} {
		f := newFolder(t)
		f.save("statement", account.Statement(march(2), march(5)).MT940())
		f.save("download", []byte("Booking date,Amount,Currency,Title\n"+c.rows))
		listing := f.run(march(6))
		equal(t, name+": lines", len(listing.Lines), c.lines)
		if got := lacking(listing); (got == "") != (c.fault == "") || !strings.Contains(got, c.fault) {
			t.Errorf("%s: it lacks %q, want %q", name, got, c.fault)
		}
	}
}
