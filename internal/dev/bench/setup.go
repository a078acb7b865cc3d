package main

import (
	"fmt"

	"payrecon/internal/sandbox/fakestripe"
)

// doctor checks a shop whose provider is a statement, so it reads all orders within the horizon and the whole file.
func (b *bench) doctor() {
	for _, kind := range shopKinds {
		u := b.atThreeSizes("doctor on "+kind.name, b.rows, func(rows int) func() usage { return b.shop(kind, rows).doctor })
		b.against(u, "a first run on the same data", b.shop(kind, b.rows).reconcile)
	}
}

func (s shop) doctor() usage {
	s.emptyStore()
	u := s.command("doctor")
	report := printed[struct {
		Checks []struct{ Name, Verdict string }
	}](s.bench)
	verdicts := map[string]string{}
	for _, each := range report.Checks {
		verdicts[each.Name] = each.Verdict
	}
	for _, name := range []string{"orders.rows", "orders.statuses", "providers.bank.files", "providers.bank.links"} {
		expect("the verdict on "+name, verdicts[name], "passed")
	}
	return u
}

func (b *bench) initialise() {
	for _, kind := range shopKinds {
		b.atThreeSizes("init on "+kind.name, b.rows, func(rows int) func() usage { return b.shop(kind, rows).initialise })
	}
}

func (s shop) initialise() usage {
	stripe := fakestripe.Start(fakestripe.Options{})
	defer stripe.Close()
	u := s.newJob("").command("init", "--config", "proposed.yaml", "--database", s.url, "--prompt=false", "--stripe-url", stripe.URL)
	expect("the table that init chose", printed[struct{ Table string }](s.bench).Table, "orders")
	return u
}

func (b *bench) inspect() {
	u := b.atThreeSizes("inspect of a CSV", b.rows, func(rows int) func() usage {
		d := b.usualOf(rows)
		return func() usage { return d.inspect(d.statement) }
	})
	b.against(u, "DuckDB's counts, period and sums by currency", b.baseline(b.usual().sumInDuckDB))
}

// inspect takes the dataset's statement in any format.
func (d *dataset) inspect(path string) usage {
	u := d.command("inspect", path)
	type total struct{ Currency, Captured string }
	found := printed[struct {
		Rows, Payments int
		Totals         []total
	}](d.bench)
	expect("the count of rows", found.Rows, d.payments)
	expect("the count of payments", found.Payments, d.payments)
	expect("the first total", found.Totals[0], total{"EUR", d.euros})
	return u
}

func (d *dataset) sumInDuckDB() usage {
	u := d.measure(d.dir, duckDBPath(), "-json", "-c", fmt.Sprintf(`SELECT currency, sum(amount)::text AS captured, count(*),
		count(DISTINCT payment_id), min(created_at), max(created_at) FROM %s GROUP BY 1 ORDER BY 1`, duckDBTable(d.statement)))
	expect("DuckDB's first total", printed[[]struct{ Captured string }](d.bench)[0].Captured, d.euros)
	return u
}
