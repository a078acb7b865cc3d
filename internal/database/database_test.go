package database

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/secret"
)

func mustOpen(t *testing.T, location, dir string) *DB {
	t.Helper()
	db, err := Open(secret.Value(location), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func postgresURL(t *testing.T) *url.URL {
	t.Helper()
	u, err := url.Parse(testdb.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestEveryFormReachesALoopbackServerWithoutTLS(t *testing.T) {
	t.Parallel()
	u := postgresURL(t)
	u.RawQuery = ""
	password, _ := u.User.Password()
	for _, location := range []string{
		u.String() + "\n",
		strings.Replace(u.String(), "postgres://", "postgresql://", 1),
		"host=" + u.Hostname() + " port=" + u.Port() + " user=" + u.User.Username() + " password='" + password + "' dbname=" + u.Path[1:],
	} {
		db := mustOpen(t, location, "")
		var name string
		if err := db.Get(&name, "SELECT current_database()"); err != nil || name != u.Path[1:] || db.Dialect != Postgres {
			t.Errorf("got database %q, dialect %s, error %v", name, db.Dialect, err)
		}
	}
}

func TestPostgresDefaults(t *testing.T) {
	for location, want := range map[string]struct {
		mode    pq.SSLMode
		timeout time.Duration
	}{
		"postgres://localhost/shop":                              {pq.SSLModePrefer, defaultConnectTimeout},
		"postgres://[::1]:5432/shop?connect_timeout=3":           {pq.SSLModePrefer, 3 * time.Second},
		"postgres://localhost/shop?sslmode=verify-full":          {pq.SSLModeVerifyFull, defaultConnectTimeout},
		"postgres://localhost/shop?sslrootcert=ca.pem":           {pq.SSLModeVerifyCA, defaultConnectTimeout},
		"postgres://db.example/shop?user=me@server&password=a@b": {pq.SSLModeVerifyFull, defaultConnectTimeout},
		"host=localhost hostaddr=192.0.2.1":                      {pq.SSLModeVerifyFull, defaultConnectTimeout},
		"postgres://db.example/shop?ssl=true":                    {pq.SSLModeVerifyFull, defaultConnectTimeout},
		"postgres://db.example/shop?sslmode=require":             {pq.SSLModeRequire, defaultConnectTimeout},
		"postgres://db.example/shop?sslrootcert=system":          {pq.SSLModeVerifyFull, defaultConnectTimeout},
		"host=/run/postgresql":                                   {pq.SSLModeDisable, defaultConnectTimeout},
		"host=localhost,127.0.0.2":                               {pq.SSLModePrefer, defaultConnectTimeout},
		"host=localhost,db.example":                              {pq.SSLModeVerifyFull, defaultConnectTimeout},
	} {
		c, err := newConnector(location, nil)
		if got := c.config; err != nil || got.SSLMode != want.mode || got.ConnectTimeout != want.timeout {
			t.Errorf("%s: got sslmode %q, timeout %s, error %v; want %+v", location, got.SSLMode, got.ConnectTimeout, err, want)
		}
	}
}

func TestOptionsOfOtherClients(t *testing.T) {
	for _, c := range []struct {
		options, variable, value string
		mode                     pq.SSLMode
		refusal                  string
	}{
		{options: "sslmode=require&channel_binding=prefer&gssencmode=disable&pgbouncer=true&sslcompression=0", mode: pq.SSLModeRequire},
		{options: "sslmode=require&channel_binding=require", mode: pq.SSLModeVerifyFull},
		{variable: "PGCHANNELBINDING", value: "require", mode: pq.SSLModeVerifyFull},
		{options: "ssl=true", mode: pq.SSLModeRequire},
		{options: "ssl=true&sslmode=verify-ca", mode: pq.SSLModeVerifyCA},
		{options: "gssencmode=prefer", variable: "PGGSSENCMODE", value: "require", mode: pq.SSLModePrefer},
		{variable: "PGGSSENCMODE", value: "require", refusal: "$PGGSSENCMODE: payrecon cannot enforce"},
		{options: "sslmode=disable&channel_binding=require", refusal: "channel_binding: it requires TLS"},
		{options: "channel_binding=required", refusal: "channel_binding: write"},
		{options: "require_auth=scram-sha-256", refusal: "require_auth: payrecon cannot enforce"},
		{options: "sslcrl=revoked.pem", refusal: "sslcrl: payrecon cannot enforce"},
		{options: "keepalives_idle=soon", refusal: "keepalives_idle: write a whole number"},
	} {
		got, err := newConnector("postgres://localhost/shop?"+c.options, map[string]string{c.variable: c.value})
		if got.config.SSLMode != c.mode || len(got.config.Runtime) > 0 || (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got sslmode %q, server options %v, error %v", c, got.config.SSLMode, got.config.Runtime, err)
		}
	}
	got, err := newConnector("host=localhost keepalives=1 keepalives_idle=5 keepalives_interval=0 keepalives_count=9", nil)
	if want := (net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: keepAlive.Interval, Count: 9}); err != nil || got.keepAlive != want {
		t.Errorf("got keep-alive %+v, error %v", got.keepAlive, err)
	}
}

func TestBadURLsAreRefusedWithoutThePassword(t *testing.T) {
	for location, want := range map[string]string{
		"postgres://u:hunter2%zz@localhost/shop":           "percent-encode",
		"postgres://u:hunter2/x@localhost/shop":            "percent-encode",
		"postgres://u:123/hunter2@localhost/shop":          "percent-encode",
		"postgres://u:123?hunter2@localhost/shop":          "percent-encode",
		"postgres://u:123#hunter2@localhost/shop":          "percent-encode",
		"postgres://u:hunter2@localhost/shop?sslmode=none": "sslmode",
		"host=localhost password=two hunter2":              "single quotes",
		"mssql://u:hunter2@localhost/shop?tls=true":        "not a database URL",
		"u:hunter2@localhost/shop":                         "not a database URL",
		"sqlite:":                                          "not a database URL",
		"":                                                 "not a database URL",
	} {
		if _, err := Open(secret.Value(location), ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error with %q", location, err, want)
		}
	}
}

func TestSQLitePathsAndOptions(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "50% of #1?")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	elsewhere := filepath.Join(t.TempDir(), "c.db")
	for location, path := range map[string]string{
		"sqlite:a.db": filepath.Join(dir, "a.db"), "sqlite://b b.db": filepath.Join(dir, "b b.db"), "sqlite://" + elsewhere: elsewhere,
	} {
		db := mustOpen(t, location+"?_pragma=user_version(7)&_txlock=immediate", dir)
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s: Open touched the disk", location)
		}
		var version int
		if err := db.Get(&version, "PRAGMA user_version"); err != nil || version != 7 || db.Dialect != SQLite {
			t.Errorf("%s: got version %d, dialect %s, error %v", location, version, db.Dialect, err)
		}
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
	readOnly, err := OpenReadOnly("sqlite:a.db?mode=rwc", dir)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	if _, err := readOnly.Exec("CREATE TABLE t (n)"); err == nil || !strings.Contains(err.Error(), "readonly") {
		t.Errorf("a write gave %v", err)
	}
}

func TestMisconfigured(t *testing.T) {
	t.Parallel()
	good, dir := postgresURL(t), t.TempDir()
	with := func(edit func(*url.URL)) string {
		u := *good
		edit(&u)
		return u.String()
	}
	if err := os.WriteFile(filepath.Join(dir, "text"), []byte(strings.Repeat("no database", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]bool{
		with(func(u *url.URL) { u.User = url.UserPassword("postgres", "hunter2") }): true,
		with(func(u *url.URL) { u.Path = "/nonesuch" }):                             true,
		with(func(u *url.URL) { u.RawQuery = "sslmode=require" }):                   true,
		with(func(u *url.URL) { u.RawQuery = "schema=public" }):                     true,
		"sqlite:text": true, "sqlite:absent/a.db": true,
		good.String(): false, "sqlite:a.db": false,
	} {
		_, err := mustOpen(t, location, dir).Exec("SELECT * FROM nowhere")
		if err == nil || Misconfigured(err) != want || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want Misconfigured to be %t", location, err, want)
		}
	}
}
