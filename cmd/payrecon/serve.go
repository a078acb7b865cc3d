package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"payrecon/internal/desk"
)

// serverParts are what `payrecon serve` is made of. Each checks its settings and adds its handlers or services.
var serverParts = []func(*server) error{
	serveMonitoring,
	serveSchedules,
	serveInbox,
	serveEvents,
	serveAPI,
	serveSlackCommand,
	servePages,
}

// How long a request may go on once the server was told to stop.
const drainWithin = 20 * time.Second

// server is a job that keeps running. Its engine serves requests; each scheduled run opens its own.
type server struct {
	*job
	app         *app
	noSchedules bool
	lookUps     *lookUps
	// secondPerson, in the demo, gets a secret link too.
	secondPerson desk.Person
	// mux is served at serve.listen.
	mux       *http.ServeMux
	listeners []net.Listener
	services  []func(context.Context) error
	// reportedPanics holds the messages of the panics in requests that Slack has been sent.
	reportedPanics sync.Map
}

func (a *app) serveCommand() *cobra.Command {
	s := &server{app: a, mux: http.NewServeMux()}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the schedules, and serve the review pages, the API and metrics",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, table, err := a.loadConfig()
			if err != nil {
				return err
			}
			return a.withParts(c, table, func(j *job) error {
				j.progress.finish()
				s.job = j
				return s.serve(cmd.Context())
			})
		},
	}
	cmd.Flags().BoolVar(&s.noSchedules, "no-schedules", false, "run nothing, because cron or a CronJob does")
	return cmd
}

func (s *server) serve(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		if !s.noSchedules && ctx.Err() == nil {
			s.runAfterTasks(ctx, s.failureNotice(err))
		}
		return err
	}
	defer func() {
		for _, listener := range s.listeners {
			_ = listener.Close() // one that was served is closed already
		}
	}()
	s.lookUps = newLookUps(s.job)
	for _, add := range serverParts {
		if err := add(s); err != nil {
			return usageError(err)
		}
	}
	if err := s.listen("serve.listen", s.config.Serve.Listen, s.mux); err != nil {
		return usageError(err)
	}
	services, ctx := errgroup.WithContext(ctx)
	for _, service := range s.services {
		services.Go(func() error { return service(ctx) })
	}
	return services.Wait()
}

// background adds a service. It must return soon after its context ends; an error from it ends the server.
func (s *server) background(service func(context.Context) error) {
	s.services = append(s.services, service)
}

// listen takes the address of a setting now, and serves it once every part is ready.
func (s *server) listen(setting, address string, handler http.Handler, adjustments ...func(*http.Server)) error {
	// A blank address would mean every interface.
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("%s: %s: write a host and a port, such as 127.0.0.1:8080", s.config.Path, setting)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%s: %s: %w; choose another address", s.config.Path, setting, err)
	}
	s.listeners = append(s.listeners, listener)
	log := s.engine.Log
	web := &http.Server{
		Handler: s.reportingPanics(handler), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	for _, adjust := range adjustments {
		adjust(web)
	}
	s.background(func(context.Context) error {
		log.Info("listening", "setting", setting, "url", "http://"+listener.Addr().String())
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("%s: %w", setting, err)
		}
		return nil
	})
	s.background(func(ctx context.Context) error {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainWithin)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			return web.Close()
		}
		return nil
	})
	return nil
}
