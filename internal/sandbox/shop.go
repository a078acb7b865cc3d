// Package sandbox is the fake world of the demo, the tests and the benchmarks: a shop here, and its providers below.
package sandbox

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"sync"
	"time"

	"modernc.org/sqlite"
)

// Query is the shop's orders.query.
const Query = `SELECT number AS order_id, state AS status, total AS amount, currency, stripe_id AS payment_id, ` +
	`refunded, provider, customer_id, created_at, updated_at FROM orders`

// Statuses is the shop's orders.statuses, in YAML. The states it leaves out are common statuses already.
const Statuses = `{paid: succeeded, shipped: succeeded, awaiting_payment: pending, cancelled: canceled, cart: ignore}`

// The shop's states.
const (
	Cart              = "cart"
	AwaitingPayment   = "awaiting_payment"
	Failed            = "failed"
	Cancelled         = "cancelled"
	Paid              = "paid"
	Shipped           = "shipped"
	PartiallyRefunded = "partially_refunded"
	Refunded          = "refunded"
	Disputed          = "disputed"
)

// Order is a row of the orders table. Amounts are decimal text in major units.
type Order struct {
	Number, State   string
	Total, Currency string
	Refunded        string // empty is stored as 0

	StripeID, Provider, CustomerID string // empty is stored as NULL

	CreatedAt time.Time
	UpdatedAt time.Time // zero is stored as CreatedAt
}

// Shop is an orders table and the webhook handlers that write to it. It is safe for concurrent use.
type Shop struct {
	db         *sql.DB
	now        func() time.Time
	timeLayout string
	writing    sync.Mutex // SQLite takes one writer at a time

	mu        sync.Mutex
	behaviour Behaviour
	delay     time.Duration
	backlog   []completion
}

const schema = `
CREATE TABLE IF NOT EXISTS orders (
	number      TEXT PRIMARY KEY,
	state       TEXT NOT NULL,
	total       %[1]s NOT NULL,
	currency    TEXT NOT NULL,
	refunded    %[1]s NOT NULL DEFAULT 0,
	stripe_id   TEXT,
	provider    TEXT,
	customer_id TEXT,
	created_at  %[2]s NOT NULL,
	updated_at  %[2]s NOT NULL
);
CREATE INDEX IF NOT EXISTS orders_stripe_id ON orders (stripe_id);
CREATE INDEX IF NOT EXISTS orders_created_at ON orders (created_at);
CREATE INDEX IF NOT EXISTS orders_updated_at ON orders (updated_at);`

// NewShop creates the orders table, if absent, in a PostgreSQL or SQLite database.
// The clock dates the handlers' changes and judges signatures; nil is the real one.
func NewShop(ctx context.Context, db *sql.DB, now func() time.Time) (*Shop, error) {
	if now == nil {
		now = time.Now
	}
	// SQLite would keep NUMERIC as a float, and its own form of a time has no zone.
	amountType, timeType, timeLayout := "TEXT", "TIMESTAMP", "2006-01-02 15:04:05.999999"
	if _, isSQLite := db.Driver().(*sqlite.Driver); !isSQLite {
		amountType = "NUMERIC"
		timeType = "TIMESTAMPTZ"
		timeLayout = time.RFC3339Nano
	}
	if _, err := db.ExecContext(ctx, fmt.Sprintf(schema, amountType, timeType)); err != nil {
		return nil, fmt.Errorf("create the shop's table: %w", err)
	}
	return &Shop{db: db, now: now, timeLayout: timeLayout}, nil
}

// Add inserts all the orders or none.
func (s *Shop) Add(ctx context.Context, orders ...Order) error {
	return s.write(ctx, func(tx *sql.Tx) error { return s.insert(ctx, tx, orders...) })
}

// Order reads one order. The error for an unknown number wraps sql.ErrNoRows.
func (s *Shop) Order(ctx context.Context, number string) (Order, error) {
	return scanOrder(s.db.QueryRowContext(ctx, selectOrder, number), number)
}

// Update edits an order. UpdatedAt arrives set to the clock's time, and the edit may change that too.
func (s *Shop) Update(ctx context.Context, number string, edit func(*Order)) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		order, err := scanOrder(tx.QueryRowContext(ctx, selectOrder, number), number)
		if err != nil {
			return err
		}
		order.UpdatedAt = s.now()
		edit(&order)
		if _, err := tx.ExecContext(ctx, deleteOrder, number); err != nil {
			return fmt.Errorf("update order %q: %w", number, err)
		}
		return s.insert(ctx, tx, order)
	})
}

// Delete removes an order, if it exists.
func (s *Shop) Delete(ctx context.Context, number string) error {
	return s.exec(ctx, deleteOrder, number)
}

const (
	selectOrder = `SELECT state, total, currency, refunded, COALESCE(stripe_id, ''), COALESCE(provider, ''),
		COALESCE(customer_id, ''), created_at, updated_at FROM orders WHERE number = $1`
	insertOrder = `INSERT INTO orders (number, state, total, currency, refunded, stripe_id, provider, customer_id, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''), NULLIF($7, ''), NULLIF($8, ''), $9, $10)`
	deleteOrder = `DELETE FROM orders WHERE number = $1`
)

func scanOrder(row *sql.Row, number string) (Order, error) {
	o := Order{Number: number}
	err := row.Scan(&o.State, &o.Total, &o.Currency, &o.Refunded, &o.StripeID, &o.Provider, &o.CustomerID, &o.CreatedAt, &o.UpdatedAt)
	if err != nil {
		return Order{}, fmt.Errorf("read order %q: %w", number, err)
	}
	o.CreatedAt, o.UpdatedAt = o.CreatedAt.UTC(), o.UpdatedAt.UTC()
	return o, nil
}

func (s *Shop) insert(ctx context.Context, tx *sql.Tx, orders ...Order) error {
	statement, err := tx.PrepareContext(ctx, insertOrder)
	if err != nil {
		return fmt.Errorf("add orders: %w", err)
	}
	defer statement.Close()
	for _, o := range orders {
		if o.UpdatedAt.IsZero() {
			o.UpdatedAt = o.CreatedAt
		}
		_, err := statement.ExecContext(ctx, o.Number, o.State, o.Total, o.Currency, cmp.Or(o.Refunded, "0"),
			o.StripeID, o.Provider, o.CustomerID, s.timestamp(o.CreatedAt), s.timestamp(o.UpdatedAt))
		if err != nil {
			return fmt.Errorf("add order %q: %w", o.Number, err)
		}
	}
	return nil
}

func (s *Shop) timestamp(at time.Time) string {
	return at.UTC().Truncate(time.Microsecond).Format(s.timeLayout)
}

func (s *Shop) exec(ctx context.Context, statement string, args ...any) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

func (s *Shop) write(ctx context.Context, change func(*sql.Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write to the shop: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}
