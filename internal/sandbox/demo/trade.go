package demo

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakestripe"
)

// trade writes a week of orders and their payments.
type trade struct {
	stripe     *fakestripe.Server
	paypal     *fakepaypal.Account
	qvard      *fakeqvard.Server
	bank       *fakebank.Account
	start, now time.Time
	orders     []sandbox.Order
	members    []sandbox.Member
	receipts   []sandbox.Receipt
}

// sale is an order whose payment has yet to be played.
type sale struct {
	*trade
	number, currency string
	cents            int64
	at               time.Time
}

func (t *trade) order(state, currency string, cents int64) sale {
	s := sale{t, strconv.Itoa(1001 + len(t.orders)), currency, cents, t.start.Add(time.Duration(len(t.orders)) * 35 * time.Minute)}
	t.orders = append(t.orders, sandbox.Order{
		Number: s.number, State: state, Total: major(cents), Currency: currency, Provider: "stripe", CreatedAt: s.at,
	})
	return s
}

func (s sale) checkout(options ...fakestripe.Option) *fakestripe.Payment {
	return s.stripe.Create(s.at, s.cents, s.currency, append(options, fakestripe.Order(s.number))...)
}

func (s sale) pay() *fakestripe.Payment { return s.checkout().Succeed(s.at.Add(time.Minute)) }

// The sale is the last order, which these two move to their provider.
func (s sale) payByPayPal() {
	s.orders[len(s.orders)-1].Provider = "paypal"
	s.paypal.Pay(fakepaypal.Purchase{At: s.at.Add(time.Minute), Amount: major(s.cents), Currency: strings.ToUpper(s.currency), Invoice: s.number})
}

func (s sale) payByQvard() {
	s.orders[len(s.orders)-1].Provider = "qvard"
	s.qvard.Pay(s.number, s.at.Add(time.Minute), major(s.cents), strings.ToUpper(s.currency))
}

func major(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

// play returns how many faults it planted among the sound sales.
func (t *trade) play() (planted int) {
	hourAgo := t.now.Add(-time.Hour)
	faults := []func(){
		func() { s := t.order(sandbox.Paid, "eur", 31000); s.checkout().Authorize(s.at) },
		func() { t.order(sandbox.AwaitingPayment, "eur", 4990).payByPayPal() },
		func() {
			s := t.order(sandbox.Failed, "usd", 12000)
			s.checkout().Decline(s.at).Succeed(s.at.Add(time.Minute))
		},
		func() { s := t.order(sandbox.Paid, "eur", 8900); s.pay(); s.pay() },
		func() { s := t.order(sandbox.Shipped, "eur", 24900); s.checkout().Decline(s.at) },
		func() { t.order(sandbox.Cancelled, "usd", 6450).payByPayPal() },
		func() { t.order(sandbox.Shipped, "eur", 15000).pay().Refund(hourAgo, 3000) },
		func() {
			t.order(sandbox.Shipped, "usd", 19900).pay().Dispute(hourAgo, 19900, t.now.Add(9*24*time.Hour))
		},
		func() { t.order(sandbox.AwaitingPayment, "eur", 7250).payByQvard() },
		func() { s := t.order(sandbox.Paid, "eur", 10000); s.cents = 9000; s.pay() },
	}
	for i := range 230 {
		if i%23 == 0 {
			faults[i/23]()
		}
		t.soundSale(i)
	}
	return len(faults)
}

// soundSale plays the things that look wrong to a plain join and are not.
func (t *trade) soundSale(i int) {
	currency, cents := "eur", int64(1490+i*731%18000)
	if i%4 == 0 {
		currency = "usd"
	}
	switch {
	case i%10 == 3:
		t.order(sandbox.AwaitingPayment, currency, cents).checkout()
	case i%10 == 7:
		s := t.order(sandbox.Shipped, currency, cents)
		s.checkout().Decline(s.at)
		s.pay()
	case i%50 == 11:
		s := t.order(sandbox.Refunded, currency, cents)
		s.pay().Refund(s.at.Add(time.Hour), cents)
	case i%100 == 85:
		s := t.order(sandbox.AwaitingPayment, "eur", cents)
		s.checkout(fakestripe.Method("sepa_debit")).Process(s.at)
	case i%5 == 1:
		t.order(sandbox.Shipped, currency, cents).payByPayPal()
	case i%10 == 2:
		t.order(sandbox.Shipped, currency, cents).payByQvard()
	default:
		t.order(sandbox.Shipped, currency, cents).pay()
	}
}
