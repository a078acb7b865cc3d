package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/desk"
	"payrecon/internal/journal"
	"payrecon/internal/report"
)

func journalFormats() string {
	var names []string
	for _, f := range journal.Formats {
		names = append(names, f.Name)
	}
	return strings.Join(names, ", ")
}

func (a *app) journalCommand() *cobra.Command {
	var (
		as, by, out string
		options     journal.Options
	)
	cmd := &cobra.Command{
		Use:     "journal MONTH",
		Short:   "Write a closed month's entries for the books",
		Long:    "It books each provider's money against receivables, from the frozen figures. It reads no provider, and computes no revenue or tax.",
		Example: "  payrecon journal 2026-12 --as hledger --out 2026-12.journal\n  payrecon journal last --as datev --by payout --out EXTF_payments.csv",
		Args:    oneMonth,
		RunE: func(cmd *cobra.Command, args []string) error {
			format, known := journal.FormatNamed(as)
			if !known {
				return usageError(fmt.Errorf("--as %s: use one of %s", as, journalFormats()))
			}
			options.By = journal.Grouping(by)
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				return d.WithJournal(cmd.Context(), args[0], options, func(j *journal.Journal) error { return a.writeJournal(j, format, out) })
			})
		},
	}
	cmd.Flags().StringVar(&as, "as", "", "the `FORMAT`: "+journalFormats())
	cmd.Flags().StringVar(&by, "by", string(journal.ByDay), "an entry for each `day`, payout or payment")
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE`, and any further parts beside it")
	cmd.Flags().BoolVar(&options.Continued, "continued", false, "hledger and beancount: check the opening balances, and do not book them")
	cmd.Flags().IntVar(&options.AdjustmentsFrom, "adjustments-from", 0, "write only the adjustments from `NUMBER` on, for books that have the rest")
	_ = cmd.MarkFlagRequired("as") // the flag exists
	return cmd
}

// writeJournal makes a trial first, so that no file is left behind if the format cannot hold the journal.
func (a *app) writeJournal(j *journal.Journal, format journal.Format, path string) error {
	count, notes, err := format.Try(j)
	switch {
	case err != nil:
		return err
	case path != "":
		err = a.writeJournalFiles(j, format, path, count)
	case count > 1:
		return usageError(fmt.Errorf("this journal takes %d files in %s; name the first with --out", count, format.Label))
	default:
		_, err = format.Write(j, func() (io.Writer, error) { return a.stdout, nil })
	}
	if err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(a.stderr, "Note:", note)
	}
	return nil
}

// partName is the path itself for the first part, and such as december-2.csv for the second.
func partName(path string, part int) string {
	if part == 1 {
		return path
	}
	ending := filepath.Ext(path)
	return strings.TrimSuffix(path, ending) + "-" + strconv.Itoa(part) + ending
}

// writeJournalFiles gives the files their names only once all are written.
func (a *app) writeJournalFiles(j *journal.Journal, format journal.Format, path string, count int) error {
	var opened []io.Writer
	var open func(part int) error
	open = func(part int) error {
		if part <= count {
			return replaceFile(partName(path, part), func(w io.Writer) error {
				opened = append(opened, w)
				return open(part + 1)
			})
		}
		_, err := format.Write(j, func() (io.Writer, error) {
			next := opened[0]
			opened = opened[1:]
			return next, nil
		})
		return err
	}
	if err := open(1); err != nil {
		return err
	}
	for part := 1; part <= count; part++ {
		fmt.Fprintln(a.stderr, "Wrote", partName(path, part))
	}
	if _, err := os.Stat(partName(path, count+1)); err == nil {
		fmt.Fprintln(a.stderr, "Note:", partName(path, count+1), "is not a part of this journal. Do not import it with the others.")
	}
	return nil
}

func oneMonth(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one month, as in: " + cmd.CommandPath() + " 2026-12")
	}
	return nil
}

func (a *app) closeMovementsCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "movements MONTH",
		Short:   "Write a row for each movement of a close: order, payment, gross, fee, net, payout and bank line",
		Example: "  payrecon close movements 2026-12 --out december.csv",
		Args:    oneMonth,
		RunE: func(cmd *cobra.Command, args []string) error {
			ending := filepath.Ext(out)
			switch {
			case out != "":
			case a.format == formatJSON:
				ending = ".json"
			default:
				ending = ".csv"
			}
			format, known := report.MovementFormat(strings.TrimPrefix(ending, "."))
			if !known {
				return usageError(fmt.Errorf("--out %s: the name must end in .csv or .json", out))
			}
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				return d.CloseLines(cmd.Context(), args[0], func(document *report.Document) error {
					if out == "" {
						return format.Write(a.stdout, document)
					}
					return replaceFile(out, func(w io.Writer) error { return format.Write(w, document) })
				})
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE`, whose name ends in .csv or .json")
	return cmd
}
