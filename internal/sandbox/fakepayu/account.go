// Package fakepayu is a PayU point of sale, written from the OpenAPI description of its REST API 2.1.
package fakepayu

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The point of sale's configuration keys.
const (
	PosID        = "300746"
	ClientSecret = "fakeclientsecret00000000000000a1"
	SecondKey    = "fakesecondkey00000000000000000b2"
)

// Account is an http.Handler. It is safe for concurrent use.
type Account struct {
	now    func() time.Time
	zone   *time.Location
	routes *http.ServeMux

	mu         sync.Mutex
	serial     int
	tokens     map[string]time.Time // when each expires
	orders     map[string]*Order
	payouts    map[string]*Payout
	operations []operation
}

// Order is one attempt to pay. Amounts are in hundredths, whatever the currency.
type Order struct {
	ID      string // orderId
	TransID string // PAYMENT_ID, blank until the buyer pays

	account                      *Account
	extOrderID, currency, status string
	method                       string
	amount                       int64
	created                      time.Time
	refunds                      []refund
}

type refund struct {
	id, status string
	amount     int64
	at         time.Time
}

type Payout struct {
	ID      string // payoutId
	TransID string

	account          *Account
	currency, status string
	amount           int64
}

// operation is a row of the statement.
type operation struct {
	at                                  time.Time
	transID, kind, extOrderID, currency string
	amount                              int64
}

func New(now func() time.Time) *Account {
	zone, err := time.LoadLocation("Europe/Warsaw")
	if err != nil {
		panic(err)
	}
	a := &Account{now: now, zone: zone, tokens: map[string]time.Time{}, orders: map[string]*Order{}, payouts: map[string]*Payout{}}
	a.route()
	return a
}

func (a *Account) nextID() string {
	a.serial++
	return strconv.Itoa(5_000_000_000 + a.serial)
}

// Create adds a NEW order.
func (a *Account) Create(at time.Time, extOrderID string, amount int64, currency string) *Order {
	a.mu.Lock()
	defer a.mu.Unlock()
	o := &Order{
		ID:      "F" + a.nextID()[1:] + at.Format("060102") + "GUEST000P01",
		account: a, extOrderID: extOrderID, currency: currency, status: "NEW", method: "PBL", amount: amount, created: at,
	}
	a.orders[o.ID] = o
	return o
}

// Pay adds an order that is completed at once. No notification is sent.
func (a *Account) Pay(at time.Time, extOrderID string, amount int64, currency string) *Order {
	return a.Create(at, extOrderID, amount, currency).Complete(at)
}

// SetStatus is for the statuses in which no money has moved.
func (o *Order) SetStatus(status string) *Order {
	o.account.mu.Lock()
	defer o.account.mu.Unlock()
	o.status = status
	return o
}

// Complete collects the money, and charges a commission of 1%.
func (o *Order) Complete(at time.Time) *Order { return o.collect(at, "PBL", o.amount) }

// CaptureCard completes a card payment for all or part of its amount. The specification has no field for
// the captured amount, so only the statement shows it.
func (o *Order) CaptureCard(at time.Time, amount int64) *Order {
	return o.collect(at, "CARD_TOKEN", amount)
}

func (o *Order) collect(at time.Time, method string, amount int64) *Order {
	a := o.account
	a.mu.Lock()
	defer a.mu.Unlock()
	o.status = "COMPLETED"
	o.method = method
	o.TransID = a.nextID()
	a.operations = append(a.operations,
		operation{at, o.TransID, "t", o.extOrderID, o.currency, amount},
		operation{at, a.nextID(), "r", o.extOrderID, o.currency, -amount / 100})
	return o
}

// Refund adds a refund that is PENDING, FINALIZED or CANCELED.
func (o *Order) Refund(at time.Time, amount int64, status string) *Order {
	a := o.account
	a.mu.Lock()
	defer a.mu.Unlock()
	id := a.nextID()
	o.refunds = append(o.refunds, refund{id, status, amount, at})
	if status == "FINALIZED" {
		a.operations = append(a.operations, operation{at, id, "c", o.extOrderID, o.currency, -amount})
	}
	return o
}

// PayOut sends money to the merchant's bank.
func (a *Account) PayOut(at time.Time, amount int64, currency string) *Payout {
	a.mu.Lock()
	defer a.mu.Unlock()
	p := &Payout{TransID: a.nextID(), ID: fmt.Sprintf("fe%030x", a.serial), account: a, currency: currency, status: "REALIZED", amount: amount}
	a.payouts[p.ID] = p
	a.operations = append(a.operations, operation{at, p.TransID, "w", "", currency, -amount})
	return p
}

// SetStatus is for PENDING, WAITING and REALIZED.
func (p *Payout) SetStatus(status string) *Payout {
	p.account.mu.Lock()
	defer p.account.mu.Unlock()
	p.status = status
	return p
}

// Cancel puts the money back on the balance.
func (p *Payout) Cancel(at time.Time) {
	a := p.account
	a.mu.Lock()
	defer a.mu.Unlock()
	p.status = "CANCELLED"
	a.operations = append(a.operations, operation{at, a.nextID(), "wc", "", p.currency, p.amount})
}

// Statement is the CSV of the operations from one time up to another.
func (a *Account) Statement(from, to time.Time) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var out strings.Builder
	out.WriteString("Date;Trans ID;Amount;Currency;Type of operation;Order ID\n")
	for _, op := range slices.SortedStableFunc(slices.Values(a.operations), func(x, y operation) int { return x.at.Compare(y.at) }) {
		if op.at.Before(from) || !op.at.Before(to) {
			continue
		}
		sign := ""
		if op.amount < 0 {
			sign, op.amount = "-", -op.amount
		}
		fmt.Fprintf(&out, "%s;%s;%s%d,%02d;%s;%s;\"%s\"\n", op.at.In(a.zone).Format(time.DateOnly), op.transID,
			sign, op.amount/100, op.amount%100, op.currency, op.kind, strings.ReplaceAll(op.extOrderID, `"`, `""`))
	}
	return out.String()
}
