package database

import (
	"bufio"
	"context"
	"net"
	"sync/atomic"
	"time"
)

const (
	// cancelGrace is how long the server is given to take a cancel request.
	cancelGrace = time.Second
	// lib/pq reads 4 KiB at a time, which makes a large result cost many system calls.
	readBufferSize = 512 << 10
)

// A peer that has gone is noticed within a minute.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 10 * time.Second, Count: 3}

// dialer serves one connection. When a context ends, lib/pq only dials again to send a cancel request,
// and keeps waiting on a network that may be dead. So that second dial is the sign to close the first.
type dialer struct {
	keepAlive   net.KeepAliveConfig
	socket      atomic.Pointer[socket]
	established atomic.Bool
}

func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	tcp := net.Dialer{KeepAliveConfig: d.keepAlive}
	if !d.keepAlive.Enable {
		tcp.KeepAlive = -1
	}
	if d.established.Load() {
		return d.dialToCancel(ctx, tcp, network, address)
	}
	d.closeSocket() // an earlier try, at another host or with TLS
	conn, err := tcp.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, bufio.NewReaderSize(conn, readBufferSize)}
	d.socket.Store(s)
	if ctx.Err() != nil {
		d.closeSocket()
	}
	return s, nil
}

// dialToCancel closes the connection only once the request is through, as PgBouncer ignores one for a client that has left.
func (d *dialer) dialToCancel(ctx context.Context, tcp net.Dialer, network, address string) (net.Conn, error) {
	tcp.Deadline = time.Now().Add(cancelGrace)
	conn, err := tcp.DialContext(ctx, network, address)
	if err != nil {
		d.closeSocket()
		return nil, err
	}
	request := cancelRequest{conn, d}
	time.AfterFunc(time.Until(tcp.Deadline), func() { _ = request.Close() })
	return request, nil
}

func (d *dialer) closeSocket() {
	if s := d.socket.Load(); s != nil {
		_ = s.Close()
	}
}

// Dial and DialTimeout complete pq.Dialer, which calls only DialContext.
func (d *dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, defaultConnectTimeout)
}

func (d *dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return d.DialContext(ctx, network, address)
}

type socket struct {
	net.Conn
	reader *bufio.Reader
}

func (s *socket) Read(p []byte) (int, error) { return s.reader.Read(p) }

type cancelRequest struct {
	net.Conn
	dialer *dialer
}

func (c cancelRequest) Close() error {
	c.dialer.closeSocket()
	return c.Conn.Close()
}
