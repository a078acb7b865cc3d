package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"payrecon/reconcile"
)

// Metrics are read from the store, so that all replicas give the same values and a restart resets nothing.
type Metrics struct {
	Shop      string
	Providers []string
	Schedules []string
	Read      func(context.Context) (reconcile.Overview, error)
	// LastCrash returns the zero time if there has been none.
	LastCrash func(context.Context) (time.Time, error)
}

// Gather does not fail when the store is down. It reports that as the metric payrecon_store_up.
func (m Metrics) Gather(ctx context.Context) prometheus.Gatherer {
	return m.read(ctx).registry(prometheus.Labels{"shop": m.Shop})
}

// Prometheus gives up on a scrape after 10 s.
const readTimeout = 3 * time.Second

func (m Metrics) read(ctx context.Context) *metricSet {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	o, err := m.Read(ctx)
	crashed, crashErr := m.LastCrash(ctx)
	set := &metricSet{storeUp: err == nil && crashErr == nil}
	set.gauge("store_up", "Whether the store could be read.", boolToFloat(set.storeUp))
	if !set.storeUp {
		return set
	}
	set.add(prometheus.CounterValue, "runs_total", "Finished runs, complete or not.", float64(o.Runs))
	set.time("last_complete_run", "When the last complete run began.", o.LastComplete)
	set.time("last_crash", "When a run or the server last crashed.", crashed)
	set.gauge("unsent_messages", "Slack messages that wait in the outbox.", float64(o.Unsent))
	set.gauge("unsent_events", "Events about cases that wait in the outbox.", float64(o.UnsentEvents))
	for _, c := range o.OpenCases {
		set.gauge("open_cases", "Cases that are neither closed nor accepted.", float64(c.Cases),
			"kind", string(c.Kind), "severity", string(c.Severity), "provider", c.Provider)
	}
	// A run that crashes leaves no record of its own.
	if o.Runs > 0 || !crashed.IsZero() {
		set.gauge("last_run_complete", "Whether the last run read every source, with no crash since.", boolToFloat(o.Complete && !crashed.After(o.StartedAt)))
	}
	if o.Runs > 0 {
		set.lastRun(&o)
		set.sources(&o.Progress, m.Providers)
	}
	for _, name := range m.Schedules {
		if slot, ran := o.Progress.Routine.Slots[name]; ran {
			set.time("schedule_done", "The last slot that the schedule completed.", slot.Done, "schedule", name)
		}
	}
	return set
}

func (set *metricSet) lastRun(o *reconcile.Overview) {
	set.time("last_run", "When the last run began.", o.StartedAt)
	set.gauge("last_run_duration_seconds", "How long the last run took.", o.Duration.Seconds())
	set.gauge("last_run_incidents", "Incidents that the last run reported.", float64(o.Incidents))
	c := o.Counts
	for side, n := range map[string]int{"orders": c.Orders, "payments": c.Payments} {
		set.gauge("last_run_records", "Records that the last run read.", float64(n), "side", side)
	}
	for standing, n := range map[reconcile.Standing]int{
		reconcile.Matched: c.Matched, reconcile.Mismatched: c.Mismatched, reconcile.InFlight: c.InFlight, reconcile.Unchecked: c.Unchecked,
	} {
		set.gauge("last_run_groups", "How the last run's groups ended up.", float64(n), "standing", string(standing))
	}
}

func (set *metricSet) sources(p *reconcile.Progress, providers []string) {
	checkpoints := map[string]time.Time{"orders": p.Coverage[reconcile.Source{Topic: reconcile.OrderTopic}].Reached}
	for _, name := range providers {
		checkpoints[name] = p.Coverage[reconcile.Source{Topic: reconcile.OrderTopic, Provider: name}].Reached
		set.gauge("test_mode", "Whether the provider is in test mode, so that its payments are no real money.", boolToFloat(p.Accounts[name].TestMode), "provider", name)
		h, listed := p.Health[name]
		if !listed {
			continue
		}
		set.gauge("failed_refunds", "Refunds that failed within a day.", float64(len(h.FailedRefunds)), "provider", name)
		for period, outcomes := range map[string]reconcile.Outcomes{"latest": h.Latest, "usual": h.Usual} {
			if outcomes.Ended > 0 {
				set.gauge("failed_payments_ratio", "The share of payments that failed.", outcomes.Share(), "provider", name, "period", period)
			}
		}
	}
	for source, reached := range checkpoints {
		set.gauge("source_up", "Whether the last run could read the source.", boolToFloat(!slices.Contains(p.Routine.Failing, source)), "source", source)
		set.time("checkpoint", "The time up to which the source was read.", reached, "source", source)
	}
}

// metricSet is a prometheus.Collector of fixed values.
type metricSet struct {
	storeUp bool
	metrics []prometheus.Metric
}

func (*metricSet) Describe(chan<- *prometheus.Desc) {}

func (set *metricSet) Collect(into chan<- prometheus.Metric) {
	for _, m := range set.metrics {
		into <- m
	}
}

func (set *metricSet) registry(labels prometheus.Labels) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWith(labels, registry).MustRegister(set)
	return registry
}

// add takes labels as pairs of name and value.
func (set *metricSet) add(kind prometheus.ValueType, name, help string, value float64, labels ...string) {
	named := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		named[pair[0]] = pair[1]
	}
	set.metrics = append(set.metrics, prometheus.MustNewConstMetric(prometheus.NewDesc("payrecon_"+name, help, nil, named), kind, value))
}

func (set *metricSet) gauge(name, help string, value float64, labels ...string) {
	set.add(prometheus.GaugeValue, name, help, value, labels...)
}

// time reports the zero time as 0, so that alert rules on age fire for something that has never happened.
func (set *metricSet) time(name, help string, t time.Time, labels ...string) {
	set.gauge(name+"_timestamp_seconds", help, float64(max(t.Unix(), 0)), labels...)
}

func boolToFloat(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
