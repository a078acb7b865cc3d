package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
)

// The books may date a payout this long after its provider does, so a first listing starts this much earlier.
const bankDelay = 7 * day

// payer is what one run knows of a provider's payouts.
type payer struct {
	*lane
	known   map[string]*Payout // by every id
	listing PayoutListing
}

// checkPayouts judges the listed payouts, the books' entries, and the recent payouts that earlier runs saw.
func (g *gathering) checkPayouts(ctx context.Context, cases map[string][]*Case) {
	progress := &g.progress.Payouts
	lanes := g.newLanes(progress, func(p Provider) bool { _, ok := p.(Payer); return ok })
	defer g.closeLanes(lanes, PayoutTopic, progress)
	rows, books, err := g.Books.Entries(ctx)
	if err != nil {
		g.topicFailed("payouts", err)
		return
	}
	g.cover("", PayoutTopic, books...)
	entries := map[string][]Entry{}
	for _, e := range rows {
		if IsKey(e.ID) {
			entries[e.ID] = append(entries[e.ID], e)
		}
	}
	ids := g.only
	if ids == nil {
		ids = slices.Concat(progress.Watched, slices.Collect(maps.Keys(cases)), g.entriesInScope(rows), g.options.RecallPayouts)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))

	payers := make([]payer, len(lanes))
	for i, l := range lanes {
		payers[i].lane = l
	}
	inLanes(lanes, func(i int, l *lane) (err error) {
		payers[i].known, err = recallPayouts(ctx, l.Memory, ids)
		return err
	})
	unsure := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		p := findPayout(payers, id, entries[id])
		daily := !g.trustEvidence && p != nil && (cases[p.ID] != nil || p.Breakdown == nil && g.now.Sub(p.PaidAt) < bankDelay)
		return p != nil && p.Status != Pending && !daily && g.only == nil && !g.options.sums(p.PaidAt)
	})
	inLanes(lanes, func(i int, _ *lane) error { return payers[i].read(ctx, g, unsure) })

	listed := map[string]bool{}
	for _, p := range payers {
		for _, payout := range p.listing.Payouts {
			listed[payout.ID] = true
		}
		for _, note := range p.listing.Notes {
			g.topics.notes = append(g.topics.notes, p.Name+": "+note)
		}
		// An account that shows no payouts as it is set up has said so in its notes, and no waiting would change that.
		if !p.listing.Covered.Empty() {
			g.cover(p.Name, PayoutTopic, p.listing.Covered)
		}
	}
	if g.only == nil {
		ids = slices.AppendSeq(ids, maps.Keys(listed))
	}
	progress.Watched = nil
	for _, t := range pairPayouts(ids, payers, entries) {
		a := g.assessTransfer(t, payers, books, cases[t.key])
		settled := a.standing == Matched || a.standing == Excluded
		// Files may yet fill a gap, but are unlikely to reach back before the first.
		awaited := a.standing == InFlight || a.standing == Unchecked && t.payout != nil && (len(books) == 0 || !t.paidAt().Before(books[0].From))
		// A recent payout is judged again, since its entry may yet be changed or deleted.
		if recent := g.now.Sub(t.paidAt()) < g.Horizon; a.blind || awaited || recent && (t.payout != nil || !settled) {
			progress.Watched = append(progress.Watched, t.key)
		}
		wanted := listed[t.key] || len(a.cases) > 0 || g.only != nil || t.payout != nil && g.options.sums(t.paidAt())
		if t.payout == nil && len(t.entries)+len(a.cases) == 0 && !a.blind || settled && !wanted {
			continue
		}
		g.keep(a, &g.topics.payouts)
		if t.payout != nil {
			g.topics.statements = append(g.topics.statements, *t.payout)
		}
	}
	slices.SortStableFunc(g.topics.statements, func(a, b Payout) int { return a.PaidAt.Compare(b.PaidAt) })
}

// entriesInScope are those of an explicit window, or the recent ones since payouts were first checked.
func (g *gathering) entriesInScope(rows []Entry) (ids []string) {
	scope := g.options.Window
	if progress := &g.progress.Payouts; g.resumes() {
		progress.Since = cmp.Or(progress.Since, g.windowFrom(time.Time{}).From)
		scope = Window{later(progress.Since, g.now.Add(-g.Horizon)), never}
	}
	for _, e := range rows {
		if IsKey(e.ID) && !e.Excluded && (scope.Contains(e.PaidAt) || e.PaidAt.IsZero()) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func (p *payer) read(ctx context.Context, g *gathering, ids []string) (err error) {
	request := PayoutRequest{ListRequest: p.request, IDs: ids, Itemized: func(id string) bool { return p.known[id] != nil && p.known[id].Breakdown != nil }}
	listing, fresh := !request.Window.Empty(), !g.resumes() || p.checkpoint.Since.IsZero()
	if listing && fresh {
		request.Window.From = request.Window.From.Add(-bankDelay)
	} else if !listing && len(ids) == 0 {
		return nil
	}
	read, err := p.Provider.(Payer).Payouts(ctx, request)
	if err != nil {
		return err
	}
	p.listing = read
	if listing && !read.Covered.Empty() {
		if fresh {
			p.checkpoint = Checkpoint{Since: read.Covered.From}
		}
		p.checkpoint = Checkpoint{
			Reached: g.advanced(p.checkpoint.Reached, read.Covered.To), Cursor: read.Cursor, Since: earlier(p.checkpoint.Since, read.Covered.From),
		}
	}
	// A payout that is returned again, however old, may come with less than was known of it.
	returned := make([]string, len(read.Payouts))
	for i := range returned {
		returned[i] = read.Payouts[i].ID
	}
	stored, err := recallPayouts(ctx, p.Memory, returned)
	if err != nil {
		return err
	}
	var facts []Fact
	for i := range read.Payouts {
		payout := &read.Payouts[i]
		if before := cmp.Or(p.known[payout.ID], stored[payout.ID]); before != nil && before.ID == payout.ID {
			payout.Breakdown = before.Breakdown
			payout.AltIDs = slices.Concat(payout.AltIDs, slices.DeleteFunc(before.ids(), func(id string) bool { return slices.Contains(payout.ids(), id) }))
		}
		payout.Provider = p.Name
		if payout.Items != nil {
			payout.Breakdown = sumItems(payout.Items)
		}
		facts = payout.appendFacts(facts)
		payout.Items = nil
		for _, id := range payout.ids() {
			p.known[id] = payout
		}
	}
	return p.Memory.Remember(ctx, facts)
}

func (p *Payout) ids() []string { return append([]string{p.ID}, p.AltIDs...) }

func findPayout(payers []payer, id string, entries []Entry) *Payout {
	for _, p := range payers {
		if payout := p.known[id]; payout != nil && (len(entries) == 0 || p.mayBe(entries[0].Provider)) {
			return payout
		}
	}
	return nil
}

// pairPayouts gives each payout the entries that have any of its ids.
func pairPayouts(ids []string, payers []payer, entries map[string][]Entry) (transfers []*transfer) {
	paired := map[string]bool{}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		t := &transfer{key: id, entries: entries[id], payout: findPayout(payers, id, entries[id])}
		if t.payout != nil {
			t.key, t.entries = t.payout.ID, nil
			for _, id := range slices.Compact(slices.Sorted(slices.Values(t.payout.ids()))) {
				t.entries = append(t.entries, entries[id]...)
			}
		}
		// An entry's own case ends once its payout turns up under another id.
		if t.key != id && !paired[id] {
			paired[id] = true
			transfers = append(transfers, &transfer{key: id})
		}
		if !paired[t.key] {
			paired[t.key] = true
			transfers = append(transfers, t)
		}
	}
	return transfers
}

func (g *gathering) assessTransfer(t *transfer, payers []payer, books []Window, cases []*Case) assessment {
	for _, p := range payers {
		if p.failure != nil && p.mayBe(t.provider()) {
			a := g.assessSubject(t, verdict{Unchecked, "", []string{p.Name + ": could not be read"}}, cases, nil)
			a.blind = true
			return a
		}
	}
	hadPayout := func(c *Case) bool {
		before, err := c.Sides()
		return err == nil && before.Payout != nil
	}
	if findPayout(payers, t.key, nil) == nil && slices.ContainsFunc(cases, hadPayout) {
		return g.assessSubject(t, verdict{Unchecked, "", []string{noLongerShown}}, cases, nil)
	}
	v, d := g.judgeTransfer(t, books)
	if t.payout == nil && v.kind == PayoutMismatch {
		v = *cmp.Or(g.doubtAbout(t, payers), &v)
	}
	return g.assessSubject(t, v, cases, d)
}

// doubtAbout is why an entry that no provider returned may still be a payout of one, or nil.
func (g *gathering) doubtAbout(t *transfer, payers []payer) *verdict {
	if t.entries[0].Excluded {
		return &verdict{standing: Excluded}
	}
	for _, v := range g.views {
		i := slices.IndexFunc(payers, func(p payer) bool { return p.view == v })
		switch at := t.paidAt(); {
		case !v.mayBe(t.provider()) || i >= 0 && payers[i].listing.LookedUp:
		case i < 0 && t.provider() != "":
			return &verdict{standing: Excluded}
		case t.provider() != "" && payers[i].checkpoint.Since.IsZero():
			return &verdict{Unchecked, "", []string{v.Name + ": shows no payouts as it is set up; set that up, or leave its entries out of the books' query"}}
		case i < 0 || payers[i].checkpoint.Since.IsZero():
			return &verdict{Unchecked, "", []string{v.Name + ": shows no payouts; a provider column in the books would tell whose entry it is"}}
		case at.Add(-bankDelay).Before(payers[i].checkpoint.Since):
			return &verdict{Unchecked, "", []string{v.Name + ": its payouts of that time were not read"}}
		case g.resumes() && at.Add(day).After(payers[i].checkpoint.Reached),
			!g.resumes() && earlier(at.Add(day), g.options.Window.To).After(payers[i].listing.Covered.To):
			return &verdict{InFlight, "", []string{v.Name + ": its payouts do not reach that day yet"}}
		}
	}
	return nil
}

// A payout is remembered under each of its ids, and its share of each payment under the payment's.
const payoutKey, carriedKey = "payout/", "carried/"

func (p *Payout) appendFacts(facts []Fact) []Fact {
	encoded, _ := json.Marshal(p) // these types always encode
	for _, id := range p.ids() {
		facts = append(facts, Fact{Key: payoutKey + id, Value: encoded})
	}
	nets := map[string]Amount{}
	for _, item := range p.Items {
		if item.PaymentID != "" {
			nets[item.PaymentID] = nets[item.PaymentID].Add(item.Gross).Sub(item.Fee)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(nets)) {
		facts = append(facts, Fact{carriedKey + id, p.ID, []byte(nets[id].String())})
	}
	return facts
}

func recall(ctx context.Context, memory Memory, prefix string, ids []string) ([]Fact, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = prefix + id
	}
	return memory.Recall(ctx, keys)
}

func recallPayouts(ctx context.Context, memory Memory, ids []string) (map[string]*Payout, error) {
	facts, err := recall(ctx, memory, payoutKey, ids)
	known := map[string]*Payout{}
	for _, fact := range facts {
		var p Payout
		if err := json.Unmarshal(fact.Value, &p); err != nil {
			return nil, fmt.Errorf("read the stored %s: %w", fact.Key, err)
		}
		for _, id := range p.ids() {
			known[id] = &p
		}
	}
	return known, err
}

// Carriage is the part of a payout that came from one payment, after refunds and fees.
type Carriage struct {
	PaymentID string
	Net       Amount
	Payout    Payout
}

// carriers are the payouts that earlier runs saw carry a payment's money.
func (s *survey) carriers(ctx context.Context, p *Payment) (carried []Carriage, err error) {
	if s.Books == nil {
		return nil, nil
	}
	memory := s.view(p.Provider).Memory
	facts, err := recall(ctx, memory, carriedKey, append([]string{p.ID}, p.AltIDs...))
	for _, fact := range facts {
		known, err := recallPayouts(ctx, memory, []string{fact.Name})
		if err != nil || known[fact.Name] == nil {
			return nil, err
		}
		c := Carriage{PaymentID: p.ID, Payout: *known[fact.Name]}
		if err := c.Net.UnmarshalText(fact.Value); err != nil {
			return nil, err
		}
		carried = append(carried, c)
	}
	return carried, err
}
