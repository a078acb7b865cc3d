package statement

import "payrecon/reconcile"

// Files of unknown origin write a fee that was charged with or without a minus sign, and one that came back the other way.
// A sale never earns a fee, so the sales show which way a table has it.

// feeVotes is the number of sales whose fee has a minus sign, less that of those whose fee has none.
type feeVotes int

// readGenericFee settles the sign of a line's fee if the row alone shows it.
func (t *lineTable) readGenericFee(row *Row, l *Line) {
	switch {
	case l.Fee.IsZero():
	case l.Effect == Capture && l.Fee.Negative():
		t.feeVotes++
		l.Fee = l.Fee.Neg()
	case l.Effect == Capture:
		t.feeVotes--
	default:
		fee, known := feeByNet(l.Gross, l.Fee, row.net())
		l.Fee, l.feeAsWritten = fee, !known
	}
}

// net is zero if the row has no readable column of that name.
func (r *Row) net() reconcile.Amount {
	if r.TextUnder("net") == "" {
		return reconcile.Amount{}
	}
	invalid := r.Invalid
	net := r.AmountUnder("net")
	r.Invalid = invalid
	return net
}

// feeByNet gives a fee the sign with which it leads from the gross to the net. The net may be written without its sign.
func feeByNet(gross, fee, net reconcile.Amount) (signed reconcile.Amount, known bool) {
	if net.IsZero() || gross.IsZero() {
		return fee, false
	}
	for _, signed := range []reconcile.Amount{fee, fee.Neg()} {
		if gross.Sub(signed).Abs() == net.Abs() {
			return signed, true
		}
	}
	return fee, false
}

// settleFeeSigns lets a table without sales follow the others.
func (r *lineReader) settleFeeSigns() {
	var ofAll feeVotes
	for _, table := range r.tables {
		ofAll += table.feeVotes
	}
	for _, table := range r.tables {
		if table.feeVotes < 0 || table.feeVotes == 0 && ofAll <= 0 {
			continue
		}
		for _, l := range table.lines {
			if l.feeAsWritten {
				l.Fee = l.Fee.Neg()
			}
		}
	}
}
