package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/report"
	sample "payrecon/internal/report/reporttest"
	"payrecon/reconcile"
)

func inquiry() *reconcile.Inquiry {
	at := func(minute int) time.Time { return sample.Now.Add(time.Duration(minute-600) * time.Minute) }
	price := sample.Cents(4990)
	finding := sample.Finding(1042, reconcile.MissedCompletion, reconcile.High, "engineering")
	finding.Action, finding.Outcome = reconcile.AutoFix, reconcile.Sent
	return &reconcile.Inquiry{
		Report: reconcile.Report{Findings: []*reconcile.Finding{finding}, Counts: reconcile.Counts{Orders: 1, Payments: 2, Mismatched: 1}},
		Key:    "1042", Found: true,
		Groups: []reconcile.Dossier{{
			Standing: reconcile.Mismatched, Finding: finding, Held: reconcile.Sums{{Currency: "EUR", Amount: price}},
			Sides: reconcile.Sides{Orders: []reconcile.Order{{ID: "1042", Status: reconcile.Pending, RawStatus: "awaiting_payment", Currency: "EUR", Amount: price, CreatedAt: at(0)}},
				Payments: []reconcile.Payment{
					{Provider: "stripe", ID: "pi_1042", OrderRef: "1042", Method: "card", Status: reconcile.Succeeded, Currency: "EUR", Amount: price, Captured: price, CreatedAt: at(3)},
					{Provider: "stripe", ID: "pi_1041", OrderRef: "1042", Method: "card", Status: reconcile.Failed, Currency: "EUR", Amount: price, CreatedAt: at(1)},
				}},
			Timeline: []reconcile.Moment{
				{At: at(0), Source: "shop", What: "order created"},
				{At: at(1), Source: "stripe", What: "pi_1041 declined"},
				{At: at(3), Source: "stripe", What: "pi_1042 collected EUR 49.90"},
				{At: at(500), Source: "payrecon", What: "resent payment_intent.succeeded"},
			},
			Charged: reconcile.Yes, SafeToShip: reconcile.Yes, Teams: finding.Teams, NextStep: finding.NextStep,
			Summary: "The customer paid in full, but the shop has not noticed.",
		}},
	}
}

func TestInquiryGolden(t *testing.T) {
	sample.Golden(t, "inquiry.txt", render(t, report.InquiryText, inquiry()))
	document := render(t, report.InquiryJSON, inquiry())
	if !json.Valid([]byte(document)) {
		t.Error("not JSON")
	}
	sample.Golden(t, "inquiry.json", document)
}

func TestCouldNotCheckIsNotNoPayment(t *testing.T) {
	unpaid := func(change func(*reconcile.Inquiry)) *reconcile.Inquiry {
		q := inquiry()
		q.Groups[0].Payments = nil
		change(q)
		return q
	}
	outage := sample.Incomplete().Problems
	for name, c := range map[string]struct {
		q         *reconcile.Inquiry
		says, not string
	}{
		"no payment":    {unpaid(func(*reconcile.Inquiry) {}), "  no payment\n", "could not check"},
		"provider down": {unpaid(func(q *reconcile.Inquiry) { q.Problems = outage }), "  could not check\n", "  no payment"},
		"inconclusive": {unpaid(func(q *reconcile.Inquiry) {
			q.Counts.Unchecked, q.Groups[0].Standing = 1, reconcile.Unchecked
		}), "  could not check\n", "  no payment"},
		"unknown key":         {&reconcile.Inquiry{Key: "7"}, "Not found", "could not check"},
		"unknown key, outage": {&reconcile.Inquiry{Key: "7", Report: reconcile.Report{Problems: outage}}, "could not check", "Not found"},
	} {
		if got := render(t, report.InquiryText, c.q); !strings.Contains(got, c.says) || strings.Contains(got, c.not) {
			t.Errorf("%s:\n%s", name, got)
		}
		if got := render(t, report.InquiryJSON, c.q); strings.Contains(got, `"checked": true`) != (c.not == "could not check") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestInquiryTextStaysText(t *testing.T) {
	q := inquiry()
	d := &q.Groups[0]
	q.Key, d.Summary, d.Orders[0].ID, d.Payments[0].RawStatus, d.Timeline[0].What = invisible, invisible, invisible, invisible, invisible
	assertVisible(t, render(t, report.InquiryText, q))
	assertVisible(t, render(t, report.InquiryJSON, q))
}

func TestInquirySaysHowManyPaymentsAreNotShown(t *testing.T) {
	q := inquiry()
	q.Groups[0].Payments = slices.Repeat(q.Groups[0].Payments, 20)
	if got := render(t, report.InquiryText, q); !strings.Contains(got, "30 more payments") {
		t.Error(got)
	}
}
