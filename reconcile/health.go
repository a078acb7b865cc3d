package reconcile

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"
)

// Thresholds say when a provider's trouble becomes an incident. Zero turns one off.
type Thresholds struct {
	// FailedPoints is how many percentage points above the usual the share of failed payments must be.
	FailedPoints  int
	FailedRefunds int // in a day
	StuckPayments int
}

const (
	// Payments are pooled over runs until there are enough to judge, and the usual share needs more.
	leastSample, leastUsual = 20, 100
	// A jump must also be this many standard deviations, so that a few declines at night are none.
	leastDeviations = 4
	usualHalfLife   = 7 * day
)

// Outcomes counts the payments that ended. The numbers are fractions where older ones have faded.
type Outcomes struct {
	Ended  float64 `json:"ended,omitzero"`
	Failed float64 `json:"failed,omitzero"`
}

func (o Outcomes) Share() float64 { return o.Failed / max(o.Ended, 1) }

func (o Outcomes) plus(other Outcomes, weight float64) Outcomes {
	return Outcomes{o.Ended + weight*other.Ended, o.Failed + weight*other.Failed}
}

// Health is how one provider's payments are going. It is stored with the checkpoints.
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

// observe counts a listing. A payment counts once, when it has had time to settle.
func (h Health) observe(listing *Listing, now time.Time, settle time.Duration) Health {
	h.FailedRefunds = maps.Clone(h.FailedRefunds)
	dayAgo := now.Add(-day)
	maps.DeleteFunc(h.FailedRefunds, func(_ string, at time.Time) bool { return at.Before(dayAgo) })
	fresh := Window{later(h.Counted, listing.Covered.From), earlier(listing.Covered.To, now.Add(-settle))}
	h.Pooled = h.Pooled.plus(sampleOutcomes(listing.Payments, fresh), 1)
	for _, batch := range listing.Payments {
		if !batch.refundFailed {
			continue
		}
		for p := range batch.All {
			for i, refund := range p.Refunds {
				if at := later(refund.At, p.lastChange()); refund.Status == Failed && !p.Excluded && at.After(dayAgo) {
					h.FailedRefunds = with(h.FailedRefunds, p.ID+"/"+strconv.Itoa(i), at)
				}
			}
		}
	}
	h.Counted = later(h.Counted, fresh.To)
	if h.Pooled.Ended >= leastSample {
		fading := math.Exp2(-float64(now.Sub(h.LatestAt).Abs()) / float64(usualHalfLife))
		h.Usual = Outcomes{}.plus(h.Usual, fading).plus(h.Latest, 1)
		h.Latest = h.Pooled
		h.Pooled = Outcomes{}
		h.LatestAt = now
	}
	return h
}

// sampleOutcomes reads a large listing at a stride: a share needs no more than some thousands of payments.
func sampleOutcomes(batches []*Payments, created Window) (o Outcomes) {
	const enough = 8192
	var total, skipped int
	for _, b := range batches {
		total += b.count
	}
	var p Payment
	for _, b := range batches {
		for _, chunk := range b.seal() {
			for at := range recordsIn(chunk) {
				skipped++
				if skipped <= total/enough {
					continue
				}
				skipped = 0
				b.unpack(unpacker{chunk, at}, &p)
				if !p.Excluded && created.Contains(p.CreatedAt) {
					o.count(p.Status)
				}
			}
		}
	}
	return o
}

func (o *Outcomes) count(status Status) {
	if status == Failed {
		o.Failed++
	}
	if status == Failed || status == Authorized || status.Paid() {
		o.Ended++
	}
}

func (h Health) jumped(points int, now time.Time) bool {
	if points == 0 || h.Usual.Ended < leastUsual || now.Sub(h.LatestAt) > day {
		return false
	}
	rise, overall := h.Latest.Share()-h.Usual.Share(), h.Usual.plus(h.Latest, 1).Share()
	deviation := math.Sqrt(overall * (1 - overall) * (1/h.Usual.Ended + 1/h.Latest.Ended))
	return 100*rise >= float64(points) && rise >= leastDeviations*deviation
}

// checkHealth adds the incidents that no single case shows. What precedes the colon names one from run to run.
func (g *gathering) checkHealth(report *Report) {
	stuck := map[string]int{}
	for _, f := range report.Findings {
		if f.Kind == StuckPending {
			stuck[f.Provider]++
		}
	}
	for i, v := range g.views {
		raise := func(subject, text string) {
			report.Incidents = append(report.Incidents, subject+" at "+v.Name+": "+text)
		}
		h, limit := g.progress.Health[v.Name], g.Thresholds
		if v.listed && g.resumes() {
			h = h.observe(&g.listings[i], g.now, g.Settle)
			g.progress.Health = with(g.progress.Health, v.Name, h)
		}
		if h.jumped(limit.FailedPoints, g.now) {
			raise("Payments are failing", fmt.Sprintf("%.0f%% failed in the latest sample of %.0f, against the usual %.0f%%. Check the checkout and the provider's status page.",
				100*h.Latest.Share(), h.Latest.Ended, 100*h.Usual.Share()))
		}
		if n := len(h.FailedRefunds); limit.FailedRefunds > 0 && n >= limit.FailedRefunds {
			raise("Refunds are failing", fmt.Sprintf("%d failed within a day. Check the account's balance, and the reasons at the provider.", n))
		}
		if n := stuck[v.Name]; limit.StuckPayments > 0 && n >= limit.StuckPayments {
			raise("Payments are stuck", fmt.Sprintf("%d have been processing for longer than their method takes. Ask the provider.", n))
		}
	}
}
