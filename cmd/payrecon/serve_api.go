package main

import "payrecon/internal/api"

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
