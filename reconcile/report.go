package reconcile

import (
	"slices"
	"time"

	"payrecon/reconcile/internal/words"
)

// Report is the result of a run, or of checking one order.
type Report struct {
	RunID     string
	StartedAt time.Time
	Duration  time.Duration
	DryRun    bool
	// OnlyChanges asks for a message without the findings that have not Changed.
	OnlyChanges bool
	// FirstRun is set when the store had no earlier run, so that nothing before Window is known.
	FirstRun bool
	// TestMode names the providers whose credentials lead to no real money.
	TestMode []string
	Window   Window
	// Problems name each source that was not read completely.
	Problems []Problem
	// Unread names the time since the first run that no run has yet been asked to read. The notes repeat it.
	Unread []string
	// Notes say what was not checked, and why.
	Notes []string
	// UsualNotes are those of Notes that are the same every night. A message leaves them out.
	UsualNotes []string
	// Incidents say why a provider's fixes were withheld, or that many of its payments or refunds fail.
	Incidents []string
	Counts    Counts
	Totals    []Total // sorted by currency
	// Payouts are those that were listed or do not agree, oldest first.
	Payouts []Payout
	// Findings are the open cases and those fixed in this run, the worst first. Accepted ones are left out.
	Findings []*Finding
	// Cleared are the cases that ended in this run without a fix.
	Cleared []*Finding

	Basis    *Basis
	Coverage []Covered
	Flow     *CaseFlow // nil in a dry run
	// Movements are sorted. They and Month are only there if the run was asked for them.
	Movements []Movement
	Month     MonthDetails
}

// Complete reports whether all that any run has tried to read is read, and every cent explained.
func (r *Report) Complete() bool { return len(r.Problems) == 0 }

// CheckedAll reports whether every record since the first run has been judged. Only then can a report be all clear.
func (r *Report) CheckedAll() bool {
	return r.Complete() && len(r.Unread) == 0 && r.Counts.Unchecked == 0
}

// OwnProblem is the first problem with what the run itself was asked to read, or nil.
func (r *Report) OwnProblem() *Problem {
	if i := slices.IndexFunc(r.Problems, func(p Problem) bool { return !p.Outside }); i >= 0 {
		return &r.Problems[i]
	}
	return nil
}

// AtRisk sums the money at stake in the open findings, sorted by currency.
func (r *Report) AtRisk() Sums {
	var sums Sums
	for _, f := range r.Findings {
		if f.Outcome != Fixed && f.AtRisk.Positive() {
			sums.Add(f.Currency, f.AtRisk)
		}
	}
	slices.SortFunc(sums, func(a, b Money) int { return slices.Compare([]byte(a.Currency), []byte(b.Currency)) })
	return sums
}

// Changes counts what happened to the cases since the last report. No case is counted twice.
type Changes struct {
	New       int `json:"new"`
	Fixed     int `json:"fixed"`
	StillOpen int `json:"still_open"`
	Cleared   int `json:"cleared"`
}

func (r *Report) Changes() Changes {
	changes := Changes{Cleared: len(r.Cleared)}
	for _, f := range r.Findings {
		switch {
		case f.Outcome == Fixed:
			changes.Fixed++
		case f.New:
			changes.New++
		default:
			changes.StillOpen++
		}
	}
	return changes
}

type Problem struct {
	Source string `json:"source"`
	Error  string `json:"error"`
	// Outside is set when the run did all that it was asked to, and the missing time lies outside it.
	Outside bool `json:"outside,omitzero"`
}

// Incident is trouble that no single case shows. Its subject stays the same from run to run.
type Incident struct{ Subject, Text string }

func (i Incident) String() string { return i.Subject + ": " + i.Text }

// Counts has records in Orders, Payments and Excluded, and groups in the rest. A subscription or a payout is a group.
type Counts struct {
	Orders     int `json:"orders"`
	Payments   int `json:"payments"`
	Matched    int `json:"matched"`
	Mismatched int `json:"mismatched"` // Accepted and Ignored among them
	InFlight   int `json:"in_flight"`
	Unchecked  int `json:"unchecked"`
	Excluded   int `json:"excluded"`
	Accepted   int `json:"accepted"`
	Ignored    int `json:"ignored"`

	Subscriptions int `json:"subscriptions"`
	Payouts       int `json:"payouts"`
}

// Cause is a line of the bridge between the two nets: a Kind, or one of the constants.
type Cause string

const (
	CauseInFlight  Cause = "in_flight"
	CauseUnchecked Cause = "unchecked"
	CauseAccepted  Cause = "accepted"
	CauseIgnored   Cause = "ignored"
)

// Total bridges one currency: ProviderNet - OrdersNet = the sum of Explained + Unexplained.
type Total struct {
	Currency    Currency         `json:"currency"`
	ProviderNet Amount           `json:"provider_net"`
	OrdersNet   Amount           `json:"orders_net"`
	Explained   map[Cause]Amount `json:"explained,omitempty"`
	Unexplained Amount           `json:"unexplained"`
}

type Outcome string

const (
	Fixed    Outcome = "fixed"
	Sent     Outcome = "sent" // not yet seen to work
	NotSent  Outcome = "failed"
	Withheld Outcome = "withheld"
	Planned  Outcome = "planned" // by a dry run
	Open     Outcome = "open"
)

// Finding is what is wrong with one group. It holds ids and amounts, never a customer's name or address.
type Finding struct {
	Case string // blank for a new finding that is not stored
	New  bool   // since the last report or, in a full one, since the last full one
	// Changed is set when this run opened or closed the case or, if it posts only changes, revised it.
	Changed bool
	// Unmeasured is set when Difference means nothing.
	Unmeasured bool
	Kind       Kind
	// About is set where the kind does not tell the Topic.
	About Topic
	Decision
	Asked      Asked
	Outcome    Outcome
	Provider   string
	OrderIDs   []string
	PaymentIDs []string
	Currency   Currency
	// Difference is provider minus shop in Currency.
	Difference Amount
	// Elsewhere is provider minus shop in the group's other currencies.
	Elsewhere Sums
	// AtRisk is the money at stake in Currency: the difference, or a disputed or lapsing amount.
	AtRisk Amount
	// Charge is what the customer would quote: the leading payment, or without one the order.
	Charge      Charge
	Explanation string
	NextStep    string
	// Invalid names the unreadable field and value of an invalid record, so that alike ones can be counted.
	Invalid  string
	Link     string // the payment's page at the provider
	OpenedAt time.Time
}

// Charge is an amount and its time, by which support finds a case.
type Charge struct {
	Amount Amount
	At     time.Time
}

// Size ranks findings of one severity.
func (f *Finding) Size() int64 { return Money{f.Currency, f.AtRisk}.Size() }

// OrderID is the group's first order, or blank.
func (f *Finding) OrderID() string { return words.First(f.OrderIDs) }

// Standing is where a group ends up. Every group has exactly one.
type Standing string

const (
	Matched    Standing = "matched"
	Mismatched Standing = "mismatched"
	InFlight   Standing = "in_flight"
	Unchecked  Standing = "unchecked"
	Excluded   Standing = "excluded"
)

// Reply answers a yes-or-no question honestly.
type Reply string

const (
	Yes           Reply = "yes"
	No            Reply = "no"
	NotYet        Reply = "not_yet"
	CouldNotCheck Reply = "could_not_check"
)

// Dossier is both sides of one group, with a verdict in plain words.
type Dossier struct {
	Topic    Topic
	ID       string // of a subscription or a payout
	Standing Standing
	Sides
	Carried  []Carriage
	Items    []PayoutItem // what a payout carried
	Held     Sums         // the providers' net
	Finding  *Finding     // nil unless Mismatched; an accepted or ignored one too
	Doubts   []string     // why the group is unchecked or in flight
	Timeline []Moment     // oldest first

	Charged    Reply
	SafeToShip Reply
	Summary    string   // one or two sentences
	NextStep   string   // blank when nobody needs to act
	Teams      []string // who acts next

	// UnseenAt names the providers that may have a payment which cannot be seen yet.
	UnseenAt []string
	// Unplaced are the lines at a bank that may be its own.
	Unplaced []UnplacedLine
	// Gap is a sentence on bank statements that are lacking, and could have a line of its own.
	Gap string
	// Obstacle is why an order must not ship even if its difference is waived.
	Obstacle string
	Waiver   *Waiver
	// Buyers are there only when a person has asked to see them.
	Buyers []Buyer
}
