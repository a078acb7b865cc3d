package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/config"
	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/rules"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		period windowFlags
		run    string
		out    []string
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Report from the store, without a run",
		Long: "Reports the cases as they stand, with the last run's totals. With --run, it reports a past run as things stood then;\n" +
			"with a period, the runs that started in it. It reads no source and sends nothing.",
		Example: "  payrecon report --out cases.xlsx\n  payrecon report --run 20261215-020000-41 --out run.html\n  payrecon report --month 2026-12 --out december.xlsx",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkOutputs(out); err != nil {
				return usageError(err)
			}
			return a.withDesk(cmd.Context(), func(d *desk.Desk) (err error) {
				runs := selectRun(run)
				if runs.Period, err = period.window(a.now(), d.Zone); err != nil {
					return usageError(err)
				}
				return d.Report(cmd.Context(), runs, func(document *report.Document) error { return a.outputDocument(document, out) })
			})
		},
	}
	period.addTo(cmd)
	for _, name := range []string{"since", "from", "to", "day", "month"} {
		flag := cmd.Flags().Lookup(name)
		flag.Usage = strings.Replace(flag.Usage, "check", "report", 1)
	}
	cmd.Flags().StringVar(&run, "run", "", "report the run with this `ID`, or last")
	cmd.MarkFlagsMutuallyExclusive("run", "since", "from", "day", "month")
	addOut(cmd, &out)
	return cmd
}

func selectRun(id string) store.Selection {
	if id == "last" {
		return store.Selection{Last: true}
	}
	return store.Selection{RunID: id}
}

func addOut(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVar(paths, "out", nil, "write the report to a `FILE` ending in "+fileEndings())
}

// outputDocument writes a stored report to the files, or prints it. It fails if the run was incomplete, as the run itself did.
func (a *app) outputDocument(d *report.Document, paths []string) error {
	err := writeOutputs(paths, d)
	switch {
	case a.format == formatJSON:
		err = errors.Join(err, report.DocumentJSON(a.stdout, d))
	case len(paths) == 0 || d.Close != nil:
		err = errors.Join(err, report.DocumentText(a.stdout, d))
	case err == nil:
		_, err = fmt.Fprintln(a.stdout, "Wrote", report.Plain(strings.Join(paths, ", ")))
	}
	if off := d.Report.Flow.Unexplained(); off != 0 {
		err = errors.Join(err, fmt.Errorf("the count of open cases is off by %d from their histories; the store was edited, or this is a fault in payrecon", off))
	}
	return errors.Join(err, incomplete(d.Report))
}

func (a *app) reportBasis(c *config.Config, table *rules.Table) *reconcile.Basis {
	basis := c.Basis()
	basis.Release = release()
	for _, row := range table.Rows() {
		basis.Rules = append(basis.Rules, reconcile.RuleBasis{
			Decision: reconcile.Decision{Rule: row.Name, Action: row.Action, Severity: row.Severity, Teams: row.Teams},
			When:     strings.Join(row.Conditions, "; "), Origin: row.Origin,
		})
	}
	return basis.Masked(a.redact)
}
