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
	pages := &web.Pages{Desk: d, Engine: s.engine, Ask: s.lookUps.ask, Inbox: s.inbox, Gate: gate, Shop: s.config.Name}
	s.mux.Handle("/", pages.Handler())
	var secondEntrance string
	if s.secondPerson.Name != "" {
		secondEntrance = gate.AddSecretLink(s.secondPerson)
	}
	s.background(func(context.Context) error {
		// serve.listen is the last address to be taken. The link is a secret, so it stays out of the log.
		site := cmp.Or(s.config.Serve.URL, "http://"+s.listeners[len(s.listeners)-1].Addr().String())
		links := "Review pages: " + site + gate.SignInPath() + "\n"
		if secondEntrance != "" {
			links += "As a second person, " + s.secondPerson.Name + ": " + site + secondEntrance + "\n"
		}
		_, err := fmt.Fprint(s.app.stdout, links)
		return err
	})
	return nil
}
