package main

import (
	"fmt"
	"net/http/httptest"
	"strconv"
	"time"

	"payrecon/internal/sandbox/fakeadyen"
)

const (
	adyenDays         = 30
	rowsPerPayment    = 4 // Received, Authorised, SentForSettle and Settled
	adyenOrdersSchema = `CREATE TABLE orders AS
SELECT n::bigint AS id, 'paid' AS status, 25.00 AS amount, 'EUR' AS currency, NULL::text AS payment_id, at AS created_at, at AS updated_at
FROM generate_series(1, %d) n, to_timestamp(%d + n::bigint * %d / %[1]d) at;
ALTER TABLE orders ADD PRIMARY KEY (id); CREATE INDEX ON orders (payment_id); CREATE INDEX ON orders (created_at); CREATE INDEX ON orders (updated_at)`
)

// adyen reads a month of reports into an empty store, and then the one report of the next night.
func (b *bench) adyen() {
	fake := fakeadyen.New(time.Now)
	server := httptest.NewServer(fake)
	defer server.Close()
	// A day's report comes some hours after midnight. Until then the benchmark's days end a day earlier.
	year, month, date := time.Now().Add(-4 * time.Hour).In(must(time.LoadLocation(fakeadyen.Zone))).Date()
	today := time.Date(year, month, date, 0, 0, 0, 0, must(time.LoadLocation(fakeadyen.Zone)))
	start, payments := today.AddDate(0, 0, -adyenDays-1), int64(b.rows/rowsPerPayment*(adyenDays+1)/adyenDays)
	span := today.Unix() - start.Unix() - 1
	for n := int64(1); n <= payments; n++ {
		at := start.Add(time.Duration(n*span/payments) * time.Second)
		fake.Pay(strconv.FormatInt(n, 10), at, "25.00", "EUR").Settle(at.Add(48 * time.Hour))
	}
	url := must(b.postgres.NewDatabase())
	runSQL(url, fmt.Sprintf(adyenOrdersSchema, payments, start.Unix(), span), "VACUUM ANALYZE orders")
	j := b.newJob(fmt.Sprintf(`orders: {database: %q, query: %q, statuses: {paid: succeeded}}
providers:
  adyen: {type: adyen, merchant_account: %s, timezone: %s, api_key: %s, base_url: %q}
`, url, ordersQuery, fakeadyen.Account, fakeadyen.Zone, fakeadyen.Key, server.URL))

	yesterday, downloads := fake.DailyReport(today.Add(-time.Hour)), 0
	checked := func(u usage, days int64) usage {
		c := b.counts()
		expect("the count of mismatched and unchecked", c.Mismatched+c.Unchecked, 0)
		expect("whether the days' payments were matched", int64(c.Matched) >= payments*days/(adyenDays+1)*9/10, true)
		return u
	}
	m := b.medians(func() usage {
		fake.Withhold(yesterday, true)
		return checked(j.firstRun("--from", start.Format(time.RFC3339), "--to", today.AddDate(0, 0, -1).Format(time.RFC3339)), adyenDays)
	}, func() usage {
		j.command("run") // sets the checkpoint, which a run with its own window leaves alone
		fake.Withhold(yesterday, false)
		fake.TakeDownloads()
		u := checked(j.command("run"), 1)
		downloads = max(downloads, len(fake.TakeDownloads()))
		return u
	})
	b.show(fmt.Sprintf("first run: %d days of reports, %d rows", adyenDays, b.rows), m[0].String())
	b.show("the next night", m[1].String())
	b.atMost("seconds for the first run", m[0].Wall.Seconds(), 10)
	b.atMost("the next night's time against the first run's", m[1].timesAsLongAs(m[0]), 0.5)
	b.atMost("the next night's downloads", float64(downloads), 1)
}
