package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Topic is what a case is about. The OrderIDs of a subscription's or a payout's finding hold its id.
type Topic string

const (
	OrderTopic        Topic = "order"
	SubscriptionTopic Topic = "subscription"
	PayoutTopic       Topic = "payout"
)

func (k Kind) Topic() Topic {
	switch k {
	case RenewalNotApplied, AccessNotPaid:
		return SubscriptionTopic
	case PayoutNotRecorded, PayoutMismatch:
		return PayoutTopic
	}
	return OrderTopic
}

// Topic also places an invalid record, which any topic may have.
func (f *Finding) Topic() Topic { return cmp.Or(f.About, f.Kind.Topic()) }

// subject is both sides of a subscription or a payout. From its assessment on, it goes the way of an order.
type subject interface {
	id() string
	sides() Sides
	// describe fills in what support is told beyond the finding.
	describe(d *Dossier, now time.Time)
}

// TopicProgress is where the last run left off with subscriptions or payouts.
type TopicProgress struct {
	Providers map[string]Checkpoint `json:"providers,omitempty"`
	// Since is the start of the first window. Older entries of the books are not questioned.
	Since time.Time `json:"since,omitzero"`
	// Watched are the ids that the next run judges again.
	Watched []string `json:"watched,omitempty"`
	// Agreed has 8 bytes for each row of the shop that need not be asked about while it stays the same.
	Agreed []byte `json:"agreed,omitempty"`
	// Roll has 8 bytes for the id of each row of the shop; see callRoll.
	Roll []byte `json:"roll,omitempty"`
}

// topics is what a survey found beside the orders.
type topics struct {
	assessments            []assessment
	subscriptions, payouts int // how many were checked
	agreed                 int // those of them that need no assessment
	statements             []Payout
	coverage               []Coverage
	problems               []Problem
	errs                   []error
	notes                  []string
}

func (s *survey) topicFailed(source string, err error) {
	s.topics.errs, s.topics.problems = append(s.topics.errs, err), append(s.topics.problems, Problem{source, s.Redact(err.Error())})
}

// checkTopics runs after the orders, so that no provider is called twice at once.
func (g *gathering) checkTopics(ctx context.Context, cases []*Case) {
	switch {
	case g.Subscribers == nil:
		g.topics.notes = append(g.topics.notes, "Subscriptions were not checked: subscriptions.query is not set.")
	case g.halt == nil:
		g.checkSubscriptions(ctx, casesByID(cases, SubscriptionTopic))
	}
	switch {
	case g.Books == nil:
		g.topics.notes = append(g.topics.notes, "Payouts were not checked: payouts.query is not set.")
	case g.halt == nil:
		g.checkPayouts(ctx, casesByID(cases, PayoutTopic))
	}
}

func casesByID(cases []*Case, topic Topic) map[string][]*Case {
	byID := map[string][]*Case{}
	for _, c := range cases {
		if c.State != CaseClosed && c.Topic() == topic {
			byID[c.OrderID()] = append(byID[c.OrderID()], c)
		}
	}
	return byID
}

// lane is one provider's part in a topic.
type lane struct {
	*view
	checkpoint Checkpoint
	// request has an empty window if the provider is only to be asked for ids.
	request ListRequest
	failure error
}

// newLanes has a lane for each provider that takes part.
func (g *gathering) newLanes(progress *TopicProgress, takesPart func(Provider) bool) (lanes []*lane) {
	for _, v := range g.views {
		if !takesPart(v.Provider) {
			continue
		}
		l := &lane{view: v, checkpoint: progress.Providers[v.Name], failure: v.err}
		if g.only == nil && g.options.lists(v.Name) {
			l.request = g.listRequest(l.checkpoint)
		}
		lanes = append(lanes, l)
	}
	return lanes
}

// inLanes reads from the providers that have not failed, all at once.
func inLanes(lanes []*lane, read func(i int, l *lane) error) {
	var readers sync.WaitGroup
	for i, l := range lanes {
		if l.failure == nil {
			readers.Go(func() { l.failure = read(i, l) })
		}
	}
	readers.Wait()
}

// closeLanes reports the failures, and stores the checkpoints of a run that continues from them.
func (g *gathering) closeLanes(lanes []*lane, topic Topic, progress *TopicProgress) {
	checkpoints := maps.Clone(progress.Providers)
	if checkpoints == nil {
		checkpoints = map[string]Checkpoint{}
	}
	for _, l := range lanes {
		if l.failure == nil {
			checkpoints[l.Name] = l.checkpoint
		} else if l.err == nil {
			g.topicFailed(l.Name+" "+string(topic)+"s", l.failure)
		}
		if checkpoints[l.Name].Reached.IsZero() {
			checkpoints[l.Name] = Checkpoint{Reached: g.firstCheckpoint()}
		}
	}
	if g.resumes() {
		progress.Providers = checkpoints
	}
}

// failedLane is a provider that could not be read and may be the one that is named, or nil.
func failedLane(lanes []*lane, provider string) *lane {
	if i := slices.IndexFunc(lanes, func(l *lane) bool { return l.failure != nil && l.mayBe(provider) }); i >= 0 {
		return lanes[i]
	}
	return nil
}

func (v *view) mayBe(provider string) bool { return provider == "" || provider == v.Name }

// Providers delete neither subscriptions nor payouts, so one that has gone proves nothing about its case.
const noLongerShown = "the provider that showed it is no longer configured, or its key is another account's"

// disagreement is how a subject disagrees.
type disagreement struct {
	Finding
	// stake is what an acceptance rests on.
	stake  packer
	amount Amount
	since  time.Time
}

// assessSubject gives a judged subject the form that the docket works with.
func (s *survey) assessSubject(about subject, v verdict, cases []*Case, d *disagreement) assessment {
	a := assessment{verdict: v, root: none, subject: about, cases: cases}
	if v.standing != Mismatched {
		return a
	}
	f := d.Finding
	f.Kind = v.kind
	f.Outcome = Open
	f.OrderIDs = []string{about.id()}
	f.NextStep = nextSteps[v.kind]
	f.OpenedAt = s.now
	s.classify(&f, Asked{Amount: d.amount}, d.since)
	a.found = &Case{Finding: f, State: CaseOpen, Evidence: about.sides().evidence()}
	a.found.Stake, a.found.Digest = int64(xxhash.Sum64(d.stake.amount(f.AtRisk))), int64(xxhash.Sum64(a.found.Evidence.Stored))
	return a
}

func hasKind(cases []*Case, kind Kind) bool {
	return slices.ContainsFunc(cases, func(c *Case) bool { return c.Kind == kind })
}
