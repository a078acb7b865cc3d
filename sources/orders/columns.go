package orders

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"payrecon/internal/strictyaml"
	"payrecon/reconcile"
)

// field is a column that the query may return.
type field int

const (
	orderID field = iota
	status
	amount
	currency
	createdAt
	updatedAt
	paymentID
	reference
	provider
	captured
	refunded
	customerID
	subscriptionID
	accessUntil
	payoutID
	paidAt
	fieldCount
)

var fieldNames = [fieldCount]string{
	"order_id", "status", "amount", "currency", "created_at",
	"updated_at", "payment_id", "reference", "provider", "captured", "refunded", "customer_id",
	"subscription_id", "access_until", "payout_id", "paid_at",
}

// shape is what the query of a section of the configuration returns.
type shape struct {
	section            string
	required, optional []field
}

var (
	orderShape = shape{
		"orders", []field{orderID, status, amount, currency, createdAt},
		[]field{updatedAt, paymentID, reference, provider, captured, refunded, customerID},
	}
	subscriptionShape = shape{"subscriptions", []field{subscriptionID, accessUntil}, []field{status, customerID, updatedAt, provider}}
	payoutShape       = shape{"payouts", []field{payoutID, amount, currency, paidAt}, []field{provider}}
)

func (s *shape) setupError(setting, format string, args ...any) error {
	return &reconcile.SetupError{Reason: s.section + "." + setting + ": " + fmt.Sprintf(format, args...)}
}

func (f field) String() string { return fieldNames[f] }
func (f field) isTime() bool {
	return f == createdAt || f == updatedAt || f == accessUntil || f == paidAt
}

func list(fields []field) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.String()
	}
	return strings.Join(names, ", ")
}

// column is a field as this query returns it. The zero value is an absent one.
type column struct {
	name     string // quoted for SQL
	typeName string // the driver's, such as INT8
}

func (c column) present() bool { return c.name != "" }

type columns [fieldCount]column

// findColumns ignores other columns, unless one seems meant as a field: without it the results would be silently wrong.
func (s *shape) findColumns(types []*sql.ColumnType, d *dialect) (*columns, error) {
	var found columns
	var others []string
	fields := slices.Concat(s.required, s.optional)
	for _, t := range types {
		f := field(slices.Index(fieldNames[:], fold(t.Name())))
		switch {
		case !slices.Contains(fields, f):
			others = append(others, t.Name())
		case found[f].present():
			return nil, s.setupError("query", "returns two columns named %s; keep one", f)
		case f.isTime() && !d.holdsTime(t.DatabaseTypeName()):
			return nil, s.setupError("query", "%s is not a timestamp or a date; convert it, with %s", f, d.toTime)
		default:
			found[f] = column{d.quote + t.Name() + d.quote, t.DatabaseTypeName()}
		}
	}
	for _, f := range fields {
		if i := slices.IndexFunc(others, f.resembles); i >= 0 && !found[f].present() {
			return nil, s.setupError("query", "returns %q but no %s; write AS %[2]s after it, or leave it out if it is something else", others[i], f)
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(s.required), func(f field) bool { return found[f].present() }); len(missing) > 0 {
		return nil, s.setupError("query", "does not return %s; name the columns with AS, as in: SELECT ... AS %s", list(missing), missing[0])
	}
	return &found, nil
}

// resembles reports whether name is the field's misspelt (refnded), cut short (updated) or spelt out (refunded_amount).
func (f field) resembles(name string) bool {
	name = fold(name)
	if f == captured || f == refunded {
		name = strings.TrimPrefix(strings.TrimSuffix(name, "_amount"), "amount_")
	}
	return strictyaml.Closest(name, []string{f.String()}) != "" || len(name) >= 6 && strings.HasPrefix(f.String(), name)
}

// selected lists the present columns in the order of the fields.
func (cs *columns) selected(d *dialect) string {
	var expressions []string
	for f, c := range cs {
		if c.present() {
			expressions = append(expressions, d.selected(c, field(f)))
		}
	}
	if d.unpacker != nil {
		return strings.Join(expressions, " || ")
	}
	return d.hint + strings.Join(expressions, ", ")
}
