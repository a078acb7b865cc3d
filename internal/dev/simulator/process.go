package simulator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"payrecon/alerts"
	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/report"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/orders"
	"payrecon/sources/repair"
)

// process is one start of payrecon. All that it does to the world passes through reach.
type process struct {
	*world
	options   reconcile.RunOptions
	terminate context.CancelFunc
	failure   error
	// others are the runs that start while it is frozen.
	others sync.WaitGroup

	// own guards what follows.
	own     sync.Mutex
	dice    dice
	reached map[step]int
	// The disturbance strikes when the process reaches the step for the nth time.
	disturbance *disturbance
	at          step
	nth         int
	struck      bool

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

func (w *world) newProcess(d dice) *process {
	return &process{world: w, dice: d, reached: map[step]int{}}
}

func (p *process) privately(work func()) {
	p.own.Lock()
	defer p.own.Unlock()
	work()
}

// run runs payrecon to its end and has it judged. It reports whether fixes may still be waiting.
func (p *process) run() (fixesWait bool) {
	started := time.Now()
	output := p.execute()
	p.locked(func() {
		p.totals.Runs++
		what := "undisturbed"
		if p.struck {
			what = fmt.Sprintf("%s %s (%d)", p.disturbance.name, p.at, p.nth)
			p.totals.Disturbances[p.disturbance.name]++
			if p.dead {
				p.totals.Kills[string(p.at)]++
			}
		} else if !p.options.DryRun {
			p.usual = p.reached
		}
		if len(p.judge.Breaches) == 0 {
			p.journal = append(p.journal, fmt.Sprintf("%s for %v, %s, %s: %v", started.UTC().Format(time.StampMilli),
				time.Since(started).Round(time.Millisecond), what, p.mode(), p.failure))
		}
		fixesWait = p.judge.Ended(judge.Run{
			Output: output, Failure: p.failure, Disturbed: p.struck, ReachedSlack: p.reached[beforeSlack] > 0,
			Unread: p.unread, Partial: !p.options.Window.Empty(), Started: started, Slot: p.options.Slot.At, OnlyChanges: p.options.OnlyChanges,
		})
	})
	p.others.Wait()
	return fixesWait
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

// audit is a dry run over the shop's whole life.
func (p *process) audit() []byte {
	p.options = reconcile.RunOptions{DryRun: true, Window: reconcile.Window{From: p.opening.Add(-day), To: time.Now()}}
	return p.execute()
}

// execute builds the parts as the command does, and returns what it would print.
func (p *process) execute() (output []byte) {
	ctx, terminate := context.WithCancel(context.WithValue(context.Background(), processKey{}, p))
	defer terminate()
	p.terminate = terminate

	c, log, store := p.config, slog.New(slog.DiscardHandler), p.store.open(p)
	defer store.Close()
	var accounts []reconcile.Account
	for _, configured := range c.Providers {
		name := configured.Name
		provider := must(configured.Settings.Open(sources.Env{
			Name: name, Location: c.Location, Settle: c.Settle, Now: time.Now, Memory: store.Memory(name),
			Log: log, Progress: func(int) {}, Transport: network{},
		}))
		fixer := must(repair.Open(provider, configured.Settings.Shared(), repair.Env{Account: name, Now: time.Now, Transport: network{}}))
		if name == qvardName {
			fixer = replayLine{fixer, p}
		}
		accounts = append(accounts, reconcile.Account{Name: name, Provider: provider, Fixer: fixer, Memory: store.Memory(name + "/payouts")})
	}
	engine := &reconcile.Engine{
		Shop: shopLine{p.orders, p}, Rules: p.rules, Store: store, Notifier: must(alerts.NewSlack(*c.Slack, c.Location)),
		Accounts: accounts, Subscribers: ledgerLine{p}, Roster: store.Memory("/subscriptions"), Books: ledgerLine{p}, AccessGrace: c.Subscriptions.Grace, BookingGrace: c.Payouts.Grace,
		Settle: c.Settle, Horizon: c.Horizon, MinLinkedPercent: c.MinLinked, MaxFixes: c.Fixes.MaxPerRun, VerifyWithin: c.Fixes.VerifyWithin,
		Now: time.Now, Redact: func(text string) string { return text }, Log: log,
	}
	r, err := engine.Run(ctx, p.options)
	p.failure = err
	switch {
	case p.dead:
		p.failure = errKilled
		return nil
	case errors.Is(err, reconcile.ErrSlotDone):
		p.failure = nil
		return nil
	case r == nil:
		return nil
	case !r.Complete():
		p.failure = errors.Join(err, fmt.Errorf("incomplete: %v", r.Problems))
	}
	var printed bytes.Buffer
	check(report.JSON(&printed, r, c.Location))
	return printed.Bytes()
}

// shopLine is a process's connection to the shop's database.
type shopLine struct {
	*orders.Shop
	p *process
}

func (l shopLine) List(ctx context.Context, w reconcile.Window) (*reconcile.Orders, error) {
	return l.read(func() (*reconcile.Orders, error) { return l.Shop.List(ctx, w) })
}

func (l shopLine) Lookup(ctx context.Context, keys reconcile.Keys) (*reconcile.Orders, error) {
	return l.read(func() (*reconcile.Orders, error) { return l.Shop.Lookup(ctx, keys) })
}

func (l shopLine) read(read func() (*reconcile.Orders, error)) (*reconcile.Orders, error) {
	return readShop(l.p, func() (*reconcile.Orders, error) {
		defer l.p.privately(func() { l.p.seen.ReadOrders = time.Now() })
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
