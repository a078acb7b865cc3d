package check

import (
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/internal/times"
)

func TestWhatStaysUncheckedBecomesOneCaseForEachCause(t *testing.T) {
	settings := Settings{Rules: recordtest.Review{}, Horizon: 90 * times.Day}
	unchecked := func(id, provider string, days float64) Assessment {
		return Assessment{
			Verdict: Unchecked("", provider, Unseen, "no file covers it"), ID: id, Since: recordtest.In(-days),
			Differences: reconcile.Sums{{Currency: "EUR", Amount: recordtest.Cents(-1000)}},
		}
	}
	records := func() []Assessment {
		return []Assessment{unchecked("1", "till", 92), unchecked("2", "till", 91), unchecked("3", "till", 89), unchecked("4", "bank", 91)}
	}
	got := settings.Overdue(reconcile.OrderTopic, records(), nil, recordtest.Now)[4:]
	if len(got) != 2 || got[1].Found.Explanation != "2 could not be checked for more than 90 days (1 and 2): till: no file covers it. The two sides differ by EUR 20.00." {
		t.Fatalf("got %+v", got)
	}

	accepted := got[1].Found
	accepted.State = reconcile.CaseAccepted
	later := settings.Overdue(reconcile.OrderTopic, records()[:3], []*reconcile.Case{accepted, got[0].Found}, recordtest.In(2))
	if !later[0].GivenUp || !later[1].GivenUp || later[2].GivenUp {
		t.Errorf("the acceptance gave up %+v", later[:3])
	}
	if again := later[3]; again.ID != "3" || again.Found.Stake == accepted.Stake || again.Cases[0] != accepted {
		t.Errorf("the record that is overdue since gave %+v", again)
	}
	if settled := later[4]; settled.Standing != reconcile.Matched || settled.Cases[0] != got[0].Found {
		t.Errorf("the cause with nothing left gave %+v", settled)
	}
}
