package simulator

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
)

// soundTransfers end well without help. Like all that follow, they run only in a shop that has a bank.
var soundTransfers = []scenario{
	{"shipped, and paid by transfer in time", func(s *sale) { s.sellByTransfer(s.usualPrice()) }},
	{"paid by transfer, and then shipped", func(s *sale) {
		s.orderByTransfer(sandbox.AwaitingPayment, s.usualPrice())
		s.later(time.Minute, dueWithin)
		s.transfer(s.price)
		s.book(sandbox.Paid) // The shop has seen it in online banking.
		s.agreesOnceShown()
		s.later(time.Hour, 2*day)
		s.book(sandbox.Shipped)
		s.agrees()
	}},
	{"refunded by transfer", func(s *sale) {
		paid, units := s.sellByTransfer(s.usualPrice()), s.someOrAll()
		s.later(time.Hour, 4*day)
		s.bookRefund(units)
		s.inFlight()
		s.later(time.Second, 3*day) // A transfer that is ordered on Friday evening is booked on Monday.
		s.transferBack(paid, units)
		s.agrees()
	}},
	{"never paid by transfer, and canceled", func(s *sale) {
		s.orderByTransfer(sandbox.AwaitingPayment, s.usualPrice())
		s.later(day, 6*day)
		s.book(sandbox.Cancelled)
		s.agrees()
	}},
}

var transferFaults = []scenario{
	{"transfer that never comes", func(s *sale) {
		s.orderByTransfer(sandbox.Shipped, s.ownPrice())
		s.plantWhenOverdue(unpaid)
	}},
	{"transfer for an unpaid order", transferForUnpaidOrder},
	{"short transfer", func(s *sale) {
		s.orderByTransfer(pick(s.random, sandbox.Shipped, sandbox.AwaitingPayment), s.ownPrice())
		s.later(time.Minute, dueWithin)
		short := pick[int64](s.random, 1, 250)
		s.transfer(s.price - short)
		s.awaitStatement()
		if s.plantAs(onStatement("amount_mismatch")) {
			s.transfer(short)
			s.book(sandbox.Shipped)
			s.agreesOnceShown()
		}
	}},
	{"transfer that is sent twice", func(s *sale) {
		s.orderByTransfer(sandbox.Shipped, s.usualPrice())
		s.later(time.Minute, dueWithin)
		paid := s.transfer(s.price)
		s.later(time.Second, pick(s.random, time.Minute, 3*day))
		paid.Reference = ""
		s.held += s.price
		s.post(paid)
		s.awaitStatement()
		if s.plantAs(onStatement("duplicate_charge")) {
			s.transferBack(paid, s.price)
			s.agrees()
		}
	}},
	{"credit that names no order", func(s *sale) {
		s.inEuros(s.usualPrice())
		s.history.Sources = []string{"orders", bankName}
		s.held = s.price
		paid := s.post(s.fromBuyer(s.price, pick(s.random, "", "Thanks for the shoes", "Payment of 12.03.2027")))
		s.awaitStatement()
		if s.plantAs(onStatement("missing_order")) {
			s.transferBack(paid, s.price)
			s.agrees()
		}
	}},
	{"transfer that is returned", func(s *sale) {
		paid := s.sellByTransfer(s.ownPrice())
		s.later(time.Hour, 3*day)
		s.held = 0
		s.reverse(paid)
		s.awaitStatement()
		truth := unpaid
		if s.bank.lacks(paid) {
			// A run then sees only that money went back to the buyer, which the manual says is a case.
			truth.MayPassFor = "refund_not_recorded"
		}
		// Until the money is due, the buyer may yet send it again, so a case is neither required nor wrong.
		early := truth
		early.InFlight = true
		s.declare(early)
		s.plantWhenOverdue(truth)
	}},
	{"refund that is never transferred", func(s *sale) {
		paid, units := s.sellByTransfer(s.usualPrice()), s.someOrAll()
		s.later(time.Hour, 3*day)
		s.bookRefund(units)
		s.inFlight()
		s.awaitStatementOf(time.Now().Add(refundDueWithin))
		if s.plantAs(onStatement("refund_not_sent")) {
			s.transferBack(paid, units)
			s.agrees()
		}
	}},
}

var unpaid = onStatement("paid_without_payment")

// plantWhenOverdue is for a shipped order without its money. Once it has a case, the buyer may pay after all.
func (s *sale) plantWhenOverdue(truth judge.Truth) {
	s.awaitStatementOf(s.row.CreatedAt.Add(dueWithin))
	if s.plantAs(truth) {
		s.transfer(s.price)
		s.agreesOnceShown()
	}
}

// transferForUnpaidOrder must get no fix until a person has approved it.
func transferForUnpaidOrder(s *sale) {
	s.orderByTransfer(sandbox.AwaitingPayment, s.usualPrice())
	s.later(time.Minute, dueWithin)
	s.transfer(s.price)
	s.awaitStatement()
	if !s.plantAs(onStatement(missedCompletion.Kind)) {
		return
	}
	if !s.oneIn(3) && s.decide(desk.Approve, "") {
		s.declare(missedCompletion)
		s.later(day, 3*day)
	}
	if s.row.State != sandbox.Paid {
		s.complete()
	}
}

func (s *sale) complete() {
	s.book(sandbox.Paid)
	s.agrees()
}

// usualPrice is one of few, so that an amount alone never tells the order.
func (s *sale) usualPrice() int64 { return pick[int64](s.random, 1990, 4990, 5900, 12900) }

// ownPrice is at least 10.00 from every other order's. It is for a transfer that is short or a week late, which
// payrecon leaves to a person as a possible typo if an order with a similar number awaits that amount.
func (s *sale) ownPrice() int64 { return 1000 * int64(must(strconv.Atoi(s.digits()))) }

func (s *sale) inEuros(price int64) {
	s.currency = "EUR"
	s.heldIn = s.currency
	s.price = price
}

// orderByTransfer places an order, half the time in a range of numbers that has a prefix.
func (s *sale) orderByTransfer(state string, price int64) {
	s.inEuros(price)
	if s.oneIn(2) {
		delete(s.sales, s.number)
		s.number = "TR-" + s.number
		s.sales[s.number] = s
		s.judge.Know(s.number, s.history)
	}
	s.provider = bankName
	s.namesProvider = s.oneIn(2)
	s.place(state)
	s.inFlight()
}

// sellByTransfer is an order that is shipped at once, and whose money comes in time. It returns when a statement shows that.
func (s *sale) sellByTransfer(price int64) fakebank.Line {
	s.orderByTransfer(sandbox.Shipped, price)
	s.later(time.Minute, dueWithin)
	paid := s.transfer(s.price)
	s.agreesOnceShown()
	return paid
}

func (s *sale) transfer(units int64) fakebank.Line {
	s.held += units
	return s.post(s.fromBuyer(units, s.title(units == s.price)))
}

// transferBack returns when a statement shows the refund.
func (s *sale) transferBack(paid fakebank.Line, units int64) {
	title := "Refund"
	if s.row.Number != "" && !s.oneIn(3) {
		title = "Refund of order " + s.number
	}
	s.held -= units
	s.post(fakebank.Line{AmountMinor: -units, Title: title, Name: paid.Name, IBAN: paid.IBAN})
	s.awaitStatement()
}

func (s *sale) digits() string { return strings.TrimPrefix(s.number, "TR-") }

func (s *sale) fromBuyer(units int64, title string) fakebank.Line {
	name := pick(s.random, "Anna Nowak", "J. Smith", "MUELLER, PETER")
	return fakebank.Line{AmountMinor: units, Title: title, Name: name, IBAN: "DE8937040044053201" + s.digits()}
}

// title names the order in one of the ways that the manual says are linked. Some are only if the amount is exact.
func (s *sale) title(exact bool) string {
	titles := []string{
		s.number, "Order " + s.number, "Bestellung Nr. " + s.number + ", vielen Dank", "ORDER#" + s.number + "/thanks",
		"payment of 12.03.2027 for order no " + strings.ToLower(s.number),
	}
	if digits := s.digits(); digits != s.number {
		titles = append(titles, "thanks, tr "+digits, "TR"+strings.ReplaceAll(digits, "0", "O"))
	}
	if exact {
		titles = append(titles, "shoes "+s.digits())
	}
	return pick(s.random, titles...)
}

// interceptHook stands between payrecon and the shop's handler for its own messages.
func (p *process) interceptHook(_ http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	var message struct {
		Data struct{ Orders []struct{ ID string } }
	}
	check(json.Unmarshal(body, &message))
	if len(message.Data.Orders) != 1 {
		p.locked(func() { p.judge.Forbidden(fmt.Sprintf("a completion that is not for one order: %s", body)) })
		return
	}
	p.deliverFix(bankName, message.Data.Orders[0].ID, body)
}
