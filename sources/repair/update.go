package repair

import (
	"context"
	"fmt"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	updateTimeout  = 30 * time.Second
	maxConnections = 4

	fulfilByHand = "See to the fulfilment (shipping, e-mails, access), which fix.statement bypassed, then close the case."
)

// update runs the user's UPDATE, on connections that nothing else uses.
type update struct {
	db        *database.DB
	statement statement
	followUp  string
	env       Env
	location  secret.Value
}

func openUpdate(fix sources.Fix, env Env) (reconcile.Fixer, error) {
	if fix.Database == "" {
		return nil, sources.BadSetting("fix.database", "missing; give the shop's URL with a user that may update orders, as orders.database is only ever read")
	}
	db, err := database.Open(fix.Database, env.Dir)
	if err != nil {
		return nil, sources.BadSetting("fix.database", "%v", err)
	}
	db.SetMaxOpenConns(maxConnections)
	u := &update{db: db, env: env, location: fix.Database}
	if u.statement, err = parseStatement(fix.Statement, db.Dialect); err != nil {
		_ = db.Close()
		return nil, err
	}
	if !fix.CoversFulfilment {
		u.followUp = fulfilByHand
	}
	return u, nil
}

func (u *update) Close() error { return u.db.Close() }

func (*update) Receiver() string { return "fix.statement" }

func (u *update) Prepare(_ context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	return reconcile.Delivery{
		What:     "ran fix.statement for the completion of " + fix.Payment.ID,
		Send:     func(ctx context.Context, _ string) error { return u.run(ctx, &fix) },
		FollowUp: u.followUp,
	}, nil
}

// Rehearse has the database plan the statement, which checks its names and the user's rights, and runs nothing.
func (u *update) Rehearse(ctx context.Context) error {
	// The fix's own pool would create a SQLite file that is absent.
	db, err := database.OpenReadOnly(u.location, u.env.Dir)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("connect to fix.database: %w; check the URL, which must lead to the primary", err)
	}
	defer func() { _ = tx.Rollback() }()
	_, err = tx.ExecContext(ctx, "EXPLAIN "+u.statement.sql, make([]any, len(u.statement.names))...)
	return err
}

// run changes all the orders of the fix, one row each, or none.
func (u *update) run(ctx context.Context, fix *reconcile.Fix) error {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	tx, err := u.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("connect to fix.database: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	if u.db.Dialect == database.MySQL {
		// In the shop's zone, :paid_at is right for a TIMESTAMP and for a DATETIME.
		if _, err := tx.ExecContext(ctx, "SET time_zone = ?", paidAt(&fix.Payment).In(u.env.ShopZone).Format("-07:00")); err != nil {
			return fmt.Errorf("set the time zone of fix.database: %w", err)
		}
	}
	for _, order := range fix.Orders {
		result, err := tx.ExecContext(ctx, u.statement.sql, u.statement.arguments(subject{fix, &order, u.env.Account, u.timestamp(paidAt(&fix.Payment))})...)
		if err != nil {
			return fmt.Errorf("run fix.statement: %w", err)
		}
		switch rows, err := result.RowsAffected(); {
		case err != nil:
			return fmt.Errorf("count the rows that fix.statement changed: %w", err)
		case rows != 1:
			return &reconcile.RefusedError{Reason: fmt.Sprintf(
				"fix.statement changed %d rows for order %s instead of one, and was rolled back; correct its WHERE clause", rows, order.ID)}
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit fix.statement: %w", err)
	}
	return nil
}

// timestamp is in the shop's zone, because PostgreSQL drops the offset for a column that has none.
func (u *update) timestamp(at time.Time) string {
	if u.db.Dialect == database.Postgres {
		return at.In(u.env.ShopZone).Format(time.RFC3339)
	}
	return at.In(u.env.ShopZone).Format(time.DateTime)
}
