package fakeadyen

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

const accountingHeader = "Company Account,Merchant Account,Psp Reference,Merchant Reference,Payment Method,Booking Date,TimeZone,Record Type," +
	"Modification Psp Reference,Main Currency,Main Amount,Payment Currency,Received (PC),Authorised (PC),Captured (PC)," +
	"Settlement Currency,Payable (SC),Commission (SC),Shopper Reference\n"

// Commission is taken from each settlement, and ChargebackFee added to each chargeback.
var Commission, ChargebackFee = decimal.RequireFromString("0.25"), decimal.RequireFromString("7.50")

// Payment writes a row for each change, into the report of that change's day.
type Payment struct {
	ID      string
	Shopper string

	server          *Server
	order, currency string
	amount          decimal.Decimal
	capture         string
}

// booking is the amounts of a row. The three of the payment's currency are movements between its accounts.
type booking struct{ main, received, authorised, captured, payable, commission decimal.Decimal }

func cell(amount decimal.Decimal) string {
	if amount.IsZero() {
		return ""
	}
	return amount.StringFixed(max(2, -amount.Exponent()))
}

func (s *Server) newReference() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.references++
	return fmt.Sprintf("QF%013XK", s.references)
}

func (p *Payment) book(at time.Time, recordType, modification string, b booking) *Payment {
	s := p.server
	date, zone := s.stamp(at)
	s.mu.Lock()
	defer s.mu.Unlock()
	name := s.DailyReport(at)
	s.daily[name] = appendRow(s.daily[name], "Shop", Account, p.ID, p.order, "visa", date, zone, recordType, modification, p.currency, cell(b.main),
		p.currency, cell(b.received), cell(b.authorised), cell(b.captured), p.currency, cell(b.payable), cell(b.commission), p.Shopper)
	return p
}

// Receive starts a payment. Amounts are in major units.
func (s *Server) Receive(order string, at time.Time, amount, currency string) *Payment {
	p := &Payment{ID: s.newReference(), server: s, order: order, currency: currency, amount: decimal.RequireFromString(amount)}
	return p.book(at, "Received", "", booking{main: p.amount, received: p.amount})
}

// Pay receives, authorises and captures at once.
func (s *Server) Pay(order string, at time.Time, amount, currency string) *Payment {
	return s.Receive(order, at, amount, currency).Authorise(at).Capture(at)
}

func (p *Payment) Refuse(at time.Time) *Payment {
	return p.book(at, "Refused", "", booking{main: p.amount, received: p.amount.Neg()})
}

func (p *Payment) Authorise(at time.Time) *Payment {
	return p.book(at, "Authorised", "", booking{main: p.amount, received: p.amount.Neg(), authorised: p.amount})
}

func (p *Payment) Capture(at time.Time) *Payment {
	p.capture = p.server.newReference()
	return p.book(at, "SentForSettle", p.capture,
		booking{main: p.amount, authorised: p.amount.Neg(), captured: p.amount, payable: p.amount.Sub(Commission), commission: Commission})
}

// Settle puts the money into the open batch.
func (p *Payment) Settle(at time.Time) *Payment {
	net := p.amount.Sub(Commission)
	p.server.settle(settlementRow{p, at, "Settled", p.capture, p.amount, Commission})
	return p.book(at, "Settled", p.capture, booking{main: net, captured: p.amount.Neg(), payable: net, commission: Commission})
}

// Refund sends a refund, which settles at once.
func (p *Payment) Refund(at time.Time, amount string) *Payment {
	sum, reference := decimal.RequireFromString(amount), p.server.newReference()
	p.server.settle(settlementRow{p, at, "Refunded", reference, sum.Neg(), decimal.Zero})
	p.book(at, "SentForRefund", reference, booking{main: sum, captured: sum.Neg()})
	return p.book(at, "Refunded", reference, booking{main: sum, captured: sum, payable: sum.Neg()})
}

// Chargeback takes all of it back. Only the settlement report has the amount without the fee.
func (p *Payment) Chargeback(at time.Time) *Payment {
	cost, reference := p.amount.Add(ChargebackFee), p.server.newReference()
	p.server.settle(settlementRow{p, at, "Chargeback", reference, p.amount.Neg(), ChargebackFee})
	return p.book(at, "Chargeback", reference, booking{main: cost, payable: cost.Neg(), commission: ChargebackFee})
}
