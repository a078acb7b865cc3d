package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

// Rails writes mysql2.
var mysqlSchemes = []string{"mysql", "mariadb", "mysql2"}

// The names are those of MySQL's own client.
var mysqlOptions = []string{"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket", "connect-timeout"}

func openMySQL(text string) (*DB, error) {
	config, err := mysqlConfig(text)
	if err != nil {
		return nil, err
	}
	inner, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return &DB{sqlx.NewDb(sql.OpenDB(timedConnector{inner, config.Timeout}), "mysql"), MySQL}, nil
}

func mysqlConfig(text string) (*mysql.Config, error) {
	if !wellFormed(text) {
		return nil, errBadURL
	}
	u, _ := url.Parse(text)
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errBadURL
	}
	for name := range options {
		if !slices.Contains(mysqlOptions, name) {
			return nil, fmt.Errorf("the URL has an unknown option; use only %s", strings.Join(mysqlOptions, ", "))
		}
	}
	config := mysql.NewConfig()
	config.DBName = strings.TrimPrefix(u.Path, "/")
	if config.DBName == "" {
		return nil, errors.New("the URL names no database; write mysql://USER:PASSWORD@HOST/DATABASE")
	}
	config.User = u.User.Username()
	config.Passwd, _ = u.User.Password()
	host := cmp.Or(u.Hostname(), "localhost")
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(host, cmp.Or(u.Port(), "3306"))
	if options.Has("socket") {
		config.Net = "unix"
		config.Addr = options.Get("socket")
	}
	config.Timeout = defaultConnectTimeout
	if options.Has("connect-timeout") {
		seconds, err := strconv.ParseUint(options.Get("connect-timeout"), 10, 16)
		if err != nil || seconds == 0 {
			return nil, errors.New("connect-timeout is not a number of seconds")
		}
		config.Timeout = time.Duration(seconds) * time.Second
	}
	config.DialFunc = (&net.Dialer{KeepAliveConfig: keepAlive}).DialContext
	config.Logger = &mysql.NopLogger{}
	// A prepared statement takes at most 65,535 parameters, and two round trips.
	config.InterpolateParams = true
	// As in other databases, an UPDATE counts the rows that it matched.
	config.ClientFoundRows = true
	// A TIMESTAMP is shown in the session's zone, and only in UTC is no reading repeated.
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	// A server may ignore the character set that the client announces.
	return config, errors.Join(config.Apply(mysql.Charset("utf8mb4", "")), secure(config, host, options))
}

// secure has the defaults of PostgreSQL's URLs, which defaultSSLMode describes.
func secure(config *mysql.Config, host string, options url.Values) error {
	mode := "VERIFY_IDENTITY"
	switch {
	case options.Has("ssl-mode"):
		mode = strings.ToUpper(options.Get("ssl-mode"))
	case options.Has("ssl-ca"):
		mode = "VERIFY_CA"
	case config.Net == "unix" || isLoopback(host, netip.Addr{}):
		mode = "PREFERRED"
	}
	t := &tls.Config{ServerName: host, InsecureSkipVerify: mode != "VERIFY_IDENTITY"}
	if options.Has("ssl-ca") {
		pem, err := os.ReadFile(options.Get("ssl-ca"))
		t.RootCAs = x509.NewCertPool()
		if err != nil || !t.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("ssl-ca: %w", cmp.Or(err, errors.New("the file holds no PEM certificate")))
		}
		if mode == "REQUIRED" || mode == "PREFERRED" {
			mode = "VERIFY_CA"
		}
	}
	if options.Has("ssl-cert") || options.Has("ssl-key") {
		pair, err := tls.LoadX509KeyPair(options.Get("ssl-cert"), options.Get("ssl-key"))
		if err != nil {
			return fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		t.Certificates = []tls.Certificate{pair}
	}
	switch mode {
	case "DISABLED":
		return nil
	case "PREFERRED":
		config.AllowFallbackToPlaintext = true
	case "VERIFY_CA":
		t.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, t.RootCAs) }
	case "REQUIRED", "VERIFY_IDENTITY":
	default:
		return errors.New("ssl-mode is not one of DISABLED, PREFERRED, REQUIRED, VERIFY_CA and VERIFY_IDENTITY")
	}
	config.TLS = t
	return nil
}

// verifyChain checks who signed the server's certificate, whatever host it names.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// timedConnector bounds the log-in too. The driver bounds only the dial, and would wait for ever for a greeting.
type timedConnector struct {
	driver.Connector
	timeout time.Duration
}

func (c timedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.Connector.Connect(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("no MySQL server answered within %s; check the URL's host and port", c.timeout)
	}
	return conn, withRemedy(err, "give the server's authority as ssl-ca=FILE in the URL, or set ssl-mode=REQUIRED to encrypt without verifying")
}

// mysqlRefusals are the errors of a log-in: no right to the database, a wrong password, an unknown database,
// a host that is not allowed, an account that logs in another way, an expired password, missing TLS, a locked account.
var mysqlRefusals = []uint16{1044, 1045, 1049, 1130, 1698, 1862, 3159, 3118, 4151}

func mysqlMisconfigured(err error) bool {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return slices.Contains(mysqlRefusals, e.Number)
	}
	return errors.Is(err, mysql.ErrNoTLS)
}
