package main

import (
	"strings"
	"testing"
)

func TestDemoFindsWhatItPlantedAndNothingElse(t *testing.T) {
	w := newWorld(t)
	r := w.json(0, "demo")
	for i := range r.Findings {
		r.Findings[i].OrderID, _, _ = strings.Cut(r.Findings[i].OrderID, "_")
	}
	r.finds(
		"1001 not_captured -310.00 open", "1025 missed_completion 49.90 fixed", "1049 missed_completion 120.00 fixed",
		"1073 duplicate_charge 89.00 open", "1097 paid_without_payment -249.00 open", "1121 paid_after_cancel 64.50 open",
		"1145 refund_not_recorded -30.00 open", "1169 dispute 0.00 open", "1193 missed_completion 72.50 fixed", "1217 amount_mismatch -10.00 open",
		"sub renewal_not_applied 29.00 open", "sub access_not_paid -29.00 open", "po payout_not_recorded 3706.45 open", "po payout_mismatch 9.00 open",
		"TR-5003 missed_completion 134.50 open",
	).counts(271, 2, 0)
	contains(t, w.command("demo").stdout, "What Slack received", "3 fixed")
}
