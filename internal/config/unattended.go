package config

import (
	"hash/crc32"
	"net/url"
	"strings"
)

// checkOperations checks the settings for running unattended.
func (c *Config) checkOperations(lookupEnv func(string) (string, bool)) error {
	host, _ := lookupEnv("KUBERNETES_SERVICE_HOST")
	switch {
	case host != "" && c.root.At("store").Blank():
		return c.root.At("store").Errorf("missing; in Kubernetes the default file would be lost with the pod, and every case with it. " +
			"Give a postgres:// URL, or the path of a SQLite file on a persistent volume")
	case c.Deadline <= 0:
		return c.root.At("deadline").Errorf("must be longer than 0, such as 1h")
	case c.KeepRuns <= 0:
		return c.root.At("keep_runs").Errorf("must be longer than 0, such as 400d")
	}
	if err := c.Monitoring.Check(); err != nil {
		return c.Locate("monitoring", err)
	}
	if c.Monitoring.Textfile != "" {
		c.Monitoring.Textfile = inFolder(c.Dir, c.Monitoring.Textfile)
	}
	return c.checkSchedules()
}

// Source is a hash of the settings that say which orders are the shop's.
func (c *Config) Source() uint32 {
	database := string(c.Orders.Database)
	if u, err := url.Parse(database); err == nil {
		database = u.Redacted()
	}
	if strings.HasPrefix(database, "sqlite:") {
		database += c.Dir
	}
	return crc32.ChecksumIEEE([]byte(database + "\n" + c.Orders.Query))
}
