package desk

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"payrecon/internal/report"
	"payrecon/internal/store"
)

// DropInvalidFilters removes each filter that is malformed or names nothing, and says why. A misspelt name would otherwise give an empty
// list, which looks as if no case were open. assignees are those of the open cases.
func (d *Desk) DropInvalidFilters(ctx context.Context, f Filter, assignees []string) (kept Filter, dropped []*Refusal, err error) {
	var alone Filter
	from, to := f.fields(), alone.fields()
	for i, field := range from {
		if *field == "" {
			continue
		}
		alone = Filter{}
		*to[i] = *field
		parsed, err := d.parseFilter(alone)
		if err == nil {
			err = cmp.Or(d.checkNames(ctx, parsed), d.checkAssignee(ctx, parsed, assignees))
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			dropped = append(dropped, refusal)
			*field = ""
		} else if err != nil {
			return f, nil, err
		}
	}
	return f, dropped, nil
}

func (f *Filter) fields() []*string {
	return []*string{&f.View, &f.Kind, &f.Severity, &f.Provider, &f.Currency, &f.Team, &f.Assignee, &f.Age}
}

func (d *Desk) checkNames(ctx context.Context, f store.CaseFilter) error {
	providers := slices.Sorted(maps.Keys(d.Providers))
	return cmp.Or(
		d.checkName(ctx, "team", strings.ToLower(f.Team), d.Teams, store.CaseFilter{Team: f.Team}),
		d.checkName(ctx, "provider", f.Provider, providers, store.CaseFilter{Provider: f.Provider}))
}

func (d *Desk) checkAssignee(ctx context.Context, f store.CaseFilter, assignees []string) error {
	if f.Assignee == nil {
		return nil
	}
	return d.checkName(ctx, "assignee", *f.Assignee, append([]string{Nobody}, assignees...), store.CaseFilter{Assignee: f.Assignee})
}

// checkName also takes a name that is no longer in use, if a case still has it.
func (d *Desk) checkName(ctx context.Context, what, name string, known []string, havingIt store.CaseFilter) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	if cases, err := d.Store.CountCases(ctx, havingIt); err != nil || cases > 0 {
		return err
	}
	return refuse(Invalid, "there is no %s %q; use one of %v", what, report.Clip(name, 80), known)
}
