package database

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"
)

const (
	// cancelGrace is how long the server is given to take a cancel request.
	cancelGrace = time.Second
	// lib/pq reads 4 KiB at a time, which makes a large result cost many system calls.
	readBufferSize = 512 << 10
	// serverBlockSize is how much of a long result PostgreSQL sends at a time.
	serverBlockSize = 8 << 10
)

// A peer that has gone is noticed within a minute.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 10 * time.Second, Count: 3}

// line dials for one connection. When a context ends, lib/pq only dials again to send a cancel request,
// and keeps waiting on a network that may be dead. So that second dial is the sign to cut the first.
type line struct {
	socket      atomic.Pointer[socket]
	established atomic.Bool
}

func (l *line) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{KeepAliveConfig: keepAlive}
	if l.established.Load() {
		return l.dialToCancel(ctx, dialer, network, address)
	}
	l.cut() // an earlier try, at another host or with TLS
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, bufio.NewReaderSize(&gatherer{source: conn}, readBufferSize)}
	l.socket.Store(s)
	if ctx.Err() != nil {
		l.cut()
	}
	return s, nil
}

// dialToCancel cuts the line only once the request is through, as PgBouncer ignores one for a client that has left.
func (l *line) dialToCancel(ctx context.Context, dialer net.Dialer, network, address string) (net.Conn, error) {
	dialer.Deadline = time.Now().Add(cancelGrace)
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		l.cut()
		return nil, err
	}
	request := cancelRequest{conn, l}
	time.AfterFunc(time.Until(dialer.Deadline), func() { _ = request.Close() })
	return request, nil
}

func (l *line) cut() {
	if s := l.socket.Load(); s != nil {
		_ = s.Close()
	}
}

// Dial and DialTimeout complete pq.Dialer, which calls only DialContext.
func (l *line) Dial(network, address string) (net.Conn, error) {
	return l.DialTimeout(network, address, defaultConnectTimeout)
}

func (l *line) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return l.DialContext(ctx, network, address)
}

type socket struct {
	net.Conn
	reader *bufio.Reader
}

func (s *socket) Read(p []byte) (int, error) { return s.reader.Read(p) }

// gatherer lets a long result pile up for a moment whenever it has caught up with the server.
// Waking for every block costs a fifth of the reader's CPU time.
type gatherer struct {
	source   io.Reader
	caughtUp bool
}

func (g *gatherer) Read(p []byte) (int, error) {
	if g.caughtUp {
		time.Sleep(time.Millisecond)
	}
	n, err := g.source.Read(p)
	g.caughtUp = n >= serverBlockSize && n < readBufferSize/4
	return n, err
}

type cancelRequest struct {
	net.Conn
	line *line
}

func (c cancelRequest) Close() error {
	c.line.cut()
	return c.Conn.Close()
}
