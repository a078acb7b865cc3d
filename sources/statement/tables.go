package statement

import (
	"context"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// Tables reads a file for something other than its payments, such as a payout's items.
// It returns what convert makes of each row that is not skipped, table by table.
func Tables[T any](ctx context.Context, p *Provider, file *File, convert func(*Row) T) ([][]T, error) {
	c := converter[T]{convert: convert}
	_, err := p.read(ctx, file, &c)
	return c.tables, err
}

type converter[T any] struct {
	convert func(*Row) T
	tables  [][]T
}

func (c *converter[T]) begin(_ *File, _ *header, again bool) {
	if again {
		c.tables = c.tables[:len(c.tables)-1]
	}
	c.tables = append(c.tables, nil)
}

func (c *converter[T]) add(row *Row) {
	if row.Effect.isOtherBusiness() {
		return
	}
	last := &c.tables[len(c.tables)-1]
	*last = append(*last, c.convert(row))
}

// AmountUnder reads a column that has no field, as an amount in the row's currency.
// It is zero if the cell is blank or the column absent. An unreadable one makes the row invalid.
func (r *Row) AmountUnder(header string) reconcile.Amount {
	reader := r.reader
	own, valid := reader.columns[Extra], r.Invalid == ""
	reader.columns[Extra] = reader.column(header)
	amount, _ := reader.amount(Extra, reader.readCurrency())
	reader.columns[Extra] = own
	if valid {
		r.Invalid = strings.Replace(r.Invalid, Extra.String(), header, 1)
	}
	return amount
}

// TextUnder returns the cell of a column that has no field, and "" if there is no such column.
func (r *Row) TextUnder(header string) string {
	if i := r.reader.column(header); i >= 0 {
		return strings.TrimSpace(r.cells[i])
	}
	return ""
}

func (r *rowReader) column(header string) int {
	return *r.named.Get(header, func(header string) int {
		column := slices.Index(foldAll(r.names), fold(header))
		r.readByName = append(r.readByName, column)
		return column
	})
}
