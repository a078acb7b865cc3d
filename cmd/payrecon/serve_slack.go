package main

import (
	"context"
	"errors"

	"payrecon/alerts"
	"payrecon/reconcile"
)

func serveSlackCommand(s *server) error {
	slack, ok := s.engine.Notifier.(*alerts.Slack)
	if !ok || s.config.Slack.Command == nil {
		return nil
	}
	s.background(func(ctx context.Context) error {
		slack.AnswerCommands(ctx, s.askForSlack, s.engine.Log)
		return nil
	})
	return nil
}

// askForSlack keeps a panic in one look-up from ending the server, as reportingPanics does for a request.
func (s *server) askForSlack(ctx context.Context, typed string) (inquiry *reconcile.Inquiry, err error) {
	defer func() {
		if value := recover(); value != nil {
			s.reportPanic(ctx, value)
			err = errors.New("the look-up crashed")
		}
	}()
	return s.lookUps.ask(ctx, typed)
}
