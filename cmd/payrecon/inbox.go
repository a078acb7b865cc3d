package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"payrecon/internal/inbox"
	"payrecon/internal/report"
	"payrecon/internal/store"
)

func (a *app) inboxCommand() *cobra.Command {
	return group("inbox", "Look at the providers' notifications, and send them to the shop again",
		a.inboxListCommand(), a.inboxShowCommand(), a.inboxRetryCommand())
}

func (a *app) withInbox(ctx context.Context, work func(*job) error) error {
	return a.withJob(ctx, func(j *job) error {
		j.progress.finish()
		return asUsageError(work(j))
	})
}

func inboxFilterFlags(flags *pflag.FlagSet, f *store.InboxFilter) {
	flags.StringVar((*string)(&f.State), "state", "", fmt.Sprintf("only this `STATE`: one of %v", store.InboxStates))
	flags.StringVar(&f.Provider, "provider", "", "only the provider with this `NAME`")
	flags.StringVar(&f.Key, "key", "", "only the events with this order, payment or event `ID`")
}

func (a *app) inboxListCommand() *cobra.Command {
	var f store.InboxFilter
	var limit int
	var before string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List events, the newest first",
		Example: "  payrecon inbox list --state failed\n  payrecon inbox list --key 1042",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withInbox(cmd.Context(), func(j *job) error {
				events, more, err := j.inbox.List(cmd.Context(), f, before, limit)
				if err != nil {
					return err
				}
				if more {
					defer fmt.Fprintf(a.stderr, "There are more: add --before %s, or raise --limit.\n", events[len(events)-1].Ref)
				}
				if a.format == formatJSON {
					return report.EventsJSON(a.stdout, events, more)
				}
				return report.EventsText(a.stdout, events, j.config.Location)
			})
		},
	}
	inboxFilterFlags(cmd.Flags(), &f)
	cmd.Flags().StringVar(&before, "before", "", "only the events older than this `EVENT`")
	cmd.Flags().IntVar(&limit, "limit", 50, "the `NUMBER` of events to list")
	return cmd
}

func (a *app) inboxShowCommand() *cobra.Command {
	var withPayload bool
	cmd := &cobra.Command{
		Use:     "show EVENT",
		Short:   "Show an event and the attempts to deliver it",
		Example: "  payrecon inbox show E-12 --payload",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withInbox(cmd.Context(), func(j *job) error {
				event, err := j.inbox.Show(cmd.Context(), args[0], withPayload)
				if err != nil {
					return err
				}
				if a.format == formatJSON {
					return report.EventJSON(a.stdout, event)
				}
				return report.EventText(a.stdout, event, j.config.Location)
			})
		},
	}
	cmd.Flags().BoolVar(&withPayload, "payload", false, "add the headers and the body, which may hold personal data")
	return cmd
}

func (a *app) inboxRetryCommand() *cobra.Command {
	var f store.InboxFilter
	var force bool
	cmd := &cobra.Command{
		Use:     "retry [EVENT...]",
		Short:   "Queue events for payrecon serve to deliver, or verify rejected requests again",
		Example: "  payrecon inbox retry E-12\n  payrecon inbox retry --state refused --provider stripe",
		Args: func(_ *cobra.Command, refs []string) error {
			if len(refs) == 0 && (f.State == "" || force) || len(refs) > 0 && f != (store.InboxFilter{}) {
				return errors.New("name events, as in `payrecon inbox retry E-12`, or pick them by --state; --force is only for named ones")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, refs []string) error {
			return a.withInbox(cmd.Context(), func(j *job) (err error) {
				var done inbox.Retried
				if len(refs) == 0 {
					done, err = j.inbox.RetryAll(cmd.Context(), f)
					if err == nil && done.Left > 0 {
						err = fmt.Errorf("%s could not be queued; see why with: payrecon inbox list --state %s", report.Count(done.Left, "event"), f.State)
					}
				}
				for _, ref := range refs {
					if refusal := j.inbox.Retry(cmd.Context(), ref, force); refusal != nil {
						done.Left++
						err = errors.Join(err, refusal)
					} else {
						done.Queued++
					}
				}
				if a.format == formatJSON {
					return errors.Join(err, writeJSON(a.stdout, done))
				}
				fmt.Fprintf(a.stdout, "Queued %s for payrecon serve to deliver.\n", report.Count(done.Queued, "event"))
				return err
			})
		},
	}
	inboxFilterFlags(cmd.Flags(), &f)
	cmd.Flags().BoolVar(&force, "force", false, "send even an event that is delivered or stale, or that came with a wrong password")
	return cmd
}
