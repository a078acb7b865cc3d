package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/internal/checkup"
	"payrecon/internal/duration"
	"payrecon/internal/indexes"
	"payrecon/internal/report"
	"payrecon/reconcile"
)

const (
	databaseRemedy = "check that the database is running and can be reached from this machine"
	// A shop's clock may be this far ahead before its times count as being in the future.
	allowedClockSkew = 10 * time.Minute
	maxListed        = 10
)

// recentOrders sums up the orders within the horizon.
type recentOrders struct {
	total, excluded, inFuture int
	unmapped                  map[string]int // by the shop's word
	invalid                   invalidRows
	// paid are some that a provider should know, by the provider that they name.
	paid map[string][]reconcile.Order
	// named has the providers that orders name, and "" if a paid one may be any provider's.
	named map[string]bool
}

// invalidRows counts rows that cannot be read.
type invalidRows struct {
	count int
	first string
}

func (f *invalidRows) add(id, invalid string) {
	if invalid == "" {
		return
	}
	f.count++
	if f.count == 1 {
		f.first = fmt.Sprintf("%.64q has %s", id, invalid)
	}
}

// judge fails only when no row can be read, since a run reports the others and goes on.
func (invalid *invalidRows) judge(name checkup.Name, total int) checkup.Result {
	if invalid.count == 0 {
		return name.Pass("%s, none unreadable", report.Count(total, "row"))
	}
	result := name.Fail("%s of %s cannot be read: %s", report.Number(invalid.count), report.Count(total, "row"), invalid.first).
		WithRemedy("convert or leave out such rows in the query, or correct them; each becomes an invalid_record case")
	if invalid.count < total {
		return result.AsWarning()
	}
	return result
}

func (e *examination) readRecent(ctx context.Context) (*recentOrders, error) {
	if e.Shop.Err != nil {
		return nil, e.Shop.Err
	}
	all, err := e.Shop.Part.List(ctx, reconcile.Window{From: e.Now.Add(-e.Config.Horizon), To: e.Now.Add(duration.Day)})
	if err != nil {
		return nil, err
	}
	r := &recentOrders{total: all.Len(), unmapped: map[string]int{}, paid: map[string][]reconcile.Order{}, named: map[string]bool{}}
	settled, soon := e.settledWindow(lookBack), e.Now.Add(allowedClockSkew)
	for o := range all.All {
		if o.CreatedAt.After(soon) {
			r.inFuture++
		}
		if !o.Excluded && (o.Provider != "" || o.Status.Paid()) {
			r.named[o.Provider] = true
		}
		switch {
		case o.Excluded:
			r.excluded++
		case o.Status == reconcile.Unknown && o.RawStatus != "":
			r.unmapped[o.RawStatus]++
		case o.Invalid != "":
			r.invalid.add(o.ID, o.Invalid)
		case o.Status.Paid() && o.Amount.Positive() && settled.Contains(o.CreatedAt) && len(r.paid[o.Provider]) < sampleSize:
			r.paid[o.Provider] = append(r.paid[o.Provider], *o)
		}
	}
	return r, nil
}

// settledWindow is the latest window of that length whose records are old enough to be judged.
func (e *examination) settledWindow(length time.Duration) reconcile.Window {
	to := e.Now.Add(-e.Config.Settle).Truncate(time.Second)
	return reconcile.Window{From: to.Add(-length), To: to}
}

func (e *examination) orders(ctx context.Context) []checkup.Result {
	const name = checkup.Name("orders")
	if e.Shop.Err != nil {
		return only(name.Error(e.Shop.Err, CorrectSetting))
	}
	results, ok := checkQuery(ctx, name, e.Shop.Part)
	if !ok {
		return results
	}
	recent, err := e.recent()
	if err != nil {
		return append(results, name.Sub("rows").Error(err, databaseRemedy))
	}
	return append(results, recent.judge(name, duration.Format(e.Config.Horizon), e.Config.ProviderNames())...)
}

func (r *recentOrders) judge(name checkup.Name, horizon string, providers []string) []checkup.Result {
	if r.total == 0 {
		return only(name.Sub("rows").Warn("no order was created or updated in the last %s, so no status was checked", horizon).
			WithRemedy("check that orders.database is the live shop's, and the query's WHERE and created_at"))
	}
	rows := r.invalid.judge(name.Sub("rows"), r.total)
	rows.Detail = "in the last " + horizon + ", " + rows.Detail
	results := []checkup.Result{rows, r.statuses(name.Sub("statuses"))}
	if r.excluded > 0 {
		results = append(results, r.exclusions(name.Sub("providers"), providers))
	}
	if r.inFuture > 0 {
		results = append(results, name.Sub("timezone").Warn("%s created in the future", report.Count(r.inFuture, "row")).
			WithRemedy("set orders.timezone to the zone in which the shop writes its timestamps"))
	}
	return results
}

func (r *recentOrders) exclusions(name checkup.Name, providers []string) checkup.Result {
	const remedy = "map the words of the provider column in orders.providers"
	unnamed := slices.DeleteFunc(slices.Clone(providers), func(p string) bool { return r.named[p] || r.named[""] })
	switch {
	case r.excluded == r.total:
		return name.Fail("no order names a configured provider, so all are excluded").WithRemedy(remedy)
	case len(unnamed) > 0:
		return name.Warn("no order names %s, whose orders may be among the %s excluded", strings.Join(unnamed, " or "), report.Count(r.excluded, "row")).WithRemedy(remedy)
	}
	return name.Pass("%s of a provider that is not configured, and so excluded", report.Count(r.excluded, "row"))
}

func (r *recentOrders) statuses(name checkup.Name) checkup.Result {
	if len(r.unmapped) == 0 {
		return name.Pass("all are mapped")
	}
	counted := report.Cut(mostFirst(r.unmapped), maxListed, func(word string) string {
		return fmt.Sprintf("%.64q (%s)", word, report.Count(r.unmapped[word], "row"))
	})
	return name.Fail("not mapped: %s", strings.Join(counted, ", ")).
		WithRemedy("add each to orders.statuses with what it means for the money, such as succeeded, pending, canceled, refunded, or ignore for carts")
}

func mostFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// describer is a user's query.
type describer interface {
	Columns(ctx context.Context) ([]string, error)
	Indexes(ctx context.Context) ([]indexes.Finding, error)
}

// checkQuery reports whether the query can be run at all.
func checkQuery(ctx context.Context, name checkup.Name, q describer) (results []checkup.Result, ok bool) {
	columns, err := q.Columns(ctx)
	if err != nil {
		return only(name.Sub("query").Error(err, databaseRemedy)), false
	}
	results = only(name.Sub("query").Pass("returns %s", strings.Join(columns, ", ")))
	found, err := q.Indexes(ctx)
	if err != nil {
		return append(results, name.Sub("index").Error(err, "check by hand that the time and key columns have indexes").AsWarning()), true
	}
	// Two columns may come from one, and MySQL refuses to create its index twice.
	advisedFor := map[string]string{}
	for _, f := range found {
		create := strings.Join(f.Create, " ")
		switch name := name.Sub("index").Sub(f.Column); {
		case f.Needless != "":
			results = append(results, name.Skip("%s", f.Needless))
		case f.Computed:
			results = append(results, name.Warn("no index can serve it, as the query computes it; every read scans the table").
				WithRemedy("return the column as it is stored"))
		case f.Expression:
			results = append(results, name.Warn("no index serves its expression, so every read scans the table").
				WithRemedy("return the column as it is stored, or try: %s", create))
		case create != "":
			results = append(results, name.Warn("no index serves it, so every read scans the table").WithRemedy("%s", cmp.Or(advisedFor[create], create)))
			advisedFor[create] = "the index for " + f.Column + " serves it too"
		default:
			results = append(results, name.Pass("uses %s", strings.Join(report.Cut(f.Uses, maxListed, report.Plain), ", ")))
		}
	}
	return results, true
}

func (e *examination) subscriptions(ctx context.Context) []checkup.Result {
	return checkLedger(ctx, "subscriptions", e.Subscribers, func(found *invalidRows) (int, error) {
		rows, err := e.Subscribers.Part.Accesses(ctx, nil)
		for i := range rows {
			found.add(rows[i].ID, rows[i].Invalid)
		}
		return len(rows), err
	})
}

func (e *examination) payouts(ctx context.Context) []checkup.Result {
	return checkLedger(ctx, "payouts", e.Books, func(found *invalidRows) (int, error) {
		rows, _, err := e.Books.Part.Entries(ctx)
		for i := range rows {
			found.add(rows[i].ID, rows[i].Invalid)
		}
		return len(rows), err
	})
}

// checkLedger checks the shop's side of subscriptions or payouts, which is a query or files.
func checkLedger[T any](ctx context.Context, name checkup.Name, opened Opened[T], read func(*invalidRows) (rows int, err error)) (results []checkup.Result) {
	if opened.Err != nil {
		return only(name.Error(opened.Err, CorrectSetting))
	}
	remedy := filesRemedy
	switch part := any(opened.Part).(type) {
	case nil:
		return nil
	case describer:
		var ok bool
		results, ok = checkQuery(ctx, name, part)
		if !ok {
			return results
		}
		remedy = databaseRemedy
	}
	var found invalidRows
	rows, err := read(&found)
	if err != nil {
		return append(results, name.Sub("rows").Error(err, remedy))
	}
	return append(results, found.judge(name.Sub("rows"), rows))
}
