package reconcile

import (
	"errors"
	"strings"

	"github.com/bojanz/currency"
)

// Currency is an upper-case ISO 4217 code or the ticker of a common coin.
type Currency string

// otherCurrencies holds the usual decimals of coins, and of withdrawn currencies that old orders still carry.
var otherCurrencies = map[string]int{
	"BTC": 8, "BCH": 8, "LTC": 8, "DOGE": 8, "DASH": 8, "XMR": 12, "ETH": 18, "BNB": 18, "POL": 18, "DAI": 18,
	"SOL": 9, "TON": 9, "TRX": 6, "XRP": 6, "ADA": 6, "USDT": 6, "USDC": 6, "EURC": 6, "PYUSD": 6,
	"ANG": 2, "BGN": 2, "HRK": 2, "SLL": 2, "ZWL": 2,
}

var errUnknownCurrency = errors.New("not an ISO 4217 code or a known coin")

// ParseCurrency accepts any letter case and surrounding space.
func ParseCurrency(text string) (Currency, error) {
	code := strings.ToUpper(strings.TrimSpace(text))
	if code == "" || !currency.IsValid(code) && otherCurrencies[code] == 0 {
		return "", errUnknownCurrency
	}
	return Currency(code), nil
}

// Decimals is the size of the currency's minor unit. A provider may count differently.
func (c Currency) Decimals() int {
	if digits, ok := currency.GetDigits(string(c)); ok {
		return int(digits)
	}
	return otherCurrencies[string(c)]
}

// Format writes an amount with the currency's decimals, and more rather than round.
func (c Currency) Format(a Amount) string { return a.Format(c.Decimals()) }

// Money is an amount that knows its currency.
type Money struct {
	Currency Currency `json:"currency"`
	Amount   Amount   `json:"amount"`
}

func (m Money) String() string {
	return strings.TrimSpace(string(m.Currency) + " " + m.Currency.Format(m.Amount))
}

// Sums adds money up per currency, in the order in which the currencies were first seen.
type Sums []Money

// Add leaves out an amount whose currency was unreadable: it belongs to no total.
func (s *Sums) Add(c Currency, a Amount) {
	for i := range *s {
		if sum := &(*s)[i]; sum.Currency == c {
			sum.Amount = sum.Amount.Add(a)
			return
		}
	}
	if c != "" {
		*s = append(*s, Money{Currency(strings.Clone(string(c))), a})
	}
}

func (s *Sums) AddAll(other Sums) {
	for _, m := range other {
		s.Add(m.Currency, m.Amount)
	}
}

func (s Sums) Of(c Currency) Amount {
	for _, m := range s {
		if m.Currency == c {
			return m.Amount
		}
	}
	return Amount{}
}
