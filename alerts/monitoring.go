package alerts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// Monitoring is the `monitoring:` section.
type Monitoring struct {
	// HeartbeatURL is a secret, because anyone who calls it can hide an outage.
	HeartbeatURL   secret.Value `yaml:"heartbeat_url"`
	PushgatewayURL secret.Value `yaml:"pushgateway_url"`
	Textfile       string       `yaml:"textfile"`

	FailedPoints  int `yaml:"failed_payments_jump"`
	FailedRefunds int `yaml:"failed_refunds"`
	StuckPayments int `yaml:"stuck_payments"`
}

func DefaultMonitoring() Monitoring {
	return Monitoring{FailedPoints: 10, FailedRefunds: 3, StuckPayments: 5}
}

// Check returns a *sources.SettingError, or nil.
func (m Monitoring) Check() error {
	bad := func(setting, remedy string) error { return &sources.SettingError{Setting: setting, Remedy: remedy} }
	const wholeURL, count = "give a whole URL, starting with https:// or http://", "use a positive number, or 0 to turn the alert off"
	switch {
	case m.HeartbeatURL != "" && !isHTTP(string(m.HeartbeatURL)):
		return bad("heartbeat_url", wholeURL)
	case m.PushgatewayURL != "" && !isHTTP(string(m.PushgatewayURL)):
		return bad("pushgateway_url", wholeURL)
	case m.FailedPoints < 0 || m.FailedPoints > 100:
		return bad("failed_payments_jump", "use percentage points from 1 to 100, or 0 to turn the alert off")
	case m.FailedRefunds < 0:
		return bad("failed_refunds", count)
	case m.StuckPayments < 0:
		return bad("stuck_payments", count)
	}
	return nil
}

func (m Monitoring) Thresholds() reconcile.Thresholds {
	return reconcile.Thresholds{FailedPoints: m.FailedPoints, FailedRefunds: m.FailedRefunds, StuckPayments: m.StuckPayments}
}

// Ping tells the heartbeat service, if there is one, that a run was complete.
func (m Monitoring) Ping(ctx context.Context) error {
	if m.HeartbeatURL == "" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(m.HeartbeatURL), nil)
	if err != nil {
		return err
	}
	response, err := retryingClient{}.Do(request)
	if err != nil {
		return fmt.Errorf("monitoring.heartbeat_url: %w", err)
	}
	return response.Body.Close()
}

// Publish writes the metrics to the Pushgateway and the text file, where they can be read after the process has ended.
func (m Monitoring) Publish(ctx context.Context, metrics Metrics) (err error) {
	if m.Textfile == "" && m.PushgatewayURL == "" {
		return nil
	}
	set := metrics.read(ctx)
	if m.Textfile != "" {
		if failure := prometheus.WriteToTextfile(m.Textfile, set.registry(prometheus.Labels{"shop": metrics.Shop})); failure != nil {
			err = fmt.Errorf("monitoring.textfile: %w", failure)
		}
	}
	if m.PushgatewayURL != "" {
		pusher := push.New(string(m.PushgatewayURL), "payrecon").Grouping("shop", metrics.Shop).Gatherer(set.registry(nil)).Client(retryingClient{})
		send := pusher.PushContext
		if !set.storeUp {
			send = pusher.AddContext // keeps the last values beside payrecon_store_up 0
		}
		if failure := send(ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("monitoring.pushgateway_url: %w", failure))
		}
	}
	return err
}

// retryingClient is an HTTP client that tries three times, and whose errors never quote the URL.
type retryingClient struct{}

func (retryingClient) Do(request *http.Request) (response *http.Response, err error) {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	err = sources.Retry(request.Context(), 3, func() error {
		again := request.Clone(request.Context())
		if request.GetBody != nil {
			again.Body, _ = request.GetBody() // a body in memory can always be read again
		}
		answer, err := client.Do(again)
		if err != nil {
			return err
		}
		_ = answer.Body.Close() // only the status matters
		response = answer
		if response.StatusCode/100 == 2 {
			return nil
		}
		return sources.StatusErrorOf(response)
	})
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, quoting.Err
	}
	if refusal, ok := errors.AsType[*sources.StatusError](err); ok {
		return nil, fmt.Errorf("the answer was HTTP %d", refusal.Status)
	}
	return response, err
}
