package statement

import "slices"

// ending tells a file that merely lacks its last line end from one cut off inside its last cell,
// by comparing that cell with those above it.
type ending struct {
	column                 int // -1 if the last column is not read
	isAmount, isWord, isID bool
	least, most            int // of the measures so far
	rows                   int
}

func newEnding(h *header) ending {
	last := len(h.names) - 1
	holds := func(fields ...Field) bool {
		return slices.ContainsFunc(fields, func(f Field) bool { return h.columns[f] == last })
	}
	read := false
	for field := range fieldCount {
		read = read || holds(field) && !field.isOnlyForLines()
	}
	if !read {
		return ending{column: -1}
	}
	return ending{
		column: last, isAmount: holds(amountFields...), isWord: holds(Status, Currency, Type, Method, DisputeStatus),
		isID: holds(PaymentID, AltID, OrderID, MovementID, ParentID),
	}
}

// looksCut must see every data row. Unreadable says that this row's last cell is.
func (e *ending) looksCut(cells []string, unended, unreadable bool) bool {
	if e.column != len(cells)-1 {
		return false
	}
	measure := len(cells[e.column])
	if e.isAmount {
		measure = decimalsAndMark(cells[e.column])
	}
	if unended && (unreadable || !e.isWord && measure < e.least && e.least == e.most) {
		return true
	}
	e.rows++
	if e.rows == 1 {
		e.least = measure
	}
	e.least = min(e.least, measure)
	e.most = max(e.most, measure)
	return false
}

// mayBeCut is for a last row without a line end that looksCut lets pass. It reports whether an amount or an id could have gone on.
func (e *ending) mayBeCut(cells []string) bool {
	if e.column != len(cells)-1 {
		return false
	}
	if e.isAmount {
		return decimalsAndMark(cells[e.column]) < max(e.most, len(".00"))
	}
	return e.isID && (e.rows == 0 || len(cells[e.column]) < e.most)
}

func decimalsAndMark(amount string) int {
	for i := len(amount) - 1; i >= 0; i-- {
		if amount[i] == '.' || amount[i] == ',' {
			return len(amount) - i
		}
	}
	return 0
}
