package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
	"payrecon/internal/store"
)

const inboxConnections = 64

// burst is how a handler bore a number of new events.
type burst struct {
	perSecond float64
	p99       time.Duration
}

func (b burst) String() string {
	return fmt.Sprintf("%.0f a second, p99 %.1f ms", b.perSecond, b.p99.Seconds()*1000)
}

// inbox has a PostgreSQL of its own, as the shared one does not wait for the disk.
func (b *bench) inbox() {
	durable := must(testdb.StartDurable())
	defer durable.Stop()
	events := max(b.rows/50, 10*inboxConnections)
	for _, kind := range []struct {
		name  string
		fresh func() string
	}{
		{"SQLite", func() string { return "sqlite:" + filepath.Join(must(os.MkdirTemp(b.dir, "store-")), "payrecon.db") }},
		{"PostgreSQL", func() string { return must(durable.NewDatabase()) }},
	} {
		var plain, inbox []burst
		for range b.repeats {
			plain = append(plain, baseline(b, func() burst { return plainBurst(kind.fresh(), events) }))
			inbox = append(inbox, b.inboxBurst(kind.fresh(), events))
		}
		median := func(bursts []burst) burst {
			slices.SortFunc(bursts, func(a, b burst) int { return cmp.Compare(a.perSecond, b.perSecond) })
			return bursts[len(bursts)/2]
		}
		b.show(fmt.Sprintf("%s, %d events: one INSERT a request", kind.name, events), median(plain).String())
		b.show("  payrecon serve, delivering meanwhile", median(inbox).String())
		b.atLeast("  times the acknowledgements", median(inbox).perSecond/median(plain).perSecond, 2)
	}
}

// plainBurst measures a handler that verifies and commits the same row to the same table, with the pool that suits its database best.
func plainBurst(location string, events int) burst {
	schema := must(store.Open(secret.Value(location), "default", slog.Default()))
	check(errors.Join(schema.Migrate(context.Background()), schema.Close()))
	pool := inboxConnections
	if strings.HasPrefix(location, "sqlite:") {
		location, pool = location+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)", 1
	}
	db := must(database.Open(secret.Value(location), ""))
	defer db.Close()
	db.SetMaxOpenConns(pool)
	db.SetMaxIdleConns(pool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, signature := must(io.ReadAll(r.Body)), r.Header.Get("Stripe-Signature")
		var event struct {
			ID, Type string
			Created  int64
			Data     struct {
				Object struct {
					ID       string
					Metadata map[string]string
				}
			}
		}
		var signedAt int64
		must(fmt.Sscanf(signature, "t=%d,", &signedAt))
		if !hmac.Equal([]byte(signature), []byte(fakestripe.Sign(fakestripe.WebhookSecret, time.Unix(signedAt, 0), body))) || json.Unmarshal(body, &event) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		payment := &event.Data.Object
		db.MustExec(`INSERT INTO inbox_events (shop, provider, event_key, event_id, type, payment_id, order_ref, status, lane, occurred_at, received_at,
			signature, state, due_at, last_error, header, body)
			VALUES ('default', 'stripe', $1, $1, $2, $3, $4, 'succeeded', $5, $6, $7, 'valid', 'waiting', $7, '', $8, $9) ON CONFLICT DO NOTHING`,
			event.ID, event.Type, payment.ID, payment.Metadata["order_id"], int64(crc32.ChecksumIEEE([]byte(payment.ID))),
			event.Created, time.Now().UnixMicro(), string(must(json.Marshal(r.Header))), body)
	}))
	defer server.Close()
	return sendBurst(server.Listener.Addr().String(), db, events)
}

func (b *bench) inboxBurst(location string, events int) burst {
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer shop.Close()
	server := exec.Command(b.payrecon, "serve", "--no-schedules")
	server.Dir = b.newJob(fmt.Sprintf(`store: %q
orders: {database: "sqlite:unused.db", query: SELECT * FROM orders}
providers:
  stripe: {type: stripe, api_key: %s, base_url: %q, webhook: {url: %[3]q, secret: %s}}
serve: {listen: "127.0.0.1:0"}
inbox: {listen: "127.0.0.1:0"}
`, location, fakestripe.LiveKey, shop.URL, fakestripe.WebhookSecret)).dir
	log := bufio.NewReader(must(server.StderrPipe()))
	check(server.Start())
	defer func() {
		check(server.Process.Signal(os.Interrupt))
		must(io.Copy(io.Discard, log))
		check(server.Wait())
	}()
	db := must(database.Open(secret.Value(location), ""))
	defer db.Close()
	for {
		if _, address, found := strings.Cut(must(log.ReadString('\n')), "setting=inbox.listen url=http://"); found {
			return sendBurst(strings.TrimSpace(address), db, events)
		}
	}
}

// sendBurst writes requests that were made beforehand, so that the sender takes little of the machine.
func sendBurst(address string, db *database.DB, events int) burst {
	requests, waits := make([][]byte, events), make([]time.Duration, events)
	for i := range requests {
		// Real ids are in no order, and a real event has about 2 KiB.
		id := fmt.Sprintf("%016x", uint64(i+1)*0x9e3779b97f4a7c15)
		body := fmt.Appendf(nil, `{"id":"evt_%s","object":"event","type":"payment_intent.succeeded","created":%d,"data":{"object":{"id":"pi_%[1]s",`+
			`"object":"payment_intent","amount":2500,"currency":"eur","status":"succeeded","metadata":{"order_id":"%[3]d"}%s}}}`,
			id, time.Now().Unix(), i, strings.Repeat(`,"some_other_field":"with its value"`, 50))
		requests[i] = fmt.Appendf(nil, "POST /webhooks/stripe HTTP/1.1\r\nHost: inbox\r\nContent-Type: application/json\r\nStripe-Signature: %s\r\nContent-Length: %d\r\n\r\n%s",
			fakestripe.Sign(fakestripe.WebhookSecret, time.Now(), body), len(body), body)
	}
	var senders sync.WaitGroup
	var taken atomic.Int64
	started := time.Now()
	for range inboxConnections {
		senders.Go(func() {
			conn := must(net.Dial("tcp", address))
			defer conn.Close()
			answers := bufio.NewReader(conn)
			for i := int(taken.Add(1)) - 1; i < events; i = int(taken.Add(1)) - 1 {
				sent := time.Now()
				must(conn.Write(requests[i]))
				answer, err := http.ReadResponse(answers, nil)
				check(err)
				check(answer.Body.Close())
				expect("the answer", answer.StatusCode, http.StatusOK)
				waits[i] = time.Since(sent)
			}
		})
	}
	senders.Wait()
	took := time.Since(started)
	var kept int
	check(db.Get(&kept, "SELECT count(*) FROM inbox_events"))
	expect("the count of events kept", kept, events)
	slices.Sort(waits)
	return burst{float64(events) / took.Seconds(), waits[events*99/100]}
}
