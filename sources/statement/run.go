package statement

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
)

// run is what one listing and the look-ups after it know of the files.
type run struct {
	*Provider
	files     []*File // in the order of saving
	index     *index
	summaries map[*File]summary
	covers    map[string]coverage // by identity
	// gone is what the files covered that earlier runs read, and that are no longer present.
	gone coverage
	contents

	window *reconcile.Window // set if the listing returned only this part of the files
	listed map[*File]bool
	// recent is where the listing's last week begins. A first run leaves the files of that week out of the index:
	// the next run reads them again anyway, for the orders that have changed, and enters them then.
	recent time.Time
}

func (p *Provider) newRun() *run {
	return &run{Provider: p, covers: map[string]coverage{}, listed: map[*File]bool{}}
}

// list returns the payments that have a listed row. With new files come the other payments of their orders, from files of any age,
// since an order that agrees is not looked up.
func (r *run) list(ctx context.Context) ([]*reconcile.Payments, error) {
	err := r.load(ctx, r.filesThat(func(file *File) bool {
		known, ok := r.summaries[file]
		return r.listed[file] && (!ok || r.window == nil || known.overlaps(*r.window))
	}))
	if err != nil {
		return nil, err
	}
	isListed := func(m *movement) bool {
		return r.listed[r.files[m.fileRank()]] && (r.window == nil || r.window.Contains(m.time()) || m.time().IsZero())
	}
	keys := newKeySet()
	if slices.ContainsFunc(r.files, func(file *File) bool { return !r.listed[file] || !r.loaded[file] }) {
		r.tables.addRelatedKeys(keys, func(file *File, p *reconcile.Payment, _ []uint64) bool { return r.returned(file, p) })
		r.ledger.addRelatedKeys(keys, func(m *movement, _ []uint64) bool { return isListed(m) })
	}
	related := func(own ...uint64) bool { return r.window == nil && keys.hasAny(own) }
	folded, err := r.fold(ctx, keys, func(a *account, own []movement) bool {
		return slices.ContainsFunc(own, func(m movement) bool { return isListed(&m) }) || related(refKey(a.orderRef))
	})
	if err != nil {
		return nil, err
	}
	var batches []*reconcile.Payments
	var scratch []uint64
	for _, table := range r.tables.settled(r.allLoaded()) {
		if r.returnedWhole(table.file) {
			batches = append(batches, table.payments)
			continue
		}
		batches = append(batches, table.only(func(p *reconcile.Payment) bool {
			scratch = appendPaymentKeys(scratch[:0], p)
			return r.returned(table.file, p) || related(scratch...)
		}))
	}
	return filled(append(batches, folded)), nil
}

func (r *run) returnedWhole(file *File) bool { return r.listed[file] && r.window == nil }

func (r *run) returned(file *File, p *reconcile.Payment) bool { return r.listed[file] && r.inWindow(p) }

// inWindow also takes a row whose date is unreadable, as it may belong to any window.
func (r *run) inWindow(p *reconcile.Payment) bool {
	if r.window == nil || r.window.Contains(p.CreatedAt) || r.window.Contains(p.ChangedAt) || p.CreatedAt.IsZero() {
		return true
	}
	return slices.ContainsFunc(p.Refunds, func(refund reconcile.Refund) bool { return r.window.Contains(refund.At) })
}

// fold loads what is related to the keys, and returns the ledger's payments that are wanted.
func (r *run) fold(ctx context.Context, keys *keySet, wanted func(*account, []movement) bool) (*reconcile.Payments, error) {
	var exported time.Time
	for _, file := range r.files {
		exported = later(exported, file.SavedAt)
	}
	for {
		if err := r.loadRelated(ctx, keys); err != nil {
			return nil, err
		}
		keys.fresh = nil
		batch := r.ledger.payments(exported, func(a *account, own []movement) bool {
			chosen := wanted(a, own)
			if chosen && isTypeID(a.id) {
				keys.add(idKey(a.id)) // its count and sum are those of all files
			}
			return chosen
		})
		if len(keys.fresh) == 0 || r.allLoaded() {
			return batch, nil
		}
	}
}

func filled(batches []*reconcile.Payments) []*reconcile.Payments {
	return slices.DeleteFunc(batches, func(batch *reconcile.Payments) bool { return batch.Len() == 0 })
}

// lackingColumns names the files that may hide a movement of money because they were exported without its column.
func (r *run) lackingColumns() (complaints []string) {
	names := map[string][]string{}
	for _, file := range r.files {
		for _, note := range r.summaries[file].Notes {
			names[note] = append(names[note], printable(file.Name))
		}
	}
	for _, note := range slices.Sorted(maps.Keys(names)) {
		files := slices.Compact(names[note])
		if len(files) > 1 {
			files[0] += fmt.Sprintf(" and %d more", len(files)-1)
		}
		complaints = append(complaints, files[0]+": "+note)
	}
	return complaints
}

const remedy = "; add its export, or set period if the files do cover it"

func (r *run) lookup(ctx context.Context, queries []reconcile.Query) (answer reconcile.Answer, err error) {
	if err := r.findFiles(ctx); err != nil {
		return answer, err
	}
	var rivals []reconcile.Caveat
	if answer.Payments, rivals, err = r.search(ctx, queries); err != nil {
		return reconcile.Answer{}, err
	}
	answer.Caveats = r.caveats()
	answer.Caveats.OnRows = append(answer.Caveats.OnRows, rivals...)
	c := r.coverage()
	answer.Doubts = c.doubts(queries, r.settle)
	if r.Expected == nil {
		for i := range answer.Doubts {
			answer.Doubts[i].Reason += remedy
		}
	} else if len(c) > 0 && r.Expected(c[len(c)-1].To) {
		for i, doubt := range answer.Doubts {
			answer.Doubts[i].Lagging = !queries[doubt.Query].Created.Before(c[len(c)-1].From)
		}
	}
	answer.Doubts = append(answer.Doubts, r.ledger.unexplainedDoubts(queries)...)
	return answer, nil
}

// search also returns the caveats on the payments that rival ledgers show differently.
func (r *run) search(ctx context.Context, queries []reconcile.Query) ([]*reconcile.Payments, []reconcile.Caveat, error) {
	// Only reading a file shows what it covers.
	err := r.load(ctx, r.filesThat(func(file *File) bool {
		_, known := r.covers[file.identity()]
		return !known
	}))
	if err != nil {
		return nil, nil, err
	}
	asked := keysOf(queries)
	keys := &keySet{all: maps.Clone(asked.all), fresh: asked.fresh}
	var scratch []uint64
	var ids []string
	unexplained := map[string]bool{}
	found := map[string]foundPayment{}
	folded, err := r.fold(ctx, keys, func(a *account, own []movement) bool {
		if isTypeID(a.id) {
			unexplained[a.id] = true
			return asked.all[idKey(a.id)]
		}
		ids = r.ledger.otherIDs(append(ids[:0], a.id), a, own)
		scratch = appendKeys(scratch[:0], a.orderRef, ids...)
		if !asked.hasAny(scratch) {
			return false
		}
		// Folding may go over the ledger more than once, and the last time has the most rows.
		if len(r.files) > 1 {
			found[a.id] = foundPayment{*a, slices.Clone(own)}
		}
		return true
	})
	if err != nil {
		return nil, nil, err
	}
	for i := range queries {
		for _, id := range queries[i].PaymentIDs {
			if !isTypeID(id) || unexplained[id] {
				continue
			}
			if explained := r.explainedType(id); explained != nil {
				folded.Add(explained)
			}
		}
	}
	var batches []*reconcile.Payments
	for _, table := range r.tables.settled(r.allLoaded()) {
		if r.returnedWhole(table.file) {
			continue
		}
		batches = append(batches, table.only(func(p *reconcile.Payment) bool {
			scratch = appendPaymentKeys(scratch[:0], p)
			return asked.hasAny(scratch) && !r.returned(table.file, p)
		}))
	}
	return filled(append(batches, folded)), r.rivalLedgers(found), nil
}

func (r *run) coverage() coverage {
	if !r.period.Empty() {
		return coverage{stated(r.period)}
	}
	present := r.present()
	joined := r.quiet.join(present.withoutUnlikelyEmpty(r.quiet.unlikelyEmpty(slices.Concat(r.gone, present))))
	if saved := r.lastSaving(); !saved.IsZero() {
		return joined.until(saved)
	}
	return joined
}

// present has the spans of all the files that there are now.
func (r *run) present() coverage {
	spans := slices.Concat(slices.Collect(maps.Values(r.covers))...)
	if r.now == nil {
		return spans
	}
	return spans.withoutRowsAfter(r.now())
}

func (r *run) covered(request reconcile.ListRequest) reconcile.Window {
	all := r.coverage()
	var listed []coverage
	for _, file := range r.filesThat(func(file *File) bool { return r.listed[file] }) {
		if r.period.Empty() {
			listed = append(listed, r.covers[file.identity()])
		} else {
			listed = append(listed, all)
		}
	}
	return all.covered(request, listed)
}
