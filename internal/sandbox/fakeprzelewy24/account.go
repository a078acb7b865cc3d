// Package fakeprzelewy24 is a Przelewy24 account, written from the OpenAPI description of its REST API.
package fakeprzelewy24

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// The account's keys.
const (
	PosID  = 11111
	APIKey = "fakereportkey00000000000000000c3"
	CRC    = "fakecrckey0000d4"
)

// The statuses of a transaction.
const (
	NotPaid = iota
	Unverified
	Verified
	Returned
)

// The statuses of a refund.
const (
	RefundDone = iota + 1
	RefundPending
	RefundAwaitsApproval
	RefundRejected
)

type Options struct {
	Now      func() time.Time
	PageSize int // of the reports; 100 if zero
	// Without the services that Przelewy24 enables on request.
	NoHistory, NoRefunds, NoBatchDetails bool
	// AsReported writes reports as clients have met them: one object of details, spelt orderId and commission.
	AsReported bool
}

// Account is an http.Handler. It is safe for concurrent use.
type Account struct {
	options Options
	zone    *time.Location
	routes  *http.ServeMux

	mu           sync.Mutex
	serial       int64
	transactions []*Transaction
	bySession    map[string]*Transaction // the latest
	byOrderID    map[string]*Transaction
	refunds      []*refund
	batches      []*Batch
	reports      map[string]report // by the token of their next page
}

// Transaction has its amounts in hundredths.
type Transaction struct {
	OrderID int64

	account                    *Account
	sessionID, currency        string
	amount, batchID            int64
	status                     int
	registered, paid, verified time.Time
	refunds                    []*refund
}

type refund struct {
	of                  *Transaction
	id, amount, batchID int64
	status              int
	at                  time.Time
}

// Batch is a payout.
type Batch struct {
	ID, Amount int64

	currency     string
	at           time.Time
	transactions []*Transaction
	refunds      []*refund
}

func New(options Options) *Account {
	zone, err := time.LoadLocation("Europe/Warsaw")
	if err != nil {
		panic(err)
	}
	a := &Account{
		options: options, zone: zone,
		bySession: map[string]*Transaction{}, byOrderID: map[string]*Transaction{}, reports: map[string]report{},
	}
	a.route()
	return a
}

// nextID is past 32 bits, as real ids are.
func (a *Account) nextID() int64 {
	a.serial++
	return 4_300_000_000 + a.serial
}

// Register adds a transaction that is not paid.
func (a *Account) Register(at time.Time, sessionID string, amount int64, currency string) *Transaction {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := &Transaction{OrderID: a.nextID(), account: a, sessionID: sessionID, currency: currency, amount: amount, registered: at}
	a.transactions, a.bySession[sessionID], a.byOrderID[t.ID()] = append(a.transactions, t), t, t
	return t
}

// Collect adds a transaction that is paid and verified at once.
func (a *Account) Collect(at time.Time, sessionID string, amount int64, currency string) *Transaction {
	return a.Register(at, sessionID, amount, currency).Pay(at).Verify(at)
}

func (t *Transaction) ID() string { return strconv.FormatInt(t.OrderID, 10) }

// fee is 1%.
func (t *Transaction) fee() int64 { return t.amount / 100 }

func (t *Transaction) locked(do func()) *Transaction {
	t.account.mu.Lock()
	defer t.account.mu.Unlock()
	do()
	return t
}

func (t *Transaction) Status() (status int) {
	t.locked(func() { status = t.status })
	return status
}

// Pay is the buyer's part. No notification is sent.
func (t *Transaction) Pay(at time.Time) *Transaction {
	return t.locked(func() { t.status, t.paid = Unverified, at })
}

func (t *Transaction) Verify(at time.Time) *Transaction {
	return t.locked(func() { t.status, t.verified = Verified, at })
}

// Return gives the money back without a refund, as happens when nobody verifies it.
func (t *Transaction) Return() *Transaction { return t.locked(func() { t.status = Returned }) }

func (t *Transaction) Refund(at time.Time, amount int64, status int) *Transaction {
	return t.locked(func() {
		r := &refund{of: t, id: t.account.nextID(), amount: amount, status: status, at: at}
		t.refunds, t.account.refunds = append(t.refunds, r), append(t.account.refunds, r)
	})
}

// PayOut sends what was verified or refunded in the currency since the last batch, less the fees.
// A shortfall is kept back without a trace.
func (a *Account) PayOut(at time.Time, currency string, shortfall int64) *Batch {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := &Batch{ID: int64(7001 + len(a.batches)), Amount: -shortfall, currency: currency, at: at}
	for _, t := range a.transactions {
		if t.status == Verified && t.batchID == 0 && t.currency == currency {
			t.batchID, b.transactions, b.Amount = b.ID, append(b.transactions, t), b.Amount+t.amount-t.fee()
		}
	}
	for _, r := range a.refunds {
		if r.status == RefundDone && r.batchID == 0 && r.of.currency == currency {
			r.batchID, b.refunds, b.Amount = b.ID, append(b.refunds, r), b.Amount-r.amount
		}
	}
	a.batches = append(a.batches, b)
	return b
}

// Sign hashes the members of a JSON object, given without its braces, and the key after them.
func Sign(members, crc string) string {
	return fmt.Sprintf("%x", sha512.Sum384(fmt.Appendf(nil, `{%s,"crc":%q}`, members, crc)))
}
