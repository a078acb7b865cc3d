package alerts_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"payrecon/alerts"
	sample "payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/reconcile"
)

func TestGolden(t *testing.T) {
	for name, r := range map[string]*reconcile.Report{"clean": sample.Clean(), "busy": sample.Busy(), "incomplete": sample.Incomplete()} {
		w := newWorld(t)
		w.settings.Mention, w.settings.Teams = "S0FINANCE", map[string]string{"support": "#support"}
		w.post(r)
		sample.Golden(t, name+".txt", w.transcript())
	}
}

func TestOnlyANewCriticalCaseMentions(t *testing.T) {
	old, newButMild, fixed := sample.Busy(), sample.Busy(), sample.Busy()
	old.Findings[2].New = false
	newButMild.Findings[2].Severity = reconcile.High
	fixed.Findings[2].Outcome = reconcile.Fixed
	for setting, mentioned := range map[string]string{"S0FINANCE": "S0FINANCE", "U0ANNA": "U0ANNA", "@here": "here"} {
		w := newWorld(t)
		w.settings.Mention, w.settings.Teams = setting, map[string]string{"support": "#support"}
		for _, r := range []*reconcile.Report{sample.Busy(), old, newButMild, fixed, sample.Clean()} {
			w.post(r)
		}
		for i, p := range w.Posts() {
			if got := p.Mentions(); i == 0 && !slices.Equal(got, []string{mentioned}) || i > 0 && len(got) > 0 {
				t.Errorf("post %d mentions %v", i, got)
			}
		}
	}
}

func TestATeamHearsOnlyOfItsOwnFindings(t *testing.T) {
	w := newWorld(t)
	w.settings.Teams = map[string]string{"support": "#front", "finance": "front", "engineering": "#payments", "legal": "#legal"}
	r := sample.Busy()
	r.Problems = sample.Incomplete().Problems
	w.post(r)
	w.expect(2, "#payments", "#front")
	text := w.Summaries()[1].Render() + string(w.Files()[1].Content)
	for what, want := range map[string]bool{"C-1041": true, "C-1007": true, "INCOMPLETE": true, "C-1043": false, "on_hold": false} {
		if strings.Contains(text, what) != want {
			t.Errorf("%s should be there: %t\n%s", what, want, text)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{
		sample.Hostile, "@here @channel <@U123> <!subteam^S1>", "` *bold* <https://evil.example|click> `",
		"https://evil.example/|a> <!here", "javascript:evil", "\x1b[2J\u202e\n", " ", "",
	} {
		w := newWorld(t)
		w.post(sample.Saying(text))
		if strings.ContainsAny(w.transcript(), "\x1b\u202e") {
			t.Errorf("%q: control characters got through", text)
		}
		for _, p := range w.Posts() {
			if got := p.Mentions(); len(got) > 0 {
				t.Errorf("%q mentions %v", text, got)
			}
			for _, b := range p.Blocks {
				if b.Text == nil || b.Text.Type != "mrkdwn" {
					continue
				}
				for i, part := range strings.Split(b.Text.Text, "`") {
					inCode := i%2 == 1
					if strings.ContainsAny(part, "<>") || !inCode && (strings.Contains(part, "evil") || strings.Contains(part, "bold")) {
						t.Errorf("%q is live in %q", text, b.Text.Text)
					}
				}
			}
		}
	}
}

func TestNoEmailAddressReachesSlack(t *testing.T) {
	for _, text := range []string{
		"anna.nowak+shop@example.com", `order "anna.nowak@example.com" differs`, "nowak-żółć@przykład.pl",
		"https://api.example/search?q=anna.nowak%40example.com", "o'nowak@example.co.uk/1042",
	} {
		w := newWorld(t)
		r := sample.Saying(text)
		w.post(r)
		if got := w.transcript(); strings.Contains(got, "nowak") || !strings.Contains(got, "[email hidden]") {
			t.Errorf("%q:\n%s", text, got)
		}
		if r.Findings[0].OrderID() != text || r.Problems[0].Error != text || r.Notes[0] != text {
			t.Error("the caller's report was changed")
		}
	}
}

func TestTheTokenIsNotStoredOrPosted(t *testing.T) {
	w := newWorld(t)
	r := sample.Incomplete()
	r.Problems[0].Error = "refused " + fakeslack.Token
	w.post(r)
	if got := w.transcript(); !strings.Contains(got, "refused [redacted]") {
		t.Error(got)
	}
}

// crowded fills every list of a report, in 170 currencies, with filler in every text that is shown.
func crowded(findings int, filler string) *reconcile.Report {
	r := sample.Many(findings)
	huge := reconcile.MinorUnits(-999999999999999, 2).Add(reconcile.MinorUnits(1, 18))
	r.Totals = nil
	for i := range 170 {
		total := reconcile.Total{Currency: reconcile.Currency(fmt.Sprintf("%03d", i)), ProviderNet: huge, Explained: map[reconcile.Cause]reconcile.Amount{}}
		for _, kind := range reconcile.Kinds[:1+i%len(reconcile.Kinds)] {
			total.Explained[reconcile.Cause(kind)] = huge
		}
		r.Totals = append(r.Totals, total)
	}
	for i, f := range r.Findings {
		f.Currency, f.AtRisk, f.Kind = r.Totals[i%170].Currency, huge.Neg(), reconcile.Kinds[i%len(reconcile.Kinds)]
		if i >= 170 {
			continue
		}
		f.OrderIDs, f.Explanation, f.NextStep, f.Link = []string{filler, filler}, filler, filler, f.Link+strings.Repeat("x", 200)
		if f.Kind == reconcile.InvalidRecord {
			f.Invalid = fmt.Sprint(i%4, filler)
		} else if i%3 == 0 {
			f.Outcome = reconcile.Fixed
		}
		r.Cleared, r.Notes, r.Incidents = append(r.Cleared, f), append(r.Notes, filler), append(r.Incidents, filler)
		r.Problems = append(r.Problems, reconcile.Problem{Source: "stripe", Error: filler})
	}
	return r
}

func TestFitsSlacksLimits(t *testing.T) {
	t.Parallel()
	for filler, findings := range map[string]int{"&<": 100_000, "x": 400, "💶": 400} {
		w := newWorld(t)
		w.settings.Mention = "here"
		r := crowded(findings, strings.Repeat(filler, 3100))
		w.post(r)
		w.expect(1, "#payments")
		if rows := bytes.Count(w.Files()[0].Content, []byte("\n")); rows != 1+len(r.Problems)+findings {
			t.Errorf("the CSV has %d rows", rows)
		}
		if summary := w.Summaries()[0].Render(); !strings.Contains(summary, "and 164 more") || !strings.Contains(summary, "more open cases") {
			t.Error(summary)
		}
	}
}

func BenchmarkCompose100kFindings(b *testing.B) {
	s, err := alerts.NewSlack(alerts.SlackSettings{Token: fakeslack.Token, Channel: "#payments", APIURL: "http://127.0.0.1/"}, sample.Zone)
	if err != nil {
		b.Fatal(err)
	}
	r := sample.Many(100_000)
	for b.Loop() {
		stored, err := s.Compose(r)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(len(stored[0])), "stored-bytes")
	}
}

func TestACaseThatCameAndWentBetweenReportsIsNamed(t *testing.T) {
	w, r := newWorld(t), sample.Clean()
	for n := range 23 {
		f := sample.Finding(5000+n, reconcile.StuckPending, reconcile.Low, "support")
		f.New = n != 21
		r.Cleared = append(r.Cleared, f)
	}
	w.post(r)
	csv := string(w.Files()[0].Content)
	if !strings.Contains(csv, "C-5020,stuck_pending,low,cleared") || !strings.Contains(csv, "C-5022,") || strings.Count(csv, "\n") != 3 {
		t.Errorf("the CSV is:\n%s", csv)
	}
}
