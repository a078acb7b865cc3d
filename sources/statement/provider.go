package statement

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Provider answers from files. Each call looks at the files anew, so it cannot go stale.
type Provider struct {
	// Expected, if set, reports whether the files that follow on from a time are still to come.
	Expected func(reach time.Time) bool

	source Source
	plans  []*plan
	expectation
	// watched is set when the source holds all of an account's files, so that one that is missing is a fault.
	watched  bool
	memory   reconcile.Memory // nil if nothing is remembered of the files
	settle   time.Duration
	now      func() time.Time // may be nil
	progress func(int)
	settings uint64 // a hash: other settings may read the same files differently
}

// New checks the options, without any I/O. Each file is read by the first layout whose required columns it has.
// Layouts that the options do not fit are left out. The layouts must share an encoding.
func New(env sources.Env, source Source, options Options, layouts ...*Layout) (*Provider, error) {
	p := &Provider{source: source, settle: env.Settle, now: env.Now, progress: env.Progress, settings: xxhash.Sum64String(fmt.Sprint(options))}
	var misfit error
	for _, layout := range layouts {
		plan, err := newPlan(layout, &options)
		if err != nil {
			misfit = cmp.Or(misfit, err)
			continue
		}
		plan.shopZone = env.Location
		plan.onTrial = len(p.plans) > 0 && isGeneric(p.plans[0].original)
		p.plans = append(p.plans, plan)
	}
	if len(p.plans) == 0 {
		return nil, misfit
	}
	var err error
	if p.period, err = options.Period.window(p.plans[0].location); err != nil {
		return nil, err
	}
	p.quiet.location = p.plans[0].location
	return p, nil
}

// Open is New for all the files of an account, as they are delivered. Its scheduled listings name the files that are lacking,
// and it remembers in env.Memory which file holds which keys.
func Open(env sources.Env, source Source, options Options, delivery Delivery, layouts ...*Layout) (*Provider, error) {
	p, err := New(env, source, options, layouts...)
	if err != nil {
		return nil, err
	}
	if p.quiet, err = parseQuietDays(delivery.QuietDays, p.plans[0].location); err != nil {
		return nil, err
	}
	p.lateAfter = delivery.LateAfter
	p.watched = true
	p.memory = env.Memory
	for _, plan := range p.plans {
		plan.allFiles = true
	}
	return p, nil
}

func (p *Provider) Abilities() reconcile.Abilities {
	return reconcile.Abilities{Lists: true, FromFiles: true, Reading: uint32(p.settings)}
}

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	r := p.newRun()
	r.recent = request.Window.To.AddDate(0, 0, -7)
	before := reconcile.DecodeCursor[cursor](request.Cursor)
	if request.Resume {
		maps.Copy(r.covers, p.filesOf(before))
	} else {
		r.window = &request.Window
	}
	if err := r.findFiles(ctx); err != nil {
		return reconcile.Listing{}, err
	}
	var listedBefore cursor
	if request.Resume {
		listedBefore = before
	}
	writings, err := r.chooseListed(listedBefore)
	if err != nil {
		return reconcile.Listing{}, err
	}
	payments, err := r.list(ctx)
	if err != nil {
		return reconcile.Listing{}, err
	}
	gone := before.without(r.covers)
	r.gone = slices.Concat(before.Gone, gone)
	listing := reconcile.Listing{Payments: payments, Covered: r.covered(request), Caveats: r.caveats(), Lookup: r.lookup}
	listing.Notes = r.coverage().notes(listing.Covered)
	listing.FilesGone = len(gone) > 0
	listing.Gaps = len(listing.Notes) > 0
	present := r.present()
	// An export that was wrongly empty does not count as read once it has been removed.
	gone = gone.withoutUnlikelyEmpty(p.quiet.unlikelyEmpty(slices.Concat(r.gone, present)))
	known := before.after(request.Window, slices.Collect(maps.Values(r.covers)), gone)
	if request.Resume && p.watched {
		unlikely := p.quiet.unlikelyEmpty(slices.Concat(known.Gone, present))
		listing.Lacking = slices.Concat(p.emptyExports(known, unlikely, request.Window.To), p.lacking(known, present, request.Window.To), r.lackingColumns())
	} else {
		listing.Notes = append(listing.Notes, r.lackingColumns()...)
	}
	listing.Cursor, err = json.Marshal(cursor{cursorVersion, p.settings, r.covers, writings, known})
	return listing, err
}

func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	return p.newRun().lookup(ctx, queries)
}

// cursorVersion rises when files must be listed again.
const cursorVersion = 6

type cursor struct {
	Version  int                 `json:"version"`
	Settings uint64              `json:"settings,string"`
	Files    map[string]coverage `json:"files"`              // by identity
	Writings map[string]Writing  `json:"writings,omitempty"` // by identity
	history
}

// filesOf returns the files that a cursor's listing read as they would be read now.
func (p *Provider) filesOf(c cursor) map[string]coverage {
	if c.Version != cursorVersion || c.Settings != p.settings {
		return nil
	}
	return c.Files
}

// without returns what the cursor's files covered that are no longer present.
func (c *cursor) without(present map[string]coverage) (gone coverage) {
	for identity, spans := range c.Files {
		if _, found := present[identity]; !found {
			gone = append(gone, spans...)
		}
	}
	return gone
}
