package main

import (
	"strings"
	"testing"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox/fakestripe"
)

// emptyShop has a platform's tables and no orders.
func emptyShop(t *testing.T, newDatabase func(testing.TB) string, file string) newcomer {
	n := newNewcomer(t, newDatabase)
	n.load(createPlanted + ";\n" + shopFile(file))
	return n
}

// add runs SQL in which PLACED is three hours ago.
func (n newcomer) add(statement string, args ...any) {
	n.Helper()
	n.db.MustExec(n.db.Rebind(strings.ReplaceAll(statement, "PLACED", n.ago(3*hour).Format("'2006-01-02 15:04:05'"))), args...)
}

func TestWooCommerceHoldsAndChangedGateways(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"hpos", "posts"} {
		t.Run(storage, func(t *testing.T) {
			n := emptyShop(t, testdb.MariaDB, "wordpress")
			then := n.ago(2 * hour)
			start := func() *fakestripe.Payment { return n.stripe.Create(then, 10000, "eur") }
			paid := func() *fakestripe.Payment { return start().Succeed(then) }
			const captured, uncaptured, review = "_stripe_charge_captured=yes", "_stripe_charge_captured=no", " _stripe_status_before_hold=processing"
			for id, o := range map[int]struct {
				status, method, transaction, meta string
				wasPaid                           bool
				intent                            *fakestripe.Payment
			}{
				11: {"on-hold", "stripe", "ch_1", captured, true, paid()},           // held by the staff
				12: {"on-hold", "stripe", "ch_1", captured + review, false, paid()}, // held for a fraud review
				13: {"processing", "cod", "", "", false, start().Decline(then)},
				14: {"processing", "bacs", "ch_1", captured, true, paid()}, // Stripe's webhook came after the buyer chose a transfer
				15: {"completed", "ppcp-gateway", "8XA", "", true, paid().Refund(then, 10000)},
				16: {"on-hold", "stripe", "ch_1", uncaptured + review, false, start().Authorize(then)},

				21: {"on-hold", "stripe_sepa_debit", "py_1", captured, false, paid()},
				22: {"on-hold", "stripe", "ch_1", uncaptured, false, start().Authorize(then).Cancel(then)},
				23: {"on-hold", "stripe", "ch_1", captured, true, paid().Refund(then, 10000)},
				24: {"completed", "ppcp-gateway", "8XB", "", true, paid()},
				25: {"processing", "cod", "", "", false, paid()},
				26: {"on-hold", "bacs", "", "", false, paid()},
				27: {"processing", "fkwcs_stripe", "", "", true, start().Decline(then)},
			} {
				n.add("INSERT INTO wp_wc_orders VALUES (?, ?, 'EUR', 'shop_order', 100, PLACED, PLACED, 0, ?, ?)", id, "wc-"+o.status, o.method, o.transaction)
				n.add("INSERT INTO wp_wc_order_operational_data VALUES (?, IF(?, PLACED, NULL))", id, o.wasPaid)
				for meta := range strings.FieldsSeq(o.meta + " _stripe_intent_id=" + o.intent.ID()) {
					key, value, _ := strings.Cut(meta, "=")
					n.add("INSERT INTO wp_wc_orders_meta (order_id, meta_key, meta_value) VALUES (?, ?, ?)", id, key, value)
				}
			}
			n.add("INSERT INTO wp_wc_orders VALUES (115, 'wc-completed', 'EUR', 'shop_order_refund', -30, PLACED, PLACED, 15, NULL, NULL)")
			if storage == "posts" {
				n.load(shopFile("wordpress_posts"))
			}
			n.succeeds(n.init(""))
			n.firstRun().finds("21 missed_completion 100.00 open", "22 not_captured 0.00 open", "23 refund_not_recorded -100.00 open",
				"24 amount_mismatch 100.00 open", "25 amount_mismatch 100.00 open", "26 missed_completion 100.00 open",
				"27 paid_without_payment -100.00 open").counts(5, 1, 0)
			for order, want := range map[string]string{"11": "no", "12": "no", "14": "yes"} {
				contains(t, n.succeeds(n.commandAsConfigured("order", order, "--format", "json")).stdout, `"safe_to_ship": "`+want+`"`)
			}
		})
	}
}

func TestMedusaIsRoundedAsItChargesStripe(t *testing.T) {
	n := emptyShop(t, testdb.Postgres, "medusa")
	then := n.ago(2 * hour)
	for id, o := range map[int]struct {
		total, currency string
		refunds         []string
		intent          *fakestripe.Payment
	}{
		1: {"1268.73", "huf", nil, n.stripe.Create(then, 126873, "huf").Succeed(then)},
		2: {"1358.5", "jpy", nil, n.stripe.Create(then, 1359, "jpy").Succeed(then)},
		3: {"50", "eur", []string{"11.894", "11.894"}, n.stripe.Create(then, 5000, "eur").Succeed(then).Refund(then, 1189).Refund(then, 1189)},
		5: {"12.3405", "kwd", []string{"1.001"}, n.stripe.Create(then, 12350, "kwd").Succeed(then).Refund(then, 1010)},
		6: {"12.3404", "kwd", nil, n.stripe.Create(then, 12340, "kwd").Succeed(then)},
		4: {"1268.73", "huf", nil, n.stripe.Create(then, 126900, "huf").Succeed(then)},
	} {
		n.add(`INSERT INTO "order" VALUES (?, ?, 1, 'pending', ?, timestamp PLACED AT TIME ZONE 'UTC', timestamp PLACED AT TIME ZONE 'UTC')`, id, id, o.currency)
		n.add("INSERT INTO order_summary VALUES (?, ?, 1, ?, PLACED)", id, id, `{"current_order_total": `+o.total+"}")
		n.add("INSERT INTO order_payment_collection VALUES (?, ?, ?)", id, id, id)
		n.add("INSERT INTO payment_session VALUES (?, ?, 'pp_stripe_stripe', ?, ?)", id, id, o.total, `{"id": "`+o.intent.ID()+`"}`)
		n.add("INSERT INTO payment VALUES (?, ?, ?, 'pp_stripe_stripe', ?)", id, id, id, o.total)
		n.add("INSERT INTO capture VALUES (?, ?, ?)", id, id, o.total)
		for _, amount := range o.refunds {
			n.add("INSERT INTO refund VALUES (gen_random_uuid(), ?, ?)", id, amount)
		}
	}
	n.succeeds(n.init(""))
	n.firstRun().finds("4 amount_mismatch 0.27 open").counts(5, 0, 0)
}

func TestSolidusIsRoundedAsItChargesStripe(t *testing.T) {
	t.Parallel()
	for name, newDatabase := range map[string]func(testing.TB) string{"postgres": testdb.Postgres, "mariadb": testdb.MariaDB, "sqlite": sqliteFile} {
		t.Run(name, func(t *testing.T) {
			n := emptyShop(t, newDatabase, "solidus")
			then := n.ago(2 * hour)
			n.add("INSERT INTO spree_orders VALUES (1, 'R1', 'complete', 'paid', 1358.70, 1358.70, 'JPY', PLACED, PLACED, PLACED)")
			n.add("INSERT INTO spree_payments VALUES (1, 1, 1, 1358.70, 'completed', ?)", n.stripe.Pay(then, 1359, "jpy").Refund(then, 108).ID())
			n.add("INSERT INTO spree_refunds VALUES (1, 1, 108.20, 're_1')")
			for id, price := range map[int]struct {
				total, currency string
				charged         int64
			}{2: {"1358.50", "JPY", 1358}, 3: {"1359.50", "JPY", 1360}, 4: {"12.50", "EUR", 1250}} {
				n.add("INSERT INTO spree_orders VALUES (?, ?, 'complete', 'paid', ?, 0, ?, PLACED, PLACED, PLACED)", id, id, price.total, price.currency)
				n.add("INSERT INTO spree_payments VALUES (?, ?, 1, ?, 'completed', ?)", id, id, price.total, n.stripe.Pay(then, price.charged, price.currency).ID())
			}
			n.succeeds(n.init(""))
			n.firstRun().finds().counts(4, 0, 0)
		})
	}
}

func TestSaleorPluginAuthorizations(t *testing.T) {
	n := emptyShop(t, testdb.Postgres, "saleor")
	then := n.ago(2 * hour)
	start := func() *fakestripe.Payment { return n.stripe.Create(then, 10000, "eur") }
	const plugin = "saleor.payments.stripe"
	for id, p := range map[int]struct {
		gateway, kinds string
		active         bool
		captured       int
		intent         *fakestripe.Payment
	}{
		1: {plugin, "auth", true, 0, start().Authorize(then).Cancel(then)}, // lapsed, and the webhook was lost
		2: {plugin, "auth cancel", false, 0, start().Authorize(then).Cancel(then)},
		3: {plugin, "auth capture", true, 100, start().Authorize(then).Capture(then, 10000)},
		4: {plugin, "action_to_confirm", true, 0, start().Decline(then)},
		5: {"manual", "external", true, 100, start().Succeed(then)}, // marked as paid, with Stripe's id as the reference
	} {
		n.add(`INSERT INTO order_order (id, number, status, currency, total_gross_amount, created_at, updated_at)
			VALUES (gen_random_uuid(), ?, 'unfulfilled', 'EUR', 100, timestamp PLACED AT TIME ZONE 'UTC', timestamp PLACED AT TIME ZONE 'UTC')`, id)
		n.add("INSERT INTO payment_payment SELECT number, id, ?, ?, 100, ?, ? FROM order_order WHERE number = ?", p.gateway, p.intent.ID(), p.captured, p.active, id)
		for kind := range strings.FieldsSeq(p.kinds) {
			n.add("INSERT INTO payment_transaction (payment_id, kind, is_success, amount) VALUES (?, ?, true, 100)", id, kind)
		}
	}
	n.succeeds(n.init(""))
	n.firstRun().finds("1 not_captured 0.00 open").counts(4, 0, 0)
}
