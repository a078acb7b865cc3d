package database_test

import (
	"net"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/dev/databasetest"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/secret"
)

func TestMySQLTLSModes(t *testing.T) {
	t.Parallel()
	location := testdb.MariaDB(t)
	var ca string
	if err := databasetest.Load(t, location, "").Get(&ca, "SELECT @@ssl_cert"); err != nil {
		t.Fatal(err)
	}
	byName := strings.Replace(location, "127.0.0.1", "localhost", 1)
	for url, want := range map[string]string{
		location:                                            "encrypted",
		location + "?ssl-mode=disabled":                     "plain",
		location + "?ssl-mode=REQUIRED":                     "encrypted",
		location + "?ssl-mode=VERIFY_CA":                    "refused",
		location + "?ssl-mode=VERIFY_IDENTITY":              "refused",
		location + "?ssl-mode=VERIFY_IDENTITY&ssl-ca=" + ca: "encrypted",
		byName + "?ssl-ca=" + ca:                            "encrypted",
		byName + "?ssl-mode=VERIFY_IDENTITY&ssl-ca=" + ca:   "refused",
	} {
		var got string
		err := databasetest.Load(t, url, "").Get(&got,
			"SELECT IF(variable_value = '', 'plain', 'encrypted') FROM information_schema.session_status WHERE variable_name = 'SSL_CIPHER'")
		if database.Misconfigured(err) {
			got = "refused"
		}
		if got != want {
			t.Errorf("%s: got %q (%v), want %s", url, got, err, want)
		}
	}
}

func TestBadMySQLURLsKeepThePassword(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"mysql://u:hunter2/x@127.0.0.1/shop":                  "percent-encode",
		"mysql://u:hunter2@tcp(127.0.0.1:3306)/shop":          "not a valid URL",
		"mariadb://u:hunter2@127.0.0.1":                       "names no database",
		"mysql://u@127.0.0.1/shop?password=hunter2":           "unknown option",
		"mysql://u:hunter2@127.0.0.1/shop?ssl-mode=on":        "VERIFY_IDENTITY",
		"mysql://u:hunter2@127.0.0.1/shop?ssl-ca=absent":      "ssl-ca",
		"mysql://u:hunter2@127.0.0.1/shop?ssl-cert=absent":    "ssl-key",
		"mysql://u:hunter2@127.0.0.1/shop?connect-timeout=5s": "seconds",
	} {
		if _, err := database.Open(secret.Value(url), ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func TestSilentMySQLServerTimesOut(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	err = databasetest.Load(t, "mysql://u@"+listener.Addr().String()+"/shop?connect-timeout=1", "").Ping()
	if err == nil || !strings.Contains(err.Error(), "host and port") {
		t.Errorf("got %v", err)
	}
}
