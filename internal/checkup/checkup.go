// Package checkup is the form in which each part tells `payrecon doctor` how it is.
package checkup

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

type Verdict string

const (
	Passed  Verdict = "passed"
	Warned  Verdict = "warned" // runs work, but slowly or with less to show
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Result is one line of the doctor's report.
type Result struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
	// Fault is the diagnosis of a webhook probe.
	Fault string `json:"fault,omitempty"`
}

// Name is a check that has yet to get its verdict, such as "orders.statuses".
type Name string

// Sub names a check below this one.
func (n Name) Sub(part string) Name { return n + "." + Name(part) }

func (n Name) result(verdict Verdict, format string, args []any) Result {
	return Result{Name: string(n), Verdict: verdict, Detail: fmt.Sprintf(format, args...)}
}

func (n Name) Pass(format string, args ...any) Result { return n.result(Passed, format, args) }
func (n Name) Skip(format string, args ...any) Result { return n.result(Skipped, format, args) }
func (n Name) Warn(format string, args ...any) Result { return n.result(Warned, format, args) }
func (n Name) Fail(format string, args ...any) Result { return n.result(Failed, format, args) }

// Mend adds the remedy.
func (r Result) Mend(format string, args ...any) Result {
	r.Remedy = fmt.Sprintf(format, args...)
	return r
}

// Softened turns a failure into a warning.
func (r Result) Softened() Result {
	if r.Verdict == Failed {
		r.Verdict = Warned
	}
	return r
}

// Error fails the check. payrecon's errors end in "; " and their remedy; one that has none gets the fallback.
func (n Name) Error(err error, fallback string) Result {
	text := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		return n.Fail("no answer in time: %s", text).Mend("%s", fallback)
	}
	if at := strings.LastIndex(text, "; "); at >= 0 {
		return n.Fail("%s", text[:at]).Mend("%s", text[at+2:])
	}
	return n.Fail("%s", text).Mend("%s", fallback)
}

// Of is Pass if err is nil, and otherwise Error.
func (n Name) Of(err error, passed, fallback string) Result {
	if err != nil {
		return n.Error(err, fallback)
	}
	return n.Pass("%s", passed)
}
