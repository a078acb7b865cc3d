package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

const defaultConnectTimeout = 10 * time.Second

// The parsers' own messages quote the text, and with it the password.
var (
	errBadURL = errors.New("not a valid URL; percent-encode any of @ / ? # % and space in the password, as in %40 for @")
	errBadDSN = errors.New("not a valid key=value string; put a value with spaces in single quotes")
)

func isPostgresURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

func openPostgres(text string) (*DB, error) {
	c, err := newConnector(text, clientVariables())
	if err != nil {
		return nil, err
	}
	return &DB{sqlx.NewDb(sql.OpenDB(c), "postgres"), Postgres}, nil
}

func newConnector(text string, variables map[string]string) (connector, error) {
	if isPostgresURL(text) && !wellFormed(text) {
		return connector{}, errBadURL
	}
	config, err := pq.NewConfig(text)
	if err != nil {
		// Errors with lib/pq's prefix name one setting. The others quote the text, and with it the password.
		if reason, ok := strings.CutPrefix(err.Error(), "pq: "); ok {
			return connector{}, errors.New(reason)
		}
		return connector{}, errBadDSN
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	// These would have results sent as text, which for a packed row is twice the size.
	config.BinaryParameters = false
	config.DisablePreparedBinaryResult = false
	config.ApplicationName = cmp.Or(config.ApplicationName, "payrecon")
	c := connector{config: config, keepAlive: keepAlive}
	if config.SSLMode == "" {
		c.config.SSLMode = defaultSSLMode(config)
		c.verificationRemedy = "give the server's authority as sslrootcert=FILE in the URL, or add sslmode=require to encrypt without verifying"
	}
	if err := c.applyClientOptions(variables); err != nil {
		return connector{}, err
	}
	return c, nil
}

// defaultSSLMode verifies every server on another host. Under the user's own authority, the certificate may name any host.
func defaultSSLMode(config pq.Config) pq.SSLMode {
	local := isLoopback(config.Host, config.Hostaddr)
	for _, other := range config.Multi {
		local = local && isLoopback(other.Host, other.Hostaddr)
	}
	switch {
	case config.SSLRootCert != "":
		return pq.SSLModeVerifyCA
	case !local:
		return pq.SSLModeVerifyFull
	case config.SSLNegotiation != "":
		return pq.SSLModeRequire
	}
	return pq.SSLModePrefer
}

// wellFormed also refuses a URL whose unescaped password would be taken for a port, a database or an option,
// and so be shown in errors.
func wellFormed(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	firstOption, _, _ := strings.Cut(u.RawQuery, "=")
	return !strings.Contains(u.EscapedPath()+firstOption+u.Fragment, "@")
}

// isLoopback goes by the address if one is given beside the host.
func isLoopback(host string, address netip.Addr) bool {
	if !address.IsValid() {
		address, _ = netip.ParseAddr(host)
	}
	return address.IsLoopback() || !address.IsValid() && host == "localhost"
}

// connector gives each connection a dialer of its own.
type connector struct {
	config    pq.Config
	keepAlive net.KeepAliveConfig
	// verificationRemedy is set if the server is verified although the URL's sslmode does not ask for that.
	verificationRemedy string
}

func (connector) Driver() driver.Driver { return pq.Driver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := pq.NewConnectorConfig(c.config)
	if err != nil {
		return nil, err
	}
	d := &dialer{keepAlive: c.keepAlive}
	inner.Dialer(d)
	stop := context.AfterFunc(ctx, d.closeSocket)
	conn, err := inner.Connect(ctx)
	if !stop() {
		d.closeSocket()
		return nil, ctx.Err()
	}
	d.established.Store(true)
	return conn, withRemedy(err, c.verificationRemedy)
}
