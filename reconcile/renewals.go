package reconcile

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Access that ended longer ago than a yearly period can hide no paid period that still runs.
const longestPeriod = 400 * day

func (s *survey) longEnded(row *Access) bool {
	return !row.Until.IsZero() && s.now.Sub(row.Until) > longestPeriod
}

// checkSubscriptions judges those that changed at a provider, and the shop's rows that are not known to agree.
func (g *gathering) checkSubscriptions(ctx context.Context, cases map[string][]*Case) {
	progress := &g.progress.Subscriptions
	lanes := g.newLanes(progress, func(p Provider) bool { _, ok := p.(Biller); return ok })
	defer g.closeLanes(lanes, SubscriptionTopic, progress)
	rows, err := g.Subscribers.Accesses(ctx, g.only)
	if err != nil {
		g.topicFailed("subscriptions", err)
		return
	}
	r := renewals{accesses: make(map[string]*Access, len(rows)), open: map[string]*renewal{}}
	for i := range rows {
		if row, other := &rows[i], r.accesses[rows[i].ID]; IsKey(row.ID) && (other == nil || row.Invalid != "" || other.Invalid == "" && row.Until.After(other.Until)) {
			r.accesses[row.ID] = row
		}
	}

	unlisted := slices.ContainsFunc(lanes, func(l *lane) bool { return l.checkpoint.Reached.IsZero() })
	found, reached := make([][]Subscription, len(lanes)), make([]time.Time, len(lanes))
	inLanes(lanes, func(i int, l *lane) (err error) {
		reached[i] = g.now
		if !l.request.Window.Empty() {
			found[i], reached[i], err = l.Provider.(Biller).ListSubscriptions(ctx, l.request.Window)
			l.checkpoint.Reached = g.advanced(l.checkpoint.Reached, reached[i])
		}
		return err
	})
	r.add(lanes, found, true)
	for i, l := range lanes {
		g.cover(l.Name, SubscriptionTopic, Window{l.request.Window.From, reached[i]})
	}
	// An agreement holds only while every provider's changes since then have been listed.
	if unlisted {
		progress.Agreed = nil
	}
	agreed := r.selectUnsure(g, cases)
	roll, err := r.callRoll(ctx, g)
	if err != nil {
		g.topicFailed("subscriptions", err)
		// What was listed is not judged, so no checkpoint may move.
		for _, l := range lanes {
			l.checkpoint = progress.Providers[l.Name]
		}
		return
	}
	inLanes(lanes, func(i int, l *lane) (err error) {
		found[i] = nil
		if ids := r.unknown(l); len(ids) > 0 {
			found[i], err = l.Provider.(Biller).LookupSubscriptions(ctx, ids)
		}
		return err
	})
	r.add(lanes, found, false)
	inLanes(lanes, func(i int, l *lane) (err error) {
		found[i] = nil
		if backdater, ok := l.Provider.(Backdater); ok {
			if since := r.behind(l); len(since) > 0 {
				found[i], err = backdater.SubscriptionsSince(ctx, since)
			}
		}
		return err
	})
	r.add(lanes, found, false)
	r.checkLinkRate(g, lanes, cases)

	// With an explicit window the listing's end says nothing of how fresh a look-up is.
	oldest := g.now
	if g.resumes() {
		oldest = slices.MinFunc(append(reached, g.now), time.Time.Compare)
	}
	progress.Watched = nil
	for _, id := range slices.Sorted(maps.Keys(r.open)) {
		about := r.open[id]
		a := g.assessRenewal(about, cases[id], oldest)
		if l := failedLane(lanes, about.provider()); l != nil {
			a = g.assessSubject(about, verdict{Unchecked, "", []string{l.Name + ": could not be read"}}, cases[id], nil)
			a.blind = true
		} else if provider := about.provider(); about.sub == nil && a.kind == AccessNotPaid && !slices.ContainsFunc(lanes, func(l *lane) bool { return l.mayBe(provider) }) {
			a = g.assessSubject(about, verdict{Unchecked, "", []string{"no configured provider shows its subscriptions"}}, cases[id], nil)
		}
		switch settled := a.standing == Matched || a.standing == Excluded; {
		case settled && about.access != nil:
			agreed = binary.LittleEndian.AppendUint64(agreed, g.accessPrint(about.access))
		case !settled && about.access == nil:
			progress.Watched = append(progress.Watched, id)
		}
		if about.access != nil || about.sub != nil || len(a.cases) > 0 || a.blind {
			g.keep(a, &g.topics.subscriptions)
		}
	}
	progress.Agreed, progress.Roll = agreed, roll
}

// keep counts an assessment, and holds on to it only if there is more to say.
func (g *gathering) keep(a assessment, checked *int) {
	if a.standing != Excluded {
		*checked++
	}
	if a.standing == Matched && len(a.cases) == 0 && g.only == nil {
		g.topics.agreed++
	} else {
		g.topics.assessments = append(g.topics.assessments, a)
	}
}

// accessPrint includes the grace, since another grace may judge the row differently.
func (e *Engine) accessPrint(a *Access) uint64 {
	var buffer [128]byte
	return xxhash.Sum64(packer(buffer[:0]).text(a.ID).number(seconds(a.Until)).number(uint64(a.Status)).text(a.Provider).text(a.Invalid).
		number(uint64(bit(a.Excluded, 1))).number(uint64(e.AccessGrace)))
}

// renewals are the subscriptions that one run judges.
type renewals struct {
	accesses map[string]*Access
	open     map[string]*renewal
}

func (r *renewals) want(id string) *renewal {
	if r.open[id] == nil {
		r.open[id] = &renewal{key: id, access: r.accesses[id]}
	}
	return r.open[id]
}

// add takes the providers' answers: all of them, or those that are wanted.
func (r *renewals) add(lanes []*lane, found [][]Subscription, all bool) {
	for i, l := range lanes {
		for n := range found[i] {
			sub := &found[i][n]
			if row := r.accesses[sub.ID]; l.failure == nil && (all || r.open[sub.ID] != nil) && (row == nil || l.mayBe(row.Provider)) {
				sub.Provider = l.Name
				r.want(sub.ID).sub = sub
			}
		}
	}
}

// selectUnsure adds what no listing returned and must be judged all the same. It returns the prints of the other rows.
func (r *renewals) selectUnsure(g *gathering, cases map[string][]*Case) (agreed []byte) {
	progress := &g.progress.Subscriptions
	if g.only != nil {
		for _, id := range g.only {
			r.want(id)
		}
		return nil
	}
	for _, id := range progress.Watched {
		r.want(id)
	}
	for id, open := range cases {
		// The listing would have shown a change, so the daily sweep is soon enough to ask again.
		if about := r.want(id); about.sub == nil && about.access != nil && g.trustEvidence {
			if before, err := open[0].Sides(); err == nil && before.Access != nil && before.Access.Until.Equal(about.access.Until) &&
				(before.Subscription == nil || g.view(before.Subscription.Provider) != nil) {
				about.sub = before.Subscription
				// But no case ends on its evidence, which lacks any change that was listed too early to be judged.
				if v, _ := g.judgeRenewal(about, open, g.now); v.standing != Mismatched || v.kind != open[0].Kind {
					about.sub = nil
				}
			}
		}
	}
	known := digestSet(progress.Agreed)
	for id, row := range r.accesses {
		switch fingerprint := g.accessPrint(row); {
		case r.open[id] != nil || g.longEnded(row):
		case known[fingerprint]:
			agreed = binary.LittleEndian.AppendUint64(agreed, fingerprint)
		default:
			r.want(id)
		}
	}
	return agreed
}

// checkLinkRate fails the providers when they know hardly any running subscription, as with a test key.
func (r *renewals) checkLinkRate(g *gathering, lanes []*lane, cases map[string][]*Case) {
	if g.MinLinkedPercent == 0 || failedLane(lanes, "") != nil {
		return
	}
	for _, l := range lanes {
		linked, unlinked := 0, 0
		for id, row := range r.accesses {
			switch about := r.open[id]; {
			case !row.Until.After(g.now) || !l.mayBe(row.Provider) || row.Excluded || row.Status == Ignored:
			case about == nil || about.sub != nil:
				linked++
			case cases[id] == nil:
				unlinked++
			}
		}
		if g.tooFewLink(linked, unlinked) {
			l.failure = fmt.Errorf("only %d of %d subscriptions with access are known, so none was judged; check that the key is a live key "+
				"of the right account and that subscription_id is the provider's id, or lower min_linked_percent", linked, linked+unlinked)
		}
	}
}

// unknown are the ids to ask a provider for.
func (r *renewals) unknown(l *lane) (ids []string) {
	for id, about := range r.open {
		if row := about.access; about.sub == nil && (row == nil || l.mayBe(row.Provider) && !row.Excluded && row.Status != Ignored) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// behind has the end of access of a provider's subscriptions whose missed renewals may be more than were read.
func (r *renewals) behind(l *lane) map[string]time.Time {
	since := map[string]time.Time{}
	for id, about := range r.open {
		if periods := about.unapplied(); len(periods) > 0 && about.provider() == l.Name && about.gapBefore(periods[0]) {
			since[id] = about.until()
		}
	}
	return since
}

// rereadRenewals reads the fixes' subscriptions afresh and assesses each.
func (r *repairer) rereadRenewals(fixes []*fix) []assessment {
	g := &gathering{survey: r.newSurvey()}
	var cases []*Case
	for _, f := range fixes {
		g.only = append(g.only, f.OrderID())
		cases = append(cases, f.Case)
	}
	g.checkSubscriptions(r.ctx, casesByID(cases, SubscriptionTopic))
	r.adoptFailures(g.survey)
	fresh := make([]assessment, len(fixes))
	for i, f := range fixes {
		fresh[i].blind = true
		if at := slices.IndexFunc(g.topics.assessments, func(a assessment) bool { return a.subject.id() == f.OrderID() }); at >= 0 {
			fresh[i] = g.topics.assessments[at]
		}
	}
	return fresh
}

// extended asks only the shop whose access has moved.
func (r *repairer) extended(fixes []*fix) []*fix {
	var ids []string
	for _, f := range fixes {
		ids = append(ids, f.OrderID())
	}
	rows, err := r.Subscribers.Accesses(r.ctx, ids)
	if err != nil {
		r.Log.Warn("could not read the subscriptions to verify fixes", "error", r.Redact(err.Error()))
	}
	until := map[string]time.Time{}
	for _, row := range rows {
		until[row.ID] = later(until[row.ID], row.Until)
	}
	return slices.DeleteFunc(slices.Clone(fixes), func(f *fix) bool { return !until[f.OrderID()].After(f.renewal.until()) })
}
