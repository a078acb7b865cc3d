package statement

import (
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// caveats are those of all the files that have been read, by this run or an earlier one.
func (r *run) caveats() (all reconcile.Caveats) {
	if r.period.Empty() {
		all.BetweenFiles = r.present().between()
	}
	for _, file := range r.files {
		all.HideHolds = all.HideHolds || r.summaries[file].HidesHolds
		for _, during := range r.summaries[file].Thinned {
			all.RowsGone = append(all.RowsGone, thinnedCaveat(file, during))
		}
		for _, caveat := range r.summaries[file].Caveats {
			if caveat.PaymentID == "" || !r.exportedAgain(file, caveat.During.From) {
				all.OnRows = append(all.OnRows, caveat)
			}
		}
	}
	return all
}

// exportedAgain reports whether a later file has the time of a row, and with it the row's newer state.
func (r *run) exportedAgain(file *File, row time.Time) bool {
	return slices.ContainsFunc(r.files[file.rank+1:], func(newer *File) bool { return r.summaries[newer].Times.Contains(row) })
}

// between returns the times from each span's last row to the first row of the next.
func (c coverage) between() (times []reconcile.Window) {
	var end time.Time
	for _, s := range slices.SortedFunc(slices.Values(c), func(a, b span) int { return a.First.Compare(b.First) }) {
		if !end.IsZero() && s.First.After(end) {
			times = append(times, reconcile.Window{From: end, To: s.First})
		}
		end = later(end, s.To)
	}
	return times
}

// addCaveat is about the payment of the row that is being read.
func (r *rowReader) addCaveat(reason, advice string) {
	at := r.row.CreatedAt
	r.caveats = append(r.caveats, reconcile.Caveat{
		PaymentID: strings.Clone(r.row.ID), During: reconcile.Window{From: at, To: at}, Reason: reason, Advice: advice,
	})
}

// layoutCaveats are about what a table's columns do not show of any of its rows.
func (s *scan) layoutCaveats(times reconcile.Window) (caveats []reconcile.Caveat) {
	if s.columns[Settled] >= 0 && s.columns[Settled] == s.columns[Amount] {
		caveats = append(caveats, reconcile.Caveat{
			Kind: reconcile.CurrencyMismatch, During: times,
			Reason: "The file has only the amount that was settled, which the provider may have converted.",
			Advice: "Move no money yet. Look the payment up in the provider's panel, or export it with the customer's amount and currency.",
		})
	}
	if s.OfBalance {
		caveats = append(caveats, reconcile.Caveat{
			Kind: reconcile.DisputeKind, During: times,
			Reason: "The file shows only that the money was withdrawn, so the dispute may still be open.",
			Advice: "Look the dispute up at the provider, and answer it if it is open. Record it on the order once it is decided.",
		})
	}
	for _, currency := range s.conversions.currencies() {
		caveats = append(caveats, reconcile.Caveat{
			Kind: reconcile.AmountMismatch, During: times, Currency: currency,
			Reason: "Of a payment that was converted, the file shows the amount of the hold, and not how much of it was captured.",
			Advice: "Move no money yet. See in the provider's panel how much was captured. Settle only a difference that is left then.",
		})
	}
	return caveats
}

// unknownDebitCaveats keep a person from refunding a payment that such a debit may have paid back.
func (s *scan) unknownDebitCaveats() (caveats []reconcile.Caveat) {
	if s.lastUnknownDebit.IsZero() {
		return nil
	}
	for _, kind := range []reconcile.Kind{reconcile.PaidAfterCancel, reconcile.RefundNotSent, reconcile.DuplicateCharge} {
		caveats = append(caveats, reconcile.Caveat{
			Kind: kind, During: reconcile.Window{To: s.lastUnknownDebit.Add(time.Second)},
			Reason: "The files have a later debit of a type that is not mapped, which may be the refund.",
			Advice: "Move no money yet. Map that type in types, or look the payment up in the provider's panel.",
		})
	}
	return caveats
}

// hidesHolds is also true of a generic ledger that has no way to say that a payment is only authorized.
func (s *scan) hidesHolds() bool {
	hasHolds := s.columns[Status] >= 0 || slices.Contains(slices.Collect(maps.Values(s.options.Types)), Authorize)
	return s.OfBalance || s.original == genericLedger && !hasHolds
}
