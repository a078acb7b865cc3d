package testdb

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"time"
)

// StartMariaDB runs a new MariaDB, which offers TLS under a certificate for 127.0.0.1 that it signed itself.
// Its zone is not UTC, so that nothing comes to rely on that.
func StartMariaDB(options ...string) (*Server, error) { return startMariaDB(rand.Text(), options...) }

func startMariaDB(password string, options ...string) (*Server, error) {
	identity, err := selfSigned()
	if err != nil {
		return nil, err
	}
	s, err := newServer("mariadbd")
	if err != nil {
		return nil, err
	}
	s.URL = "mysql://tester:" + password + "@127.0.0.1:" + s.port + "/mysql"
	files := map[string]string{
		"tls.pem": identity,
		"users.sql": "SET sql_log_bin = 0;\nDELETE FROM mysql.global_priv WHERE user IN ('root', '');\nFLUSH PRIVILEGES;\n" +
			"GRANT ALL ON *.* TO tester IDENTIFIED BY '" + password + "' WITH GRANT OPTION;\n",
		"my.cnf": "[mysqld]\ninnodb_log_file_size=8M\ninnodb_flush_log_at_trx_commit=0\ninnodb_doublewrite=0\ninnodb_file_per_table=0\n" +
			"innodb_use_native_aio=0\ndebug_no_sync\nskip_name_resolve\ncharacter_set_server=utf8mb4\nmax_connections=300\n",
	}
	in := func(name string) string { return filepath.Join(s.dir, name) }
	const install = `mariadb-install-db --defaults-file="$PWD/my.cnf" --datadir="$PWD/data" --skip-test-db --skip-name-resolve`
	command := []string{
		s.program, "--defaults-file=" + in("my.cnf"), "--datadir=" + in("data"), "--tmpdir=" + s.dir,
		"--bind-address=127.0.0.1", "--port=" + s.port, "--socket=socket", "--init-file=" + in("users.sql"),
		"--ssl-cert=" + in("tls.pem"), "--ssl-key=" + in("tls.pem"), "--default-time-zone=-03:00",
	}
	return s, s.run(files, install, "KILL", append(command, options...)...)
}

// selfSigned returns a certificate and its key as PEM.
func selfSigned() (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	template := &x509.Certificate{NotAfter: time.Now().AddDate(1, 0, 0), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test database"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), err
}
