package setup

import (
	"regexp"
	"slices"
	"strings"
)

// columnRole is a column of the orders query, with the names that shops give it, the likeliest first.
type columnRole struct {
	as    string
	kinds []kind
	names string
}

var (
	keyKinds   = []kind{text, integer}
	moneyKinds = []kind{fraction, integer, text}
	timeKinds  = []kind{timeWithZone, timeWithoutZone, integer, text}

	idRole        = columnRole{"order_id", keyKinds, "id order_id id_order orders_id entity_id uuid"}
	referenceRole = columnRole{"reference", keyKinds, "order_number number order_no order_ref order_reference reference increment_id order_code"}
	statusRole    = columnRole{"status", []kind{text, enum, integer, flag}, "payment_status payment_state financial_status status state order_status order_state status_id current_state is_paid paid"}
	amountRole    = columnRole{"amount", moneyKinds, "grand_total total total_amount amount_total order_total total_price total_gross gross_total amount price"}
	currencyRole  = columnRole{"currency", []kind{text, enum}, "currency currency_code order_currency_code order_currency total_currency amount_currency"}
	refundedRole  = columnRole{"refunded", moneyKinds, "refunded refunded_amount amount_refunded refund_amount total_refunded refunded_total refund_total"}
	createdRole   = columnRole{"created_at", timeKinds, "created_at created created_on inserted_at date_created creation_date create_time placed_at ordered_at order_date date_add date"}
	updatedRole   = columnRole{"updated_at", timeKinds, "updated_at updated updated_on modified_at modified date_updated date_modified last_modified update_time date_upd"}
	providerRole  = columnRole{"provider", []kind{text, enum, integer}, "payment_provider payment_gateway provider gateway payment_method payment_type"}
	// orderForeignKeyRole is how a table of payments names the order.
	orderForeignKeyRole = columnRole{"", keyKinds, "order_id id_order"}

	wordStart = regexp.MustCompile(`([a-z\d])([A-Z])|[ -]`)
	// A name may end in its unit.
	minorUnit = regexp.MustCompile(`_(in_)?(cents|pence|minor(_units)?)$`)
)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}

// candidates returns the columns that could play the role, the likeliest first.
func (r columnRole) candidates(t *table) (found []column) {
	for name := range strings.FieldsSeq(r.names) {
		for _, c := range t.columns {
			if minorUnit.ReplaceAllString(snakeCase(c.name), "") == name && slices.Contains(r.kinds, c.kind) {
				found = append(found, c)
			}
		}
	}
	return found
}

// Patterns for the names of tables. Those for orders are listed with the likeliest first.
var (
	orderTables = []*regexp.Regexp{
		regexp.MustCompile(`^orders?$`), regexp.MustCompile(`_orders?$`),
		regexp.MustCompile(`(^|_)(purchase|sale|booking|reservation|invoice|donation)s?$`),
	}
	paymentTable = regexp.MustCompile(`(^|_)(payment|charge|transaction|payment_intent)s?$`)
)

// orderTableScore rates how likely a table is to hold the orders. It is 0 for one that cannot.
func orderTableScore(t *table) (score int) {
	for _, r := range []columnRole{idRole, statusRole, amountRole, currencyRole, createdRole} {
		if len(r.candidates(t)) > 0 {
			score++
		}
	}
	if i := slices.IndexFunc(orderTables, func(r *regexp.Regexp) bool { return r.MatchString(snakeCase(t.name)) }); i >= 0 {
		return score + 3*(len(orderTables)-i)
	}
	if score < 4 {
		return 0
	}
	return score
}
