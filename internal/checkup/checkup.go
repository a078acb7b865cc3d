// Package checkup is the result type of the checks that `payrecon doctor` runs.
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

// Name is the name of a check, such as "orders.statuses". Its methods make the check's result.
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

// WithRemedy adds the remedy.
func (r Result) WithRemedy(format string, args ...any) Result {
	r.Remedy = fmt.Sprintf(format, args...)
	return r
}

// AsWarning turns a failure into a warning.
func (r Result) AsWarning() Result {
	if r.Verdict == Failed {
		r.Verdict = Warned
	}
	return r
}

// Error fails the check. payrecon's errors end in "; " and their remedy; one that has none gets the fallback.
func (n Name) Error(err error, fallback string) Result {
	text := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		return n.Fail("no answer in time: %s", text).WithRemedy("%s", fallback)
	}
	if at := strings.LastIndex(text, "; "); at >= 0 {
		return n.Fail("%s", text[:at]).WithRemedy("%s", text[at+2:])
	}
	return n.Fail("%s", text).WithRemedy("%s", fallback)
}

// Of is Pass if err is nil, and otherwise Error.
func (n Name) Of(err error, passed, fallback string) Result {
	if err != nil {
		return n.Error(err, fallback)
	}
	return n.Pass("%s", passed)
}
