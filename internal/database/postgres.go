package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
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
	config, err := postgresConfig(text)
	if err != nil {
		return nil, err
	}
	return &DB{sqlx.NewDb(sql.OpenDB(connector{config}), "postgres"), Postgres}, nil
}

func postgresConfig(text string) (pq.Config, error) {
	if isPostgresURL(text) && !wellFormed(text) {
		return pq.Config{}, errBadURL
	}
	config, err := pq.NewConfig(text)
	if err != nil {
		// lib/pq signs the errors that name one setting, and not those that quote the text.
		if reason, ok := strings.CutPrefix(err.Error(), "pq: "); ok {
			return pq.Config{}, errors.New(reason)
		}
		return pq.Config{}, errBadDSN
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	// These would change how values travel, which EachRow relies on.
	config.BinaryParameters, config.DisablePreparedBinaryResult = false, false
	config.ApplicationName = cmp.Or(config.ApplicationName, "payrecon")
	if config.SSLMode == "" && config.SSLRootCert == "" && config.SSLNegotiation == "" && onLoopback(config) {
		config.SSLMode = pq.SSLModePrefer
	}
	return config, nil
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
type connector struct{ config pq.Config }

func (connector) Driver() driver.Driver { return pq.Driver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := pq.NewConnectorConfig(c.config)
	if err != nil {
		return nil, err
	}
	line := &line{}
	inner.Dialer(line)
	stop := context.AfterFunc(ctx, line.cut)
	conn, err := inner.Connect(ctx)
	if !stop() {
		line.cut()
		return nil, ctx.Err()
	}
	line.established.Store(true)
	return conn, err
}
