package orders

import (
	"strconv"
	"syscall"
	"testing"
	"time"

	"payrecon/internal/database"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkAMillionOrders(b *testing.B) {
	f := newFixture(b, database.Postgres, `CREATE UNLOGGED TABLE orders AS
		SELECT 'ord_' || n AS order_id, (ARRAY['succeeded', 'pending', 'refunded'])[n % 3 + 1] AS status, (n % 99991 / 100.0)::numeric(12,2) AS amount,
			(ARRAY['EUR', 'USD'])[n % 2 + 1] AS currency, 'pi_' || left(md5(n::text), 24) AS payment_id, 0::numeric(12,2) AS refunded,
			timestamptz '2026-01-01' + n * interval '1 s' AS created_at, timestamptz '2026-01-01' + n * interval '1.1 s' AS updated_at
		FROM generate_series(1, 1000000) n;
		CREATE INDEX ON orders (order_id); CREATE INDEX ON orders (payment_id)`)
	f.MustExec("VACUUM ANALYZE orders")
	shop := f.open(b, Settings{Query: "SELECT * FROM orders"})
	b.Run("List", func(b *testing.B) {
		b.ReportAllocs()
		start := cpuTime()
		for b.Loop() {
			if orders, err := shop.List(b.Context(), january); err != nil || orders.Len() != 1e6 {
				b.Fatal("not all orders were read: ", err)
			}
		}
		b.ReportMetric(float64((cpuTime()-start).Milliseconds())/float64(b.N), "client-cpu-ms/op")
	})
	for _, count := range []int{1, 10_000, 200_000} {
		keys := refs()
		for i := range count {
			keys.OrderRefs = append(keys.OrderRefs, "ord_"+strconv.Itoa(1+i*5))
		}
		keys.PaymentIDs = keys.OrderRefs
		b.Run("Lookup/"+strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				if orders, err := shop.Lookup(b.Context(), keys); err != nil || orders.Len() != count {
					b.Fatal("not all orders were found: ", err)
				}
			}
		})
	}
}
