package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

func (a *app) closeCommand() *cobra.Command {
	var (
		by           string
		again, draft bool
		out          []string
		// If Slack does not take the report, the command fails, but the month is still closed.
		unsent error
	)
	// Each of these commands ends by showing the close.
	showing := func(cmd *cobra.Command, work func(ctx context.Context, j *job, d *desk.Desk, month string) error) *cobra.Command {
		cmd.Args = oneMonth
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := checkOutputs(out); err != nil {
				return usageError(err)
			}
			return a.withJob(cmd.Context(), func(j *job) error {
				return j.useDesk(func(d *desk.Desk) error {
					if err := work(cmd.Context(), j, d, args[0]); err != nil {
						return err
					}
					return errors.Join(d.CloseReport(cmd.Context(), args[0], func(document *report.Document) error { return a.outputDocument(document, out) }), unsent)
				})
			})
		}
		addOut(cmd, &out)
		return cmd
	}
	cmd := showing(&cobra.Command{
		Use:   "close MONTH",
		Short: "Reconcile a month and freeze its figures",
		Long: "The first time, it makes a run over the month, as `run --month` does, and freezes the figures for a second person to approve.\n" +
			"After that, it reads the month again and records what has changed as adjustments.",
		Example: "  payrecon close 2026-12 --by finance@shop.example\n  payrecon close approve 2026-12 --by controller@shop.example\n" +
			"  payrecon close show 2026-12 --out close.xlsx",
	}, func(ctx context.Context, j *job, d *desk.Desk, month string) error {
		read := func(ctx context.Context, options engine.RunOptions) (*reconcile.Report, error) {
			r, err := j.readForClose(ctx, options)
			unsent = errors.Join(unsent, err)
			return r, err
		}
		if draft {
			return d.DraftMonth(ctx, month, again, read)
		}
		return d.CloseMonth(ctx, a.operator(by), month, again, read)
	})
	cmd.Flags().BoolVar(&again, "again", false, "prepare new figures in place of those that are not yet approved")
	cmd.Flags().BoolVar(&draft, "draft", false, "for cron: freeze the figures, and leave it to a person to sign them as preparer")
	signing := func(as desk.Signing, short string) *cobra.Command {
		return showing(&cobra.Command{Use: string(as) + " MONTH", Short: short}, func(ctx context.Context, _ *job, d *desk.Desk, ref string) error {
			return d.SignClose(ctx, a.operator(by), as, ref)
		})
	}
	sign, approve := signing(desk.SignAsPreparer, "Sign a draft as its preparer"), signing(desk.SignAsApprover, "Approve the figures that someone else prepared")
	for _, signed := range []*cobra.Command{cmd, sign, approve} {
		signed.Flags().StringVar(&by, "by", "", "your `NAME` for the record; default PAYRECON_USER, or else your account's")
	}
	show := showing(&cobra.Command{Use: "show MONTH", Short: "Show a close as it is stored, or write it out for an auditor"},
		func(context.Context, *job, *desk.Desk, string) error { return nil })
	cmd.MarkFlagsMutuallyExclusive("draft", "by")
	cmd.AddCommand(sign, approve, show, a.closeListCommand(), a.closeMovementsCommand())
	return cmd
}

func (j *job) readForClose(ctx context.Context, options engine.RunOptions) (*reconcile.Report, error) {
	return j.reconcile(ctx, options, true)
}

func (a *app) closeListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the months that are prepared or approved",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				closes, err := d.Store.Closes(cmd.Context())
				if err != nil {
					return err
				}
				if a.format == formatJSON {
					return report.ClosesJSON(a.stdout, closes, d.Zone)
				}
				return report.ClosesText(a.stdout, closes, d.Zone)
			})
		},
	}
}
