// Package health notices the trouble at a provider that no single case shows: many failing payments or refunds.
package health

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

const (
	// Payments are pooled over runs until there are enough to judge, and the usual share needs more.
	leastSample, leastUsual = 20, 100
	// A jump must also be this many standard deviations, so that a few declines at night are none.
	leastDeviations = 4
	usualHalfLife   = 7 * times.Day
)

func add(a, b reconcile.Outcomes, weight float64) reconcile.Outcomes {
	return reconcile.Outcomes{Ended: a.Ended + weight*b.Ended, Failed: a.Failed + weight*b.Failed}
}

// Observe counts a listing. A payment counts once, when it has had time to settle.
func Observe(h reconcile.Health, listing *reconcile.Listing, now time.Time, settle time.Duration) reconcile.Health {
	h.FailedRefunds = failedRefunds(h.FailedRefunds, listing.Payments, now.Add(-times.Day))
	fresh := reconcile.Window{From: times.Later(h.Counted, listing.Covered.From), To: times.Earlier(listing.Covered.To, now.Add(-settle))}
	h.Pooled = add(h.Pooled, sample(listing.Payments, fresh), 1)
	h.Counted = times.Later(h.Counted, fresh.To)
	if h.Pooled.Ended >= leastSample {
		fading := math.Exp2(-float64(now.Sub(h.LatestAt).Abs()) / float64(usualHalfLife))
		h.Usual = add(h.Latest, h.Usual, fading)
		h.Latest = h.Pooled
		h.LatestAt = now
		h.Pooled = reconcile.Outcomes{}
	}
	return h
}

func failedRefunds(before map[string]time.Time, batches []*reconcile.Payments, since time.Time) map[string]time.Time {
	failed := map[string]time.Time{}
	maps.Copy(failed, before)
	maps.DeleteFunc(failed, func(_ string, at time.Time) bool { return at.Before(since) })
	for _, batch := range batches {
		if !batch.HasFailedRefund() {
			continue
		}
		for p := range batch.All {
			for i, refund := range p.Refunds {
				if at := times.Later(refund.At, p.LastChange()); refund.Status == reconcile.Failed && !p.Excluded && at.After(since) {
					failed[p.ID+"/"+strconv.Itoa(i)] = at
				}
			}
		}
	}
	return failed
}

// sample reads a large listing at a stride: a share needs no more than some thousands of payments.
func sample(batches []*reconcile.Payments, created reconcile.Window) (o reconcile.Outcomes) {
	const enough = 8192
	var total, skipped int
	for _, b := range batches {
		total += b.Len()
	}
	var p reconcile.Payment
	for _, b := range batches {
		for _, chunk := range b.Chunks() {
			for offset := range chunk.Offsets {
				skipped++
				if skipped <= total/enough {
					continue
				}
				skipped = 0
				b.Read(chunk.At(offset), &p)
				if !p.Excluded && created.Contains(p.CreatedAt) {
					o = add(o, outcomeOf(p.Status), 1)
				}
			}
		}
	}
	return o
}

func outcomeOf(status reconcile.Status) reconcile.Outcomes {
	switch {
	case status == reconcile.Failed:
		return reconcile.Outcomes{Ended: 1, Failed: 1}
	case status == reconcile.Authorized || status.Paid():
		return reconcile.Outcomes{Ended: 1}
	}
	return reconcile.Outcomes{}
}

func jumped(h reconcile.Health, points int, now time.Time) bool {
	if points == 0 || h.Usual.Ended < leastUsual || now.Sub(h.LatestAt) > times.Day {
		return false
	}
	rise := h.Latest.Share() - h.Usual.Share()
	overall := add(h.Usual, h.Latest, 1).Share()
	deviation := math.Sqrt(overall * (1 - overall) * (1/h.Usual.Ended + 1/h.Latest.Ended))
	return 100*rise >= float64(points) && rise >= leastDeviations*deviation
}

// Incidents are a provider's. stuck counts its open stuck_pending cases.
func Incidents(provider string, h reconcile.Health, stuck int, limits reconcile.Thresholds, now time.Time) (incidents []reconcile.Incident) {
	raise := func(subject, text string) {
		incidents = append(incidents, reconcile.Incident{Subject: subject + " at " + provider, Text: text})
	}
	if jumped(h, limits.FailedPoints, now) {
		raise("Payments are failing", fmt.Sprintf(
			"%.0f%% failed in the latest sample of %.0f, against the usual %.0f%%. Check the checkout and the provider's status page.",
			100*h.Latest.Share(), h.Latest.Ended, 100*h.Usual.Share()))
	}
	if n := len(h.FailedRefunds); limits.FailedRefunds > 0 && n >= limits.FailedRefunds {
		raise("Refunds are failing", fmt.Sprintf("%d failed within a day. Check the account's balance, and the reasons at the provider.", n))
	}
	if limits.StuckPayments > 0 && stuck >= limits.StuckPayments {
		raise("Payments are stuck", fmt.Sprintf("%d have been processing for longer than their method takes. Ask the provider.", stuck))
	}
	return incidents
}
