package journal

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// clearingBalance is what a clearing account has in one currency. Several providers may share the account.
type clearingBalance struct {
	account string
	reconcile.Money
	// uncertain is set if the amount must be neither booked nor asserted.
	uncertain bool
}

// opening is not certain if the provider contradicts the closing that it leads to, unless the provider has stated it too.
func opening(b *reconcile.Balance) (amount reconcile.Amount, certain bool) {
	return b.Opening, b.OpeningKnown() && (b.OpeningFrom == reconcile.FromProvider || b.Difference().IsZero())
}

// closing is certain only with its opening, without which the books cannot arrive at it.
func closing(b *reconcile.Balance) (amount reconcile.Amount, certain bool) {
	return b.Closing(), b.OpeningKnown() && b.ClosingKnown() && b.Difference().IsZero()
}

// clearingBalances sums an amount of the balances by account and currency. It lists those of both the frozen and the latest balances, so
// that two calls give matching lists.
func (j *Journal) clearingBalances(balances []reconcile.Balance, of func(*reconcile.Balance) (reconcile.Amount, bool)) []clearingBalance {
	sums := map[clearingBalance]clearingBalance{}
	add := func(b *reconcile.Balance, amount reconcile.Amount, certain bool) {
		key := clearingBalance{account: j.Accounts.Name(Clearing, b.Provider), Money: reconcile.Money{Currency: b.Currency}}
		sum := key
		sum.Amount = sums[key].Amount.Add(amount)
		sum.uncertain = sums[key].uncertain || !certain
		sums[key] = sum
	}
	for _, b := range slices.Concat(j.Close.Balances, j.Close.Latest) {
		add(&b, reconcile.Amount{}, true)
	}
	for _, b := range balances {
		amount, certain := of(&b)
		add(&b, amount, certain)
	}
	all := slices.SortedFunc(maps.Values(sums), func(a, b clearingBalance) int {
		return cmp.Or(cmp.Compare(a.account, b.account), cmp.Compare(a.Currency, b.Currency))
	})
	return slices.DeleteFunc(all, func(h clearingBalance) bool { return j.hasOtherUse(h.account) })
}

// hasOtherUse reports whether more than providers' balances is booked to an account, so that its balance is not known.
func (j *Journal) hasOtherUse(account string) bool {
	return slices.ContainsFunc(slices.Concat(j.Close.Balances, j.Close.Latest), func(b reconcile.Balance) bool {
		return slices.ContainsFunc(Roles, func(r Role) bool { return r != Clearing && j.Accounts.Name(r, b.Provider) == account })
	})
}

// dialect is what differs between the programs that keep books in plain text.
type dialect interface {
	entry(e *Entry) error
	// open gives a clearing account its first balance.
	open(h clearingBalance, e *Entry) error
	// assert checks a balance at the end of a day.
	assert(day time.Time, h clearingBalance) error
}

// uncertainNotes name the accounts whose balance the books must get from elsewhere.
func (j *Journal) uncertainNotes() (notes []string) {
	for _, h := range j.clearingBalances(j.Close.Latest, opening) {
		if h.uncertain && j.AdjustmentsFrom == 0 {
			notes = append(notes, report.Plain(fmt.Sprintf("The balance of %s in %s is neither opened nor asserted. If your books lack its opening, take that from the provider's own report.",
				h.account, h.Currency)))
		}
	}
	return notes
}

// writePlainText writes to out, whose first error its Flush returns.
func (j *Journal) writePlainText(out *bufio.Writer, d dialect) error {
	fmt.Fprintf(out, "; The close %s, by %s. payrecon books money against receivables, and computes no revenue or tax.\n", j.Close.Ref(), j.By)
	if err := j.writeOpenings(d); err != nil {
		return err
	}
	if err := j.Entries(d.entry); err != nil {
		return err
	}
	for _, h := range j.clearingBalances(j.Close.Latest, closing) {
		if h.uncertain {
			continue
		}
		if err := d.assert(j.lastDay(), h); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (j *Journal) writeOpenings(d dialect) (err error) {
	frozen := j.clearingBalances(j.Close.Balances, opening)
	for i, latest := range j.clearingBalances(j.Close.Latest, opening) {
		entry := func(series, text string, amount reconcile.Amount) *Entry {
			return &Entry{Number: j.numberPrefix(series) + fmt.Sprint(i+1), Date: j.firstDay(), Text: text, Currency: latest.Currency, Postings: []Posting{
				{Role: Clearing, Account: latest.account, Amount: amount}, {Role: Opening, Account: j.Accounts.Name(Opening, ""), Amount: amount.Neg()},
			}}
		}
		switch {
		case j.AdjustmentsFrom > 0 || latest.uncertain:
		case j.Continued:
			err = cmp.Or(err, d.assert(j.firstDay().AddDate(0, 0, -1), latest))
		case frozen[i].uncertain:
			err = cmp.Or(err, d.open(latest, entry("O", "opening balance", latest.Amount)))
		default:
			err = cmp.Or(err, d.open(frozen[i], entry("O", "opening balance", frozen[i].Amount)))
			if change := latest.Amount.Sub(frozen[i].Amount); !change.IsZero() {
				err = cmp.Or(err, d.entry(entry("OA", "adjustment of the opening balance", change)))
			}
		}
	}
	return err
}

func writeHledger(j *Journal, files Files) ([]string, error) {
	w, err := files()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	// Without this, an amount such as 1.000 would depend on how the other amounts of the books are written.
	_, _ = out.WriteString("decimal-mark .\n")
	return j.uncertainNotes(), j.writePlainText(out, hledger{out})
}

type hledger struct{ out *bufio.Writer }

// A semicolon would begin a comment, in which a tag can change the date. A bar would divide the text.
var hledgerText = strings.NewReplacer(";", ",", "|", "/")

func hledgerMoney(m reconcile.Money) string {
	if strings.ContainsFunc(string(m.Currency), func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return m.Currency.Format(m.Amount) + ` "` + string(m.Currency) + `"`
	}
	return m.Currency.Format(m.Amount) + " " + string(m.Currency)
}

func (h hledger) head(e *Entry) string {
	return "\n" + e.Date.Format(time.DateOnly) + " (" + e.Number + ") " + hledgerText.Replace(report.Plain(e.Text)) + "\n"
}

func (h hledger) entry(e *Entry) error {
	_, err := h.out.WriteString(h.head(e))
	for _, p := range e.postings() {
		_, err = h.out.WriteString("    " + p.Account + "  " + hledgerMoney(reconcile.Money{Currency: e.Currency, Amount: p.Amount}) + "\n")
	}
	return err
}

// open writes a balance assignment. If the previous month is in the same book, the account already has that balance and nothing is booked.
func (h hledger) open(held clearingBalance, e *Entry) error {
	_, err := fmt.Fprintf(h.out, "%s    %s  = %s\n    %s\n", h.head(e), held.account, hledgerMoney(held.Money), e.Postings[1].Account)
	return err
}

func (h hledger) assert(day time.Time, held clearingBalance) error {
	nothing := hledgerMoney(reconcile.Money{Currency: held.Currency})
	_, err := fmt.Fprintf(h.out, "\n%s balance\n    %s  %s = %s\n", day.Format(time.DateOnly), held.account, nothing, hledgerMoney(held.Money))
	return err
}

func writeBeancount(j *Journal, files Files) ([]string, error) {
	w, err := files()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.WriteString("plugin \"beancount.plugins.auto_accounts\"\n")
	return j.uncertainNotes(), j.writePlainText(out, beancount{out, map[string]string{}, map[reconcile.Currency]bool{}})
}

// beancount remembers the names and currencies that it has checked.
type beancount struct {
	out        *bufio.Writer
	names      map[string]string
	currencies map[reconcile.Currency]bool
}

var (
	beancountAccount  = regexp.MustCompile(`^(Assets|Liabilities|Equity|Income|Expenses)(:[\p{Lu}\d][\p{L}\d-]*)+$`)
	beancountCurrency = regexp.MustCompile(`^[A-Z][A-Z0-9._-]{0,22}[A-Z0-9]$`)
	beancountText     = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	beancountSpaces   = strings.NewReplacer("_", "-", " ", "-")
)

// account begins each part of a name with a capital, as Beancount demands.
func (b beancount) account(name string) (string, error) {
	if known, ok := b.names[name]; ok {
		return known, nil
	}
	parts := strings.Split(beancountSpaces.Replace(name), ":")
	for i, part := range parts {
		if letters := []rune(part); len(letters) > 0 {
			parts[i] = strings.ToUpper(string(letters[0])) + string(letters[1:])
		}
	}
	written := strings.Join(parts, ":")
	if !beancountAccount.MatchString(written) {
		return "", cannotHold("Beancount cannot hold the account %q; under journal.accounts, give one such as Assets:Clearing:Stripe", name)
	}
	for other, taken := range b.names {
		if taken == written {
			return "", cannotHold("Beancount would take %q and %q for one account; under journal.accounts, give one of them another name", other, name)
		}
	}
	b.names[name] = written
	return written, nil
}

func (b beancount) checkCurrency(c reconcile.Currency) error {
	if !b.currencies[c] && !beancountCurrency.MatchString(string(c)) {
		return cannotHold("Beancount cannot hold the currency %q; use hledger or csv", c)
	}
	b.currencies[c] = true
	return nil
}

func (b beancount) entry(e *Entry) error {
	_, _ = b.out.WriteString("\n" + e.Date.Format(time.DateOnly) + ` * "` + beancountText.Replace(report.Plain(e.Text)) + `" ^` + e.Number + "\n")
	for _, p := range e.postings() {
		account, err := b.account(p.Account)
		if err != nil {
			return err
		}
		_, _ = b.out.WriteString("  " + account + "  " + e.Currency.Format(p.Amount) + " " + string(e.Currency) + "\n")
	}
	return b.checkCurrency(e.Currency)
}

func (b beancount) open(held clearingBalance, e *Entry) error {
	if held.Amount.IsZero() {
		return nil
	}
	return b.entry(e)
}

// assert is dated a day later, as Beancount checks at the start of a day. Without the tolerance of 0 it would let a cent pass.
func (b beancount) assert(day time.Time, held clearingBalance) error {
	account, err := b.account(held.account)
	fmt.Fprintf(b.out, "\n%s balance %s  %s ~ 0 %s\n", day.AddDate(0, 0, 1).Format(time.DateOnly), account, held.Currency.Format(held.Amount), held.Currency)
	return cmp.Or(err, b.checkCurrency(held.Currency))
}
