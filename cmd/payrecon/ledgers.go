package main

import (
	"cmp"

	"payrecon/sources"
	"payrecon/sources/orders"
	"payrecon/sources/statement"
)

// openLedgers opens the shop's side of subscriptions and payouts, where they are configured.
func (j *job) openLedgers() error {
	j.engine.AccessGrace, j.engine.BookingGrace = j.config.Subscriptions.Grace, j.config.Payouts.Grace
	return cmp.Or(j.openSubscribers(), j.openBooks())
}

func (j *job) shopEnv() orders.Env {
	return orders.Env{Dir: j.config.Dir, Providers: accountNames(j.config.Providers)}
}

func (j *job) openSubscribers() error {
	c, e := j.config, j.engine
	if c.Subscriptions.Query != "" {
		subscribers, err := orders.OpenSubscribers(c.Subscriptions.Settings, j.shopEnv())
		if err != nil {
			return c.Locate("subscriptions", err)
		}
		e.Subscribers = subscribers
		j.closers = append(j.closers, subscribers)
	}
	return nil
}

func (j *job) openBooks() error {
	c, e := j.config, j.engine
	if c.Payouts.Query != "" {
		books, err := orders.OpenBooks(c.Payouts.Settings, j.shopEnv())
		if err != nil {
			return c.Locate("payouts", err)
		}
		e.Books = books
		j.closers = append(j.closers, books)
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
