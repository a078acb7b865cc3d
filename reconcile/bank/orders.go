package bank

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/titles"
)

const (
	// longestWait is how long after an order a transfer is taken for it by anything less than its full number.
	longestWait = 120 * times.Day
	// longestLead allows for a line that has only a day, in a time zone that may not be the shop's.
	longestLead = 2 * times.Day
)

// order is what the sorting needs of one. It is unpacked when it is needed, and its texts point into its batch.
type order struct {
	at                 int
	id, reference      string
	provider, customer string
	price              reconcile.Money
	paidBack           reconcile.Amount
	created            time.Time
	status             reconcile.Status
	// byTransfer is set unless the shop says that the order is paid through another provider, or is only a cart.
	byTransfer bool
	// excluded is set if its way of payment is none of the providers.
	excluded bool
	// providerWord is the shop's word for that way, unless the settings ignore it.
	providerWord string
}

// number is what a payment calls the order.
func (o order) number() string {
	if reconcile.IsKey(o.reference) {
		return o.reference
	}
	return o.id
}

// numbers are those by which a title may name it.
func (o order) numbers() []string { return slices.Compact([]string{o.id, o.number()}) }

// age is how long before a line the order was created. It is zero for an order without a time.
func (o order) age(l *line) time.Duration {
	if o.created.IsZero() {
		return 0
	}
	return l.BookedAt.Sub(o.created)
}

func (o order) existedAt(l *line) bool { return o.age(l) > -longestLead }

// awaits reports whether the order could have been waiting for a transfer on the line's day.
// It does not go by the status, which changes once the shop hears of the money.
func (o order) awaits(l *line) bool {
	return o.byTransfer && o.existedAt(l) && o.age(l) <= longestWait
}

// Orders are those that the lines may be for. They stay packed, since there may be ten or a hundred for each line.
type Orders struct {
	rows   []row
	chunks []chunk
	index  *titles.Index
	banks  []string
	// namesBank is set if the shop says which orders are paid by transfer. If not, it may call them by a word that is not configured.
	namesBank bool
}

// row says where an order is packed.
type row struct {
	chunk, offset int32
	way           way
}

type chunk struct {
	reconcile.Chunk
	batch *reconcile.Orders
}

// way is how an order is paid. Of an order with a row for each attempt, the highest counts.
type way uint8

const (
	paidOtherwise way = iota
	paidByUnknownMethod
	paidByTransfer
)

// NewOrders indexes them by their ids and references. banks are the names of the providers that are banks.
func NewOrders(batch *reconcile.Orders, banks []string) *Orders {
	orders := &Orders{index: titles.NewIndex(0), banks: banks}
	orders.add(batch)
	return orders
}

// add reports whether any of the orders is new.
func (s *Orders) add(batch *reconcile.Orders) bool {
	before := len(s.rows)
	s.rows = slices.Grow(s.rows, batch.Len())
	s.index.Grow(batch.Len())
	var o reconcile.Order
	for _, records := range batch.Chunks() {
		s.chunks = append(s.chunks, chunk{records, batch})
		for offset := range records.Offsets {
			batch.Read(records.At(offset), &o)
			s.addRow(&o, row{int32(len(s.chunks) - 1), int32(offset), s.wayOf(&o)}) //nolint:gosec // chunks are few and small
		}
	}
	return len(s.rows) > before
}

func (s *Orders) addRow(o *reconcile.Order, r row) {
	if !reconcile.IsKey(o.ID) {
		return
	}
	s.namesBank = s.namesBank || slices.Contains(s.banks, o.Provider)
	if at, known := s.find(o.ID); known {
		s.rows[at].way = max(s.rows[at].way, r.way)
		return
	}
	s.index.Add(o.ID, len(s.rows))
	if reconcile.IsKey(o.Reference) && o.Reference != o.ID {
		s.index.Add(o.Reference, len(s.rows))
	}
	s.rows = append(s.rows, r)
}

func (s *Orders) wayOf(o *reconcile.Order) way {
	storesPayment := reconcile.IsKey(o.PaymentID)
	switch {
	case o.Status == reconcile.Ignored || o.Excluded && storesPayment:
		return paidOtherwise
	case o.Excluded:
		return paidByUnknownMethod
	case slices.Contains(s.banks, o.Provider) || o.Provider == "" && !storesPayment:
		return paidByTransfer
	}
	return paidOtherwise
}

func (s *Orders) byTransfer(at int) bool {
	way := s.rows[at].way
	return way == paidByTransfer || way == paidByUnknownMethod && !s.namesBank
}

func (s *Orders) record(at int) reconcile.Record {
	return s.chunks[s.rows[at].chunk].At(int(s.rows[at].offset))
}

func (s *Orders) id(at int) string { return s.record(at).ID() }

func (s *Orders) get(at int) order {
	var o reconcile.Order
	s.chunks[s.rows[at].chunk].batch.Read(s.record(at), &o)
	return order{
		at: at, id: o.ID, reference: o.Reference, provider: o.Provider, customer: o.CustomerID,
		price: reconcile.Money{Currency: o.Currency, Amount: o.Amount}, paidBack: o.PaidBack(),
		created: o.CreatedAt, status: o.Status, byTransfer: s.byTransfer(at), excluded: o.Excluded, providerWord: o.Unmapped.Text,
	}
}

func (s *Orders) find(id string) (at int, known bool) {
	for _, at := range s.index.Exactly(id) {
		if s.id(at) == id {
			return at, true
		}
	}
	return 0, false
}

func mayBeBuyers(l *reconcile.BankLine) bool {
	return l.Purpose == "" || l.Purpose == reconcile.BuyersMoney
}

func textsOf(l *reconcile.BankLine) titles.Texts {
	return titles.Texts{Title: l.Title, CreditorRef: l.CreditorRef, EndToEndID: l.EndToEndID}
}
