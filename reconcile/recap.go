package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// Slot is one of a schedule's times. The zero value stands for a run from the command line.
type Slot struct {
	Schedule string
	At       time.Time
}

// ErrSlotDone means that another process has completed the slot.
var ErrSlotDone = errors.New("the scheduled run is done already")

// Routine is what keeps repeated runs from repeating themselves. It is stored with the checkpoints.
type Routine struct {
	Began time.Time            `json:"began,omitzero"` // the first run
	Slots map[string]SlotState `json:"slots,omitempty"`
	// Recaps are where each schedule's next full report begins. The one without a name is set by the
	// first run that posts only changes, for whichever full report follows.
	Recaps map[string]Recap `json:"recaps,omitempty"`
	// Failing sources and Incidents' subjects are those of the last report.
	Failing   []string `json:"failing,omitempty"`
	Incidents []string `json:"incidents,omitempty"`
}

// SlotState has the last slot that was completed, and the last that was reported on at all.
type SlotState struct {
	Done  time.Time `json:"done,omitzero"`
	Tried time.Time `json:"tried,omitzero"`
}

// SlotsOf forgets slots that lie far ahead. A wrong clock left them, and they would stop the schedule until then.
func (r *Routine) SlotsOf(schedule string, now time.Time) SlotState {
	if state := r.Slots[schedule]; state.Tried.Sub(now) < day {
		return state
	}
	return SlotState{}
}

// Recap is a run's number, with the checkpoints that it started from.
type Recap struct {
	Run       int64                 `json:"run"`
	Orders    time.Time             `json:"orders,omitzero"`
	Providers map[string]Checkpoint `json:"providers,omitempty"`
}

func (p *Progress) recap(run int64) Recap { return Recap{run, p.Orders, maps.Clone(p.Providers)} }

func (e *Engine) checkSlot(ctx context.Context, slot Slot) error {
	if slot.Schedule == "" {
		return nil
	}
	progress, err := e.Store.Progress(ctx)
	if err == nil && !progress.SlotsOf(slot.Schedule, e.Now()).Done.Before(slot.At) {
		return ErrSlotDone
	}
	return err
}

// recaps is true of a run whose report takes in the runs since the last full one.
func (g *gathering) recaps() bool {
	return g.resumes() && !g.options.OnlyChanges && len(g.options.Providers) == 0
}

// startingPoint rewinds a full report to the last one, as if the runs in between had read nothing.
func (g *gathering) startingPoint(run int64) Recap {
	start := g.progress.recap(run)
	for _, name := range [...]string{g.options.Slot.Schedule, ""} {
		recap, found := g.progress.Recaps[name]
		if !found || !g.recaps() {
			continue
		}
		if g.now.Sub(recap.Orders) > longWindow {
			start.Run = recap.Run
			return start
		}
		recap.Providers = maps.Clone(recap.Providers)
		for provider, checkpoint := range start.Providers {
			// One that came since may be further behind than a first window.
			if _, had := recap.Providers[provider]; !had {
				recap.Providers = with(recap.Providers, provider, Checkpoint{Reached: earlier(checkpoint.Reached, g.firstCheckpoint())})
			}
		}
		return recap
	}
	return start
}

// condition is the part of a case whose change is news.
type condition struct {
	action   Action
	severity Severity
	stake    int64
}

func (c *Case) condition() condition { return condition{c.Action, c.Severity, c.Stake} }

func conditions(cases []*Case) map[*Case]condition {
	all := make(map[*Case]condition, len(cases))
	for _, c := range cases {
		all[c] = c.condition()
	}
	return all
}

// lookBack marks what changed in this run, and adds what the runs since the starting point opened and closed.
func (g *gathering) lookBack(ctx context.Context, d *docket, before map[*Case]condition, report *Report) error {
	current := make(map[int64]bool)
	for _, c := range d.cases {
		was, known := before[c]
		c.Changed = c.New || c.State == CaseClosed || known && was != c.condition()
		c.New = c.OpenedRun >= g.start.Run
		if g.options.DryRun && c.Number != 0 {
			current[c.Number] = true // A dry run leaves a case that it reopens closed in the store.
		}
	}
	if g.start.Run == d.run {
		return nil
	}
	closed, err := g.Store.ClosedCases(ctx, g.start.Run, d.run)
	for _, c := range closed {
		if current[c.Number] {
			continue
		}
		c.New = c.OpenedRun >= g.start.Run
		if c.Outcome == Fixed {
			report.Findings = append(report.Findings, &c.Finding)
		} else {
			report.Cleared = append(report.Cleared, &c.Finding)
		}
	}
	return err
}

// keepRoutine notes the run, and reports whether it is worth a message. It comes before the checkpoints move.
func (g *gathering) keepRoutine(run int64, report *Report, stopped bool) (post bool) {
	r, slot := &g.progress.Routine, g.options.Slot
	if r.Began.IsZero() {
		r.Began = g.now
	}
	if _, found := r.Recaps[""]; g.options.OnlyChanges && !found {
		recap := g.progress.recap(run)
		if recap.Orders.IsZero() {
			recap.Orders = g.firstCheckpoint()
		}
		for _, v := range g.views {
			if recap.Providers[v.Name].Reached.IsZero() {
				recap.Providers = with(recap.Providers, v.Name, Checkpoint{Reached: g.firstCheckpoint()})
			}
		}
		r.Recaps = with(r.Recaps, "", recap)
	}
	changed := func(f *Finding) bool { return f.Changed }
	news := slices.ContainsFunc(report.Findings, changed) || slices.ContainsFunc(report.Cleared, changed)
	if stopped && !report.Complete() {
		// A restart is no outage, and the next run makes up for it.
		return news || !g.options.OnlyChanges && slot.Schedule == ""
	}
	news = r.noteTroubles(report) || news
	state := r.SlotsOf(slot.Schedule, g.now)
	// A slot is tried until it is complete, but says only once that it is not.
	repeats := slot.Schedule != "" && state.Tried.Equal(slot.At) && !report.Complete()
	state.Tried = slot.At
	if report.Complete() {
		state.Done = slot.At
	}
	if slot.Schedule != "" {
		r.Slots = with(r.Slots, slot.Schedule, state)
	}
	return news || !g.options.OnlyChanges && !repeats
}

// noteTroubles reports whether a source failed or recovered, or an incident began.
func (r *Routine) noteTroubles(report *Report) (news bool) {
	var failing, incidents []string
	for _, p := range report.Problems {
		failing = append(failing, p.Source)
	}
	for _, incident := range report.Incidents {
		subject, _, _ := strings.Cut(incident, ":")
		incidents = append(incidents, subject)
		news = news || !slices.Contains(r.Incidents, subject)
	}
	news = news || !slices.Equal(failing, r.Failing)
	r.Failing, r.Incidents = failing, incidents
	return news
}

// closeRecap begins the next period, once the checkpoints have moved.
func (g *gathering) closeRecap(run int64, report *Report) {
	if !g.recaps() || !report.Complete() {
		return
	}
	delete(g.progress.Recaps, "")
	g.progress.Newcomers = nil
	if name := g.options.Slot.Schedule; name != "" {
		g.progress.Recaps = with(g.progress.Recaps, name, g.progress.recap(run+1))
	}
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
