package testdb

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// Primary starts a server for one test, which may stop it, with a log that a standby can follow.
// The shared server would not do: its standby would copy the databases of every other test.
func Primary(t testing.TB, start func() (*Server, error)) *Server {
	t.Helper()
	s, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

// Standby starts a server that follows this one, with the same users and databases. It ends with the test.
func (s *Server) Standby(t testing.TB) *Server {
	t.Helper()
	primary, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	start := startPostgresStandby
	if primary.Scheme == "mysql" {
		start = startMariaDBReplica
	}
	return Primary(t, func() (*Server, error) { return start(primary) })
}

func startPostgresStandby(primary *url.URL) (*Server, error) {
	s, err := newServer("postgres")
	if err != nil {
		return nil, err
	}
	s.URL = strings.Replace(primary.String(), primary.Host, "127.0.0.1:"+s.port, 1)
	const backup = `"${1%/*}/pg_basebackup" -D data -d "$(cat primary)" --write-recovery-conf --checkpoint=fast --no-sync --no-manifest`
	return s, s.runPostgres(map[string]string{"primary": primary.String()}, backup, "off")
}

// StartPublisher is Start with a log that logical replication can follow. Its subscriptions start without the usual pause.
func StartPublisher() (*Server, error) {
	return start("off", "--wal_level=logical", "--wal_retrieve_retry_interval=100ms")
}

// StartMariaDBPrimary is StartMariaDB with a binary log.
func StartMariaDBPrimary() (*Server, error) {
	return startMariaDB(rand.Text(), "--server-id=1", "--log-bin=changes")
}

func startMariaDBReplica(primary *url.URL) (*Server, error) {
	password, _ := primary.User.Password()
	s, err := startMariaDB(password, "--server-id=2", "--relay-log=relay")
	if err != nil {
		return nil, err
	}
	for _, statement := range []string{
		fmt.Sprintf("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %s, MASTER_USER = 'tester', MASTER_PASSWORD = '%s'", primary.Port(), password),
		"START SLAVE",
	} {
		if err := execute(s.URL, statement); err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}
