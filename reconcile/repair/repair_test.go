package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/recordtest"
)

// shop stands in for the provider, its fixer and the checker. Its orders are all missed completions.
type shop struct {
	reconcile.Provider
	check.Checker
	fromFiles bool
	applies   bool
	// reread edits what reading an order again finds.
	reread func(*check.Assessment)

	mu    sync.Mutex
	steps []string
}

func (s *shop) note(step string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = append(s.steps, step)
}

func (s *shop) paid(id string) bool { return s.applies && slices.Contains(s.steps, "send "+id) }

func (s *shop) Abilities() reconcile.Abilities { return reconcile.Abilities{FromFiles: s.fromFiles} }
func (*shop) Topic() reconcile.Topic           { return reconcile.OrderTopic }

func (s *shop) Prepare(_ context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	return reconcile.Delivery{Send: func(context.Context, string) error {
		s.note("send " + fix.Orders[0].ID)
		return nil
	}}, nil
}

func (s *shop) Check(_ context.Context, _ check.Scope, open []*reconcile.Case) (result check.Result, err error) {
	for _, c := range open {
		s.note("read " + c.OrderID())
		a := *missed(c.OrderID()).Assessment
		a.Cases = []*reconcile.Case{c}
		if s.paid(c.OrderID()) {
			a.Standing, a.Applied = reconcile.Matched, true
		}
		if s.reread != nil {
			s.reread(&a)
		}
		result.Assessments = append(result.Assessments, a)
	}
	return result, nil
}

func (s *shop) Applied(_ context.Context, completions []check.Completion) (applied []bool, err error) {
	for _, c := range completions {
		applied = append(applied, s.paid(c.Order.Orders[0].ID))
	}
	return applied, nil
}

func (s *shop) accounts() []reconcile.Account {
	return []reconcile.Account{{Name: "stripe", Provider: s, Fixer: s}}
}

func missed(id string) cases.Mismatch {
	c := &reconcile.Case{State: reconcile.CaseOpen, Finding: reconcile.Finding{
		Kind: reconcile.MissedCompletion, Provider: "stripe", Outcome: reconcile.Open, OrderIDs: []string{id}, PaymentIDs: []string{"pi_" + id},
	}}
	fix := &reconcile.Fix{Orders: []reconcile.Order{{ID: id}}, Payment: reconcile.Payment{ID: "pi_" + id}}
	a := &check.Assessment{Verdict: check.Verdict{Standing: reconcile.Mismatched, Kind: c.Kind}, Found: c, Completion: &check.Completion{Order: fix}}
	return cases.Mismatch{Assessment: a, Case: c, Decision: reconcile.Decision{Action: reconcile.AutoFix}}
}

var run = cases.Run{Number: 1, Now: recordtest.Now}

func TestWhichFixesAreDue(t *testing.T) {
	type edit = func(*cases.Mismatch)
	attempts := func(n int, hoursAgo float64) edit {
		return func(m *cases.Mismatch) {
			m.Case.Repair = reconcile.Repair{Attempts: n, LastAttempt: recordtest.In(-hoursAgo / 24), LastOutcome: reconcile.Sent}
		}
	}
	hazard := func(m *cases.Mismatch) { m.Assessment.Hazard = "the payment has a refund" }
	review := func(m *cases.Mismatch) { m.Decision.Action = reconcile.Review }
	for name, c := range map[string]struct {
		edit                edit
		fromFiles, approved bool
		want                string
	}{
		"nothing in the way":          {want: "due"},
		"the rules say review":        {edit: review, want: "review open"},
		"the same, and approved":      {edit: review, approved: true, want: "due"},
		"a hazard":                    {edit: hazard, want: "review withheld"},
		"a hazard, although approved": {edit: hazard, approved: true, want: "review withheld"},
		"known only from files":       {fromFiles: true, want: "review withheld"},
		"from files, and approved":    {fromFiles: true, approved: true, want: "due"},
		"tried half an hour ago":      {edit: attempts(1, 0.5), want: "auto_fix sent"},
		"the same, although approved": {edit: attempts(1, 0.5), approved: true, want: "auto_fix sent"},
		"tried two hours ago":         {edit: attempts(1, 2), want: "due"},
		"tried three times":           {edit: attempts(3, 2), want: "review sent"},
		"accepted":                    {edit: func(m *cases.Mismatch) { m.Case.State = reconcile.CaseAccepted }, want: "auto_fix withheld"},
		"snoozed":                     {edit: func(m *cases.Mismatch) { m.Case.SnoozedUntil = recordtest.In(1) }, want: "auto_fix withheld"},
		"a source was down":           {edit: func(m *cases.Mismatch) { m.Assessment.Blind = true }, want: "auto_fix withheld"},
	} {
		m := missed("7")
		if c.edit != nil {
			c.edit(&m)
		}
		due := Planner{Run: run, Accounts: (&shop{fromFiles: c.fromFiles}).accounts(), Approved: c.approved}.Plan([]cases.Mismatch{m})
		got := fmt.Sprint(m.Case.Action, " ", m.Case.Outcome)
		if len(due) > 0 {
			got = "due"
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

// repair returns how many of so many cases end with each outcome.
func (s *shop) repair(t *testing.T, count, most int) (map[reconcile.Outcome]int, Result) {
	var due []cases.Mismatch
	for i := range count {
		due = append(due, missed(fmt.Sprint(i)))
	}
	r := Repairer{
		Run: run, Accounts: s.accounts(), Checkers: []check.Checker{s}, MaxFixes: most,
		SaveAttempt: func(c *reconcile.Case) (bool, error) {
			s.note("store " + c.OrderID())
			return true, nil
		},
		Now: func() time.Time { return recordtest.Now }, Redact: func(text string) string { return text },
	}
	result, err := r.Repair(t.Context(), due, nil)
	if err != nil {
		t.Fatal(err)
	}
	outcomes := map[reconcile.Outcome]int{}
	for _, m := range due {
		outcomes[m.Case.Outcome]++
	}
	return outcomes, result
}

func TestAFixIsReadAgainStoredSentAndSeen(t *testing.T) {
	s := &shop{applies: true}
	outcomes, _ := s.repair(t, 1, 10)
	if steps := strings.Join(s.steps, ", "); steps != "read 0, store 0, send 0, read 0" || outcomes[reconcile.Fixed] != 1 {
		t.Errorf("%s, and then %v", steps, outcomes)
	}
}

func TestNothingIsSentUnlessTheRereadFindsTheSame(t *testing.T) {
	for name, reread := range map[string]func(*check.Assessment){
		"a source is down": func(a *check.Assessment) { a.Blind = true },
		"it is unchecked":  func(a *check.Assessment) { a.Standing = reconcile.Unchecked },
		"it is in flight":  func(a *check.Assessment) { a.Standing = reconcile.InFlight },
		"it now agrees":    func(a *check.Assessment) { a.Standing = reconcile.Matched },
		"a hazard":         func(a *check.Assessment) { a.Hazard = "a refund" },
		"another kind":     func(a *check.Assessment) { a.Completion = nil },
		"other amounts":    func(a *check.Assessment) { a.Found.Stake++ },
		"another payment":  func(a *check.Assessment) { a.Found.PaymentIDs = []string{"pi_other"} },
		"the order's gone": func(a *check.Assessment) { a.Cases = nil },
	} {
		s := &shop{reread: reread}
		s.repair(t, 1, 10)
		if !slices.Equal(s.steps, []string{"read 0"}) {
			t.Errorf("%s: %v", name, s.steps)
		}
	}
}

func TestHowManyFixesAreSent(t *testing.T) {
	for name, c := range map[string]struct {
		applies        bool
		most           int
		want, incident string
	}{
		"the shop applies them": {true, 100, "map[fixed:25]", ""},
		"the shop ignores them": {false, 100, "map[sent:3 withheld:22]", "had not taken effect"},
		"more than the limit":   {true, 12, "map[fixed:12 withheld:13]", "max_per_run"},
	} {
		outcomes, result := (&shop{applies: c.applies}).repair(t, 25, c.most)
		if fmt.Sprint(outcomes) != c.want || !strings.Contains(fmt.Sprint(result.Incidents), c.incident) || (c.incident == "") != (result.Incidents == nil) {
			t.Errorf("%s: %v, and %v", name, outcomes, result.Incidents)
		}
	}
}
