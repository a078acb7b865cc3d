package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

const (
	// This can be high, because a look-up that waits for a provider uses little memory or CPU.
	lookUpsAtOnce = 64
	lookUpWithin  = 30 * time.Second
	// lookUpConnections is the most that the look-ups together open to each of the shop's databases.
	lookUpConnections = 8
	idleEngines       = 8
)

// lookUps answers support's questions side by side. A provider serves one call at a time, so each look-up has an engine
// with providers of its own. They share their account's rate limit, with the scheduled runs too.
type lookUps struct {
	job   *job
	slots chan struct{}
	// idle engines are used again, with their connections and access tokens.
	idle chan *engine.Engine
}

func newLookUps(j *job) *lookUps {
	for _, closer := range j.closers {
		if database, ok := closer.(interface{ LimitConnections(int) }); ok {
			database.LimitConnections(lookUpConnections)
		}
	}
	return &lookUps{job: j, slots: make(chan struct{}, lookUpsAtOnce), idle: make(chan *engine.Engine, idleEngines)}
}

func (l *lookUps) ask(ctx context.Context, typed string) (*reconcile.Inquiry, error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpWithin)
	defer cancel()
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for the look-ups that are under way: %w", ctx.Err())
	}
	e, err := l.engine()
	if err != nil {
		return nil, err
	}
	inquiry, err := e.Ask(ctx, typed)
	select {
	case l.idle <- e:
	default:
	}
	return inquiry, err
}

func (l *lookUps) engine() (*engine.Engine, error) {
	select {
	case e := <-l.idle:
		return e, nil
	default:
	}
	e := *l.job.engine
	e.Accounts = slices.Clone(e.Accounts)
	for i, p := range l.job.config.Providers {
		provider, err := l.job.openProvider(p, l.job.store.Memory(p.Name))
		if err != nil {
			return nil, err
		}
		e.Accounts[i].Provider = provider
	}
	return &e, nil
}
