package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

func (a *app) orderCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "order KEY",
		Short: "Check one order: was the customer charged, is it safe to ship, who acts next",
		Long: "KEY is an order id or any payment id, of any age. Nothing changes unless you give --fix.\n" +
			"The exit code is 1 when the order could not be checked.",
		Example: "  payrecon order 1042\n  payrecon order pi_3Nx7 --fix",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
				return errors.New("give one order id or payment id, as in: payrecon order 1042")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			a.onlyLooks = !fix
			return a.withJob(cmd.Context(), func(j *job) error {
				inquiry, err := j.answer(cmd.Context(), args[0], fix)
				j.progress.finish()
				if err != nil {
					return err
				}
				write := report.InquiryText
				if a.format == formatJSON {
					write = report.InquiryJSON
				}
				if err := errors.Join(write(a.stdout, inquiry, j.config.Location), incomplete(&inquiry.Report)); err != nil || inquiry.Checked() {
					return err
				}
				return errors.New("the order could not be checked")
			})
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "send the fix for a missed completion, if every guard allows it")
	return cmd
}

// answer takes only an exact id for a fix.
func (j *job) answer(ctx context.Context, typed string, fix bool) (*reconcile.Inquiry, error) {
	if fix {
		return j.engine.LookUp(ctx, strings.TrimSpace(typed), true)
	}
	return j.engine.Ask(ctx, typed)
}
