package doctor

import (
	"fmt"
	"io"
	"strings"

	"payrecon/internal/check"
	"payrecon/internal/report"
)

// Report is also the JSON form.
type Report struct {
	OK     bool                  `json:"ok"`
	Counts map[check.Verdict]int `json:"counts"`
	Checks []check.Result        `json:"checks"`
}

// NewReport masks secrets, since results quote drivers and providers.
func NewReport(results []check.Result, redact func(string) string) Report {
	r := Report{Counts: map[check.Verdict]int{check.Passed: 0, check.Skipped: 0, check.Warned: 0, check.Failed: 0}}
	for _, result := range results {
		result.Detail = redact(result.Detail)
		result.Remedy = redact(result.Remedy)
		r.Checks = append(r.Checks, result)
		r.Counts[result.Verdict]++
	}
	r.OK = r.Counts[check.Failed] == 0
	return r
}

var marks = map[check.Verdict]string{check.Passed: "ok", check.Skipped: "skip", check.Warned: "warn", check.Failed: "FAIL"}

// WriteText puts the failures last, where a terminal leaves them in sight.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	width := 0
	for _, c := range r.Checks {
		width = max(width, len(c.Name))
	}
	section := func(heading string, belongs func(check.Verdict) bool) {
		for _, c := range r.Checks {
			if !belongs(c.Verdict) {
				continue
			}
			if heading != "" {
				text.WriteString("\n" + heading + "\n")
				heading = ""
			}
			fmt.Fprintf(&text, "%-4s  %-*s  %s\n", marks[c.Verdict], width, report.Plain(c.Name), report.Plain(c.Detail))
			if c.Remedy != "" {
				fmt.Fprintf(&text, "      -> %s\n", report.Plain(c.Remedy))
			}
		}
	}
	section("", func(v check.Verdict) bool { return v == check.Passed || v == check.Skipped })
	section("Warnings", func(v check.Verdict) bool { return v == check.Warned })
	section("Failures", func(v check.Verdict) bool { return v == check.Failed })
	fmt.Fprintf(&text, "\n%d passed, %d skipped, %s, %d failed.", r.Counts[check.Passed], r.Counts[check.Skipped],
		report.Count(r.Counts[check.Warned], "warning"), r.Counts[check.Failed])
	if r.OK {
		text.WriteString(" Next: payrecon run --dry-run")
	}
	_, err := fmt.Fprintln(w, strings.TrimLeft(text.String(), "\n"))
	return err
}
