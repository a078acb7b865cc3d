package repair

import (
	"context"
	"fmt"
	"strings"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	updateTimeout  = 30 * time.Second
	maxConnections = 4

	fulfilByHand = "See to the fulfilment (shipping, e-mails, access), which the UPDATE bypassed, then close the case."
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
	if !fix.CoversFulfilment {
		u.followUp = fulfilByHand
	}
	var route reconcile.Fixer = u
	u.statement, err = orderStatementRules.parse(fix.Statement, db.Dialect)
	if err == nil && fix.RenewalStatement != "" {
		var renewal statement
		renewal, err = renewalStatementRules.parse(fix.RenewalStatement, db.Dialect)
		route = renewingUpdate{u, renewal}
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return route, nil
}

func (u *update) Close() error { return u.db.Close() }

func (*update) Receiver() string { return "fix.statement" }

func (u *update) Prepare(_ context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	at, rows := paidAt(&fix.Payment), make([]parameters, len(fix.Orders))
	for i, o := range fix.Orders {
		rows[i] = parameters{
			"order_id": o.ID, "order_status": o.RawStatus, "amount": o.Currency.Format(o.Amount), "currency": string(o.Currency),
			"payment_id": fix.Payment.ID, "paid_at": u.timestamp(at), "provider": u.env.Account, "case": fix.Case,
		}
	}
	return u.delivery(u.statement, "the completion of "+fix.Payment.ID, at, rows), nil
}

func (u *update) delivery(s statement, what string, paidAt time.Time, rows []parameters) reconcile.Delivery {
	return reconcile.Delivery{
		What:     "ran " + s.rules.setting + " for " + what,
		Send:     func(ctx context.Context, _ string) error { return u.run(ctx, s, paidAt, rows) },
		FollowUp: u.followUp,
	}
}

// Rehearse has the database plan the statement, which checks its names and the user's rights, and runs nothing.
func (u *update) Rehearse(ctx context.Context) error { return u.rehearse(ctx, u.statement) }

func (u *update) rehearse(ctx context.Context, statements ...statement) error {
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
	for _, s := range statements {
		if _, err := tx.ExecContext(ctx, "EXPLAIN "+s.sql, make([]any, len(s.names))...); err != nil {
			return fmt.Errorf("%s: %w", s.rules.setting, err)
		}
	}
	return nil
}

// run commits only if each set of parameters changes exactly one row.
func (u *update) run(ctx context.Context, s statement, paidAt time.Time, rows []parameters) error {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	tx, err := u.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("connect to fix.database: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	if u.db.Dialect == database.MySQL {
		// In the shop's zone, :paid_at is right for a TIMESTAMP and for a DATETIME.
		if _, err := tx.ExecContext(ctx, "SET time_zone = ?", paidAt.In(u.env.ShopZone).Format("-07:00")); err != nil {
			return fmt.Errorf("set the time zone of fix.database: %w", err)
		}
	}
	setting := s.rules.setting
	for _, row := range rows {
		result, err := tx.ExecContext(ctx, s.sql, s.arguments(row)...)
		if err != nil {
			return fmt.Errorf("run %s: %w", setting, err)
		}
		switch changed, err := result.RowsAffected(); {
		case err != nil:
			return fmt.Errorf("count the rows that %s changed: %w", setting, err)
		case changed != 1:
			return &reconcile.RefusedError{Reason: fmt.Sprintf("%s changed %d rows for %s %s instead of one, and was rolled back; correct its WHERE clause",
				setting, changed, strings.TrimSuffix(s.rules.keyParameter, "_id"), row[s.rules.keyParameter])}
		}
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit %s: %w", setting, err)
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
