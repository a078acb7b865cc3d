package alerts

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"payrecon/reconcile"
)

// Ask looks up the order that someone typed into Slack, and changes nothing. It is called concurrently.
type Ask func(ctx context.Context, typed string) (*reconcile.Inquiry, error)

const (
	// slack-go reconnects by itself, and gives up only when Slack refuses the token.
	reconnectAfterRefusal = 5 * time.Minute
	maxKeyBytes           = 500
	appTokenRemedy        = "make an app-level token (xapp-…) with the scope connections:write on the Slack app's Basic Information page"
)

// slashCommands answers /payrecon.
type slashCommands struct {
	slack  *Slack
	socket *socketmode.Client
	ask    Ask
	log    *slog.Logger
}

// AnswerCommands answers /payrecon over Socket Mode until ctx ends. It only logs trouble with Slack, which must not stop the schedules.
func (s *Slack) AnswerCommands(ctx context.Context, ask Ask, log *slog.Logger) {
	c := &slashCommands{s, socketmode.New(s.api), ask, log}
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { c.stayConnected(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-c.socket.Events:
			if command, ok := event.Data.(slack.SlashCommand); ok {
				workers.Go(func() { c.answer(ctx, event.Request.EnvelopeID, command) })
			} else {
				c.logEvent(event)
			}
		}
	}
}

func (c *slashCommands) stayConnected(ctx context.Context) {
	for {
		err := c.socket.RunContext(ctx)
		if ctx.Err() != nil {
			return
		}
		c.log.Error("/payrecon is not answered: Slack refuses slack.command.app_token", "error", withoutURL(err), "remedy", appTokenRemedy)
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectAfterRefusal):
		}
	}
}

func (c *slashCommands) logEvent(event socketmode.Event) {
	if failed, ok := event.Data.(*slack.ConnectionErrorEvent); ok {
		c.log.Warn("could not connect to Slack for /payrecon", "error", withoutURL(failed.ErrorObj), "retry_in", failed.Backoff)
	} else if event.Type == socketmode.EventTypeHello {
		c.log.Info("answering /payrecon in Slack")
	}
}

// withoutURL drops the URL that an HTTP error quotes, because Slack's socket and response URLs are credentials.
func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

// answer acknowledges first, because Slack waits three seconds and a provider may take longer. The answer then goes to the response URL.
func (c *slashCommands) answer(ctx context.Context, envelope string, command slack.SlashCommand) {
	typed := cleanCommandText(command.Text)
	if refusal := c.refusal(command, typed); refusal != "" {
		c.warn(ctx, c.socket.AckCtx(ctx, envelope, privateReply(refusal, paragraphs(plain, refusal))))
		return
	}
	if err := c.socket.AckCtx(ctx, envelope, nil); err != nil {
		c.warn(ctx, err)
		return
	}
	var reply *slack.WebhookMessage
	if inquiry, err := c.ask(ctx, typed); err != nil {
		c.warn(ctx, err)
		const failed = "Could not check. This does not mean that there is no payment. Try again in a moment; the log of payrecon serve says what went wrong."
		reply = privateReply(failed, paragraphs(plain, failed))
	} else {
		reply = privateReply("payrecon's answer", c.slack.inquiryBlocks(inquiry))
	}
	c.warn(ctx, postTo(ctx, command.ResponseURL, reply))
}

func (c *slashCommands) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.log.Warn("could not answer /payrecon", "error", maskEmails(withoutURL(err).Error()))
	}
}

// refusal returns the reply to a command that will not be looked up, or "" if it will.
func (c *slashCommands) refusal(command slack.SlashCommand, typed string) string {
	switch {
	case !slices.ContainsFunc(c.slack.settings.Command.Channels, func(listed string) bool { return isChannel(listed, command) }):
		return "payrecon does not answer in this channel. To allow it, add " + escape(command.ChannelID, maxIDBytes) + " to slack.command.channels."
	case typed == "" || strings.EqualFold(typed, "help") || len(typed) > maxKeyBytes:
		return "Give an order id, a payment id, or an amount and a date, as in: /payrecon 1042. Only you see the answer, and nothing is changed."
	}
	return ""
}

// Slack may send these in place of a private conversation's name. Accepting one as a channel name would admit every private conversation.
var placeholderNames = []string{"privategroup", "directmessage"}

func isChannel(listed string, command slack.SlashCommand) bool {
	return listed == command.ChannelID || sameChannel(listed, command.ChannelName) && !slices.Contains(placeholderNames, command.ChannelName)
}

// cleanCommandText undoes Slack's escapes, and the code formatting that an id copied from a message comes with.
func cleanCommandText(text string) string {
	text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
	return strings.TrimSpace(strings.Trim(strings.TrimSpace(text), "`"))
}

func privateReply(text string, blocks []block) *slack.WebhookMessage {
	return &slack.WebhookMessage{
		ResponseType: slack.ResponseTypeEphemeral, Text: text, Blocks: &slack.Blocks{BlockSet: slackBlocks(blocks)},
		UnfurlLinks: new(false), UnfurlMedia: new(false),
	}
}
