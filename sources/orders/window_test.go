package orders

import (
	"slices"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

const timesQuery = "SELECT *, " + paidTenEuros + " FROM orders"

func TestWindowIsHalfOpenOverBothTimes(t *testing.T) {
	const schema = `CREATE TABLE orders (order_id text, created_at timestamptz, updated_at timestamp); INSERT INTO orders VALUES
		('before', '2025-12-31 23:59:59.999999Z', NULL), ('first', '2026-01-01T00:00:00Z', NULL),
		('last', '2026-02-01 00:59:59.999999+01:00', NULL), ('after', '2026-02-01 00:00:00Z', NULL),
		('changed', '2025-03-01 00:00:00Z', '2026-01-01 01:00:00'), ('stale', '2025-03-01 00:00:00Z', '2026-01-01 00:59:59'),
		('moved', '2026-01-15 00:00:00Z', '2026-06-01 00:00:00'), ('timeless', NULL, NULL)`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		wantIDs(t, listed(t, f.open(t, Settings{Query: timesQuery, Timezone: "Europe/Warsaw"}), january), "changed first last moved timeless")
	})
}

func TestAWindowThatEndsIn9999HasNoEnd(t *testing.T) {
	const schema = `CREATE TABLE orders (order_id text, created_at timestamp); INSERT INTO orders VALUES
		('before', '2025-12-30 00:00:00'), ('now', '2026-01-15 00:00:00'), ('typo', '2062-01-15 00:00:00'), ('last', '9999-12-31 23:59:59')`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		shop := f.open(t, Settings{Query: timesQuery, Timezone: "Asia/Tokyo"})
		for _, end := range []time.Time{at("9999-01-01T00:00:00Z"), at("9999-12-31T23:59:59Z"), time.Date(300000, 1, 1, 0, 0, 0, 0, time.UTC)} {
			wantIDs(t, listed(t, shop, reconcile.Window{From: january.From, To: end}), "last now typo")
		}
	})
}

func TestADateIsInEveryWindowThatTouchesItsDay(t *testing.T) {
	const schema = `CREATE TABLE orders (order_id text, created_at date); INSERT INTO orders VALUES ('9', '2026-01-09'), ('10', '2026-01-10'), ('11', '2026-01-11')`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		orders := listed(t, f.open(t, Settings{Query: timesQuery, Timezone: "Asia/Tokyo"}), between("2026-01-09T20:00:00Z", "2026-01-09T21:00:00Z"))
		wantIDs(t, orders, "10")
		if !t.Failed() && !orders[0].CreatedAt.Equal(at("2026-01-10T00:00:00+09:00")) {
			t.Errorf("created at %s", orders[0].CreatedAt)
		}
	})
}

func TestNoRowIsLostAtAClockChange(t *testing.T) {
	inEachDialect(t, "CREATE TABLE orders (order_id text, created_at timestamp)", func(t *testing.T, f fixture) {
		const step = 20 * time.Minute
		for _, change := range []struct{ zone, at string }{
			{"Europe/Warsaw", "2026-03-29T01:00:00Z"}, {"Europe/Warsaw", "2026-10-25T01:00:00Z"},
			{"America/New_York", "2026-11-01T06:00:00Z"}, {"Australia/Lord_Howe", "2026-04-04T15:00:00Z"},
		} {
			shop := f.open(t, Settings{Query: timesQuery, Timezone: change.zone})
			for from := at(change.at).Add(-2 * time.Hour); from.Before(at(change.at).Add(2 * time.Hour)); from = from.Add(step) {
				written := from.Add(step / 2)
				f.MustExec(f.Rebind("INSERT INTO orders VALUES (?, ?)"), written.String(), written.In(shop.conventions.zone).Format(time.DateTime))
				orders := listed(t, shop, reconcile.Window{From: from, To: from.Add(step)})
				i := slices.IndexFunc(orders, func(o reconcile.Order) bool { return o.ID == written.String() })
				if i < 0 || orders[i].CreatedAt.Sub(written).Abs() > time.Hour {
					t.Errorf("%s: the order of %s is lost or misdated among %+v", change.zone, written, orders)
				}
			}
		}
	})
}

func TestSQLiteSpellingsOfATime(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.SQLite, `CREATE TABLE orders (order_id, created_at DATETIME); INSERT INTO orders VALUES
		('a', '2026-01-10T13:00:00'), ('b', '2026-01-10 13:00'), ('c', 1768046400), ('d', '2026-01-10 07:00:00.5 -0500 EST m=+0.1'),
		('old', 1668046400), ('unreadable', '20/01/2026')`)
	orders := listed(t, f.open(t, Settings{Query: timesQuery, Timezone: "Europe/Warsaw"}), january)
	wantIDs(t, orders, "a b c d unreadable")
	for _, o := range orders {
		if o.ID == "unreadable" != (o.Invalid != "") || o.Invalid == "" && !o.CreatedAt.Equal(at("2026-01-10T12:00:00Z")) {
			t.Errorf("got %+v", o)
		}
	}
}
