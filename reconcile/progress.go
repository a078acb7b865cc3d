package reconcile

import (
	"encoding/json"
	"time"

	"payrecon/reconcile/internal/times"
)

// Progress is where the last run left off. It is stored as JSON.
type Progress struct {
	Coverage Coverage                `json:"coverage"`
	Accounts map[string]KnownAccount `json:"accounts,omitempty"` // by the provider's name
	// Newcomers are the new names that no full report has told of yet, each with the start of its first listing.
	Newcomers map[string]time.Time `json:"newcomers,omitempty"`
	// SweptAt is the time of the last daily run.
	SweptAt  time.Time         `json:"swept_at,omitzero"`
	Backfill Backfill          `json:"backfill,omitzero"`
	Health   map[string]Health `json:"health,omitempty"`
	Routine  Routine           `json:"routine,omitzero"`
	// States hold what each checker keeps between runs, in a form that only it reads.
	States map[Topic]json.RawMessage `json:"states,omitempty"`
}

// Backfill is the part of a long explicit window that an unfinished run has checked.
type Backfill struct {
	Checked Window    `json:"checked"`
	At      time.Time `json:"at"`
}

// Routine is what keeps frequent runs from posting the same message again.
type Routine struct {
	Began time.Time            `json:"began,omitzero"` // the first run
	Slots map[string]SlotState `json:"slots,omitempty"`
	// Recaps are where each schedule's next full report begins. The one without a name is set by the
	// first run that posts only changes, for whichever full report follows.
	Recaps map[string]Recap `json:"recaps,omitempty"`
	// Failing sources and Incidents' subjects are those of the last report.
	Failing   []string `json:"failing,omitempty"`
	Incidents []string `json:"incidents,omitempty"`
	// Notes are digests of those in the last full, complete report that was posted.
	Notes []uint64 `json:"notes,omitempty"`
}

// SlotState has the last slot that was completed, and the last that was reported on at all.
type SlotState struct {
	Done  time.Time `json:"done,omitzero"`
	Tried time.Time `json:"tried,omitzero"`
}

// SlotsOf forgets slots that lie far ahead. A wrong clock left them, and they would stop the schedule until then.
func (r *Routine) SlotsOf(schedule string, now time.Time) SlotState {
	if state := r.Slots[schedule]; state.Tried.Sub(now) < times.Day {
		return state
	}
	return SlotState{}
}

// Recap is a run's number, with the checkpoints of orders and payments that it started from.
type Recap struct {
	Run      int64    `json:"run"`
	Coverage Coverage `json:"coverage,omitempty"`
}

// Health is how one provider's payments are going.
type Health struct {
	// Usual leads up to Latest, which is the last sample that was large enough. Pooled is the next.
	Usual    Outcomes  `json:"usual,omitzero"`
	Latest   Outcomes  `json:"latest,omitzero"`
	Pooled   Outcomes  `json:"pooled,omitzero"`
	LatestAt time.Time `json:"latest_at,omitzero"`
	// Counted is the time up to which payments were counted.
	Counted       time.Time            `json:"counted,omitzero"`
	FailedRefunds map[string]time.Time `json:"failed_refunds,omitempty"` // of the last day
}

// Outcomes counts the payments that ended. The numbers are fractions where older ones have faded.
type Outcomes struct {
	Ended  float64 `json:"ended,omitzero"`
	Failed float64 `json:"failed,omitzero"`
}

func (o Outcomes) Share() float64 { return o.Failed / max(o.Ended, 1) }

// Thresholds say when a provider's trouble becomes an incident. Zero turns one off.
type Thresholds struct {
	// FailedPoints is how many percentage points above the usual the share of failed payments must be.
	FailedPoints  int
	FailedRefunds int // in a day
	StuckPayments int
}
