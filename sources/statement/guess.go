package statement

import (
	"maps"
	"slices"
)

// usualHeaders serve only to propose a mapping, which a person then checks. No run reads a file by them.
var usualHeaders = map[Field][]string{
	PaymentID: {"payment_id", "transaction id", "txn id", "charge id", "transaction", "id"},
	OrderID:   {"order_id", "order", "order number", "order no", "order reference", "merchant reference", "invoice", "invoice number", "reference"},
	Status:    {"status", "state", "payment status", "transaction status"},
	Type:      {"type", "transaction type", "txn type", "event type", "entry type", "record type", "operation type", "kind"},
	Amount:    {"amount", "gross", "gross amount", "total", "total amount"},
	Currency:  {"currency", "currency code"},
	CreatedAt: {"created_at", "created", "date", "transaction date", "payment date", "timestamp"},
	Time:      {"time"},
	Zone:      {"time zone"},
	Refunded:  {"refunded", "amount refunded", "refunded amount"},
	Fee:       {"fee", "fees"},
}

// findUsual returns the column that has the likeliest of a field's usual headers, or -1.
func findUsual(names []string, field Field) int {
	folded := foldAll(names)
	for _, header := range usualHeaders[field] {
		if i := slices.Index(folded, fold(header)); i >= 0 {
			return i
		}
	}
	return -1
}

// headsAnExport reports whether a row has headers that a provider's export has, and a bank's table has not.
// Any bank may have a column Reference.
func headsAnExport(names []string) bool {
	has := func(field Field) bool { return findUsual(names, field) >= 0 }
	order := findUsual(names, OrderID)
	namesOrder := order >= 0 && fold(names[order]) != "reference"
	namesRefunds := slices.ContainsFunc(names, func(name string) bool { return slices.ContainsFunc(wordsOf(name), meansMoneyBack) })
	return has(Amount) && has(CreatedAt) && (has(Status) || has(Type)) && (namesOrder || namesRefunds || has(Status) && has(PaymentID) && has(OrderID))
}

// guessColumns returns a mapping for the first row that looks like a header, or nil. The user's own columns stand.
func guessColumns(rows [][]string, settings *Settings) map[string]string {
	for _, names := range rows {
		columns := map[string]string{}
		for field := range usualHeaders {
			if i := findUsual(names, field); i >= 0 {
				columns[field.String()] = names[i]
			}
		}
		maps.Copy(columns, settings.Columns)
		has := func(field Field) bool { return columns[field.String()] != "" }
		if !has(Amount) || !has(CreatedAt) || !has(PaymentID) && !has(OrderID) || !has(Status) && !has(Type) && settings.Status == 0 {
			continue
		}
		if !has(OrderID) {
			columns[OrderID.String()] = ""
		}
		if has(Type) && has(Refunded) && has(Status) {
			delete(columns, Type.String()) // a column of refunds shows that each row is a payment
		}
		return columns
	}
	return nil
}
