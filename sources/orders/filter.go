package orders

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"payrecon/reconcile"
)

// filter is the WHERE clause of one statement.
type filter struct {
	condition string
	args      []driver.NamedValue
	// recheck is set if rows outside this window may pass the condition.
	recheck *window
	// count, if set, gets the number of rows, and none is read.
	count *int
}

func (f *filter) binder(d *dialect) binder {
	return func(value driver.Value) string {
		f.args = append(f.args, driver.NamedValue{Ordinal: len(f.args) + 1, Value: value})
		return d.placeholder(len(f.args))
	}
}

// windowFilter includes the rows without a creation time, because they would otherwise never be read.
func windowFilter(d *dialect, cs *columns, w *window) filter {
	var f filter
	for _, c := range []column{cs[createdAt], cs[updatedAt]} {
		if c.present() {
			f.condition += "(" + d.within(c, w, f.binder(d)) + ") OR "
		}
	}
	f.condition += fmt.Sprintf(d.timeless, cs[createdAt].name)
	if d.rough {
		f.recheck = w
	}
	return f
}

// keysPerStatement bounds the server's memory. It is large because a column with no index costs a scan each time.
const keysPerStatement = 100_000

// keyFilters searches each column on its own, since an OR across joined tables can use no index.
func keyFilters(d *dialect, cs *columns, keys reconcile.Keys) []filter {
	return append(amongFilters(d, keys.OrderRefs, cs[orderID], cs[reference]), amongFilters(d, keys.PaymentIDs, cs[paymentID])...)
}

func amongFilters(d *dialect, keys []string, in ...column) (filters []filter) {
	for batch := range slices.Chunk(storable(keys), d.keysAtATime) {
		for _, c := range in {
			if !c.present() {
				continue
			}
			var f filter
			f.condition = d.among(c, batch, f.binder(d))
			if f.condition != "" {
				filters = append(filters, f)
			}
		}
	}
	return filters
}

// storable drops the keys that cannot be stored as text, and would therefore fail the query.
func storable(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return key == "" || strings.ContainsRune(key, 0) || !utf8.ValidString(key)
	})
}

// firstFilters notes which filter first found each set of keys. Rows with the same keys pass the same
// filters, so that one filter found them all.
type firstFilters map[string]int

func (first firstFilters) isRepeat(o *reconcile.Order, filter int) bool {
	keys := o.ID + "\x00" + o.Reference + "\x00" + o.PaymentID
	earliest, seen := first[keys]
	if !seen {
		first[keys] = filter
	}
	return seen && earliest != filter
}
