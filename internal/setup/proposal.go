package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

// proposal is a draft for a schema that no preset knows.
type proposal struct {
	Draft
	*schema
	options  Options
	orders   *table
	values   map[string][]string // sampled, by column
	selected []string
	join     string
}

func (s *schema) propose(ctx context.Context, options Options) (*Draft, error) {
	p := &proposal{schema: s, options: options}
	if err := p.chooseTable(); err != nil {
		return nil, err
	}
	p.Table = p.orders.String()
	p.OrderID = "metadata.order_id"
	p.About = "Proposed from the names and types of the columns, and from the values in the newest rows."
	p.Linking = "Where the checkout puts the order's id or reference on a payment. `payrecon doctor` says if another place links more."

	var err error
	wanted := slices.Concat(paymentIDCandidates(p.orders), statusRole.candidates(p.orders), createdRole.candidates(p.orders), updatedRole.candidates(p.orders))
	if p.values, err = s.sample(ctx, p.orders, wanted); err != nil {
		return nil, err
	}
	id := p.addID()
	p.pick(referenceRole, false)
	status := p.pick(statusRole, true)
	p.addMoney()
	if err := p.addPaymentID(ctx, id); err != nil {
		return nil, err
	}
	if ways := providerRole.candidates(p.orders); len(ways) > 0 {
		p.doubt("orders.query", "if some orders are paid outside Stripe, select %q AS provider and list Stripe's values in orders.providers", ways[0].name)
	}
	p.addTimes()
	p.mapStatuses(p.values[status.name], options)
	p.Query = "SELECT " + strings.Join(p.selected, ",\n       ") + "\nFROM " + s.from(p.orders) + " o" + p.join + "\n"
	return &p.Draft, nil
}

func (p *proposal) chooseTable() error {
	if i := slices.IndexFunc(p.tables, func(t *table) bool { return t.String() == p.options.Table }); i >= 0 {
		p.orders = p.tables[i]
		return nil
	}
	scores := map[*table]int{}
	likely := slices.DeleteFunc(slices.Clone(p.tables), func(t *table) bool { scores[t] = orderTableScore(t); return scores[t] == 0 })
	if len(likely) == 0 {
		return needsChoice("none of the %d tables that the database's user may read looks like orders; name one with --table", len(p.tables))
	}
	slices.SortStableFunc(likely, func(a, b *table) int { return scores[b] - scores[a] })
	var names []string
	for _, t := range likely[:min(len(likely), 8)] {
		if scores[t] >= scores[likely[0]]-3 {
			names = append(names, t.String())
		}
	}
	chosen := 0
	if len(names) > 1 {
		chosen = p.options.choose("Which table has the orders?", names)
		if chosen < 0 {
			p.doubt("orders.query", "the orders may be in %s instead; if so, run init again with --table", quoteAll(names[1:]))
		}
	}
	p.orders = likely[max(chosen, 0)]
	return nil
}

func (p *proposal) add(expression string, r columnRole) {
	p.selected = append(p.selected, expression+" AS "+r.as)
}
func (p *proposal) of(c column) string { return "o." + p.quoted(c.name) }

// best returns the column for a role, and false if there is none.
func (p *proposal) best(r columnRole, among []column) (column, bool) {
	if len(among) == 0 {
		return column{}, false
	}
	var names []string
	for _, c := range among {
		names = append(names, c.name)
	}
	chosen := 0
	if len(names) > 1 {
		chosen = p.options.choose("Which column is the order's "+r.as+"?", names)
		if chosen < 0 {
			p.doubt("orders.query", "%s is read from %q, but could be in %s", r.as, names[0], quoteAll(names[1:]))
		}
	}
	return among[max(chosen, 0)], true
}

// pick selects a role's column. The result has no name if there is none.
func (p *proposal) pick(r columnRole, required bool) column {
	c, found := p.best(r, r.candidates(p.orders))
	if found {
		p.add(p.of(c), r)
	} else if required {
		p.addMissing(r, "NULL")
	}
	return c
}

func (p *proposal) addMissing(r columnRole, null string) {
	p.add(null, r)
	p.doubt("orders.query", "no column looks like %s; put the right one in place of its NULL", r.as)
}

func (p *proposal) addID() column {
	key, ok := p.orders.key()
	if !ok {
		return p.pick(idRole, true)
	}
	p.add(p.of(key), idRole)
	return key
}

func (p *proposal) addMoney() {
	amount := p.pick(amountRole, true)
	minor := func(c column) bool { return minorUnit.MatchString(snakeCase(c.name)) }
	switch {
	case minor(amount):
		p.AmountUnit = "minor"
	case amount.kind == integer:
		units := []string{"minor", "major"}
		chosen := p.options.choose(fmt.Sprintf("%q holds whole numbers. Are they cents (minor) or whole euros or dollars (major)?", amount.name), units)
		p.AmountUnit = units[max(chosen, 0)]
		if chosen < 0 {
			p.doubt("orders.amount_unit", "%q holds whole numbers, which are taken for cents; if 20 means 20.00, write major", amount.name)
		}
	}
	inSameUnit := func(c column) bool { return minor(c) == minor(amount) && c.kind == amount.kind }
	if c, found := p.best(refundedRole, slices.DeleteFunc(refundedRole.candidates(p.orders), func(c column) bool { return !inSameUnit(c) })); found {
		p.add(p.of(c), refundedRole)
	} else {
		p.doubt("orders.query", "no column looks like refunded; if the shop records partial refunds, add their sum AS refunded")
	}

	code := p.options.Currency
	if code == "" && len(currencyRole.candidates(p.orders)) == 0 {
		code = p.options.Ask(Question{"No column holds a currency. Which are all orders in? For example EUR", func(answer string) error {
			_, err := reconcile.ParseCurrency(answer)
			return err
		}})
	}
	if currency, err := reconcile.ParseCurrency(code); err == nil {
		p.add("'"+string(currency)+"'", currencyRole)
	} else {
		p.pick(currencyRole, true)
	}
}

var (
	// The pattern must not match a client secret, which starts like a PaymentIntent's id.
	stripeID      = regexp.MustCompile(`^(pi|ch|py|cs_test|cs_live)_[A-Za-z0-9]+$`)
	paymentIDName = regexp.MustCompile(`stripe|intent|charge|session|payment|transaction|txn|psp|gateway|provider|external|ref`)
	stripeIDName  = regexp.MustCompile(`^(stripe_)?(payment_intent|charge)(_id)?$|^stripe_(payment_)?id$`)
	paymentIDRole = columnRole{as: "payment_id"}
)

func paymentIDCandidates(t *table) []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.kind != text || !paymentIDName.MatchString(snakeCase(c.name)) })
}

// paymentIDColumns returns the columns whose values are Stripe's ids. A column without values is judged by its name.
func paymentIDColumns(t *table, values map[string][]string) []column {
	return slices.DeleteFunc(paymentIDCandidates(t), func(c column) bool {
		return !slices.ContainsFunc(values[c.name], stripeID.MatchString) && (len(values[c.name]) > 0 || !stripeIDName.MatchString(snakeCase(c.name)))
	})
}

// addPaymentID looks on the order, and then in the tables of payments that name an order.
func (p *proposal) addPaymentID(ctx context.Context, id column) error {
	if c, found := p.best(paymentIDRole, paymentIDColumns(p.orders, p.values)); found {
		p.add(p.of(c), paymentIDRole)
		if slices.ContainsFunc(p.values[c.name], func(value string) bool { return reconcile.IsKey(value) && !stripeID.MatchString(value) }) {
			p.doubt("orders.query", "%q also holds ids that are not Stripe's; add a provider column, or those orders will seem paid without a payment", c.name)
		}
		return nil
	}
	for _, t := range p.tables {
		owners := orderForeignKeyRole.candidates(t)
		if t == p.orders || t.schema != p.orders.schema || !paymentTable.MatchString(snakeCase(t.name)) || len(owners) == 0 || owners[0].kind != id.kind {
			continue
		}
		values, err := p.sample(ctx, t, paymentIDCandidates(t))
		if err != nil {
			return err
		}
		if c, found := p.best(paymentIDRole, paymentIDColumns(t, values)); found {
			p.add("p."+p.quoted(c.name), paymentIDRole)
			p.join = fmt.Sprintf("\nLEFT JOIN %s p ON p.%s = %s", p.from(t), p.quoted(owners[0].name), p.of(id))
			return nil
		}
	}
	p.doubt("providers.stripe.order_id", "no column holds Stripe's ids, so payments link to orders by this place alone")
	return nil
}

func (p *proposal) addTimes() {
	var zoneless []string
	for _, r := range []columnRole{createdRole, updatedRole} {
		c, found := p.best(r, slices.DeleteFunc(r.candidates(p.orders), func(c column) bool { return !p.holdsTimes(c) }))
		switch {
		case !found && r.as == createdRole.as:
			p.addMissing(r, fmt.Sprintf(p.fromUnix, "NULL"))
		case !found:
		case c.kind == integer:
			p.add(fmt.Sprintf(p.fromUnix, p.of(c)), r)
		default:
			p.add(p.of(c), r)
			if c.kind != timeWithZone || p.db.Dialect == database.SQLite {
				zoneless = append(zoneless, c.name)
			}
		}
	}
	if len(zoneless) == 0 {
		return
	}
	p.Timezone = p.options.Ask(Question{fmt.Sprintf("The times in %s have no zone. Which are they in? For example UTC or Europe/Warsaw", quoteAll(zoneless)),
		func(answer string) error {
			if zone, err := time.LoadLocation(answer); err != nil || zone == time.Local {
				return errors.New("not the name of a time zone")
			}
			return nil
		}})
	if p.Timezone == "" {
		p.doubt("orders.timezone", "the times in %s have no zone, and are taken for UTC", quoteAll(zoneless))
	}
	p.Timezone = cmp.Or(p.Timezone, "UTC")
}

// holdsTimes takes whole numbers for Unix seconds if they fall in this century. Only SQLite keeps times as text.
func (p *proposal) holdsTimes(c column) bool {
	if c.kind != integer {
		return c.kind != text || p.db.Dialect == database.SQLite
	}
	return !slices.ContainsFunc(p.values[c.name], func(value string) bool {
		seconds, _ := strconv.ParseInt(value, 10, 64)
		return time.Unix(seconds, 0).Year()/100 != 20
	})
}
