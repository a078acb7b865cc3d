package testdb

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Server is a program on loopback that ends, and whose folder goes, on Stop or when this process ends in any way.
type Server struct {
	URL string // a superuser's

	program  string
	dir      string
	port     string
	keeper   *exec.Cmd
	lifeline io.WriteCloser
	// reservation keeps others off the port until the program is about to listen.
	reservation io.Closer
}

// keeperScript prepares, waits for a line, and runs its arguments until standard input closes, which the kernel
// sees to even after a SIGKILL. It repeats the signal, since a program that is still starting ignores it.
const keeperScript = `
exec 3>&1 >log 2>&1
eval "$PREPARE" || touch failed
exec 3>&-
if read -r _; then
	("$@" & echo $! >pid; wait $!; touch failed) &
	read -r _
	until [ -e failed ]; do
		kill -"$SIGNAL" "$(cat pid)"
		sleep 0.05
	done
fi
rm -rf "$PWD"`

const startTimeout = 2 * time.Minute

// Start runs a new PostgreSQL. The caller keeps the result until it calls Stop.
func Start() (*Server, error) { return start("off") }

// StartDurable is Start for a server whose commits wait for the disk, as a real one's do.
func StartDurable() (*Server, error) { return start("on") }

// StartWithTLS is Start for a server that offers TLS under a certificate for 127.0.0.1 that it signed itself.
func StartWithTLS() (*Server, error) {
	return start("off", "--ssl=on", "--ssl_cert_file=tls.pem", "--ssl_key_file=tls.pem")
}

func start(durability string, options ...string) (*Server, error) {
	identity, err := selfSigned()
	if err != nil {
		return nil, err
	}
	s, err := newServer("postgres")
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	s.URL = "postgres://postgres:" + password + "@127.0.0.1:" + s.port + "/postgres?sslmode=disable"
	// MD5 checks the password without SCRAM's milliseconds on each connection.
	const initdb = `"${1%/*}/initdb" -D data -U postgres --pwfile=password --auth=md5 -E UTF8 --locale=C --no-sync &&
		(umask 077 && cat tls.pem >data/tls.pem)`
	return s, s.runPostgres(map[string]string{"password": password, "tls.pem": identity}, initdb, durability, options...)
}

func (s *Server) runPostgres(files map[string]string, prepare, durability string, options ...string) error {
	command := []string{
		s.program, "-D", "data", "-p", s.port,
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=300", "--timezone=UTC",
		"--fsync=" + durability, "--synchronous_commit=" + durability, "--full_page_writes=" + durability,
	}
	return s.run(files, prepare, "QUIT", append(command, options...)...)
}

func newServer(name string) (*Server, error) {
	program, err := Find(name)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	dir, err := os.MkdirTemp("", "payrecon-testdb-")
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Server{program: program, dir: dir, port: port, reservation: listener}, nil
}

// run writes the files, runs the shell line prepare and then the command, and waits until s.URL answers.
func (s *Server) run(files map[string]string, prepare, stopSignal string, command ...string) (err error) {
	defer func() {
		if err != nil {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			err = fmt.Errorf("start %s: %w\n%s", command[0], err, log)
			s.Stop()
		}
	}()
	for name, text := range files {
		// The folder is private, and the server may be another user.
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	owner, err := handOver(s.dir)
	if err != nil {
		return err
	}
	s.keeper = exec.Command("sh", append([]string{"-c", keeperScript, "sh"}, command...)...)
	s.keeper.Dir = s.dir
	s.keeper.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "PREPARE=" + prepare, "SIGNAL=" + stopSignal}
	// In a session of its own, the keeper outlives a Ctrl-C and cleans up.
	s.keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: owner}
	if s.lifeline, err = s.keeper.StdinPipe(); err != nil {
		return err
	}
	prepared, err := s.keeper.StdoutPipe()
	if err != nil {
		return err
	}
	if err := s.keeper.Start(); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, prepared)
	_ = s.reservation.Close()
	if _, err := io.WriteString(s.lifeline, "\n"); err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(25 * time.Millisecond) {
		err := execute(s.URL, "SELECT 1")
		if _, absent := os.Stat(filepath.Join(s.dir, "failed")); err == nil || absent == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	_ = s.reservation.Close()
	if s.lifeline != nil {
		_ = s.lifeline.Close()
		_ = s.keeper.Wait()
	}
	_ = os.RemoveAll(s.dir)
}

// handOver gives root's folder to an ordinary user, as PostgreSQL will not run as root. It returns nil for anyone else.
func handOver(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}
