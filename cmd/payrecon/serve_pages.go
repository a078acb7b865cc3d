package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"payrecon/internal/web"
	"payrecon/reconcile"
)

func servePages(s *server) error {
	d, err := s.desk()
	if err != nil {
		return err
	}
	gate, err := web.NewGate(s.config.Serve, s.app.operator(""), s.app.now)
	if err != nil {
		return s.config.Locate("serve", err)
	}
	pages := &web.Pages{Desk: d, Engine: s.engine, Gate: gate, Shop: s.config.Name, Downloads: []web.Download{
		s.download("csv", "CSV", "text/csv; charset=utf-8"),
		s.download("json", "JSON", "application/json"),
	}}
	s.mux.Handle("/", pages.Handler())
	s.background(func(context.Context) error {
		// serve.listen is the last address to be taken. The link is a secret, so it stays out of the log.
		site := cmp.Or(s.config.Serve.URL, "http://"+s.listeners[len(s.listeners)-1].Addr().String())
		_, err := fmt.Fprintf(s.app.stdout, "Review pages: %s%s\n", site, gate.Entrance())
		return err
	})
	return nil
}

func (s *server) download(format, label, contentType string) web.Download {
	return web.Download{Format: format, Label: label, ContentType: contentType, Write: func(ctx context.Context, w io.Writer) error {
		runs, err := s.store.PastRuns(ctx, math.MaxInt64, 1)
		if err != nil || len(runs) == 0 {
			return cmp.Or(err, errors.New("no run has finished yet"))
		}
		cases, err := s.store.CurrentCases(ctx, 0)
		if err != nil {
			return err
		}
		r := &runs[0].Report
		for _, c := range cases {
			if c.New = c.OpenedRun == runs[0].Number; c.State == reconcile.CaseOpen {
				r.Findings = append(r.Findings, &c.Finding)
			}
		}
		return fileWriters["."+format](w, r, s.config.Location)
	}}
}
