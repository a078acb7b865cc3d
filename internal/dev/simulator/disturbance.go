package simulator

import (
	"errors"
	"math"
	"slices"
	"time"

	"payrecon/internal/dev/simulator/judge"
)

// step is a point at which a process touches the world.
type step string

const (
	beforeStore  step = "before a transaction"
	beforeCommit step = "before a commit"
	afterCommit  step = "after a commit"
	afterAttempt step = "after storing an attempt"
	beforeOrders step = "before reading orders"
	afterOrders  step = "after reading orders"
	beforeStripe step = "before reading Stripe"
	afterStripe  step = "after reading Stripe"
	beforeQvard  step = "before reading Qvard"
	afterQvard   step = "after reading Qvard"
	beforeFix    step = "before sending a fix"
	afterFix     step = "after sending a fix"
	beforeSlack  step = "before a call to Slack"
	afterSlack   step = "after a call to Slack"
)

var (
	storeSteps = []step{beforeStore, beforeCommit, afterCommit, afterAttempt}
	// A process is not frozen inside a transaction, where it would hold the one connection that all share.
	freezableSteps = []step{
		beforeStore, afterCommit, afterAttempt, beforeOrders, afterOrders, beforeStripe, afterStripe, beforeQvard, afterQvard,
		beforeFix, afterFix, beforeSlack, afterSlack,
	}
	allSteps = append([]step{beforeCommit}, freezableSteps...)
)

// disturbance is something that happens to a run at one of some steps.
type disturbance struct {
	name   string
	weight int
	steps  []step
	apply  func(*process)
}

// How a service fails. The network turns each into the reply that it stands for.
var (
	errThrottled   = errors.New("throttled")
	errUnavailable = errors.New("unavailable")
	errCutOff      = errors.New("cut off")
)

func disturbances() []disturbance {
	failing := func(name string, source string, err error, steps ...step) disturbance {
		return disturbance{name, 1, steps, func(p *process) { p.outage = outage{source, steps, err, pick(p.random, 1, 3, untilTheEnd)} }}
	}
	return []disturbance{
		{"killed", 5, allSteps, func(p *process) { p.dead = true; p.terminate() }},
		{"told to stop", 1, allSteps, func(p *process) { p.terminate() }},
		{"frozen past its lease", 3, freezableSteps, (*process).freeze},
		{"frozen between storing a fix and sending it", 2, []step{afterAttempt}, (*process).freeze},
		failing("Stripe throttles", stripeName, errThrottled, beforeStripe, beforeFix),
		failing("Stripe is down", stripeName, errUnavailable, beforeStripe, beforeFix),
		failing("Stripe's replies are cut off", stripeName, errCutOff, afterStripe, afterFix),
		failing("Qvard throttles", qvardName, errThrottled, beforeQvard),
		failing("Qvard is down", qvardName, errUnavailable, beforeQvard),
		failing("Qvard's replies are cut off", qvardName, errCutOff, afterQvard),
		failing("the replies to fixes are lost", "", errDropped, afterFix),
		failing("the shop's database drops", "orders", errDropped, beforeOrders, afterOrders),
		failing("the store drops", "", errDropped, storeSteps...),
		failing("Slack is down", "", errUnavailable, beforeSlack),
		failing("Slack throttles", "", errThrottled, beforeSlack),
		failing("Slack's replies are lost", "", errDropped, afterSlack),
	}
}

// outage fails the next calls at some steps.
type outage struct {
	source string
	steps  []step
	err    error
	calls  int
}

const untilTheEnd = math.MaxInt

// plan decides what will happen to the process, and where. It may end before it gets there.
func (p *process) plan() {
	var choices []disturbance
	for _, d := range disturbances() {
		if !p.takesCrypto {
			d.steps = slices.DeleteFunc(slices.Clone(d.steps), func(s step) bool { return s == beforeQvard || s == afterQvard })
		}
		if len(d.steps) > 0 {
			choices = append(choices, slices.Repeat([]disturbance{d}, d.weight)...)
		}
	}
	p.disturbance = new(pick(p.random, choices...))
	p.at = pick(p.random, p.disturbance.steps...)
	share := p.random.Float64()
	p.locked(func() { p.nth = 1 + int(share*float64(p.usual[p.at])) })
}

// freeze stops the process as SIGSTOP or a stalled node would. Mostly another run takes over meanwhile.
func (p *process) freeze() {
	pause := p.random.between(time.Minute, pick(p.random, 10*time.Minute, 3*time.Hour))
	p.frozenUntil = time.Now().Add(pause)
	other, takesOver, delay := p.newProcess(p.random.fork()), !p.random.oneIn(3), p.random.between(time.Second, pause)
	p.others.Go(func() {
		p.locked(func() { p.signal(frozen) })
		if takesOver {
			time.Sleep(delay)
			other.run()
		}
	})
}

// reach lets time pass at a step, and returns what keeps the process from going on.
func (p *process) reach(s step) error {
	if s != beforeCommit {
		time.Sleep(p.latency(s))
	}
	p.own.Lock()
	defer p.own.Unlock()
	p.reached[s]++
	if s == p.at && p.reached[s] == p.nth {
		p.disturbed = true
		p.disturbance.apply(p)
	}
	if pause := time.Until(p.frozenUntil); pause > 0 && s != beforeCommit {
		p.own.Unlock()
		time.Sleep(pause)
		p.own.Lock()
	}
	switch o := &p.outage; {
	case p.dead:
		return errKilled
	case o.calls == 0 || !slices.Contains(o.steps, s):
		return nil
	case o.calls != untilTheEnd:
		o.calls--
	case !p.seen.Prepared.IsZero() || p.unread != "" || o.source == "":
	case p.pastOrders && p.bank != nil: // The payouts were read before the orders.
	case p.pastOrders:
		p.unread = judge.Payouts // They are read last, so an outage that lasts keeps at least them unread.
	default:
		p.unread = o.source
	}
	return p.outage.err
}

func (p *process) latency(s step) time.Duration {
	p.own.Lock()
	defer p.own.Unlock()
	if slices.Contains(storeSteps, s) {
		return p.random.between(time.Millisecond, 5*time.Millisecond)
	}
	return p.random.between(20*time.Millisecond, 250*time.Millisecond)
}
