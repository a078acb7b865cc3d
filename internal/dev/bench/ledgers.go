package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

const day = 24 * time.Hour

// ledgerNights times a first run and the next night's against a Stripe that answers at once, and counts their requests.
// The command's clock is the real one, so the next night's changes are dated now and nothing is given time to settle.
func (b *bench) ledgerNights(fake *fakestripe.Server, url, section string, between func(), verify func(night int)) (first, next int) {
	j := b.newJob(fmt.Sprintf(`settle: 1s
orders: {database: %q, query: %q, statuses: %s}
providers:
  stripe: {type: stripe, api_key: %s, base_url: %q, rate_limit: 5000}
%s
`, url, sandbox.Query, sandbox.Statuses, fakestripe.LiveKey, fake.URL, section))
	night := func(n int, name string) int {
		fake.ResetLogs()
		u := j.command("run")
		verify(n)
		b.show(name, fmt.Sprintf("%s, %d requests", u, len(fake.Requests())))
		return len(fake.Requests())
	}
	first = night(0, "first run")
	between()
	time.Sleep(2 * time.Second)
	return first, night(1, "the next night")
}

// subscriptions are monthly and three months old. One in 20 was declined, and one in 1,000 renewed and not applied.
func (b *bench) subscriptions() {
	count, now, ctx := b.rows/10, time.Now(), context.Background()
	fake := fakestripe.Start(fakestripe.Options{})
	defer fake.Close()
	shop, url := b.newShop()
	check(shop.CreateLedgers(ctx))
	subs, rows, faults := make([]*fakestripe.Subscription, count), make([]sandbox.Member, count), 0
	for i := range count {
		due := now.Add(-30*day + time.Duration(i)*(29*day/time.Duration(count)))
		subs[i] = fake.Subscribe(due.Add(-60*day), 1000, "eur")
		for _, from := range []time.Time{due.Add(-60 * day), due.Add(-30 * day)} {
			subs[i].Bill(from, from.Add(30*day)).Succeed(from)
		}
		rows[i] = sandbox.Member{Subscription: subs[i].ID(), State: "active", Until: due, UpdatedAt: due}
		switch renewal := subs[i].Bill(due, due.Add(30*day)); {
		case i%20 == 7:
			renewal.Decline(due)
		case i%1000 == 999:
			renewal.Succeed(due)
			faults++
		default:
			renewal.Succeed(due)
			rows[i].Until = due.Add(30 * day)
		}
	}
	check(shop.Admit(ctx, rows...))

	b.show("subscriptions", strconv.Itoa(count))
	first, next := b.ledgerNights(fake, url, fmt.Sprintf("subscriptions: {query: %q}", sandbox.MembersQuery), func() {
		var renewed []sandbox.Member
		for i, row := range rows[:count/30] {
			if at := time.Now(); i%1000 != 999 {
				row.Until = at.Add(30 * day)
				row.UpdatedAt = at
				subs[i].Bill(at, row.Until).Succeed(at)
				renewed = append(renewed, row)
			}
		}
		check(shop.Admit(ctx, renewed...))
	}, func(night int) {
		c := b.counts()
		expect("the count of mismatches", c.Mismatched, faults)
		expect("whether the subscriptions were matched", c.Matched >= []int{count - faults, count / 31}[night], true)
	})
	b.atMost("requests of the first run for each 100 subscriptions", float64(100*first)/float64(count), 10)
	b.atMost("requests of the next night for each 100", float64(100*next)/float64(count), 1)
}

// payout carries charges from before the run's window, and a refund of one in 50.
func (b *bench) payout() {
	count, now, ctx := b.rows/10, time.Now(), context.Background()
	fake := fakestripe.Start(fakestripe.Options{})
	defer fake.Close()
	shop, url := b.newShop()
	check(shop.CreateLedgers(ctx))
	for i := range count {
		at := now.Add(-10*day + time.Duration(i)*(day/time.Duration(count)))
		if p := fake.Pay(at, 2500, "eur"); i%50 == 0 {
			p.Refund(at, 500)
		}
	}
	payout := fake.PayOut(now.Add(-4*day), "eur").Reconcile(now.Add(-4 * day)).Arrive(now.Add(-3 * day))
	amount := fmt.Sprintf("%d.%02d", payout.Amount()/100, payout.Amount()%100)
	check(shop.Book(ctx, sandbox.Receipt{Reference: payout.ID(), Amount: amount, Currency: "EUR", At: now.Add(-3 * day)}))

	b.show("payments in the payout", strconv.Itoa(count))
	first, next := b.ledgerNights(fake, url, fmt.Sprintf("payouts: {query: %q}", sandbox.BooksQuery), func() {}, func(night int) {
		var report struct{ Payouts []struct{ Proof string } }
		check(json.Unmarshal(must(os.ReadFile(b.outputFile())), &report))
		expect("the count of mismatches", b.counts().Mismatched, 0)
		expect("the proofs", fmt.Sprint(report.Payouts), []string{"[{balances}]", "[]"}[night])
	})
	b.atMost("requests of the first run for each 100 items", float64(100*first)/float64(count), 1.5)
	b.atMost("requests of the next night", float64(next), 8)
}
