package simulator

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// scenario is what happens to one sale, in order. It changes the shop and Stripe, and says after each
// change what is true. It holds the world's lock, except while it waits.
type scenario struct {
	name string
	run  func(*sale)
}

func (s scenario) isAmong(all []scenario) bool {
	return slices.ContainsFunc(all, func(other scenario) bool { return other.name == s.name })
}

// sale is one order and its payments.
type sale struct {
	*world
	random
	scenario scenario
	history  *judge.History
	truth    judge.Truth
	fault    *judge.Fault // the last one planted

	number, currency string
	price            int64 // in minor units, like held
	row              sandbox.Order
	held             int64
	heldIn           string
	// viaCheckout leaves the order's number on the Checkout Session alone, where Stripe cannot search for it.
	viaCheckout bool
	// provider is the one whose webhook the shop waits for. Unless the order names it, either could have the money.
	provider      string
	namesProvider bool

	// lastLine is when the bank last booked something for it.
	lastLine time.Time

	// undelivered is the webhooks that Stripe has sent and the shop has not received.
	undelivered [][]byte
	// The handler ignores the first ignoresFixes fixes, and applies a later one after lag.
	ignoresFixes int
	lag          time.Duration
}

func (w *world) scenarios(options Options) []scenario {
	some := func(n int, of []scenario) []scenario { return slices.Repeat(of, n/len(of)+1)[:n] }
	all := slices.Concat(some(options.Faulty, faults), some(options.Sound, soundSales), ledgerScenarios)
	if w.quiet {
		all = slices.Concat(quietFaults, some(options.Sound, soundSales))
	}
	all = append(all, firstSale)
	if w.takesCrypto {
		all = append(all, firstCryptoSale)
	}
	if w.takesCrypto && !w.quiet {
		all = append(all, slices.Repeat(cryptoScenarios, options.Faulty/len(faults))...)
	}
	if w.bank != nil {
		all = append(all, w.bankScenarios(options)...)
	}
	for _, l := range w.lies {
		if l.scenarios == nil {
			continue
		}
		if more := l.scenarios(w); len(more) > 0 {
			all = append(all, more...)
			w.totals.Lies[l.name]++
		}
	}
	return all
}

func (w *world) bankScenarios(options Options) []scenario {
	sound := append([]scenario{soundDeposit}, soundTransfers...)
	faulty := slices.Concat(transferFaults, depositFaults)
	if w.quiet {
		// Few, so that each is at times the only reason not to say "All clear".
		return append(sound, pick(w.bank.random, transferFaults...), pick(w.bank.random, depositFaults...))
	}
	return slices.Repeat(slices.Concat(sound, faulty), options.Faulty/len(faults))
}

func (w *world) newSales(options Options) (sales []*sale) {
	for i, scenario := range w.scenarios(options) {
		s := &sale{world: w, scenario: scenario, number: strconv.Itoa(1001 + i), provider: stripeName}
		s.random = newRandom(w.seed, s.number)
		s.namesProvider = (w.takesCrypto || w.bank != nil) && s.oneIn(2)
		if w.bank != nil && !scenario.isAmong(soundSales) {
			// An order that names no provider could be paid by transfer, so some of its findings would wait for the statements.
			s.namesProvider = true
		}
		s.currency, s.price = pick(s.random, "EUR", "EUR", "USD", "JPY"), 500+s.Int64N(50000)
		s.viaCheckout = w.usesCheckout && !s.oneIn(4)
		s.heldIn = s.currency
		s.history = w.judge.Follow(fmt.Sprintf("order %s (%s)", s.number, s.scenario.name))
		s.history.Sources = []string{"orders", stripeName}
		w.judge.Know(s.number, s.history)
		w.sales[s.number] = s
		sales = append(sales, s)
	}
	w.unfinished = len(sales)
	return sales
}

func (s *sale) play() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agrees()
	if choosesItsTime := []string{firstSale.name, firstCryptoSale.name, lostWithBackup}; !slices.Contains(choosesItsTime, s.scenario.name) {
		s.later(0, tradingTime)
	}
	s.totals.Sales++
	s.scenario.run(s)
	s.unfinished--
}

// until waits for the event, but no longer than the limit. The end of the simulation ends the scenario.
func (s *sale) until(event <-chan struct{}, limit time.Duration) {
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-event:
	case <-time.After(limit):
	case <-s.ctx.Done():
		runtime.Goexit()
	}
}

func (s *sale) wait(d time.Duration) { s.until(nil, d) }

// moment waits for less than payrecon allows the two sides to agree.
func (s *sale) moment() {
	s.wait(s.between(0, pick(s.random, 3*time.Second, time.Minute, 14*time.Minute)))
}

// later waits for a time within the bounds. It prefers the minutes before a run, and the seconds of the run itself.
func (s *sale) later(least, most time.Duration) {
	pause := s.between(least, most)
	lead := pick(s.random, s.between(0, 20*time.Minute), s.between(-4*time.Second, 4*time.Second))
	next, _ := slices.BinarySearchFunc(s.schedule, time.Now().Add(pause), time.Time.Compare)
	if s.oneIn(2) && next < len(s.schedule) {
		if nearRun := time.Until(s.schedule[next]) - lead; nearRun >= least && nearRun <= most {
			pause = nearRun
		}
	}
	s.wait(pause)
}

// The truth.

func (s *sale) agrees()        { s.declare(judge.Truth{}) }
func (s *sale) inFlight()      { s.declare(judge.Truth{InFlight: true}) }
func (s *sale) is(kind string) { s.declare(judge.Truth{Kind: kind}) }

func (s *sale) declare(truth judge.Truth) { s.history.Set(s.withMoney(truth)) }

// plant leaves the sale wrong until payrecon has found it. It reports whether somebody then corrects it.
func (s *sale) plant(kind string) (corrected bool) { return s.plantAs(judge.Truth{Kind: kind}) }

func (s *sale) plantAs(truth judge.Truth) (corrected bool) {
	return s.waitUntilFound(s.plantNow(truth))
}

func (s *sale) waitUntilFound(fault *judge.Fault) (corrected bool) {
	s.until(fault.Found, longestSimulation)
	if !s.quiet && s.oneIn(8) {
		return false
	}
	s.later(time.Minute, 2*day)
	return true
}

func (s *sale) plantNow(truth judge.Truth) *judge.Fault {
	s.fault = s.history.Plant(s.withMoney(truth))
	return s.fault
}

func (s *sale) withMoney(truth judge.Truth) judge.Truth {
	truth.Held = judge.Money{Currency: s.heldIn, Amount: major(s.held, s.heldIn)}
	truth.Booked = judge.Money{Currency: s.currency}
	if slices.Contains([]string{sandbox.Paid, sandbox.Shipped, sandbox.PartiallyRefunded}, s.row.State) && s.row.Provider != cash {
		truth.Booked.Amount = decimal.RequireFromString(s.row.Total).Sub(decimal.RequireFromString(s.row.Refunded))
	}
	s.truth = truth
	return truth
}

func major(units int64, currency string) decimal.Decimal {
	if currency == "JPY" {
		return decimal.New(units, 0)
	}
	return decimal.New(units, -2)
}

// The shop.

// cash is a provider that is not configured.
const cash = "cash"

func (s *sale) text(units int64) string { return major(units, s.currency).String() }

// place writes the order, with whatever the scenario has already put in its row.
func (s *sale) place(state string) {
	s.row.Number, s.row.State, s.row.Total, s.row.Currency, s.row.Refunded = s.number, state, s.text(s.price), s.currency, "0"
	s.row.CreatedAt, s.row.UpdatedAt = time.Now(), time.Now()
	if s.namesProvider {
		s.row.Provider = cmp.Or(s.row.Provider, s.provider)
		s.history.Sources = []string{"orders", s.provider}
	} else if s.takesCrypto {
		s.history.Sources = append(s.history.Sources, qvardName)
	}
	check(s.shop.Add(s.t.Context(), s.row))
}

// book sets the order's state, and saves what else the scenario has changed in its row.
func (s *sale) book(state string) {
	s.row.State, s.row.UpdatedAt = state, time.Now()
	s.saveSilently()
}

// saveSilently leaves updated_at as it was.
func (s *sale) saveSilently() {
	check(s.shop.Update(s.t.Context(), s.number, func(o *sandbox.Order) { *o = s.row }))
}

func (s *sale) bookRefund(units int64) {
	s.row.Refunded = s.text(units)
	if units == s.price {
		s.book(sandbox.Refunded)
	} else {
		s.book(sandbox.PartiallyRefunded)
	}
}

// Stripe.

func (s *sale) checkout(units int64, options ...fakestripe.Option) *fakestripe.Payment {
	link := fakestripe.Order(s.number)
	if s.viaCheckout {
		link = fakestripe.Checkout(s.number)
	}
	return s.stripe.Create(time.Now(), units, s.heldIn, append(options, link)...)
}

func (s *sale) collect(p *fakestripe.Payment, units int64) *fakestripe.Payment {
	s.held += units
	s.judge.Know(p.Succeed(time.Now()).ID(), s.history)
	return p
}

func (s *sale) pay(units int64) *fakestripe.Payment {
	return s.collect(s.checkout(units), units)
}

func (s *sale) refund(p *fakestripe.Payment, units int64) {
	s.held -= units
	p.Refund(time.Now(), units)
}

// part is some of the price, and someOrAll may be the whole.
func (s *sale) part() int64      { return 1 + s.Int64N(s.price-1) }
func (s *sale) someOrAll() int64 { return pick(s.random, s.part(), s.price) }
