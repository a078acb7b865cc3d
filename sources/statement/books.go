package statement

import (
	"context"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// booksLayout reads an entry of the books as a payment, with the names that a payout has.
var booksLayout = &Layout{
	Columns:  map[Field][]string{PaymentID: {"payout_id"}, Amount: {"amount"}, Currency: {"currency"}, CreatedAt: {"paid_at"}},
	Required: []Field{PaymentID, Amount, Currency, CreatedAt},
	Names:    map[Field]string{PaymentID: "payout_id", CreatedAt: "paid_at"},
	Signed:   true,
}

// Books is a reconcile.Books that reads exports of the books.
type Books struct{ files *Provider }

// OpenBooks checks the settings, without any I/O.
func OpenBooks(env sources.Env, path string, options Options) (*Books, error) {
	options.Status = reconcile.Succeeded
	files, err := New(env, Path(env.Dir, path), options, booksLayout)
	return &Books{files}, err
}

// Entries counts a row that overlapping exports repeat once.
func (b *Books) Entries(ctx context.Context) (entries []reconcile.Entry, covered []reconcile.Window, err error) {
	r := b.files.newRun()
	if err := r.findFiles(ctx); err != nil {
		return nil, covered, err
	}
	if err := r.load(ctx, r.files); err != nil {
		return nil, covered, err
	}
	// An entry that one file has twice was booked twice.
	most := map[reconcile.Entry]int{}
	for _, table := range r.tables.all {
		inFile := map[reconcile.Entry]int{}
		for p := range table.rows.All {
			e := reconcile.Entry{ID: p.ID, Currency: p.Currency, Amount: p.Amount, PaidAt: p.CreatedAt, Invalid: p.Invalid}
			inFile[e]++
			if inFile[e] > most[e] {
				most[e] = inFile[e]
				entries = append(entries, e)
			}
		}
	}
	for _, s := range r.coverage() {
		covered = append(covered, reconcile.Window{From: s.From, To: s.To.Add(time.Second)})
	}
	return entries, covered, nil
}
