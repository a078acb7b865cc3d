package orders

import (
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

func onlyOrder(t *testing.T, f fixture, settings Settings, expressions ...string) reconcile.Order {
	t.Helper()
	settings.Query = oneRow(expressions...)
	orders := listed(t, f.open(t, settings), january)
	if len(orders) != 1 {
		t.Fatalf("%v: got %d orders, want 1", expressions, len(orders))
	}
	return orders[0]
}

func TestEveryFieldIsReadAndNoneLeaksToTheNextRow(t *testing.T) {
	const schema = `CREATE TABLE orders (customer_id int, order_id bigint, status text, amount numeric(12,2), currency char(3), created_at timestamptz,
			updated_at timestamp, payment_id varchar(30), reference text, provider text, captured numeric, refunded numeric);
		INSERT INTO orders VALUES
			(77, 1042, 'PAID', 49.90, 'eur', '2026-01-10 14:00:00+02:00', '2026-01-11 08:30:00.25', 'pi_1', 'R-1', 'Stripe', 40, 5.5),
			(NULL, 1043, 'x', 1, 'EUR', '2026-01-10 12:00:00Z', NULL, NULL, NULL, 'cash', NULL, NULL),
			(NULL, 1044, 'Pending', 500, 'JPY', '2026-01-10 12:00:00Z', NULL, NULL, NULL, NULL, NULL, NULL)`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		got := listed(t, f.open(t, Settings{Query: "SELECT * FROM orders ORDER BY order_id", Statuses: map[string]string{"Paid": "succeeded"}}), january)
		noon := at("2026-01-10T12:00:00Z")
		full := reconcile.Order{
			ID: "1042", Reference: "R-1", PaymentID: "pi_1", Provider: "Cards", CustomerID: "77", Status: reconcile.Succeeded, RawStatus: "PAID",
			Currency: "EUR", Amount: reconcile.MinorUnits(4990, 2), Captured: reconcile.MinorUnits(40, 0), Refunded: reconcile.MinorUnits(55, 1),
			HasCaptured: true, CreatedAt: noon, UpdatedAt: at("2026-01-11T08:30:00Z"),
		}
		bare := reconcile.Order{ID: "1044", Status: reconcile.Pending, RawStatus: "Pending", Currency: "JPY", Amount: reconcile.MinorUnits(500, 0), CreatedAt: noon}
		if len(got) != 3 || got[0] != full || got[2] != bare {
			t.Errorf("got %+v\nwant %+v, another and %+v", got, full, bare)
		}
	})
}

func TestUnreadableRowsAreInvalidOrders(t *testing.T) {
	inEachDialect(t, oneRowSchema, func(t *testing.T, f fixture) {
		for expression, want := range map[string]string{
			"'on_hold' AS status":       `status "on_hold": not mapped in orders.statuses`,
			"NULL AS status":            "status NULL: a value is required",
			"' ' AS order_id":           `order_id " ": a value is required`,
			"NULL AS order_id":          "order_id NULL: a value is required",
			"'EURO' AS currency":        `currency "EURO": not an ISO 4217 code or a known coin`,
			"NULL AS currency":          "currency NULL: a value is required",
			"NULL AS amount":            "amount NULL: a value is required",
			"'' AS amount":              `amount "": a value is required`,
			"'12,50' AS amount":         `amount "12,50": not a number`,
			"-5 AS amount":              `amount "-5": negative`,
			"-0.5 AS refunded":          `refunded "-0.5": negative`,
			"'n/a' AS captured":         `captured "n/a": not a number`,
			"100000000000000 AS amount": `amount "100000000000000": more than 13 digits before the decimal point`,
			"'' AS refunded":            "",
			"CASE WHEN false THEN created_at END AS created_at": "created_at NULL: a value is required",
		} {
			o := onlyOrder(t, f, Settings{}, expression, "'pi_1' AS payment_id")
			if o.Invalid != want || o.PaymentID != "pi_1" || !strings.HasSuffix(expression, "amount") && o.Amount.String() != "10" {
				t.Errorf("%s: got %+v, want what is readable and Invalid %q", expression, o, want)
			}
		}
		if o := onlyOrder(t, f, Settings{}, "'ignore' AS status", "NULL AS amount", "NULL AS currency", "NULL AS order_id"); o.Invalid != "" || o.Status != reconcile.Ignored {
			t.Errorf("a cart was judged: %+v", o)
		}
	})
}

func TestStatusesAndProviders(t *testing.T) {
	inEachDialect(t, oneRowSchema, func(t *testing.T, f fixture) {
		settings := Settings{
			Statuses:  map[string]string{"2": "Refunded", "true": "succeeded", "false": "pending", "failed": "canceled"},
			Providers: map[string]string{"Stripe_SEPA": "cards"},
		}
		for expression, want := range map[string]reconcile.Status{
			"2": reconcile.Refunded, "true": reconcile.Succeeded, "false": reconcile.Pending,
			"'FAILED'": reconcile.Canceled, "' Expired '": reconcile.Expired, "'unknown'": reconcile.Unknown,
		} {
			if got := onlyOrder(t, f, settings, expression+" AS status").Status; got != want {
				t.Errorf("status %s: got %s, want %s", expression, got, want)
			}
		}
		for word, want := range map[string]account{
			"stripe_sepa": {name: "Cards"}, "STRIPE": {name: "Cards"}, "adyen": {}, " ": {}, "cod": {excluded: true},
		} {
			if o := onlyOrder(t, f, settings, "'"+word+"' AS provider"); (account{name: o.Provider, excluded: o.Excluded}) != want {
				t.Errorf("provider %q: got %+v, want %+v", word, o, want)
			}
		}
	})
}

func TestPostgresTypes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.Postgres, oneRowSchema+`; CREATE TYPE state AS ENUM ('refunded'); CREATE DOMAIN price AS numeric(9,3)`)
	for _, expression := range []string{
		"19.99::float4", "19.99::float8", "19.99::money", "19.99::price", "' 19.990'::text", "'19.99'::char(9)", `'{"a": 19.99}'::jsonb->'a'`,
	} {
		if o := onlyOrder(t, f, Settings{}, expression+" AS amount"); o.Amount.String() != "19.99" {
			t.Errorf("%s: got %+v", expression, o)
		}
	}
	if o := onlyOrder(t, f, Settings{}, "'refunded'::state AS status"); o.Status != reconcile.Refunded {
		t.Errorf("enum: got %+v", o)
	}
	for expression, want := range map[string]string{
		"'NaN'::numeric AS amount":               `amount "NaN": not a number`,
		"'Infinity'::float8 AS amount":           `amount "+Inf": not a number`,
		"'infinity'::timestamptz AS updated_at":  "updated_at: not between the years 1 and 9999",
		"'-infinity'::date AS updated_at":        "updated_at: not between the years 1 and 9999",
		"'0001-01-01'::timestamp AS updated_at":  "",
		"'20260-01-01'::timestamp AS updated_at": "updated_at: not between the years 1 and 9999",
	} {
		if o := onlyOrder(t, f, Settings{Timezone: "Asia/Tokyo"}, expression); o.Invalid != want || !o.UpdatedAt.IsZero() {
			t.Errorf("%s: got %+v, want Invalid %q", expression, o, want)
		}
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	c, err := Settings{}.conventions(Env{})
	if err != nil {
		t.Fatal(err)
	}
	var cs columns
	for _, f := range orderShape.required {
		cs[f] = column{f.String(), "TIMESTAMPTZ"}
	}
	d := newDecoder(c, &postgresDialect, &cs)
	d.row[orderID] = database.Value{Kind: database.Integer, Integer: 123456}
	for f, text := range map[field]string{status: "succeeded", amount: "19.99", currency: "EUR", createdAt: strings.Repeat("\x00", 8)} {
		d.row[f] = database.Value{Kind: database.Text, Text: text}
	}
	if allocations := testing.AllocsPerRun(100, func() { d.decode() }); allocations != 0 || d.order.Invalid != "" {
		t.Errorf("%v allocations for %+v", allocations, d.order)
	}
}

func TestAPackedRowHoldsEveryTypeOfColumn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.Postgres, oneRowSchema+"; CREATE TYPE mood AS ENUM ('fine'); CREATE DOMAIN code AS varchar(9); CREATE DOMAIN serial_number AS int")
	for expression, want := range map[string]string{
		"-7::int2": "-7", "70000": "70000", "9223372036854775807": "9223372036854775807", "NULL::int8": "", "8::serial_number": "8",
		"1.50": "1.50", "0.1::float4": "0.1", "NULL::float8": "", "12.5::money": "12.50", "true": "true", "26::oid": "26",
		"''": "", "NULL": "", "'ÿ żółć' || chr(1)": "ÿ żółć\x01", "'ab'::char(5)": "ab", "'x'::code": "x", "'fine'::mood": "fine", "'n'::name": "n",
		"md5('')::uuid": "d41d8cd9-8f00-b204-e980-0998ecf8427e", "decode('00ff', 'hex')": `\x00ff`, `'"j"'::jsonb`: `"j"`, "ARRAY[1, 2]": "{1,2}", "ROW(1, NULL)": "(1,)",
	} {
		if o := onlyOrder(t, f, Settings{}, expression+" AS reference", "'last' AS customer_id"); o.Reference != want || o.CustomerID != "last" || o.Invalid != "" {
			t.Errorf("%s: got %+v, want the reference %q", expression, o, want)
		}
	}
}

func TestAnIDOfRawBytesIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.MySQL, oneRowSchema+"; CREATE TABLE ids (raw binary(16), word varbinary(9)); INSERT INTO ids VALUES (unhex(md5('')), 'A')")
	wantSetupError(t, f.open(t, Settings{Query: oneRow("raw AS order_id") + ", ids"}), "order_id holds bytes that are not text")
	wantIDs(t, listed(t, f.open(t, Settings{Query: oneRow("word AS order_id") + ", ids"}), january), "A")
}
