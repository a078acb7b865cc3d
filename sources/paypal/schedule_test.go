package paypal

import (
	"encoding/json"
	"testing"
	"time"
)

func TestWhatAChargeBuys(t *testing.T) {
	const (
		monthly   = `{"sequence":3,"tenure_type":"REGULAR","frequency":{"interval_unit":"MONTH","interval_count":1},"pricing_scheme":{"fixed_price":{"value":"9.0"}}}`
		daily     = `{"sequence":1,"tenure_type":"REGULAR","frequency":{"interval_unit":"DAY"},"pricing_scheme":{"tiers":[{}]}}`
		freeTrial = `,{"sequence":1,"tenure_type":"TRIAL","total_cycles":1,"frequency":{"interval_unit":"WEEK","interval_count":1}}`
		paidTrial = `,{"sequence":2,"tenure_type":"TRIAL","total_cycles":2,"frequency":{"interval_unit":"DAY","interval_count":10},"pricing_scheme":{"fixed_price":{"value":"1"}}}`
		layout    = "01-02 15"
	)
	at := func(text string) time.Time {
		parsed, err := time.Parse("2006-"+layout, "2026-"+text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	for _, c := range []struct{ name, tenures, charged, until string }{
		{"a short month", monthly, "01-31 18", "02-28 18"},
		{"billed early, and back to the 31st", monthly, "02-28 10", "03-31 18"},
		{"the second retry", monthly, "03-10 10", "03-31 18"},
		{"after a pause", monthly, "04-15 10", "05-15 10"},
		{"a fee before the start", monthly, "01-20 10", "nothing"},
		{"a fee in the trial", monthly + freeTrial, "01-31 18", "nothing"},
		{"a paid trial", monthly + freeTrial + paidTrial, "02-17 10", "02-27 18"},
		{"after both trials", monthly + freeTrial + paidTrial, "02-27 10", "03-27 18"},
		{"a day", daily, "01-31 18", "02-01 18"},
	} {
		var p plan
		if err := json.Unmarshal([]byte(`{"billing_cycles":[`+c.tenures+`]}`), &p); err != nil || !p.readable() {
			t.Fatalf("%s: the plan is unreadable: %v", c.name, err)
		}
		got := "nothing"
		if paidPeriod, buysTime := p.schedule(at("01-31 18"), at("12-31 00")).billedAt(at(c.charged)); buysTime {
			got = paidPeriod.To.Format(layout)
		}
		if got != c.until {
			t.Errorf("%s: it buys until %s, want %s", c.name, got, c.until)
		}
	}
}
