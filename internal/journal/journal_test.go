package journal

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/journal/journaltest"
	"payrecon/reconcile"
)

func line(day int, kind reconcile.LineType, gross, fee int64, order string) reconcile.BalanceLine {
	return reconcile.BalanceLine{
		Provider: "my_psp", Type: kind, At: time.Date(2026, 11, day, 12, 0, 0, 0, time.UTC), Currency: "EUR",
		Gross: reconcile.MinorUnits(gross, 2), Fee: reconcile.MinorUnits(fee, 2), OrderID: order, PaymentID: "pay", PayoutID: "po", BankLine: "B7",
	}
}

// of is the journal of a month that has the lines, and opens with 5 in the currency of the first.
func of(by Grouping, lines ...reconcile.BalanceLine) *Journal {
	b := reconcile.Balance{Provider: "my_psp", Currency: lines[0].Currency, Opening: reconcile.MinorUnits(5, 0), OpeningFrom: reconcile.FromProvider, Anchored: true}
	for _, l := range lines {
		b.Add(&l)
	}
	balances := []reconcile.Balance{b}
	return &Journal{
		Close: &reconcile.Close{Month: "2026-11", Revision: 1, Balances: balances, Latest: balances}, Zone: time.UTC, Settings: Defaults(), Options: Options{By: by},
		Lines: func(yield func(reconcile.BalanceLine, error) bool) {
			_ = slices.ContainsFunc(lines, func(l reconcile.BalanceLine) bool { return !yield(l, nil) })
		},
	}
}

func write(j *Journal, name string) (files []*bytes.Buffer, notes []string, err error) {
	format, _ := FormatNamed(name)
	notes, err = format.Write(j, func() (io.Writer, error) {
		files = append(files, &bytes.Buffer{})
		return files[len(files)-1], nil
	})
	return files, notes, err
}

var month = []reconcile.BalanceLine{
	line(1, reconcile.PaymentLine, 10000, 175, "=1+1; date:2020-01-01 \"\\\n2026-11-01 Żółć|"), line(1, reconcile.RefundLine, -500, 0, "1"),
	line(1, reconcile.PaymentLine, 700, 30, ""), line(2, reconcile.FeeLine, -200, 0, ""),
	line(3, reconcile.PayoutLine, -9795, 0, ""), line(5, reconcile.ArrivalLine, 9795, 0, ""),
}

func TestEveryGroupingBooksTheSameMoney(t *testing.T) {
	t.Parallel()
	for by, count := range map[Grouping]int{ByDay: 5, ByPayout: 4, ByPayment: 6} {
		sums, numbers := map[string]reconcile.Amount{}, map[string]bool{}
		err := of(by, month...).Entries(func(e *Entry) error {
			numbers[e.Number] = true
			for _, p := range e.Postings {
				sums[p.Account] = sums[p.Account].Add(p.Amount)
			}
			return nil
		})
		const want = "map[assets:bank:97.95 assets:clearing:my_psp:0 assets:receivable:-95 assets:suspense:-7 assets:transit:0 expenses:fees:my_psp:4.05]"
		if got := fmt.Sprint(sums); err != nil || got != want || len(numbers) != count {
			t.Errorf("by %s: %d entries, %s, %v", by, len(numbers), got, err)
		}
	}
}

func TestTheProgramsAcceptAJournalAndMissNoCent(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"hledger", "beancount"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			j := of(ByPayment, month...)
			for _, wrong := range []bool{false, true} {
				files, _, err := write(j, format)
				if err != nil {
					t.Fatal(err)
				}
				if err := journaltest.Check(t, format, files[0].Bytes()); (err != nil) != wrong {
					t.Errorf("with a wrong balance: %t; %v\n%s", wrong, err, files[0])
				}
				j.Close.Latest[0].Fees = j.Close.Latest[0].Fees.Add(reconcile.MinorUnits(1, 2))
			}
		})
	}
}

func TestDATEV(t *testing.T) {
	t.Parallel()
	j := of(ByPayment, month[0])
	j.Accounts = Accounts{string(Clearing): "1201", string(Receivable): "10000", string(Fees): "4970"}
	j.DATEV.FirstMonth = 12
	files, notes, err := write(j, "datev")
	if err != nil {
		t.Fatal(err)
	}
	in := csv.NewReader(bytes.NewReader(files[0].Bytes()))
	in.Comma, in.FieldsPerRecord = ';', -1
	rows, err := in.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(len(rows[0]), len(rows[1]), len(rows[2]), rows[0][12:16], rows[1][lockedColumn], rows[2][:11], rows[3][:8], strings.Count(files[0].String(), "\r\n"))
	const want = "31 120 120 [20251201 4 20261101 20261130]Festschreibung[100,00 S EUR    1201 10000  0111 202611-M1] [1,75 H EUR    1201 4970] 4"
	if got != want || !strings.Contains(rows[2][infoColumn], "?\xf3??") || !strings.Contains(strings.Join(notes, ""), "every character of 1 text") {
		t.Errorf("got %s, %q, %q", got, rows[2][infoColumn], notes)
	}
}

func TestXerosFilesHoldWholeEntries(t *testing.T) {
	t.Parallel()
	files, _, err := write(of(ByPayment, slices.Repeat(month[:1], 150)...), "xero")
	var rows []int
	for _, file := range files {
		rows = append(rows, strings.Count(file.String(), "\n")-1)
	}
	if err != nil || !slices.Equal(rows, []int{297, 153}) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestQuickBooksNamesTheCustomerOnReceivables(t *testing.T) {
	t.Parallel()
	files, _, err := write(of(ByDay, month[1]), "quickbooks")
	const want = "202611-D1,2026-11-01,assets:receivable,EUR my_psp on 2026-11-01: refunds,5.00,,Online customers\n"
	if err != nil || !strings.HasSuffix(files[0].String(), want) {
		t.Errorf("got %s, %v", files, err)
	}
}

func TestAFormatRefusesWhatItCannotHold(t *testing.T) {
	t.Parallel()
	dinars := month[0]
	dinars.Currency, dinars.Fee = "KWD", reconcile.MinorUnits(1, 3)
	numbered := Accounts{string(Clearing): "1201", string(Receivable): "10000", string(Fees): "4970"}
	for format, want := range map[string]string{"xero": "two decimals", "quickbooks": "two decimals", "datev": "two decimals", "beancount": `account "1201"`} {
		j := of(ByDay, dinars)
		j.Accounts = numbered
		_, _, err := write(j, format)
		if unfit, ok := errors.AsType[*CannotHold](err); !ok || !strings.Contains(unfit.Reason, want) {
			t.Errorf("%s: got %v, want %q", format, err, want)
		}
	}
}
