package main

import (
	"payrecon/sources"
	"payrecon/sources/orders"
	"payrecon/sources/statement"
)

// openLedgers opens the shop's side of subscriptions and payouts, where they are configured.
func (j *job) openLedgers() error {
	c, e := j.config, j.engine
	env := orders.Env{Dir: c.Dir, Providers: accountNames(c.Providers)}
	e.AccessGrace, e.BookingGrace = c.Subscriptions.Grace, c.Payouts.Grace
	if c.Subscriptions.Query != "" {
		subscribers, err := orders.OpenSubscribers(c.Subscriptions.Settings, env)
		if err != nil {
			return c.Locate("subscriptions", err)
		}
		e.Subscribers, j.closers = subscribers, append(j.closers, subscribers)
	}
	if c.Payouts.Query != "" {
		books, err := orders.OpenBooks(c.Payouts.Settings, env)
		if err != nil {
			return c.Locate("payouts", err)
		}
		e.Books, j.closers = books, append(j.closers, books)
	}
	if files := c.Payouts.Statement; files != nil {
		books, err := statement.OpenBooks(sources.Env{Dir: c.Dir, Progress: j.progress.add}, files.Path, files.Options)
		if err != nil {
			return c.Locate("payouts.statement", err)
		}
		e.Books = books
	}
	return nil
}
