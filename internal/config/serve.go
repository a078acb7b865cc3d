package config

// Serve is the `serve:` section.
type Serve struct {
	// Listen is the address of the review pages, the metrics and the health check.
	Listen string `yaml:"listen"`
	// MetricsListen, if set, serves the metrics and the health check alone, so that they can be public while the pages are not.
	MetricsListen string `yaml:"metrics_listen"`
}
