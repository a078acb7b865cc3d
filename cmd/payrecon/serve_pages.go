package main

import (
	"cmp"
	"context"
	"fmt"

	"payrecon/internal/web"
)

func servePages(s *server) error {
	d, err := s.desk()
	if err != nil {
		return err
	}
	gate, err := web.NewGate(s.config.Serve, s.app.operator(""), s.app.now)
	if onlyAPI(s.config.Serve, err) {
		s.engine.Log.Info("serving the API without the review pages, which need serve.oidc beyond loopback")
		return nil
	}
	if err != nil {
		return s.config.Locate("serve", err)
	}
	pages := &web.Pages{Desk: d, Engine: s.engine, Inbox: s.inbox, Gate: gate, Shop: s.config.Name}
	s.mux.Handle("/", pages.Handler())
	s.background(func(context.Context) error {
		// serve.listen is the last address to be taken. The link is a secret, so it stays out of the log.
		site := cmp.Or(s.config.Serve.URL, "http://"+s.listeners[len(s.listeners)-1].Addr().String())
		_, err := fmt.Fprintf(s.app.stdout, "Review pages: %s%s\n", site, gate.Entrance())
		return err
	})
	return nil
}
