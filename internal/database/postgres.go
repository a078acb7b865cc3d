package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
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
		// lib/pq signs the errors that name one setting, and not those that quote the text.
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
	if err := c.applyClientOptions(variables); err != nil {
		return connector{}, err
	}
	if c.config.SSLMode == "" && config.SSLRootCert == "" && config.SSLNegotiation == "" && onLoopback(config) {
		c.config.SSLMode = pq.SSLModePrefer
	}
	return c, nil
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

func onLoopback(config pq.Config) bool {
	address := config.Hostaddr
	if !address.IsValid() {
		address, _ = netip.ParseAddr(config.Host)
	}
	return len(config.Multi) == 0 && (address.IsLoopback() || !address.IsValid() && config.Host == "localhost")
}

// connector gives each connection a dialer of its own.
type connector struct {
	config    pq.Config
	keepAlive net.KeepAliveConfig
	// verifiesForBinding is set if the server is verified in place of channel binding.
	verifiesForBinding bool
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
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified && c.verifiesForBinding {
		return nil, fmt.Errorf("channel_binding=require is met by verifying the server, so give its authority as sslrootcert: %w", err)
	}
	return conn, err
}
