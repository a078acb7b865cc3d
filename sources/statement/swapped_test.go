package statement

import (
	"fmt"
	"strings"
	"testing"

	"payrecon/reconcile"
)

func TestSwappedDatesAreRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		dates, config string
		refused       bool
	}{
		"rewritten in another form":     {dates: "2026-03-11 25/11/2026", refused: true},
		"rewritten in the same form":    {dates: "11/3/2026 11/4/2026 11/11/2026 25/11/2026", refused: true},
		"a file with the month first":   {dates: "2026-03-11 11/25/2026", refused: true},
		"reaching into the next month":  {dates: "2026-03-11 25/11/2026 2026-02-12", refused: true},
		"a file that is right":          {dates: "03/11/2026 04/11/2026 25/11/2026 02/12/2026"},
		"one early row that would fit":  {dates: "11/03/2026 25/11/2026"},
		"another row speaks against it": {dates: "11/03/2026 11/04/2026 02/05/2026 25/11/2026"},
		"no date begins with its day":   {dates: "2026-03-11 2026-04-11 2026-11-25"},
		"the settings vouch for them":   {dates: "11/03/2026 11/04/2026 25/11/2026", config: "date_order: day_first"},
	} {
		content := head
		for i, date := range strings.Fields(c.dates) {
			content += fmt.Sprintf("p%d,%[1]d,succeeded,5,EUR,%s 10:00\n", i, date)
		}
		november := reconcile.Window{From: at("2026-11-01 00:00"), To: at("2026-12-01 00:00")}
		p := open(t, filesOf("a", content), c.config)
		_, closeErr := p.Balance(t.Context(), reconcile.BalanceRequest{Month: november})
		_, runErr := p.List(t.Context(), reconcile.ListRequest{Window: november, Resume: true})
		_, lookupErr := p.Lookup(t.Context(), []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: []string{"p0"}}}})
		for reader, err := range map[string]error{"a close": closeErr, "a run": runErr, "a look-up": lookupErr} {
			if refused := err != nil; refused != c.refused || refused && !strings.Contains(err.Error(), "day and month swapped") {
				t.Errorf("%s, in %s: got %v", name, reader, err)
			}
		}
	}
}
