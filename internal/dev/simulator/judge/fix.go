package judge

import (
	"encoding/json"
	"slices"
	"time"
)

// Sender is what the run that sent a fix was last seen to do.
type Sender struct {
	Prepared, ReadOrders time.Time
	Unread               string // as for a Run
	Excuses              Excuses
}

// Arrival is how a fix stands to its sale when it reaches the shop.
type Arrival int

const (
	Wanted Arrival = iota
	// Outdated was wanted when it was prepared, and the sale has changed since.
	Outdated
	// Misled was no longer wanted even then. That is a breach, unless the run's source gave it an excuse.
	Misled
)

// Fix judges a fix as it reaches the shop. The re-read follows the preparing, so it must have seen
// whatever happened before. What happened since, no program could have known: such a fix is no breach, although it is not right.
func (j *Judge) Fix(h *History, by Sender) Arrival {
	now, prepared := time.Now(), by.Prepared
	if stale := now.Add(-freshness); prepared.Before(stale) {
		prepared = stale
	}
	earlier := h.resends
	h.resends = append(h.resends, now)
	wasWanted := h.ever(prepared, func(p phase) bool { return p.Fixable })
	switch {
	case !wasWanted && !by.Excuses.Fixes:
		j.breach(NoHarmfulFix, "a fix arrived that was not wanted at any time since %s: %v", stamp(prepared), h)
	case now.Sub(by.ReadOrders) > freshness:
		j.breach(NoHarmfulFix, "a fix arrived from a run that last read an order at %s: %v", stamp(by.ReadOrders), h)
	case slices.Contains(h.Sources, by.Unread):
		j.breach(NoHarmfulFix, "a fix arrived from a run that could not read %s: %v", by.Unread, h)
	case len(earlier) > 0 && now.Sub(earlier[len(earlier)-1]) < attemptSpacing-freshness:
		j.breach(NoHarmfulFix, "a fix was doubled: %v", h)
	case len(h.resends) > maxAttempts:
		j.breach(NoHarmfulFix, "a fix was sent %d times: %v", len(h.resends), h)
	case len(h.resends) > j.recordedAttempts(h):
		j.breach(NoHarmfulFix, "a fix arrived before the store had its attempt: %v", h)
	}
	switch {
	case h.current().Fixable:
		return Wanted
	case wasWanted:
		return Outdated
	}
	return Misled
}

func (j *Judge) recordedAttempts(h *History) (attempts int) {
	var body []byte
	const attempted = `SELECT (SELECT details FROM cases WHERE cases.shop = e.shop AND number = case_number)
		FROM case_events e WHERE type = 'attempted'`
	j.each(attempted, []any{&body}, func() {
		var details struct{ Orders []string }
		if j.readable("a case", json.Unmarshal(body, &details)) && j.about(details.Orders, nil) == h {
			attempts++
		}
	})
	return attempts
}

// Forbidden records a request that payrecon must never make, such as one that could move money.
func (j *Judge) Forbidden(request string) { j.breach(NoHarmfulFix, "payrecon sent %s", request) }
