package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// The window of a source that has no checkpoint.
const firstWindow = 7 * day

// gathering is the first reading of a run: the windows, and whatever earlier runs left open.
type gathering struct {
	*survey
	options  RunOptions
	progress Progress // becomes the progress to store
	start    Recap    // where the windows continue from
	window   Window   // of the orders
	sweep    bool
	prints   *fingerprints
	notices  []string
	listings []Listing
	// newSource is set when the orders' database or query is not that of the last run.
	newSource bool
	// only, if set, are the subscriptions or payouts to check, and nothing is listed.
	only []string
}

func (g *gathering) resumes() bool { return g.options.Window.To.IsZero() }

// windowFrom continues from a checkpoint. The end is rounded up, since sources count in seconds.
func (g *gathering) windowFrom(checkpoint time.Time) Window {
	if !g.resumes() {
		return g.options.Window
	}
	w := Window{checkpoint.Add(-g.Settle), g.now.Truncate(time.Second).Add(time.Second)}
	if checkpoint.IsZero() {
		w.From = w.To.Add(-firstWindow)
	}
	// A checkpoint ahead of the clock would leave the window empty.
	w.From = earlier(w.From, w.To.Add(-time.Second-g.Settle)).Truncate(time.Second)
	return w
}

func (g *gathering) listRequest(checkpoint Checkpoint) ListRequest {
	request := ListRequest{Window: g.windowFrom(checkpoint.Reached), Resume: g.resumes(), DateCaptures: g.options.Movements}
	if request.Resume {
		request.Cursor = checkpoint.Cursor
	}
	return request
}

func (o RunOptions) lists(provider string) bool {
	return len(o.Providers) == 0 || slices.Contains(o.Providers, provider)
}

// firstCheckpoint makes the next window begin where this run's first one did.
func (g *gathering) firstCheckpoint() time.Time { return g.windowFrom(time.Time{}).From.Add(g.Settle) }

// advanced moves a checkpoint to where a source's data reach, but never back or past the present.
func (g *gathering) advanced(checkpoint, reached time.Time) time.Time {
	return earlier(later(cmp.Or(checkpoint, g.firstCheckpoint()), reached), g.now.Truncate(time.Second))
}

// list reads both sides at once.
func (g *gathering) list(ctx context.Context) {
	g.window = g.windowFrom(g.start.Orders)
	read := g.window
	if g.sweep {
		read.From = earlier(read.From, read.To.Add(-g.Horizon))
	}
	var (
		readers  sync.WaitGroup
		shelving sync.Mutex
		listings = make([]Listing, len(g.views))
	)
	for i, v := range g.views {
		g.noteNewcomer(v)
		switch {
		case !v.Lists:
		case !g.options.lists(v.Name):
			// Its own next listing will bring any payment that the orders do not lead to.
			v.since = g.window.From
			g.notices = append(g.notices, v.Name+": was not listed, only asked about the orders")
		default:
			readers.Go(func() {
				request := g.listRequest(g.start.Providers[v.Name])
				if listings[i], v.err = g.options.steps.list(ctx, v, request); v.err != nil {
					return
				}
				v.listed = true
				v.since = listings[i].Covered.From
				v.reach = listings[i].Covered.To
				v.until = request.Window.To
				if listings[i].Lookup != nil {
					v.lookup = listings[i].Lookup
				}
				shelving.Lock()
				defer shelving.Unlock()
				for _, batch := range listings[i].Payments {
					g.addPayments(batch, v.Name, false)
				}
			})
		}
	}
	orders, err := &Orders{}, error(nil)
	if !g.options.withoutOrders {
		orders, err = g.Shop.List(ctx, read)
	}
	if err == nil && g.halt == nil {
		g.progress.Identity.callWitnesses(orders)
	}
	readers.Wait()

	// Whole files bring their period with them, and only the orders of that period can show what they lack.
	wanted := g.window
	for i, v := range g.views {
		if v.WatchUnpaid > 0 {
			v.since = never
		}
		if v.listed && v.FromFiles && g.resumes() && !listings[i].Covered.Empty() {
			wanted.From = earlier(wanted.From, listings[i].Covered.From)
		}
		for _, lack := range listings[i].Lacking {
			g.topics.problems = append(g.topics.problems, Problem{v.Name, lack})
		}
		for _, notice := range listings[i].Notes {
			g.notices = append(g.notices, v.Name+": "+notice)
		}
	}
	if err == nil && wanted.From.Before(read.From) {
		read.From = wanted.From
		orders, err = g.Shop.List(ctx, read)
	}
	switch {
	case err != nil:
		g.shopFailed(err)
	case !g.resumes():
		g.addOrders(orders, true)
	case read == wanted:
		g.addOrders(g.prints.sift(orders, time.Time{}), true)
	default:
		g.addOrders(g.prints.sift(orders, wanted.From), true)
	}
	g.window, g.listings = wanted, listings
}

// recall brings the groups of the open cases and the watches into the survey. It returns the cases
// that no longer have any record.
func (g *gathering) recall(ctx context.Context, cases []*Case) (orphans []*Case, err error) {
	var q questions
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool { return c.State == CaseClosed || c.Topic() != OrderTopic })
	askShop := func(ids []string) {
		for _, id := range ids {
			if g.findOrder(id) == none {
				g.askedShop.addOrderRef(&q.shop, id)
			}
		}
	}
	askProviders := func(payments []Keyed) {
		for _, p := range payments {
			g.askForPayment(&q, p)
		}
	}
	askProviders(g.options.Recall)
	for _, c := range cases {
		askShop(c.OrderIDs)
	}
	for _, watch := range g.progress.Watches {
		if watch.Due.After(g.now) {
			continue
		}
		askShop(watch.Orders)
		askProviders(watch.Payments)
	}
	if g.halt == nil {
		g.ask(ctx, &q)
	}
	return g.attachCases(ctx, cases)
}

// attachWatches ties the watches to their groups, and returns those that this run cannot replace.
func (g *gathering) attachWatches() (kept []Watch) {
	for i := range g.progress.Watches {
		watch := &g.progress.Watches[i]
		n, failed := g.locate(watch.Orders, "", nil), false
		for _, p := range watch.Payments {
			found := g.findPayment(p.Provider, p.ID)
			failed = failed || found == none && g.failedFor(p)
			n = max(n, found)
		}
		if g.isDiscarded(n) {
			n = none
		}
		if failed || n == none && watch.Due.After(g.now) {
			kept = append(kept, *watch)
		}
		if n != none {
			g.note(n).watch, g.note(n).watchKept = watch, failed
		}
	}
	return kept
}

// advance moves each checkpoint as far as its source was read. One that has never moved is set to
// where this run began, so that a failed first run leaves no gap.
func (g *gathering) advance() {
	if !g.resumes() {
		return
	}
	reached := g.now.Truncate(time.Second)
	start := g.firstCheckpoint()
	g.progress.Providers = maps.Clone(g.progress.Providers)
	if g.progress.Providers == nil {
		g.progress.Providers = map[string]Checkpoint{}
	}
	for i, v := range g.views {
		checkpoint := g.progress.Providers[v.Name]
		if checkpoint.Reached.IsZero() {
			checkpoint.Reached = start
		}
		if listing := g.listings[i]; v.listed && v.err == nil && g.halt == nil {
			checkpoint = Checkpoint{Reached: g.advanced(checkpoint.Reached, listing.Covered.To), Cursor: listing.Cursor}
		}
		g.progress.Providers[v.Name] = checkpoint
	}
	switch {
	case g.halt == nil:
		g.progress.Orders = reached
	case g.progress.Orders.IsZero():
		g.progress.Orders = start
	}
	if g.sweep && g.halt == nil {
		g.progress.SweptAt = reached
	}
}
