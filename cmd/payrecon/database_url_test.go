package main

import (
	"strings"
	"testing"
	"time"
)

func TestURLsAsHostedServicesPrintThem(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(time.Now().Unix()) // The binary has the real clock.
	plain := w.env["SHOP_URL"]
	w.env["SHOP_URL"] += "&channel_binding=prefer&gssencmode=disable&keepalives=1&keepalives_idle=30&pgbouncer=true"
	w.env["STORE"] = w.env["SHOP_URL"]
	w.env["PGGSSENCMODE"] = "disable"
	w.env["PGCHANNELBINDING"] = "prefer"
	w.write("payrecon.yaml", w.configuration())
	w.reportOf(w.spawn("run", "--format", "json"))

	// The server has no TLS, which on loopback payrecon would otherwise do without.
	w.env["SHOP_URL"], _, _ = strings.Cut(plain, "?")
	w.env["PGCHANNELBINDING"] = "require"
	out := w.spawn("run").wait()
	equal(t, "the exit code, with "+out.stderr, out.code, exitIncomplete)
	contains(t, out.stderr, "channel binding is not supported", "SSL is not enabled")
}
