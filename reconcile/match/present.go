package match

import (
	"hash/maphash"

	"payrecon/reconcile"
)

// The lowest bits of a row's hash say what else is compared of it.
const (
	paidBit = 1 << iota
	excludedBit
	awaitsBit
	flagBits = iota
)

// presentRows has a hash of the last row of each order that was just read, to compare the known orders with.
type presentRows struct {
	ids  index
	rows []presentRow
}

type presentRow struct{ idHash, hash uint64 }

func newPresentRows(orders *reconcile.Orders) presentRows {
	p := presentRows{rows: make([]presentRow, 0, orders.Len())}
	p.ids.reserve(orders.Len(), Node(orders.Len()))
	for o := range orders.All {
		row := presentRow{hashKey(o.ID), hashOfRow(o)}
		if n := p.place(row.idHash); n != None {
			p.rows[n] = row
			continue
		}
		p.ids.add(row.idHash, Node(len(p.rows)))
		p.rows = append(p.rows, row)
	}
	return p
}

func (p *presentRows) place(idHash uint64) Node {
	return p.ids.find(idHash, func(n Node) bool { return p.rows[n].idHash == idHash })
}

func (p *presentRows) placeOf(orderID []byte) Node { return p.place(maphash.Bytes(hashSeed, orderID)) }

func (p *presentRows) find(orderID []byte) (hash uint64, found bool) {
	n := p.placeOf(orderID)
	if n == None {
		return 0, false
	}
	return p.rows[n].hash, true
}

func hashOfRow(o *reconcile.Order) (hash uint64) {
	if o.Status != reconcile.Ignored {
		hash = (hashKey(o.PaymentID) + uint64(o.CreatedAt.Unix())) << flagBits
	}
	if o.Collected().Positive() {
		hash |= paidBit
	}
	if o.Status.AwaitsPayment() {
		hash |= awaitsBit
	}
	if o.Excluded {
		hash |= excludedBit
	}
	return hash
}

func (r *knownReader) differsFrom(row uint64) bool {
	sameKeys := row&^(paidBit|excludedBit|awaitsBit) == (maphash.Bytes(hashSeed, r.texts[2])+uint64(r.created))<<flagBits
	return !sameKeys || r.paid && row&paidBit == 0 || row&excludedBit != 0 && !r.excluded() || row&awaitsBit != 0 && r.concluded()
}
