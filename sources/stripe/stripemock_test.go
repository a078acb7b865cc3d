package stripe

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
	"payrecon/sources"
)

const stripeMock = "github.com/stripe/stripe-mock@v0.208.0"

// startStripeMock installs Stripe's own validator outside this module, once, and returns its address.
func startStripeMock(t *testing.T) *url.URL {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(cache, "payrecon", filepath.Base(stripeMock), "stripe-mock")
	if _, err := os.Stat(binary); err != nil {
		install := exec.CommandContext(t.Context(), "go", "install", stripeMock)
		install.Env = append(os.Environ(), "GOBIN="+filepath.Dir(binary))
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("go install %s: %v\n%s", stripeMock, err, output)
		}
	}
	mock := exec.CommandContext(t.Context(), binary, "-http-addr", "127.0.0.1:0", "-https-addr", "127.0.0.1:0")
	output, err := mock.StdoutPipe()
	if err = errors.Join(err, mock.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = mock.Wait() })
	listening := regexp.MustCompile(`HTTP at address: (\S+)`)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return &url.URL{Scheme: "http", Host: match[1]}
		}
	}
	t.Fatal("stripe-mock ended before it listened")
	return nil
}

func TestStripeMockAcceptsEveryRequest(t *testing.T) {
	s := start(t)
	var mu sync.Mutex
	var refused []string
	proxy := httputil.NewSingleHostReverseProxy(startStripeMock(t))
	proxy.ModifyResponse = func(reply *http.Response) error {
		mu.Lock()
		if reply.StatusCode != http.StatusOK {
			body, _ := io.ReadAll(reply.Body)
			refused = append(refused, reply.Request.URL.String()+": "+string(body))
		}
		mu.Unlock()
		return nil
	}
	mock := httptest.NewServer(proxy)
	defer mock.Close()

	// stripe-mock is stateless, so the fake first leads the client down every path, and its requests are then replayed.
	config := "order_id: [metadata.order_id, client_reference_id, description], fix: {webhook_endpoint: " + addEndpoint(t, s).ID + "}"
	for range 101 {
		s.Pay(today, 100, "eur", fake.Order("7"), fake.LostWebhooks())
	}
	eventful := s.Create(lastWeek, 100, "eur", fake.Checkout("8")).Authorize(lastWeek).Capture(lastWeek, 80).Refund(today, 20).Dispute(today, 60, now)
	var subscriptions []string
	for i := range 2*maxSingleReads + 2 {
		sub := s.Subscribe(march, 100, "eur", fake.Checkout("10"), fake.LostWebhooks())
		sub.Bill(march, lastWeek).Succeed(march).Refund(today, 10)
		subscriptions = append(subscriptions, sub.ID())
		if i > 0 {
			sub.Bill(today, now.AddDate(0, 1, 0)).Decline(today)
		}
	}
	s.PayOut(today.Add(time.Hour), "eur").Reconcile(now)
	p := open(t, s.URL, config)
	_, _, err := p.ListSubscriptions(t.Context(), lastNight)
	for _, ids := range [][]string{subscriptions, subscriptions[:2]} {
		_, failure := p.LookupSubscriptions(t.Context(), ids)
		err = errors.Join(err, failure)
	}
	request := reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: lastNight}, IDs: []string{"po_1"}, Itemized: func(string) bool { return false }}
	if _, failure := p.Payouts(t.Context(), request); errors.Join(err, failure) != nil {
		t.Error(err, failure)
	}
	look(t, p, forOrder("10", march))
	payment := list(t, p, lastNight)[eventful.ID()]
	look(t, p, forOrder("7", march))
	look(t, p, forIDs(eventful.ID(), eventful.ChargeID(), eventful.SessionID()))
	look(t, open(t, s.URL, ""), forOrder("9", march))
	if _, err := fixer(t, p).Prepare(t.Context(), reconcile.Fix{Payment: payment}); err != nil {
		t.Fatal(err)
	}

	direct, paths := open(t, mock.URL, "api_key: sk_test_123, account: acct_1"), map[string]bool{}
	for _, r := range s.Requests() {
		path := regexp.MustCompile(`/[a-z]{2,3}_\w+$`).ReplaceAllString(r.Path, "/ID")
		paths[path] = true
		if err := direct.read(t.Context(), sources.Request{Path: r.Path, Query: r.Query}, replyTo(path)); err != nil {
			t.Error(err)
		}
	}
	if len(paths) != 19 || len(refused) > 0 {
		t.Errorf("tried %v; refused:\n%s", paths, strings.Join(refused, "\n"))
	}
	if got := list(t, direct, lastNight); len(got) == 0 {
		t.Error("stripe-mock's fixtures gave no payment")
	}
}

func replyTo(path string) any {
	return map[string]any{
		intentsPath: &page[*intent]{}, intentsPath + "/search": &page[*intent]{}, intentsPath + "/ID": &intent{},
		chargesPath: &page[*charge]{}, chargesPath + "/search": &page[*charge]{}, chargesPath + "/ID": &charge{},
		sessionsPath: &page[*session]{}, sessionsPath + "/ID": &session{}, endpointsPath + "/ID": &webhookEndpoint{},
		subscriptionsPath: &page[*subscription]{}, subscriptionsPath + "/ID": &subscription{}, invoicesPath: &page[*invoice]{},
		invoicePaymentsPath: &page[*invoicePayment]{}, transactionsPath: &page[*balanceTransaction]{},
		payoutsPath: &page[*payout]{}, payoutsPath + "/ID": &payout{},
		refundsPath: &page[*refund]{}, disputesPath: &page[*dispute]{}, eventsPath: &page[*event]{},
	}[path]
}
