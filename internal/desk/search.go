package desk

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/store"
	"payrecon/reconcile"
)

// MaxMatches is the most that a search returns.
const MaxMatches = 50

// Query is what was typed into the search box: a key, or else an amount and a date.
type Query struct {
	// Key is the id of a case, an order or a payment.
	Key   string
	Money reconcile.Money // its currency may be blank
	// Days holds the date with a day on either side: the customer's bank may be in another zone, or book late.
	Days reconcile.Window
}

var (
	withPoint = regexp.MustCompile(`^(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$`)
	withComma = regexp.MustCompile(`^(\d+|\d{1,3}(\.\d{3})+),\d{1,2}$`)
)

// ParseQuery reads an amount, a date and optionally a currency, in any order. Anything else is a key.
func (d *Desk) ParseQuery(text string) (Query, error) {
	key := Query{Key: strings.TrimSpace(text)}
	if key.Key == "" || len(key.Key) > 500 {
		return key, refuse(Invalid, "search for an order id, a payment id, a case, or an amount and a date such as 49.90 2026-12-03")
	}
	var q Query
	var amounts, dates int
	for _, word := range strings.Fields(text) {
		if day, err := time.ParseInLocation(time.DateOnly, word, d.Zone); err == nil {
			q.Days = reconcile.Window{From: day.AddDate(0, 0, -1), To: day.AddDate(0, 0, 2)}
			dates = dates + 1
		} else if currency, err := reconcile.ParseCurrency(word); err == nil {
			q.Money.Currency = currency
		} else if amount, ok := parseAmount(word); ok {
			q.Money.Amount, amounts = amount, amounts+1
		} else {
			return key, nil
		}
	}
	if amounts != 1 || dates != 1 {
		return key, nil
	}
	return q, nil
}

func parseAmount(word string) (reconcile.Amount, bool) {
	word = strings.Trim(word, "€$£¥")
	switch {
	case withComma.MatchString(word):
		word = strings.NewReplacer(".", "", ",", ".").Replace(word)
	case withPoint.MatchString(word):
		word = strings.ReplaceAll(word, ",", "")
	default:
		return reconcile.Amount{}, false
	}
	amount, err := reconcile.ParseAmount(word)
	return amount, err == nil
}

// Search finds cases in any state. It reads only the store.
func (d *Desk) Search(ctx context.Context, q Query) ([]*store.Case, error) {
	if q.Key == "" {
		return d.Store.CasesCharged(ctx, q.Money, q.Days, MaxMatches)
	}
	cases, err := d.Store.CasesWithID(ctx, q.Key, MaxMatches)
	if err != nil {
		return nil, err
	}
	// An order may have an id that looks like a case's.
	if ref, err := ParseRef(q.Key); err == nil && !slices.ContainsFunc(cases, func(c *store.Case) bool { return c.Number == ref.Number }) {
		if c, err := d.Store.Case(ctx, ref.Number); err != nil {
			return nil, err
		} else if c != nil {
			cases = slices.Insert(cases, 0, c)
		}
	}
	return cases, nil
}

// OrdersCharged asks the shop for the orders of a query's amount and days, whether or not they have a case.
func OrdersCharged(ctx context.Context, shop reconcile.Shop, q Query) (found []reconcile.Order, err error) {
	orders, err := shop.List(ctx, q.Days)
	if err != nil {
		return nil, err
	}
	for o := range orders.All {
		alike := o.Amount == q.Money.Amount && (q.Money.Currency == "" || q.Money.Currency == o.Currency)
		if alike && !slices.ContainsFunc(found, func(other reconcile.Order) bool { return other.ID == o.ID }) {
			found = append(found, *o)
			if len(found) == MaxMatches {
				break
			}
		}
	}
	return found, nil
}
