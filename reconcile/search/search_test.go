package search

import (
	"strings"
	"testing"
	"time"
)

func TestWhatSupportTypes(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	const that = " within a day of 29 Dec 2026"
	for typed, want := range map[string]string{
		"1002": "id 1002", "#1002": "id 1002", "order 1002": "id 1002", "Order no. #1002.": "id 1002", "\u200e“pi_3Nx7”\n": "id pi_3Nx7",
		"order-1002": "id order-1002", "NO1002": "id NO1002", "SO 101159": "id SO 101159",

		"14.90 29.12.2026": "14.90" + that, "14.90 29 Dec 2026": "14.90" + that, "2026-12-29 14,90": "14.90" + that,
		"€14.90 on December 29th, 2026": "EUR 14.90" + that, "29/12/26 -14,90 pln": "PLN 14.90" + that, "12/29/2026 USD14.90": "USD 14.90" + that,
		"29 dec 14.90": "14.90" + that, "Dec 29 15": "15.00" + that, "1\u00a0234,50 zł 29-Dec-2026": "PLN 1234.50" + that,
		"1,234.50 29.12.2026": "1234.50" + that, "1.200 29.12.2026": "1.20 or 1200.00" + that,
		"5 03/04/2026": "5.00 within a day of 3 Apr 2026 or 4 Mar 2026", "5 yesterday": "5.00 within a day of 3 Jan 2027",

		"Ann <Ann@shop.example>": "email Ann@shop.example", "Zoë O'Neil": "name Zoë O'Neil",

		"14.90": "unclear", "29.12.2026": "unclear", "14.90 31.02.2026": "unclear", "14.90 15.90 2026-12-29": "unclear",
		"14.90 euros 29.12.2026": "unclear", "1002 1003": "unclear", "C-12": "unclear", "#": "unclear", " ": "unclear",
		strings.Repeat("1", MaxLength+1): "unclear",
	} {
		var got string
		switch q := Parse(typed, now); {
		case q.Charge != nil:
			got = q.Charge.String()
		case q.Buyer.Email != "":
			got = "email " + q.Buyer.Email
		case q.ID != "" && (q.Unclear == "" || strings.Contains(q.ID, " ")):
			got = "id " + q.ID
		case q.Unclear != "":
			got = "unclear"
		default:
			got = "name " + q.Buyer.Name
		}
		if got != want {
			t.Errorf("%q is read as %q, want %q", typed, got, want)
		}
	}
}
