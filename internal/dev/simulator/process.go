package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
	"payrecon/sources/orders"
)

// process is one start of payrecon. All that it does to the world passes through reach.
type process struct {
	*world
	*parts
	options   engine.RunOptions
	terminate context.CancelFunc
	failure   error
	// others are the runs that start while it is frozen.
	others sync.WaitGroup

	// told is the lie that it gets, if any, and the fields after it are what a lie changes.
	told           *lie
	setup          setup
	getsEmptyLists bool
	clockLead      time.Duration

	// own guards what follows.
	own     sync.Mutex
	random  random
	reached map[step]int
	// The disturbance begins when the process reaches the step for the nth time.
	disturbance *disturbance
	at          step
	nth         int
	disturbed   bool

	dead        bool
	frozenUntil time.Time
	outage      outage
	unread      string
	pastOrders  bool
	seen        judge.Sender
}

type processKey struct{}

var (
	errKilled  = errors.New("killed")
	errDropped = errors.New("connection reset by peer")
)

func (w *world) newProcess(d random) *process {
	return &process{world: w, setup: usualSetup, random: d, reached: map[step]int{}}
}

func (p *process) withOwnLock(work func()) {
	p.own.Lock()
	defer p.own.Unlock()
	work()
}

// run runs payrecon to its end and has it judged. It reports whether fixes may still be waiting.
func (p *process) run() (fixesWait bool) {
	started := time.Now()
	lieEnded := p.applyLie()
	output, verdict := p.execute()
	var trusted bool
	p.locked(func() {
		lieEnded()
		p.record(started)
		// Until a daily run has got past it, a real loss of orders looks the same as a shop that is read wrongly.
		lossIsNew := !p.lastLoss.IsZero() && p.lastTrusted.Before(p.lastLoss.Add(day))
		badStatement, lackedStatement := p.bank.faultySince(started)
		fixesWait = p.judge.Ended(judge.Run{
			Output: output, Failure: p.failure, Disturbed: p.disturbed, ReachedSlack: p.reached[beforeSlack] > 0,
			Misinformed: p.told != nil || lossIsNew || badStatement, LackedStatement: lackedStatement, ClockLead: p.clockLead,
			Verdicts: judge.Verdicts{Printed: verdict, Stored: p.storedReport(), Posted: p.newSummaries()},
			Unread:   p.unread, Partial: !p.options.Window.Empty(), Started: started, Slot: p.options.Slot.At, OnlyChanges: p.options.OnlyChanges,
		})
		if !p.continues() || p.told != nil || output == nil {
			return
		}
		p.confirmsLoss = lossIsNew && p.failure != nil && (p.confirmsLoss || !p.disturbed)
		trusted = p.failure == nil && p.judge.Healed(started)
		if trusted && started.After(p.lastTrusted) {
			p.lastTrusted = started
			p.signal(trustedRunEnded)
		}
	})
	if trusted {
		p.askAboutAnOrder(output)
	}
	p.others.Wait()
	return fixesWait
}

func (p *process) continues() bool { return !p.options.DryRun && p.options.Window.Empty() }

// applyLie tells the process the lie of the night, if there is one. Call ended, with the lock, when the process has ended.
func (p *process) applyLie() (ended func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !time.Now().Before(p.lieEnds) {
		p.options.SameShop = p.confirmsLoss && p.continues()
		return func() {}
	}
	p.told = p.lie
	p.told.tell(p)
	p.seen.Excuses = p.told.excuses
	return p.judge.Mislead(p.told.excuses)
}

// record counts a run that has ended, and logs it. It needs the lock.
func (p *process) record(started time.Time) {
	p.totals.Runs++
	what := "undisturbed"
	if p.disturbed {
		what = fmt.Sprintf("%s %s (%d)", p.disturbance.name, p.at, p.nth)
		p.totals.Disturbances[p.disturbance.name]++
		if p.dead {
			p.totals.Kills[string(p.at)]++
		}
	} else if !p.options.DryRun && p.told == nil {
		p.usual = p.reached
	}
	if p.told != nil {
		what += ", " + p.told.name
	}
	if badStatement, _ := p.bank.faultySince(started); badStatement {
		what += ", a statement is lacking"
	}
	if len(p.judge.Breaches) == 0 {
		p.runLog = append(p.runLog, fmt.Sprintf("%s for %v, %s, %s: %v", started.UTC().Format(time.StampMilli),
			time.Since(started).Round(time.Millisecond), what, p.mode(), p.failure))
	}
}

// newSummaries needs the lock.
func (w *world) newSummaries() (texts []string) {
	for _, post := range w.slack.Summaries()[w.posted:] {
		texts = append(texts, post.Render())
	}
	w.posted += len(texts)
	return texts
}

// askAboutAnOrder has the judge compare a complete run with `payrecon order`, half the time for an order with a fault.
func (p *process) askAboutAnOrder(runOutput []byte) {
	var numbers []string
	wantsFault := p.random.oneIn(2)
	p.locked(func() {
		for number, s := range p.sales {
			if s.row.Number != "" && (s.truth.Kind != "" || !wantsFault) {
				numbers = append(numbers, number)
			}
		}
	})
	if len(numbers) == 0 {
		return
	}
	slices.Sort(numbers)
	number := pick(p.random, numbers...)
	asked := time.Now()
	answer := p.newProcess(p.random.fork()).lookUp(number)
	p.locked(func() {
		if badStatement, _ := p.bank.faultySince(asked); !badStatement && p.judge.Inquired(number, runOutput, answer) {
			p.totals.LookUps++
		}
	})
}

func (p *process) mode() string {
	switch {
	case p.options.DryRun:
		return "dry run"
	case !p.options.Window.Empty():
		return "explicit window"
	}
	return cmp.Or(p.options.Slot.Schedule, "plain run")
}

// audit is a dry run over the whole period.
func (p *process) audit() []byte {
	p.options = engine.RunOptions{DryRun: true, Window: reconcile.Window{From: p.opening.Add(-day), To: time.Now()}}
	output, _ := p.execute()
	return output
}

// shopConnection is a process's connection to the shop's database.
type shopConnection struct {
	*orders.Shop
	p *process
}

func (l shopConnection) List(ctx context.Context, w reconcile.Window) (*reconcile.Orders, error) {
	return l.read(func() (*reconcile.Orders, error) { return l.Shop.List(ctx, w) })
}

func (l shopConnection) Lookup(ctx context.Context, keys reconcile.Keys) (*reconcile.Orders, error) {
	return l.read(func() (*reconcile.Orders, error) { return l.Shop.Lookup(ctx, keys) })
}

func (l shopConnection) read(read func() (*reconcile.Orders, error)) (*reconcile.Orders, error) {
	return readShop(l.p, func() (*reconcile.Orders, error) {
		defer l.p.withOwnLock(func() { l.p.seen.ReadOrders = time.Now() })
		return read()
	})
}

func readShop[T any](p *process, read func() (T, error)) (none T, _ error) {
	if err := p.reach(beforeOrders); err != nil {
		return none, err
	}
	found, err := read()
	if lost := p.reach(afterOrders); lost != nil {
		return none, lost
	}
	return found, err
}
