package alerts

import (
	"encoding/json"
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestManyChangesGoInBatchesAndNoneIsLost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ changes, waiting, singles, batches int }{
		{3, 0, 3, 0}, {3, 5000, 3, 0}, {100, 950, 50, 1}, {3500, 0, 1000, 3}, {2020, 1000, 20, 2},
	} {
		changes := make([]reconcile.CaseChange, c.changes)
		for i := range changes {
			f := reconcile.Finding{Case: reconcile.CaseID(int64(i)), Currency: "EUR", AtRisk: reconcile.MinorUnits(int64(i), 2)}
			changes[i] = reconcile.CaseChange{Case: &reconcile.Case{Finding: f}, State: reconcile.CaseOpen}
		}
		bodies, err := (&EventHook{now: time.Now}).Compose(changes, c.waiting)
		if err != nil {
			t.Fatal(err)
		}
		types, told := map[string]int{}, map[string]string{}
		for _, body := range bodies {
			var event struct {
				Type string
				Data struct {
					Case  string
					Cases []struct{ Case string }
				}
			}
			if err := json.Unmarshal(body, &event); err != nil {
				t.Fatal(err)
			}
			types[event.Type]++
			for _, entry := range event.Data.Cases {
				told[entry.Case] = event.Type
			}
			if event.Data.Case != "" {
				told[event.Data.Case] = event.Type
			}
		}
		worst := told[changes[c.changes-1].Case.Case]
		if types["case.opened"] != c.singles || types["case.batch"] != c.batches || len(told) != c.changes || worst != "case.opened" {
			t.Errorf("%+v: the events are %v, naming %d cases, the worst in a %s", c, types, len(told), worst)
		}
	}
}
