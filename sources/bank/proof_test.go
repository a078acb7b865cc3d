package bank

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/reconcile"
)

// busyAccount has two transfers on each of the days.
func busyAccount(days ...int) *fakebank.Account {
	account := &fakebank.Account{OpeningMinor: 100000}
	for _, day := range days {
		account.Book(transfer(day, 4990, fmt.Sprintf("order %d", 10000+day)))
		account.Book(transfer(day, 1000, fmt.Sprintf("order %d", 20000+day)))
	}
	return account
}

func (f *folder) saveDays(account *fakebank.Account, format string, days ...int) {
	for _, day := range days {
		f.save(fmt.Sprintf("day%02d", day), writers[format](account.Statement(march(day), march(day))))
	}
}

func lacking(listing listed) string { return strings.Join(listing.Lacking, "\n") }

func spans(windows []reconcile.Window) (text string) {
	for _, w := range windows {
		text += fmt.Sprintf("[%d,%d)", w.From.Day(), w.To.Day())
	}
	return text
}

func TestAMissingStatementIsNamedUntilItComes(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"camt.053", "mt940", "csv"} {
		account, f := busyAccount(2, 3, 4, 5), newFolder(t)
		f.saveDays(account, format, 2, 3, 5)
		for range 2 {
			equal(t, format, lacking(f.run(march(6))),
				"a statement is missing: day05 opens on 2026-03-05 with EUR 59.90 more than day03 closes with on 2026-03-03; add the statement between them")
		}
		equal(t, format+": covered", spans(f.find(everything).Covered), "[2,4)[5,6)")
		f.saveDays(account, format, 4)
		listing := f.run(march(6))
		equal(t, format+": lacking", lacking(listing), "")
		equal(t, format+": the new lines", brief(listing.Lines), "03-04 10.00 order 20004; 03-04 49.90 order 10004")
		equal(t, format+": covered", spans(f.find(everything).Covered), "[2,6)")
	}
}

func TestAStatementThatDoesNotAddUpIsNamed(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.save(fakebank.IBAN+".sta", bytes.Replace(busyAccount(2).Statement(march(2), march(2)).MT940(), []byte("C49,90"), []byte("C40,00"), 1))
	listing := f.run(march(3))
	equal(t, "lacking", lacking(listing),
		"DE…2051.sta does not add up: its closing balance is EUR 9.90 more than its opening balance and entries add up to; download it again")
	equal(t, "proved", listing.Lines[0].Proved, false)
	equal(t, "covered", spans(f.find(everything).Covered), "")
	for day, want := range map[int]int{2: 1, 3: 0} {
		listing, err := f.provider().ListDays(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: march(day), To: march(4)}})
		equal(t, fmt.Sprint("faults in a window from day ", day, err), len(listing.Lacking), want)
	}
}

func TestChainsThatAreWhole(t *testing.T) {
	t.Parallel()
	account := busyAccount(2, 3, 4, 5, 11, 12)
	for name, fill := range map[string]func(*folder){
		"days without lines have no statement": func(f *folder) { f.saveDays(account, "camt.053", 2, 3, 4, 5, 11, 12) },
		"statements overlap": func(f *folder) {
			f.save("a", account.Statement(march(2), march(5)).Camt053())
			f.save("b", account.Statement(march(4), march(12)).MT940())
			f.saveDays(account, "camt.053", 3, 11)
		},
		"a file without balances fills the gap": func(f *folder) {
			f.saveDays(account, "camt.053", 2, 3, 5, 11, 12)
			f.saveDays(account, "ofx", 4)
		},
		"two downloads that name no account lie beside the statements": func(f *folder) {
			f.saveDays(account, "camt.053", 2, 3, 4, 5, 11, 12)
			f.save("a", account.Statement(march(2), march(2)).CSV())
			f.save("b", account.Statement(march(5), march(5)).CSV())
		},
		"a download that names no account fills the gap": func(f *folder) {
			f.saveDays(account, "camt.053", 2, 3, 5, 11, 12)
			f.saveDays(account, "csv", 4)
		},
		"the user accepts the gap": func(f *folder) {
			f.saveDays(account, "camt.053", 2, 3, 5, 11, 12)
			f.settings.QuietDays = []string{"2026-03-04"}
		},
		"two accounts": func(f *folder) {
			f.saveDays(account, "camt.053", 2, 3, 4, 5, 11, 12)
			other := fakebank.Account{IBAN: "DE44500105175407324931"}
			f.save("other", other.Statement(march(4), march(4)).Camt053())
		},
	} {
		f := newFolder(t)
		fill(f)
		listing := f.run(march(13))
		equal(t, name, lacking(listing), "")
		equal(t, name+": lines", len(listing.Lines) >= 10, true)
		equal(t, name+": covered", spans([]reconcile.Window{listing.Covered}), "[2,13)")
	}
}

func TestAMissingPageOfADayIsNamed(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.save("3", page("1", 12, 13, "C1,NTRF"))
	f.save("1", page("1", 0, 5, "C5,NTRF"))
	contains(t, lacking(f.run(march(3))), "a statement is missing", "EUR 7.00")
	f.save("2", page("1", 5, 12, "C7,NTRF"))
	equal(t, "lacking", lacking(f.run(march(3))), "")
}

func TestTheChainGoesOnWhenEachFileReplacesTheLast(t *testing.T) {
	t.Parallel()
	account, f := busyAccount(2, 3, 4, 5, 6, 9, 10), newFolder(t)
	for _, day := range []int{2, 3, 4, 5, 6, 10} {
		f.save("today", account.Statement(march(day), march(day)).Camt053())
		for range 2 {
			equal(t, fmt.Sprint("a fault on day ", day), strings.Contains(lacking(f.run(march(day+1))), "missing"), day == 10)
		}
	}
	f.saveDays(account, "camt.053", 9)
	equal(t, "lacking", lacking(f.run(march(11))), "")
}

func TestFilesWithoutBalancesAreJudgedByTheirDates(t *testing.T) {
	t.Parallel()
	account, f := busyAccount(4, 5, 6, 9, 10, 11), newFolder(t)
	f.saveDays(account, "ofx", 4, 5, 6, 9)
	equal(t, "after a weekend", lacking(f.run(march(10))), "")
	f.saveDays(account, "ofx", 11)
	contains(t, lacking(f.run(march(12))), "no statement covers 2026-03-10 00:00 UTC to 2026-03-11")
	f.saveDays(account, "ofx", 10)
	contains(t, lacking(f.run(march(25))), "files have stopped arriving")

	f = newFolder(t)
	f.saveDays(account, "camt.054", 4)
	contains(t, lacking(f.run(march(5))), "add the statements")
}

func TestOldFilesAreOpenedOnlyForTheirLines(t *testing.T) {
	t.Parallel()
	var days []int
	for day := 1; day <= 30; day++ {
		days = append(days, day)
	}
	account, f := busyAccount(days...), newFolder(t)
	f.saveDays(account, "camt.053", days[:29]...)
	f.run(march(30))
	f.saveDays(account, "camt.053", 30)
	for _, c := range []struct {
		lines  func() []reconcile.BankLine
		count  int
		opened string
	}{
		{func() []reconcile.BankLine { return f.run(march(31)).Lines }, 2, "day30"},
		{func() []reconcile.BankLine { return f.run(march(31)).Lines }, 0, ""},
		{func() []reconcile.BankLine {
			return f.find(reconcile.BankQuery{IDs: []string{"B000000005", "pi_1"}}).Lines
		}, 1, "day03"},
		{func() []reconcile.BankLine { return f.find(reconcile.BankQuery{Texts: []string{"Order-1OO07"}}).Lines }, 1, "day07"},
		{func() []reconcile.BankLine { return f.find(reconcile.BankQuery{Texts: []string{"0012"}}).Lines }, 2, "day12"},
		{func() []reconcile.BankLine {
			return f.find(reconcile.BankQuery{Texts: []string{"rder"}, Since: march(29)}).Lines
		}, 4, "day29 day30"},
		{func() []reconcile.BankLine {
			return f.find(reconcile.BankQuery{Spans: []reconcile.Window{{From: march(9), To: march(11)}}}).Lines
		}, 4, "day09 day10"},
		{func() []reconcile.BankLine {
			return f.find(reconcile.BankQuery{CreditsFrom: []string{"ADABUYER"}, Since: march(30)}).Lines
		}, 2, "day30"},
		{func() []reconcile.BankLine { return f.find(reconcile.BankQuery{DebitsTo: []string{"ADABUYER"}}).Lines }, 0, ""},
	} {
		clear(f.opened)
		equal(t, "lines in "+c.opened, len(c.lines()), c.count)
		equal(t, "opened", strings.Join(slices.Sorted(maps.Keys(f.opened)), " "), c.opened)
	}
}

func TestAProcessReadsEachFileOnceAndSeesItChange(t *testing.T) {
	t.Parallel()
	account, f := busyAccount(2, 3), newFolder(t)
	p := f.provider()
	count := func() int {
		clear(f.opened)
		answer, err := p.FindLines(t.Context(), everything)
		if err != nil {
			t.Fatal(err)
		}
		return len(answer.Lines)
	}
	f.saveDays(account, "camt.053", 2)
	equal(t, "lines", count(), 2)
	account.Book(transfer(3, 100, "late"))
	f.saveDays(account, "camt.053", 3)
	equal(t, "lines", count(), 5)
	equal(t, "the old file was opened", f.opened["day02"], false)
	f.saveDays(busyAccount(2, 3), "camt.053", 3)
	equal(t, "lines once a file is replaced", count(), 4)
}

// BenchmarkNight lists one new daily statement of 200 lines after those of many days.
func BenchmarkNight(b *testing.B) {
	for _, history := range []int{100, 1000} {
		b.Run(fmt.Sprint(history, " days"), func(b *testing.B) {
			f, day := newFolder(b), 0
			var opening int64
			deliver := func() {
				day++
				account := fakebank.Account{OpeningMinor: opening}
				for i := range 200 {
					line := transfer(day, 4990, fmt.Sprintf("order %d", 100000+day*200+i))
					line.Reference = fmt.Sprint("R", day*200+i)
					account.Book(line)
				}
				s := account.Statement(march(day), march(day))
				opening = s.ClosingMinor
				f.save(fmt.Sprint(day), s.Camt053())
			}
			for range history {
				deliver()
			}
			f.run(march(day + 1))
			for b.Loop() {
				b.StopTimer()
				deliver()
				b.StartTimer()
				if listing := f.run(march(day + 1)); len(listing.Lines) != 200 || len(listing.Lacking) > 0 {
					b.Fatal(len(listing.Lines), listing.Lacking)
				}
			}
		})
	}
}
