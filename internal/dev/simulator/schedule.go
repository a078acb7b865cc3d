package simulator

import (
	"strconv"
	"sync"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

// newSchedule mixes runs minutes apart with nightly ones and days of downtime.
func newSchedule(d random, opening time.Time) (starts []time.Time) {
	for at := opening.Add(d.between(time.Hour, 3*day)); at.Sub(opening) < longestSimulation; {
		starts = append(starts, at)
		gap := pick(d, 15*time.Minute, 75*time.Minute, 6*time.Hour, day, day, 3*day)
		if at.Sub(opening) > tradingTime {
			gap = 5 * day
		}
		at = at.Add(d.between(gap/2, gap))
	}
	return starts
}

// runSchedule starts runs until every sale has played out, or a promise is broken.
func (w *world) runSchedule() {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for i, start := range w.schedule {
		time.Sleep(time.Until(start))
		var over bool
		w.locked(func() { over = w.unfinished == 0 || len(w.judge.Breaches) > 0 })
		if over {
			return
		}
		d := newRandom(w.seed, "run "+strconv.Itoa(i))
		var begun *lie
		w.locked(func() { begun = w.mayBeginLie(d.fork()) })
		if begun != nil && begun.end != nil {
			night := time.Until(w.lieEnds)
			jobs.Go(func() {
				time.Sleep(night)
				begun.end(w)
			})
		}
		var options engine.RunOptions
		if w.served && d.oneIn(3) {
			options.Slot = engine.Slot{Schedule: "daily", At: start}
		} else if w.served {
			options.Slot, options.OnlyChanges = engine.Slot{Schedule: "frequent", At: start}, true
		}
		if d.oneIn(6) {
			other := d.fork()
			w.locked(func() { w.totals.Disturbances["two runs at once"]++ })
			jobs.Go(func() { w.job(other, options) })
		}
		jobs.Go(func() { w.job(d, options) })
	}
}

// job starts a run, and like Kubernetes starts another if that fails.
func (w *world) job(d random, options engine.RunOptions) {
	for range 3 {
		p := w.newProcess(d.fork())
		switch d.IntN(20) {
		case 0:
			p.options.DryRun = true
		case 1:
			now := time.Now().Truncate(time.Second)
			p.options.Window = reconcile.Window{From: now.Add(-d.between(time.Hour, 3*day)).Truncate(time.Second), To: now}
		default:
			p.options = options
		}
		if !d.oneIn(3) {
			p.plan()
		}
		p.run()
		if p.failure == nil || d.oneIn(3) {
			return
		}
		time.Sleep(d.between(time.Second, 2*time.Minute))
	}
}

// runEvent is a moment in a run that a sale may wait for, to change at the worst time.
type runEvent int

const (
	preparingFix runEvent = iota
	preparingReplay
	frozen
	trustedRunEnded
	statementCame
)

// await and signal need the lock.
func (w *world) await(c runEvent) <-chan struct{} {
	if w.runEvents[c] == nil {
		w.runEvents[c] = make(chan struct{})
	}
	return w.runEvents[c]
}

func (w *world) signal(c runEvent) {
	if waiting := w.runEvents[c]; waiting != nil {
		close(waiting)
		delete(w.runEvents, c)
	}
}
