package match

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// KnownOrder is a row that a run has seen paid, canceled, or with a payment's id. It has enough to find the
// payment again after the shop has lost the row or written another id into it. It is stored as JSON.
type KnownOrder struct {
	ID        string    `json:"id"`
	Reference string    `json:"reference,omitempty"`
	PaymentID string    `json:"payment_id,omitempty"`
	Provider  string    `json:"provider,omitempty"`
	Paid      bool      `json:"paid,omitzero"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	ChangedAt time.Time `json:"changed_at,omitzero"`
	// Excluded is set for a row whose provider was an unmapped word, so that it may have no payment at all.
	Excluded bool `json:"excluded,omitzero"`
	// Partly is set for a Paid row that had collected money, and whose status still awaited the rest.
	Partly bool `json:"partly,omitzero"`
	// Canceled is set for a row that was canceled or had expired.
	Canceled bool `json:"canceled,omitzero"`
	// Restored is set once a run has seen the order go back from this row to one with an earlier time of change.
	Restored bool `json:"restored,omitzero"`
	// Charged is set for a row that did not read as paid, and whose case had a payment.
	Charged bool `json:"charged,omitzero"`
	// NumberReused is set when another order had the number by the time that a run missed this one.
	NumberReused bool `json:"number_reused,omitzero"`
}

// Known is what there is to remember of a row.
func Known(o *reconcile.Order) KnownOrder {
	paid := o.Collected().Positive()
	return KnownOrder{
		ID: o.ID, Reference: o.Reference, PaymentID: o.PaymentID, Provider: o.Provider, CreatedAt: o.CreatedAt, ChangedAt: o.ChangedAt(),
		Paid: paid, Partly: paid && o.Status.AwaitsPayment(), Canceled: o.Status.Abandoned(),
	}
}

// Concluded reports whether the row no longer awaited payment.
func (k *KnownOrder) Concluded() bool { return k.Canceled || k.Paid && !k.Partly }

// Is reports whether the row is this order, and not a later one that was given its number.
func (k *KnownOrder) Is(o *reconcile.Order) bool {
	switch {
	case o.ID != k.ID:
		return false
	case o.CreatedAt.Equal(k.CreatedAt):
		return true
	case o.PaymentID != k.PaymentID:
		return false
	}
	return reconcile.IsKey(k.PaymentID) || o.Status.Paid() && SameMoment(o.CreatedAt, k.CreatedAt)
}

// OutOfScopeAs reports whether the row has left the scope that the known order was in.
func (k *KnownOrder) OutOfScopeAs(o *reconcile.Order) bool {
	return o.Status == reconcile.Ignored || o.Excluded && !k.Excluded
}

// SameMoment allows for a corrected time zone.
func SameMoment(a, b time.Time) bool {
	apart := a.Sub(b).Abs()
	return apart <= times.Day && apart%(15*time.Minute) == 0
}

// knownWriter writes the stored list of known orders. Each row is four texts, the creation in seconds after that of the
// row before, and the seconds until its last change, doubled, plus one if it is paid. A text is the length of the start
// that it shares with the row before, the length of the rest, and the rest. All numbers are varints.
type knownWriter struct {
	// allCanceled also has canceled rows written that store no payment's id. Other lists leave those to their fingerprints.
	allCanceled bool

	data    []byte
	texts   [4]string
	created int64
}

// unmappedProvider is stored as the provider of an excluded order. No provider can have this name.
const unmappedProvider = "?"

// One of these bytes follows the provider of a row that is canceled, or only partly paid. No provider's name has them.
const (
	canceledSuffix = "\x01"
	partlySuffix   = "\x02"
)

func (w *knownWriter) add(o *reconcile.Order) {
	paid := o.Collected().Positive()
	wanted := paid || reconcile.IsKey(o.PaymentID) || w.allCanceled && o.Status.Abandoned()
	if !wanted || o.OutOfScope() && !o.MayBeMisnamed() {
		return
	}
	provider := o.Provider
	if o.Excluded {
		provider = unmappedProvider
	}
	if o.Status.Abandoned() {
		provider += canceledSuffix
	} else if paid && o.Status.AwaitsPayment() {
		provider += partlySuffix
	}
	data := appendChange(w.data, &w.texts[0], o.ID)
	data = appendChange(data, &w.texts[1], o.Reference)
	data = appendChange(data, &w.texts[2], o.PaymentID)
	data = appendChange(data, &w.texts[3], provider)
	created := o.CreatedAt.Unix()
	rest := 2 * uint64(max(o.UpdatedAt.Unix()-created, 0))
	if paid {
		rest++
	}
	w.data = binary.AppendUvarint(binary.AppendVarint(data, created-w.created), rest)
	w.created = created
}

// appendChange writes a text as its difference from the last one, and makes it the last.
func appendChange(data []byte, last *string, text string) []byte {
	shared := sharedStart(text, *last)
	*last = text
	data = binary.AppendUvarint(data, uint64(shared))
	data = binary.AppendUvarint(data, uint64(len(text)-shared))
	return append(data, text[shared:]...)
}

func sharedStart(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

var errDamagedList = errors.New("the store's list of known orders is damaged")

// knownReader holds one row at a time, and makes no string until order is called.
type knownReader struct {
	data    []byte
	damaged bool

	texts            [4][]byte
	created, changed int64
	paid             bool
	// provider is the last text without its suffix.
	provider         []byte
	canceled, partly bool
}

func (r *knownReader) number() uint64 {
	n, size := binary.Uvarint(r.data)
	r.damaged = r.damaged || size <= 0
	r.data = r.data[max(size, 0):]
	return n
}

func (r *knownReader) next() bool {
	if len(r.data) == 0 {
		return false
	}
	for i := range r.texts {
		shared, rest := r.number(), r.number()
		if shared > uint64(len(r.texts[i])) || rest > uint64(len(r.data)) {
			r.damaged = true
			return false
		}
		r.texts[i] = append(r.texts[i][:shared], r.data[:rest]...)
		r.data = r.data[rest:]
	}
	step, size := binary.Varint(r.data)
	r.data = r.data[max(size, 0):]
	rest := r.number()
	r.created += step
	r.changed = r.created + int64(rest/2)
	r.paid = rest%2 == 1
	r.provider, r.canceled = bytes.CutSuffix(r.texts[3], []byte(canceledSuffix))
	r.provider, r.partly = bytes.CutSuffix(r.provider, []byte(partlySuffix))
	return !r.damaged
}

func (r *knownReader) excluded() bool { return string(r.provider) == unmappedProvider }

func (r *knownReader) concluded() bool { return r.canceled || r.paid && !r.partly }

func (r *knownReader) order() KnownOrder {
	k := KnownOrder{
		ID: string(r.texts[0]), Reference: string(r.texts[1]), PaymentID: string(r.texts[2]), Provider: string(r.provider),
		Paid: r.paid, Partly: r.partly, Canceled: r.canceled, CreatedAt: time.Unix(r.created, 0).UTC(), ChangedAt: time.Unix(r.changed, 0).UTC(),
	}
	if r.excluded() {
		k.Provider, k.Excluded = "", true
	}
	return k
}

// Losses are what the shop had at an earlier run and no longer shows.
type Losses struct {
	// Absent are the paid orders that were not read again.
	Absent []KnownOrder
	// Replaced are the paid orders that are now out of scope, or whose number another order has.
	Replaced []KnownOrder
	// Overwritten are the rows whose order no longer stores their payment id, no longer reads as paid, or awaits payment again.
	Overwritten []KnownOrder
	// Paid counts the stored rows of paid orders that should have been read again.
	Paid int
}

// FindLosses compares the stored lists with orders that were just read. They are all that changed since a time,
// or, if that is zero, only some: then no order counts as absent.
func FindLosses(stored []reconcile.OrderList, orders *reconcile.Orders, since time.Time) (Losses, error) {
	present := newPresentRows(orders)
	var losses Losses
	var absent, differing []KnownOrder
	for _, list := range stored {
		r := knownReader{data: list.Known}
		for r.next() {
			expected := r.paid && !since.IsZero() && r.changed >= since.Unix()
			if expected {
				losses.Paid++
			}
			row, found := present.find(r.texts[0])
			if found && r.differsFrom(row) {
				differing = append(differing, r.order())
			} else if !found && expected {
				absent = append(absent, r.order())
			}
		}
		if r.damaged {
			return Losses{}, errDamagedList
		}
	}
	losses.Absent = latestOfEach(absent)
	losses.Replaced, losses.Overwritten = sortOut(latestOfEach(differing), orders)
	return losses, nil
}

// latestOfEach keeps one entry for a row that several runs have listed. One that was ever paid or canceled stays so.
func latestOfEach(rows []KnownOrder) (latest []KnownOrder) {
	type key struct {
		id, paymentID string
		created       int64
	}
	places := map[key]int{}
	for _, row := range rows {
		k := key{row.ID, row.PaymentID, row.CreatedAt.Unix()}
		if at, seen := places[k]; seen {
			earlier := &latest[at]
			paidInFull := row.Paid && !row.Partly || earlier.Paid && !earlier.Partly
			row.Paid = row.Paid || earlier.Paid
			row.Partly = row.Paid && !paidInFull
			row.Canceled = row.Canceled || earlier.Canceled
			latest[at] = row
		} else {
			places[k] = len(latest)
			latest = append(latest, row)
		}
	}
	return latest
}

// sortOut tells why stored rows differ from the present rows of their ids. Some do not: an order may have several.
func sortOut(differing []KnownOrder, orders *reconcile.Orders) (replaced, overwritten []KnownOrder) {
	if len(differing) == 0 {
		return nil, nil
	}
	rows := make(map[string][]reconcile.Order, len(differing))
	for _, k := range differing {
		rows[k.ID] = nil
	}
	for o := range orders.All {
		if others, wanted := rows[o.ID]; wanted {
			rows[o.ID] = append(others, *o)
		}
	}
	for _, k := range differing {
		now := slices.DeleteFunc(slices.Clone(rows[k.ID]), func(o reconcile.Order) bool { return k.OutOfScopeAs(&o) })
		same := slices.ContainsFunc(now, func(o reconcile.Order) bool { return k.Is(&o) })
		kept := slices.ContainsFunc(now, func(o reconcile.Order) bool { return o.PaymentID == k.PaymentID })
		paid := slices.ContainsFunc(now, func(o reconcile.Order) bool { return o.Collected().Positive() })
		reopened := k.Concluded() && slices.ContainsFunc(now, func(o reconcile.Order) bool { return o.Status.AwaitsPayment() })
		switch {
		case !same && k.Paid:
			k.NumberReused = len(now) > 0
			replaced = append(replaced, k)
		case same && (!kept && reconcile.IsKey(k.PaymentID) || k.Paid && !paid || reopened):
			asRecent := slices.ContainsFunc(rows[k.ID], func(o reconcile.Order) bool { return o.ChangedAt().Unix() >= k.ChangedAt.Unix() })
			k.Restored = k.Paid && !paid && !asRecent
			overwritten = append(overwritten, k)
		}
	}
	return replaced, overwritten
}
