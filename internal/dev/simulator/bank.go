package simulator

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox/fakebank"
)

// bankSettings is the provider of a shop that has a bank. Its hook may be used only for a case that a person has approved.
const bankSettings = `  bank:
    type: bank
    path: statements/*
    due_within: 4d
    fix: {via: hook, url: "http://` + shopHost + hookPath + `", secret: whsec_c2ltdWxhdGVkLXNob3Atb24tYS12aXJ0dWFsLWNsb2Nr}
`

const (
	hookPath  = "/payrecon"
	dueWithin = 4 * day
	// What the manual allows for a payout to reach the bank, for a refund to leave it, and for the next of daily statements to come.
	refundDueWithin    = 5 * day
	payoutDueWithin    = 5 * day
	statementLateAfter = 3 * day
	// statementsBefore is how far the statements go back when the shop opens.
	statementsBefore = 10 * day
)

// bank is the shop's account in euros. Each morning it delivers the statement of the day before. The world's lock guards it.
type bank struct {
	fakebank.Account
	random
	dir     string
	format  func(fakebank.Statement) []byte
	morning time.Duration
	// otherBusiness has the lines that concern no sale.
	otherBusiness *judge.History

	// reached is the end of the latest day that has a statement, whatever state that is in.
	reached time.Time
	mishaps []mishap
	// lastPayout is the amount of the latest payout.
	lastPayout int64
}

// mishap is a time in which the statements are not as they should be.
type mishap struct {
	date time.Time // of the first statement that it concerns
	// A run may be incomplete from noticeable on, and must be from certain on. Neither holds unless it is before ends.
	noticeable, certain, ends time.Time
}

// openBank delivers statements until closeBank is called.
func (w *world) openBank() (closeBank func()) {
	r := newRandom(w.seed, "bank")
	w.bank = &bank{
		Account: fakebank.Account{OpeningMinor: 1_000_000}, random: r, dir: filepath.Join(w.dir, "statements"),
		format: pick(r, fakebank.Statement.Camt053, fakebank.Statement.MT940), morning: r.between(time.Hour, 8*time.Hour),
		otherBusiness: w.judge.Follow("other business at the bank"), lastPayout: 1000,
	}
	w.bank.otherBusiness.Set(judge.Truth{OutsideTotals: true})
	check(os.Mkdir(w.bank.dir, 0o700))

	date := w.opening.Add(-statementsBefore).Truncate(day)
	for ; w.bank.deliveryOf(date).Before(w.opening); date = date.Add(day) {
		// The charge shows that this bank books on every day of the week.
		w.bookOtherBusiness(date, "Account charges", "The bank")
		w.deliverStatement(date)
	}
	ctx, cancel := context.WithCancel(w.t.Context())
	go w.deliverDaily(ctx, date)
	return cancel
}

func (b *bank) deliveryOf(date time.Time) time.Time { return date.Add(day + b.morning) }

func (w *world) deliverDaily(ctx context.Context, date time.Time) {
	for at := w.bank.deliveryOf(date); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(at)):
		}
		w.locked(func() {
			if w.deliverOrLie(date) {
				date = date.Add(day)
				at = w.bank.deliveryOf(date)
			} else {
				at = w.bank.lastMishap().ends
			}
		})
	}
}

// deliverOrLie reports whether the bank goes on to the next day. If not, all statements wait until the mishap ends.
func (w *world) deliverOrLie(date time.Time) (goesOn bool) {
	b := w.bank
	if !b.oneIn(4) {
		w.bookOtherBusiness(date, pick(b.random, "Warehouse rent", "Invoice FV/7730 packaging", "Salary 03.2027"), pick(b.random, "Landlord", "Boxes Ltd"))
	}
	lies := slices.DeleteFunc(slices.Clone(w.lies), func(l lie) bool { return l.statement == nil })
	statement := b.Statement(date, date)
	// Balances cannot show that a statement is missing if its lines add up to zero.
	if len(lies) == 0 || !w.isTrading() || time.Since(b.lastMishap().ends) < day || statement.OpeningMinor == statement.ClosingMinor || !b.oneIn(3) {
		w.deliverStatement(date)
		return true
	}
	l := pick(b.random, lies...)
	w.totals.Lies[l.name]++
	return l.statement(w, date)
}

func (w *world) bookOtherBusiness(date time.Time, title, payee string) {
	line := w.bank.Book(fakebank.Line{At: date, AmountMinor: -1 - w.bank.Int64N(90000), Title: title, Name: payee})
	w.judge.Know(line.Reference, w.bank.otherBusiness)
}

func (w *world) deliverStatement(date time.Time) {
	w.saveStatement(date, "", w.bank.format(w.bank.Statement(date, date)))
}

func (w *world) saveStatement(date time.Time, suffix string, content []byte) {
	path := filepath.Join(w.bank.dir, date.UTC().Format(time.DateOnly)+suffix)
	// payrecon passes over a hidden file, so it never sees one that is half written, or dated by the real clock.
	hidden := filepath.Join(w.bank.dir, ".new")
	check(os.WriteFile(hidden, content, 0o600))
	check(os.Chtimes(hidden, time.Now(), time.Now()))
	check(os.Rename(hidden, path))
	if end := date.Add(day); end.After(w.bank.reached) {
		w.bank.reached = end
		w.signal(statementCame)
	}
}

func (b *bank) lastMishap() mishap {
	if b == nil || len(b.mishaps) == 0 {
		return mishap{}
	}
	return b.mishaps[len(b.mishaps)-1]
}

// lacks reports whether the line's statement is missing or cut.
func (b *bank) lacks(line fakebank.Line) bool {
	m := b.lastMishap()
	return m.date.Equal(line.At.Truncate(day)) && time.Now().Before(m.ends)
}

// faultySince reports whether the statements were visibly at fault at some moment since the start, and whether at every moment.
func (b *bank) faultySince(start time.Time) (sometimes, always bool) {
	if b == nil {
		return false, false
	}
	now := time.Now()
	for _, m := range b.mishaps {
		sometimes = sometimes || m.noticeable.Before(m.ends) && !now.Before(m.noticeable) && !start.After(m.ends)
		always = always || start.After(m.certain) && now.Before(m.ends)
	}
	return sometimes, always
}

// The lies.

// loseStatement shows when the next statement comes, and opens with another balance.
func (w *world) loseStatement(date time.Time) (goesOn bool) {
	w.deliverAgainLater(date, w.bank.deliveryOf(date.Add(day)))
	return true
}

// cutStatement delivers a file that breaks off, or one that is whole but for its last line.
func (w *world) cutStatement(date time.Time) (goesOn bool) {
	statement := w.bank.Statement(date, date)
	content := w.bank.format(statement)
	if w.bank.oneIn(2) {
		content = content[:len(content)*(1+w.bank.IntN(8))/10]
	} else {
		statement.Lines = statement.Lines[:len(statement.Lines)-1]
		content = w.bank.format(statement)
	}
	w.saveStatement(date, "", content)
	w.deliverAgainLater(date, time.Now())
	return true
}

// deliverAgainLater has a person fetch the statement within some days.
func (w *world) deliverAgainLater(date, showsAt time.Time) {
	pause := w.bank.between(time.Hour, 4*day)
	w.bank.mishaps = append(w.bank.mishaps, mishap{date: date, noticeable: showsAt, certain: showsAt, ends: time.Now().Add(pause)})
	time.AfterFunc(pause, func() { w.locked(func() { w.deliverStatement(date) }) })
}

// delayStatements holds back this statement and all that follow.
func (w *world) delayStatements(date time.Time) (goesOn bool) {
	// The margin is for a run whose clock is behind.
	const margin = 3 * time.Hour
	late := date.Add(statementLateAfter)
	w.bank.mishaps = append(w.bank.mishaps, mishap{date: date, noticeable: late, certain: late.Add(margin), ends: time.Now().Add(w.bank.between(time.Hour, 5*day))})
	return false
}

// repeatStatement leaves a second file of the day for good, perhaps in another format.
func (w *world) repeatStatement(date time.Time) (goesOn bool) {
	w.deliverStatement(date)
	format := pick(w.bank.random, fakebank.Statement.Camt053, fakebank.Statement.MT940, fakebank.Statement.CSV)
	w.saveStatement(date, " (1)", format(w.bank.Statement(date, date)))
	return true
}

// A sale's part.

// post books a line now. The sale is in flight until it says otherwise.
func (s *sale) post(line fakebank.Line) fakebank.Line {
	line.At = time.Now()
	s.lastLine = line.At
	line = s.bank.Book(line)
	s.judge.Know(line.Reference, s.history)
	s.inFlight()
	return line
}

// reverse is post for the line that undoes another.
func (s *sale) reverse(line fakebank.Line) {
	s.lastLine = time.Now()
	s.judge.Know(s.bank.Reverse(line, s.lastLine).Reference, s.history)
	s.inFlight()
}

// awaitStatementOf returns once the day of that moment, or a later day, has a statement.
// From then on a run must know that day's lines, or else say that it is incomplete.
func (s *sale) awaitStatementOf(moment time.Time) {
	for !s.bank.reached.After(moment) {
		s.until(s.await(statementCame), longestSimulation)
	}
}

// awaitStatement waits for the one that has the sale's last line.
func (s *sale) awaitStatement() { s.awaitStatementOf(s.lastLine) }

// agreesOnceShown leaves the sale in flight for as long as no statement has its last line.
func (s *sale) agreesOnceShown() {
	if s.bank != nil {
		s.inFlight()
		s.awaitStatement()
	}
	s.agrees()
}

// onStatement is the truth once a statement shows it. Lines have no time of day, so there is nothing to settle.
func onStatement(kind string) judge.Truth { return judge.Truth{Kind: kind, Undated: true} }
