package database

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lib/pq"
)

// clientOption is a setting of PostgreSQL's own client, or of another, that lib/pq lacks. In a URL lib/pq would
// pass it to the server, which refuses it; in the environment it refuses it itself.
type clientOption struct {
	name, variable string
	// apply takes a value that is not blank. It is nil for an option that changes nothing here.
	apply func(c *connector, value string) error
}

// The options that change sslmode come before channel_binding, which depends on it.
var clientOptions = []clientOption{
	{"ssl", "", requireTLS},
	{"requiressl", "PGREQUIRESSL", requireTLS},
	{"channel_binding", "PGCHANNELBINDING", bindChannel},
	{"ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", leastTLSVersion},
	{"gssencmode", "PGGSSENCMODE", onlyIf("disable", "prefer")},
	{"sslcertmode", "PGSSLCERTMODE", onlyIf("allow")},
	{"require_auth", "PGREQUIREAUTH", onlyIf()},
	{"requirepeer", "PGREQUIREPEER", onlyIf()},
	{"sslcrl", "PGSSLCRL", onlyIf()},
	{"sslcrldir", "PGSSLCRLDIR", onlyIf()},
	{"sslpassword", "", onlyIf()},

	{"keepalives", "", keepAliveOption(func(k *net.KeepAliveConfig, n int) { k.Enable = n != 0 })},
	{"keepalives_idle", "", keepAliveOption(func(k *net.KeepAliveConfig, n int) { k.Idle = cmp.Or(time.Duration(n)*time.Second, k.Idle) })},
	{"keepalives_interval", "", keepAliveOption(func(k *net.KeepAliveConfig, n int) { k.Interval = cmp.Or(time.Duration(n)*time.Second, k.Interval) })},
	{"keepalives_count", "", keepAliveOption(func(k *net.KeepAliveConfig, n int) { k.Count = cmp.Or(n, k.Count) })},

	// These only tune what payrecon does not use.
	{"tcp_user_timeout", "", nil},
	{"sslcompression", "PGSSLCOMPRESSION", nil},
	{"gssdelegation", "PGGSSDELEGATION", nil},
	{"gsslib", "PGGSSLIB", nil},
	{"krbsrvname", "PGKRBSRVNAME", nil},
	// Prisma, Supabase and Rails put these in a URL for their own pools.
	{"pgbouncer", "", nil},
	{"connection_limit", "", nil},
	{"pool_timeout", "", nil},
	{"pool", "", nil},
	{"supa", "", nil},
}

// clientVariables takes the options' variables out of the environment, since lib/pq has no other way to be kept from reading them.
var clientVariables = sync.OnceValue(func() map[string]string {
	values := map[string]string{}
	for _, option := range clientOptions {
		if value, isSet := os.LookupEnv(option.variable); isSet {
			values[option.variable] = value
			_ = os.Unsetenv(option.variable) // the name is valid
		}
	}
	return values
})

// applyClientOptions prefers the URL's value to the environment's, as PostgreSQL's client does.
func (c *connector) applyClientOptions(variables map[string]string) error {
	for _, option := range clientOptions {
		source, value := option.name, c.config.Runtime[option.name]
		delete(c.config.Runtime, option.name)
		if value == "" {
			source, value = "$"+option.variable, variables[option.variable]
		}
		if value == "" || option.apply == nil {
			continue
		}
		if err := option.apply(c, value); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return nil
}

var errNeedsTLS = errors.New("it requires TLS, which sslmode=disable or a socket rules out")

var errCannotEnforce = errors.New("payrecon cannot enforce this, and does not connect without it; " +
	"remove it, and protect the connection with sslmode=verify-full")

// onlyIf accepts the values that demand nothing.
func onlyIf(harmless ...string) func(*connector, string) error {
	return func(_ *connector, value string) error {
		if slices.Contains(harmless, value) {
			return nil
		}
		return errCannotEnforce
	}
}

func requireTLS(c *connector, value string) error {
	required, err := strconv.ParseBool(value)
	if err != nil {
		return errors.New("write true or false, or use sslmode")
	}
	if required && slices.Contains([]pq.SSLMode{pq.SSLModeAllow, pq.SSLModePrefer}, c.config.SSLMode) {
		c.config.SSLMode = pq.SSLModeRequire
	}
	if required && c.config.SSLMode == pq.SSLModeDisable {
		return errNeedsTLS
	}
	return nil
}

func leastTLSVersion(c *connector, value string) error {
	// Go never goes below 1.2.
	if value == string(pq.SSLProtocolVersionTLS13) {
		c.config.SSLMinProtocolVersion = cmp.Or(c.config.SSLMinProtocolVersion, pq.SSLProtocolVersionTLS13)
	}
	return nil
}

var warnOfChannelBinding = sync.OnceFunc(func() {
	slog.Warn("channel binding is not supported, so the database's certificate and name are verified in its place; " +
		"to silence this, replace channel_binding=require with sslmode=verify-full")
})

// bindChannel meets the purpose of channel binding, that nobody stands between client and server, by verifying the server.
func bindChannel(c *connector, value string) error {
	switch {
	case value == "disable" || value == "prefer":
		return nil
	case value != "require":
		return errors.New("write disable, prefer or require")
	case c.config.SSLMode == pq.SSLModeDisable:
		return errNeedsTLS
	}
	c.config.SSLMode = pq.SSLModeVerifyFull
	c.verificationRemedy = "channel_binding=require is met by verifying the server, so give its authority as sslrootcert"
	warnOfChannelBinding()
	return nil
}

// keepAliveOption passes 0 on, which for a time or a count means the default.
func keepAliveOption(set func(*net.KeepAliveConfig, int)) func(*connector, string) error {
	return func(c *connector, value string) error {
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return errors.New("write a whole number")
		}
		set(&c.keepAlive, int(n))
		return nil
	}
}
