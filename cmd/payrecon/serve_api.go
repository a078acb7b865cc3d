package main

import (
	"errors"

	"payrecon/internal/api"
	"payrecon/internal/config"
	"payrecon/sources"
)

// serveAPI serves the API also without tokens, so that a caller gets a 401 that names the setting.
func serveAPI(s *server) error {
	d, err := s.desk()
	if err != nil {
		return err
	}
	tokens, err := api.NewTokens(s.config.Serve.Tokens)
	if err != nil {
		return s.config.Locate("serve", err)
	}
	service := &api.API{Desk: d, Ask: s.lookUps.ask, Coverage: s.engine.Coverage, Tokens: tokens, Log: s.engine.Log}
	s.mux.Handle(api.Prefix+"/", service.Handler())
	return nil
}

// onlyAPI reports whether to serve the API without the pages, when the pages refuse an address beyond loopback. That needs tokens. If
// serve.url is set, people expect pages and Slack would link to them, so the refusal stands.
func onlyAPI(settings config.Serve, pagesRefusal error) bool {
	refused, ok := errors.AsType[*sources.SettingError](pagesRefusal)
	return ok && refused.Setting == "listen" && len(settings.Tokens) > 0 && settings.URL == ""
}
