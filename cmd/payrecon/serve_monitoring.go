package main

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// serveMonitoring needs no sign-in: it shows counts and times, and never a record.
func serveMonitoring(s *server) error {
	alone := http.NewServeMux()
	for _, mux := range []*http.ServeMux{s.mux, alone} {
		mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
			all := prometheus.Gatherers{s.metrics().Gather(r.Context()), s.inboxMetrics(r.Context()), prometheus.DefaultGatherer}
			promhttp.HandlerFor(all, promhttp.HandlerOpts{}).ServeHTTP(w, r)
		})
		// A restart cures no outage of a database or provider, so health says only that the process answers.
		mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	}
	if s.config.Serve.MetricsListen == "" {
		return nil
	}
	return s.listen("serve.metrics_listen", s.config.Serve.MetricsListen, alone)
}
