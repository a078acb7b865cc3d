package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/report"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

type runFlags struct {
	windowFlags
	dryRun                bool
	providers             []string
	newAccounts           []string
	out                   []string
	onlyChanges, sameShop bool
	failOn                string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Reconcile, repair and report",
		Long: "Checks everything since the last complete run; the first run checks 7 days, or all that its files cover.\n" +
			"A run with an explicit window leaves the checkpoints alone.",
		Example: "  payrecon run\n  payrecon run --dry-run --month 2026-12 --out december.csv",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context(), f) },
	}
	f.addTo(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "send nothing, and change no case or checkpoint")
	cmd.Flags().StringSliceVar(&f.providers, "provider", nil, "list only the provider with this `NAME`; the others are still asked about the orders")
	cmd.Flags().StringArrayVar(&f.out, "out", nil, "also write the report to a `FILE` ending in "+fileEndings())
	cmd.Flags().StringVar(&f.failOn, "fail-on", "", "with `review`, exit 3 when a case needs a person")
	cmd.Flags().BoolVar(&f.onlyChanges, "only-changes", false, "post to Slack only what changed, if anything; the next run without it sums up")
	cmd.Flags().BoolVar(&f.sameShop, "same-shop", false, "confirm that this is still the shop whose records the store holds, although its orders have gone")
	cmd.Flags().StringSliceVar(&f.newAccounts, "new-account", nil, "confirm that the provider with this `NAME` is meant to read another account from now on")
	return cmd
}

func (a *app) run(ctx context.Context, f runFlags) error {
	if f.failOn != "" && f.failOn != string(reconcile.Review) {
		return usageError(fmt.Errorf("--fail-on %q: write --fail-on review", f.failOn))
	}
	if err := checkOutputs(f.out); err != nil {
		return usageError(err)
	}
	c, table, err := a.loadConfig()
	if err != nil {
		return err
	}
	a.readOnly = f.dryRun
	return a.withParts(c, table, func(j *job) error {
		window, err := f.window(a.now(), j.config.Location)
		if err != nil {
			return usageError(err)
		}
		if err := cmp.Or(j.checkProviderNames("--provider", f.providers), j.checkProviderNames("--new-account", f.newAccounts)); err != nil {
			return usageError(err)
		}
		r, unsent := j.reconcile(ctx, engine.RunOptions{
			Window: window, DryRun: f.dryRun, Providers: f.providers, OnlyChanges: f.onlyChanges, SameShop: f.sameShop, NewAccounts: f.newAccounts,
		}, true)
		j.progress.finish()
		if r == nil {
			j.sendOwnEvents(ctx)
			return unsent
		}
		if !f.dryRun {
			defer j.sendEvents(ctx, eventsAfterRun)
		}
		write := report.Text
		if a.format == formatJSON {
			write = report.JSON
		}
		err = errors.Join(write(a.stdout, r, j.config.Location), writeOutputs(f.out, report.Of(r, j.config.Location)), unsent, incomplete(r))
		if err == nil && f.failOn != "" && slices.ContainsFunc(r.Findings, func(f *reconcile.Finding) bool { return f.Outcome != reconcile.Fixed && f.Action == reconcile.Review }) {
			return exitError{exitFindings, errors.New("there are cases to review")}
		}
		if err != nil {
			return exitError{exitIncomplete, err}
		}
		return nil
	})
}

func (j *job) checkProviderNames(flag string, given []string) error {
	names := j.config.ProviderNames()
	for _, name := range given {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s %q: %s has %s", flag, name, j.config.Path, strings.Join(names, ", "))
		}
	}
	return nil
}

func incomplete(r *reconcile.Report) error {
	if r.Complete() {
		return nil
	}
	return fmt.Errorf("incomplete: %s: %s", r.Problems[0].Source, r.Problems[0].Error)
}
