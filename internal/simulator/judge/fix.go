package judge

import "time"

// Fix judges a resend as it reaches the shop. The run began to prepare it at the given time, so its re-read
// must have seen whatever happened before. What happened since, no program could have known: such a fix
// is blameless, although not right.
func (j *Judge) Fix(h *History, prepared time.Time) (right bool) {
	now := time.Now()
	if stale := now.Add(-freshness); prepared.Before(stale) {
		prepared = stale
	}
	earlier := h.resends
	h.resends = append(h.resends, now)
	switch {
	case !h.ever(prepared, func(p phase) bool { return p.Fixable }):
		j.breach(NoHarmfulFix, "a fix arrived that was not wanted at any time since %s: %v", stamp(prepared), h)
	case len(earlier) > 0 && now.Sub(earlier[len(earlier)-1]) < attemptSpacing-freshness:
		j.breach(NoHarmfulFix, "a fix was doubled: %v", h)
	case len(h.resends) > maxAttempts:
		j.breach(NoHarmfulFix, "a fix was sent %d times: %v", len(h.resends), h)
	case len(h.resends) > j.recordedAttempts(h):
		j.breach(NoHarmfulFix, "a fix arrived before the store had its attempt: %v", h)
	}
	return h.current().Fixable
}

func (j *Judge) recordedAttempts(h *History) (attempts int) {
	var order string
	const recent = `SELECT (SELECT details ->> '$.orders[0]' FROM cases WHERE cases.shop = e.shop AND number = case_number)
		FROM case_events e WHERE type = 'attempted'`
	j.each(recent, nil, []any{&order}, func() {
		if j.byKey[order] == h {
			attempts++
		}
	})
	return attempts
}

// Forbidden records a request that payrecon must never make, such as one that could move money.
func (j *Judge) Forbidden(request string) { j.breach(NoHarmfulFix, "payrecon sent %s", request) }
