package inbox

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener without a network, so that the clock of synctest can run its timeouts.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p pipes) dial() net.Conn {
	client, server := net.Pipe()
	p <- server
	return client
}

func limitedServer(t *testing.T) pipes {
	listener := make(pipes)
	server := &http.Server{Handler: (&Inbox{routes: []*Route{{name: "stripe"}}}).Handler()}
	Limit(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener
}

// exchange writes the text, and then drips a byte every second. It returns once the server has closed the connection.
func exchange(conn net.Conn, text string, drip int) (answer string, took time.Duration) {
	began, sent := time.Now(), make(chan struct{})
	_ = conn.SetDeadline(began.Add(time.Hour))
	go func() {
		defer close(sent)
		_, err := io.WriteString(conn, text)
		for ; drip > 0 && err == nil; drip-- {
			time.Sleep(time.Second)
			_, err = io.WriteString(conn, "x")
		}
	}()
	all, _ := io.ReadAll(conn)
	took = time.Since(began)
	<-sent
	return string(all), took
}

const health = "GET /healthz HTTP/1.1\r\nHost: inbox\r\n"

func TestASlowSenderIsCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		drip   int
		answer string
		after  time.Duration
	}{
		"silence":      {"", 0, "", 5 * time.Second},
		"slow headers": {health + "Padding: ", 100, "", 5 * time.Second},
		"slow body":    {"POST /webhooks/stripe HTTP/1.1\r\nHost: inbox\r\nContent-Length: 100\r\n\r\n", 100, "HTTP/1.1 408", 15 * time.Second},
		"idle":         {health + "\r\n", 0, "HTTP/1.1 200", 30 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			// The clock is synctest's, so the time is exact on any machine.
			if answer, took := exchange(limitedServer(t).dial(), c.text, c.drip); !strings.HasPrefix(answer, c.answer) || took != c.after {
				t.Errorf("%s: closed after %v with %q, want %v and %q", name, took, answer, c.after, c.answer)
			}
		})
	}
}

func TestAConnectionPastTheLimitIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := limitedServer(t)
		try := func(when, want string) {
			synctest.Wait()
			if answer, took := exchange(server.dial(), health+"Connection: close\r\n\r\n", 0); !strings.HasPrefix(answer, "HTTP/1.1 "+want) || took != 0 {
				t.Errorf("%s: %q after %v, want %s at once", when, answer, took, want)
			}
		}
		for range 255 {
			server.dial()
		}
		try("the last free place", "200")
		last := server.dial()
		try("with every place taken", "503")
		try("after a refusal", "503")
		_ = last.Close()
		try("after a sender left", "200")
		server.dial()
		time.Sleep(5 * time.Second)
		try("after the silent ones were cut off", "200")
	})
}
