package testdb

import (
	"fmt"
	"net/url"
	"testing"
)

const poolerConfig = `[databases]
%s = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`

// Pooled returns the URL of the same database through a PgBouncer in transaction mode.
// PgBouncer is optional: without it the test is skipped, and `make test` says so.
func Pooled(t testing.TB, databaseURL string) string {
	t.Helper()
	pgbouncer, err := Find("pgbouncer")
	if err != nil {
		t.Skip("pgbouncer is not installed")
	}
	u, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	s, err := newServer(pgbouncer)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := u.User.Password()
	files := map[string]string{
		"config": fmt.Sprintf(poolerConfig, u.Path[1:], u.Hostname(), u.Port(), s.port),
		"users":  fmt.Sprintf("%q %q\n", u.User.Username(), password),
	}
	u.Host = "127.0.0.1:" + s.port
	s.URL = u.String()
	if err := s.run(files, "", "KILL", pgbouncer, "config"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s.URL
}
