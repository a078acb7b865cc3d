package report_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"payrecon/internal/report"
	sample "payrecon/internal/report/reporttest"
	"payrecon/reconcile"
)

type writer[T any] func(io.Writer, T, *time.Location) error

var formats = map[string]writer[*reconcile.Report]{"txt": report.Text, "json": report.JSON, "csv": report.CSV}

func render[T any](t *testing.T, write writer[T], value T) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, value, sample.Zone); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func rows(t *testing.T, r *reconcile.Report) (header []string, body [][]string) {
	t.Helper()
	all, err := csv.NewReader(strings.NewReader(render(t, report.CSV, r))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return all[0], all[1:]
}

func TestGolden(t *testing.T) {
	for name, r := range map[string]*reconcile.Report{"clean": sample.Clean(), "busy": sample.Busy(), "incomplete": sample.Incomplete()} {
		for extension, write := range formats {
			got := render(t, write, r)
			if extension == "json" && !json.Valid([]byte(got)) {
				t.Errorf("%s is not JSON:\n%s", name, got)
			}
			sample.Golden(t, name+"."+extension, got)
		}
	}
}

func TestEveryFormatAdmitsADryOrIncompleteRun(t *testing.T) {
	for _, r := range []*reconcile.Report{sample.Clean(), sample.Busy()} {
		for _, state := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
			dry, incomplete := state[0], state[1]
			r.DryRun, r.Problems = dry, nil
			if incomplete {
				r.Problems = sample.Incomplete().Problems
			}
			for extension, write := range formats {
				got := strings.ToLower(render(t, write, r))
				saysDry := strings.Contains(got, "dry run") || strings.Contains(got, `"dry_run": true`)
				saysIncomplete := strings.Contains(got, "incomplete") || strings.Contains(got, `"complete": false`)
				if saysDry != dry || saysIncomplete != incomplete || incomplete && strings.Contains(got, "all clear") {
					t.Errorf("%s of dry=%t incomplete=%t:\n%s", extension, dry, incomplete, got)
				}
			}
		}
	}
}

func TestUncheckedIsNotAllClear(t *testing.T) {
	r := sample.Clean()
	r.Counts.Unchecked = 4
	if got := report.Verdict(r); got != "No open cases, but 4 could not be checked" {
		t.Error(got)
	}
}

const invisible = "a\x1b[2J\u009b31m\u202e\u2066\r\n\t\x00\x7f\U000e0041ż"

func assertVisible(t *testing.T, got string) {
	t.Helper()
	if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Errorf("an invisible character got through: %q", got)
	}
}

func TestUsersTextCannotSteerATerminal(t *testing.T) {
	for _, write := range formats {
		assertVisible(t, render(t, write, sample.Saying(invisible+"\xff")))
	}
	if got, want := report.Plain("a\x1b\u202e\nż"), `a\u001b\u202e ż`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestJSONKeepsIDsExactly(t *testing.T) {
	var got struct {
		Findings []struct {
			OrderID string `json:"order_id"`
		} `json:"findings"`
	}
	if err := json.Unmarshal([]byte(render(t, report.JSON, sample.Saying(invisible+sample.Hostile))), &got); err != nil {
		t.Fatal(err)
	}
	if id := got.Findings[0].OrderID; id != invisible+sample.Hostile {
		t.Errorf("order_id is %q", id)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "＝1": "'＝1",
		"a;=1+1": "a;'=1+1", `a;"=1`: `a;'"=1`, "a,=1": "a,=1", "A-1": "A-1", sample.Hostile: sample.Hostile,
	} {
		header, body := rows(t, sample.Saying(text))
		row := body[1] // after the problem's
		for _, column := range []string{"order_id", "payment_ids", "other_order_ids", "explanation", "next_step", "link"} {
			if got := row[slices.Index(header, column)]; got != want {
				t.Errorf("%s of %q is %q, want %q", column, text, got, want)
			}
		}
		if got := row[slices.Index(header, "difference")]; got != "-5000" {
			t.Errorf("a negative amount became %q", got)
		}
	}
}

func TestOnlyTextIsCut(t *testing.T) {
	r := sample.Many(5000)
	if text := render(t, report.Text, r); !strings.Contains(text, "and 4,980 more") || strings.Count(text, "\n") > 120 {
		t.Errorf("text:\n%s", text)
	}
	if _, body := rows(t, r); len(body) != 5000 {
		t.Errorf("the CSV has %d rows", len(body))
	}
	if n := strings.Count(render(t, report.JSON, r), `"case":`); n != 5000 {
		t.Errorf("the JSON has %d findings", n)
	}
}

func TestShortlistAccountsForEveryOpenCase(t *testing.T) {
	r := sample.Many(10)
	r.Findings[9].New, r.Findings[0].Outcome = true, reconcile.Fixed
	for value, count := range map[string]int{"a": 400, "b": 5, "c": 4, "d": 3, "e": 2} {
		for n := range count {
			f := sample.Finding(n, reconcile.InvalidRecord, reconcile.Medium, "engineering")
			f.Invalid = value
			r.Findings = append(r.Findings, f)
		}
	}
	list := report.Shorten(r.Findings, 5)
	if len(list.Worst) != 5 || list.Worst[0].Case != "C-10" || list.Worst[1].Case != "C-2" {
		t.Errorf("the new case should lead, and the fixed one be absent: %+v", list.Worst)
	}
	if len(list.Folds) != 3 || len(list.Folds[0]) != 400 || list.Left != 4+3+2 {
		t.Errorf("%d folds, %d left", len(list.Folds), list.Left)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsReported(t *testing.T) {
	for extension, write := range formats {
		for _, r := range []*reconcile.Report{sample.Clean(), sample.Many(1000)} {
			if err := write(fullDisk{}, r, sample.Zone); !errors.Is(err, io.ErrShortWrite) {
				t.Errorf("%s: %v", extension, err)
			}
		}
	}
}

func Benchmark200kFindings(b *testing.B) {
	r := sample.Many(200_000)
	for extension, write := range formats {
		b.Run(extension, func(b *testing.B) {
			for b.Loop() {
				if err := write(io.Discard, r, sample.Zone); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
