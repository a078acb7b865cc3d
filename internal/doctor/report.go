package doctor

import (
	"fmt"
	"io"
	"strings"

	"payrecon/internal/checkup"
	"payrecon/internal/report"
)

// Report is also the JSON form.
type Report struct {
	OK     bool                    `json:"ok"`
	Counts map[checkup.Verdict]int `json:"counts"`
	Checks []checkup.Result        `json:"checks"`
}

// NewReport masks secrets, since results quote drivers and providers.
func NewReport(results []checkup.Result, redact func(string) string) Report {
	r := Report{Counts: map[checkup.Verdict]int{checkup.Passed: 0, checkup.Skipped: 0, checkup.Warned: 0, checkup.Failed: 0}}
	for _, result := range results {
		result.Detail = redact(result.Detail)
		result.Remedy = redact(result.Remedy)
		r.Checks = append(r.Checks, result)
		r.Counts[result.Verdict]++
	}
	r.OK = r.Counts[checkup.Failed] == 0
	return r
}

var marks = map[checkup.Verdict]string{checkup.Passed: "ok", checkup.Skipped: "skip", checkup.Warned: "warn", checkup.Failed: "FAIL"}

// WriteText puts the failures last, where a terminal leaves them in sight.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	width := 0
	for _, c := range r.Checks {
		width = max(width, len(c.Name))
	}
	section := func(heading string, belongs func(checkup.Verdict) bool) {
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
	section("", func(v checkup.Verdict) bool { return v == checkup.Passed || v == checkup.Skipped })
	section("Warnings", func(v checkup.Verdict) bool { return v == checkup.Warned })
	section("Failures", func(v checkup.Verdict) bool { return v == checkup.Failed })
	fmt.Fprintf(&text, "\n%d passed, %d skipped, %s, %d failed.", r.Counts[checkup.Passed], r.Counts[checkup.Skipped],
		report.Count(r.Counts[checkup.Warned], "warning"), r.Counts[checkup.Failed])
	if r.OK {
		text.WriteString(" Next: payrecon run --dry-run")
	}
	_, err := fmt.Fprintln(w, strings.TrimLeft(text.String(), "\n"))
	return err
}
