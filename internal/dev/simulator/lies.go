package simulator

import (
	"slices"
	"strings"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
)

// lie is a way in which a source answers and is wrong. It has one of tell, scenarios and statement.
type lie struct {
	name string
	// tell changes what a run is given. It holds for all the runs that start in one night.
	tell    func(*process)
	excuses judge.Excuses
	// begin and end, if set, run before and after that night.
	begin, end func(*world)
	// scenarios are sales whose records go wrong for good.
	scenarios func(*world) []scenario
	// statement takes the place of delivering a day's statement. It reports whether the bank goes on to the next day.
	statement func(w *world, date time.Time) (goesOn bool)
}

// longestLie is a night.
const longestLie = 12 * time.Hour

func lies() []lie {
	return []lie{
		{name: "restored-shop", scenarios: restoreBackup},
		{name: "reused-number", scenarios: func(*world) []scenario { return []scenario{{"order number used again", reuseNumber}} }},
		{name: "wrong-provider", scenarios: func(w *world) []scenario {
			if !w.takesCrypto {
				return nil
			}
			return []scenario{{"paid at a provider that the order does not name", payElsewhere}}
		}},
		{name: "emptied-shop", tell: func(p *process) { p.setup.ordersFrom = "orders WHERE false" }},
		{
			name: "stalled-shop", begin: (*world).copyOrders, tell: func(p *process) { p.setup.ordersFrom = "orders_copy" },
			excuses: judge.Excuses{Findings: true, Closing: true, Fixes: true},
		},
		{
			name: "edited-query", tell: func(p *process) { p.setup.where = " WHERE number % 4 = 0" },
			excuses: judge.Excuses{Findings: true},
		},
		{
			name: "edited-rules", tell: func(p *process) { p.setup.rules = ignoringRules },
			excuses: judge.Excuses{Findings: true, Closing: true},
		},
		{name: "swapped-key", tell: func(p *process) { p.setup.stripeKey = pick(p.random, fakestripe.OtherAccountKey, fakestripe.TestKey) }},
		{name: "empty-lists", tell: func(p *process) { p.getsEmptyLists = true }},
		{name: "wrong-clock", tell: func(p *process) { p.clockLead = pick(p.random, 2*time.Hour, 3*day, -2*time.Hour) }},
		{name: "explicit-window", tell: (*process).loseStripe, end: (*world).runEarlierDay},
		{name: "missing-statement", statement: (*world).loseStatement},
		{name: "late-statement", statement: (*world).delayStatements},
		{name: "cut-statement", statement: (*world).cutStatement},
		{name: "repeated-statement", statement: (*world).repeatStatement},
	}
}

// Lies returns the names that Options.Lies may have.
func Lies() (names []string) {
	for _, l := range lies() {
		names = append(names, l.name)
	}
	return names
}

func liesNamed(names []string) []lie {
	return slices.DeleteFunc(lies(), func(l lie) bool { return !slices.Contains(names, l.name) })
}

const ignoringRules = `- name: not_now
  kind: [amount_mismatch, missing_order, duplicate_charge, refund_not_recorded]
  provider: stripe
  action: ignore
`

// mayBeginLie is called before each scheduled run. A lie waits until a run has made up for the last one,
// so that most runs are held to the whole truth. It needs the lock.
func (w *world) mayBeginLie(r random) *lie {
	nightly := slices.DeleteFunc(slices.Clone(w.lies), func(l lie) bool { return l.tell == nil })
	if len(nightly) == 0 || !w.isTrading() || !r.oneIn(2) || !w.lastTrusted.After(w.lieEnds) {
		return nil
	}
	l := new(pick(r, nightly...))
	w.lie = l
	w.lieEnds = time.Now().Add(r.between(time.Minute, longestLie))
	w.totals.Lies[l.name]++
	if l.begin != nil {
		l.begin(w)
	}
	return l
}

// isTrading includes the days in which the last sales play out.
func (w *world) isTrading() bool { return time.Since(w.opening) < tradingTime+5*day }

// copyOrders stands for a replica that stops here, and gives no sign of it.
func (w *world) copyOrders() {
	var definition string
	check(w.shopDB.Get(&definition, "SELECT sql FROM sqlite_schema WHERE name = 'orders'"))
	tx := w.shopDB.MustBegin()
	tx.MustExec(strings.Replace(definition, "orders", "IF NOT EXISTS orders_copy", 1))
	tx.MustExec("DELETE FROM orders_copy")
	tx.MustExec("INSERT INTO orders_copy SELECT * FROM orders")
	check(tx.Commit())
}

// loseStripe replaces whatever disturbance was planned.
func (p *process) loseStripe() {
	p.disturbance = &disturbance{name: "Stripe is down", apply: func(p *process) {
		p.outage = outage{stripeName, []step{beforeStripe, beforeFix}, errUnavailable, untilTheEnd}
	}}
	p.at = beforeStripe
	p.nth = 1
}

// runEarlierDay is a person's look at time that was read long ago, which must not hide the night that was not.
func (w *world) runEarlierDay() {
	p := w.newProcess(newRandom(w.seed, "earlier day"))
	end := w.opening.Truncate(day)
	p.options.Window = reconcile.Window{From: end.Add(-day), To: end}
	p.run()
}

// restoreBackup has the shop lose, in one moment, some orders of the two days before.
func restoreBackup(w *world) []scenario {
	r := newRandom(w.seed, "backup")
	restoredAt := w.opening.Add(r.between(3*day, tradingTime))
	lose := func(s *sale) {
		s.later(time.Until(restoredAt)-2*day, time.Until(restoredAt)-2*time.Hour)
		p := s.sell()
		s.wait(time.Until(restoredAt))
		lost := s.loseOrder()
		if !s.plantAs(silently("missing_order")) {
			return
		}
		if s.oneIn(2) {
			s.refund(p, s.price)
		} else {
			s.row = lost
			s.row.UpdatedAt = time.Now()
			check(s.shop.Add(s.t.Context(), s.row))
		}
		s.agrees()
	}
	return slices.Repeat([]scenario{{lostWithBackup, lose}}, pick(r, 1, 1, 3, 25))
}

const lostWithBackup = "lost when a backup was restored"

func (s *sale) loseOrder() (lost sandbox.Order) {
	check(s.shop.Delete(s.t.Context(), s.number))
	s.lastLoss = time.Now()
	lost = s.row
	s.row = sandbox.Order{}
	return lost
}

// reuseNumber gives a lost order's number to another buyer's order of the same price, which is never paid.
func reuseNumber(s *sale) {
	p := s.sell()
	// Only a run that has seen the first order can tell the second from it.
	for seen := time.Now().Add(2 * time.Hour); s.lastTrusted.Before(seen); {
		s.until(s.await(trustedRunEnded), longestSimulation)
	}
	s.later(time.Minute, day)
	s.loseOrder()
	s.place(sandbox.AwaitingPayment)
	truth := silently("reused_order_number")
	truth.AnyKind = true
	if s.plantAs(truth) {
		s.refund(p, s.price)
		s.agrees()
	}
}

func payElsewhere(s *sale) {
	s.namesProvider = false
	s.viaCheckout = false // Stripe cannot search for it, so nothing would lead from the order to the payment.
	s.row.Provider = qvardName
	s.place(sandbox.Paid)
	s.pay(s.price)
	s.agrees()
}
