package statement

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Provider answers from files. It keeps nothing between calls, so it cannot go stale.
type Provider struct {
	// Expected, if set, reports whether the files that follow on from a time are still to come.
	Expected func(reach time.Time) bool

	source   Source
	plans    []*plan
	period   reconcile.Window
	settle   time.Duration
	progress func(int)
	settings uint64 // a hash: other settings may read the same files differently
}

// New checks the options, without any I/O. Each file is read by the first layout whose required columns it has.
// The layouts must all be ledgers, or none, and share an encoding.
func New(env sources.Env, source Source, options Options, layouts ...*Layout) (*Provider, error) {
	p := &Provider{source: source, settle: env.Settle, progress: env.Progress, settings: xxhash.Sum64String(fmt.Sprint(options))}
	if len(layouts) == 0 || slices.ContainsFunc(layouts, func(l *Layout) bool { return l.isLedger() != layouts[0].isLedger() }) {
		return nil, sources.BadSetting("layout", "needs either ledgers or layouts with one row per payment")
	}
	for _, layout := range layouts {
		plan, err := newPlan(layout, &options)
		if err != nil {
			return nil, err
		}
		p.plans = append(p.plans, plan)
	}
	var err error
	if p.period, err = options.Period.window(p.plans[0].location); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Provider) Abilities() reconcile.Abilities {
	return reconcile.Abilities{Lists: true, FromFiles: true, Reading: uint32(p.settings)}
}

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	r := p.newRun()
	if request.Resume {
		r.covers = p.decodeCursor(request.Cursor)
	} else {
		r.window = &request.Window
	}
	if err := r.findFiles(ctx); err != nil {
		return reconcile.Listing{}, err
	}
	for _, file := range r.files {
		_, known := r.covers[file.identity()]
		r.listed[file] = !known
	}
	payments, err := r.list(ctx)
	if err != nil {
		return reconcile.Listing{}, err
	}
	listing := reconcile.Listing{Payments: payments, Covered: r.covered(request), Lookup: r.lookup}
	listing.Notes = r.coverage().notes(listing.Covered)
	listing.Gaps = len(listing.Notes) > 0
	listing.Cursor, err = json.Marshal(cursor{cursorVersion, p.settings, r.covers})
	return listing, err
}

func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	return p.newRun().lookup(ctx, queries)
}

const cursorVersion = 1

type cursor struct {
	Version  int                 `json:"version"`
	Settings uint64              `json:"settings,string"`
	Files    map[string]coverage `json:"files"` // by identity
}

// decodeCursor makes every file new when it cannot use the cursor, which costs only time.
func (p *Provider) decodeCursor(data []byte) map[string]coverage {
	var c cursor
	if json.Unmarshal(data, &c) != nil || c.Version != cursorVersion || c.Settings != p.settings || c.Files == nil {
		return map[string]coverage{}
	}
	return c.Files
}
