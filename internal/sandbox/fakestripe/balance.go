package fakestripe

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"
)

// conversion is how a payment's money reaches a balance in another currency. The zero value converts nothing.
type conversion struct {
	currency string
	percent  int64
}

// SettleIn converts what the payment moves from now on: a hundred of its minor units become percent of the currency's.
func (p *Payment) SettleIn(currency string, percent int64) *Payment {
	return p.step(time.Time{}, func() { p.conversion = conversion{currency, percent} })
}

func (p *Payment) settledIn() string { return cmp.Or(p.conversion.currency, p.sale.Currency) }

func (p *Payment) settle(amount int64) int64 { return amount * cmp.Or(p.conversion.percent, 100) / 100 }

func (p *Payment) newMovement(source object, movementType, category string, amount int64) *movement {
	return &movement{
		header: p.newHeader(kindMovement, "txn"), source: source, Amount: amount, Net: amount, Currency: p.settledIn(),
		AvailableOn: p.now.Unix(), BalanceType: "payments", Category: category, Status: "available", Type: movementType,
	}
}

// bookOther adds to the balance what is no charge.
func (p *Payment) bookOther(source object, movementType, category string, amount int64) *movement {
	m := p.newMovement(source, movementType, category, amount)
	p.account.add(m)
	return m
}

// Book adds a balance transaction that belongs to no payment and no payout, in a reporting category such as fee.
func (a *Account) Book(at time.Time, category string, amount int64, currency string) {
	p := a.newPayment(0, currency, nil)
	p.step(at, func() { p.bookOther(nil, "adjustment", category, amount) })
}

// Misstate makes the balance differ from the sum of its transactions.
func (a *Account) Misstate(by int64) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.misstated = by
}

func balance(out []byte, a *Account, _ *http.Request) ([]byte, *apiError) {
	type funds struct {
		Amount   int64  `json:"amount"`
		Currency string `json:"currency"`
	}
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	sums := map[string]int64{}
	for _, o := range a.lists[kindMovement].between(0, math.MaxInt64) {
		if m, ok := o.(*movement); ok {
			sums[m.Currency] += m.Net
		}
	}
	reply := struct {
		Object    string  `json:"object"`
		Available []funds `json:"available"`
		Pending   []funds `json:"pending"`
	}{"balance", []funds{}, []funds{}}
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		pending := sums[currency] / 3
		reply.Available = append(reply.Available, funds{sums[currency] - pending + a.misstated, currency})
		reply.Pending = append(reply.Pending, funds{pending, currency})
	}
	encoded, _ := json.Marshal(reply) // these types always encode
	return append(out, encoded...), nil
}
