package statement

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"payrecon/reconcile"
)

// run is what one listing and the look-ups after it know of the files.
type run struct {
	*Provider
	files  []*File             // in the order of saving
	covers map[string]coverage // by identity
	ledger *ledger

	window   *reconcile.Window // set if the listing returned only this part of the files
	listed   map[*File]bool
	returned map[*File]bool // whole
}

func (p *Provider) newRun() *run {
	return &run{Provider: p, covers: map[string]coverage{}, listed: map[*File]bool{}, returned: map[*File]bool{}}
}

// findFiles keeps what is known of the files that have not changed, and forgets the rest.
func (r *run) findFiles(ctx context.Context) error {
	found, err := r.source(ctx)
	if err != nil {
		return err
	}
	before, now := map[string]*File{}, map[string]*File{}
	for _, file := range r.files {
		before[file.identity()] = file
	}
	for _, file := range found {
		now[file.identity()] = cmp.Or(before[file.identity()], &file)
	}
	if !maps.Equal(before, now) {
		r.ledger = nil
	}
	maps.DeleteFunc(r.covers, func(identity string, _ coverage) bool { return now[identity] == nil })
	r.files = slices.SortedFunc(maps.Values(now), func(a, b *File) int {
		return cmp.Or(a.SavedAt.Compare(b.SavedAt), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

func (r *run) list(ctx context.Context) ([]*reconcile.Payments, error) {
	if r.plans[0].isLedger() {
		return r.listLedger(ctx)
	}
	var b batches
	for _, file := range r.files {
		if !r.listed[file] {
			continue
		}
		b.wanted, b.leftOut = r.inWindow, false
		if err := r.readInto(ctx, file, &b); err != nil {
			return nil, err
		}
		r.returned[file] = !b.leftOut
	}
	err := r.addRelated(ctx, &b)
	return b.filled(), err
}

// inWindow also takes a row whose date is unreadable, as it may belong to any window.
func (r *run) inWindow(p *reconcile.Payment) bool {
	return r.window == nil || r.window.Contains(p.CreatedAt) || r.window.Contains(p.ChangedAt) || p.CreatedAt.IsZero()
}

// listLedger returns the payments that have a listed movement, and the other payments of their orders.
func (r *run) listLedger(ctx context.Context) ([]*reconcile.Payments, error) {
	if !slices.ContainsFunc(r.files, func(f *File) bool { return r.listed[f] }) {
		return nil, nil
	}
	if err := r.readLedger(ctx); err != nil {
		return nil, err
	}
	isListed := func(m movement) bool {
		return r.listed[r.ledger.tables[m.table]] && (r.window == nil || r.window.Contains(m.time()) || m.time().IsZero())
	}
	refs := map[string]bool{}
	if slices.ContainsFunc(r.files, func(f *File) bool { return !r.listed[f] }) {
		for _, m := range r.ledger.movements {
			if ref := r.ledger.accounts[m.account].orderRef; isListed(m) {
				refs[ref] = reconcile.IsKey(ref)
			}
		}
	}
	return r.ledger.payments(func(a *account, own []movement) bool { return refs[a.orderRef] || slices.ContainsFunc(own, isListed) }), nil
}

// addRelated adds what known files of the same time say of the listed orders, since an order that agrees is not looked up:
// its other payments, and newer states than those of an old export that arrived late.
func (r *run) addRelated(ctx context.Context, b *batches) error {
	var listed coverage
	for _, file := range r.files {
		if r.listed[file] {
			listed = append(listed, r.covers[file.identity()]...)
		}
	}
	var refs, ids map[string]bool
	for _, file := range r.files {
		known := r.covers[file.identity()]
		if r.listed[file] || !known.reachesInto(listed) {
			continue
		}
		if ids == nil {
			refs, ids = b.keys()
		}
		newer := known.outlasts(listed)
		b.wanted = func(p *reconcile.Payment) bool { return ids[p.ID] && newer || !ids[p.ID] && refs[p.OrderRef] }
		if err := r.readInto(ctx, file, b); err != nil {
			return err
		}
	}
	return nil
}

const remedy = "; add its export, or set period if the files do cover it"

func (r *run) lookup(ctx context.Context, queries []reconcile.Query) (answer reconcile.Answer, err error) {
	if err := r.findFiles(ctx); err != nil {
		return answer, err
	}
	if answer.Payments, err = r.search(ctx, queries); err != nil {
		return reconcile.Answer{}, err
	}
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
	return answer, nil
}

func (r *run) search(ctx context.Context, queries []reconcile.Query) ([]*reconcile.Payments, error) {
	if !slices.ContainsFunc(r.files, func(f *File) bool { return !r.returned[f] }) {
		return nil, nil
	}
	refs, ids := map[string]bool{}, map[string]bool{}
	for i := range queries {
		for _, ref := range queries[i].OrderRefs {
			refs[ref] = ref != ""
		}
		for _, id := range queries[i].PaymentIDs {
			ids[id] = id != ""
		}
	}
	if r.plans[0].isLedger() {
		if err := r.readLedger(ctx); err != nil {
			return nil, err
		}
		return r.ledger.payments(func(a *account, _ []movement) bool { return refs[a.orderRef] || ids[a.id] || ids[a.altID] }), nil
	}
	var b batches
	for _, file := range r.files {
		if r.returned[file] {
			continue
		}
		listed := r.listed[file]
		b.wanted = func(p *reconcile.Payment) bool {
			return (!listed || !r.inWindow(p)) && (refs[p.OrderRef] || ids[p.ID] || len(p.AltIDs) > 0 && ids[p.AltIDs[0]])
		}
		if err := r.readInto(ctx, file, &b); err != nil {
			return nil, err
		}
	}
	return b.filled(), nil
}

// readLedger reads all the files, since any of them may hold a part of a payment's life.
func (r *run) readLedger(ctx context.Context) error {
	if r.ledger != nil {
		return nil
	}
	l := newLedger()
	for _, file := range r.files {
		if err := r.readInto(ctx, file, l); err != nil {
			return err
		}
	}
	l.close()
	r.ledger = l
	return nil
}

func (r *run) readInto(ctx context.Context, file *File, into sink) (err error) {
	r.covers[file.identity()], err = r.read(ctx, file, into)
	return err
}

func (r *run) coverage() coverage {
	if !r.period.Empty() {
		return coverage{stated(r.period)}
	}
	return r.quiet.join(slices.Concat(slices.Collect(maps.Values(r.covers))...))
}

func (r *run) covered(request reconcile.ListRequest) reconcile.Window {
	to := r.coverage().reach(request.Window.To)
	if to.IsZero() {
		to = request.Window.From
	}
	from := to
	for _, file := range r.files {
		c := r.covers[file.identity()]
		if !r.period.Empty() {
			c = r.coverage()
		}
		if r.listed[file] && len(c) > 0 {
			from = earlier(from, c.start())
		}
	}
	if !request.Resume {
		from = earlier(later(from, request.Window.From), to)
	}
	return reconcile.Window{From: from, To: to}
}

// batches is the sink for layouts with one row per payment.
type batches struct {
	wanted  func(*reconcile.Payment) bool
	all     []*reconcile.Payments
	leftOut bool
}

func (b *batches) begin(file *File, again bool) {
	if again {
		b.all = b.all[:len(b.all)-1]
	}
	b.all = append(b.all, &reconcile.Payments{SavedAt: file.SavedAt})
}

func (b *batches) add(row *Row) {
	if b.wanted(&row.Payment) {
		batch := b.all[len(b.all)-1]
		batch.Add(&row.Payment)
		batch.Snapshot = batch.Snapshot || row.Text(UpdatedAt) == ""
	} else {
		b.leftOut = true
	}
}

func (b *batches) filled() []*reconcile.Payments {
	return slices.DeleteFunc(b.all, func(batch *reconcile.Payments) bool { return batch.Len() == 0 })
}

func (b *batches) keys() (refs, ids map[string]bool) {
	refs, ids = map[string]bool{}, map[string]bool{}
	for _, batch := range b.all {
		for p := range batch.All {
			refs[p.OrderRef] = reconcile.IsKey(p.OrderRef)
			ids[p.ID] = true
		}
	}
	return refs, ids
}
