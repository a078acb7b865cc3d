package paypal

import (
	"encoding/json"
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestACaptureSaysMoreThanItsDisputes(t *testing.T) {
	now, amount := time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC), money{Value: "10.00", Code: "EUR"}
	open := dispute{Status: "UNDER_REVIEW", Amount: amount, Updated: instant{now}}
	won := dispute{Status: "RESOLVED", Amount: amount, Updated: instant{now.Add(-day)}}
	won.Outcome.Code = "RESOLVED_SELLER_FAVOUR"
	for name, c := range map[string]struct {
		status, reason string
		disputes       []dispute
		want           reconcile.Status
		unknownAmount  bool
	}{
		"held for a dispute that is not listed": {"PENDING", "CHARGEBACK", nil, reconcile.Disputed, false},
		"held with no reason given":             {"PENDING", "", []dispute{open}, reconcile.Disputed, false},
		"waiting for the bank":                  {"PENDING", "ECHECK", nil, reconcile.Pending, false},
		"a hold that reads as a refund":         {"PARTIALLY_REFUNDED", "", []dispute{open}, reconcile.Disputed, false},
		"a refund that a win does not explain":  {"PARTIALLY_REFUNDED", "", []dispute{won}, reconcile.Succeeded, true},
	} {
		capture := resource{Status: c.status, Amount: amount}
		capture.Details.Reason = c.reason
		d := new(Provider).draftOf(&capture, captureStatuses)
		d.countHeldAsCaptured(c.disputes)
		d.finish(nil, c.disputes, now.Add(-searchLag))
		if d.Status != c.want || d.Fragment != c.unknownAmount {
			t.Errorf("%s: got %+v", name, d.Payment)
		}
	}
}

func TestAPaymentThatIsPendingForARiskReviewIsInReview(t *testing.T) {
	for reply, want := range map[string]bool{
		`{"status":"PENDING","status_details":{"reason":"PENDING_REVIEW"}}`: true,
		`{"state":"pending","reason_code":"PAYMENT_REVIEW"}`:                true,
		`{"status":"PENDING","status_details":{"reason":"ECHECK"}}`:         false,
		`{"state":"completed","reason_code":"PAYMENT_REVIEW"}`:              false,
	} {
		var r resource
		if err := json.Unmarshal([]byte(reply), &r); err != nil {
			t.Fatal(err)
		}
		if got := new(Provider).draftOf(&r, captureStatuses).InReview; got != want {
			t.Errorf("%s: InReview is %v", reply, got)
		}
	}
}
