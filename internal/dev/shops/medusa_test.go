package shops

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox/fakestripe"
)

var (
	medusaDir = flag.String("medusa", "", "the folder in which Medusa is installed")
	program   = flag.String("payrecon", "", "the payrecon to run")
)

// job is payrecon in a folder of its own.
type job struct {
	t   *testing.T
	dir string
	env []string
}

func (j job) command(args ...string) []byte {
	j.t.Helper()
	cmd := exec.CommandContext(j.t.Context(), *program, args...)
	cmd.Dir, cmd.Env = j.dir, j.env
	var errors strings.Builder
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if err != nil {
		j.t.Fatalf("payrecon %s: %v\n%s%s", strings.Join(args, " "), err, out, errors.String())
	}
	return out
}

type finding struct {
	Case, Kind, Outcome string
	OrderID             string `json:"order_id"`
	AtRisk              string `json:"at_risk"`
	NextStep            string `json:"next_step"`
}

type output struct {
	Findings []finding
	Checks   []struct{ Name, Verdict string }
	Groups   []struct {
		SafeToShip string `json:"safe_to_ship"`
	}
}

func (j job) json(args ...string) (out output) {
	j.t.Helper()
	if err := json.Unmarshal(j.command(append(args, "--format", "json")...), &out); err != nil {
		j.t.Fatal(err)
	}
	return out
}

// configure adds to what init wrote only the repair route, and that fresh payments are judged at once.
func (j job) configure(stripeURL string, endpoint *fakestripe.Endpoint) {
	j.command("init", "--stripe-url", stripeURL)
	path := filepath.Join(j.dir, "payrecon.yaml")
	written, err := os.ReadFile(path)
	if err != nil {
		j.t.Fatal(err)
	}
	route := fmt.Sprintf("type: stripe\n    fix: {via: resend, webhook_endpoint: %s}\n    webhook: {url: %q, secret: %s}\n", endpoint.ID, endpoint.URL, fakestripe.WebhookSecret)
	if err := os.WriteFile(path, []byte(strings.Replace(string(written), "type: stripe\n", route, 1)+"settle: 0s\n"), 0o600); err != nil {
		j.t.Fatal(err)
	}
}

// sale is one order's story. All of its webhooks are lost.
type sale struct {
	name string
	play func(m *medusa, stripe *merchantAPI) order
	// finding is its kind, the money at risk and the outcome, or blank.
	finding    string
	safeToShip string
}

// paid is a card payment whose buyer came back to the shop, followed by the given steps.
func paid(then func(m *medusa, o order, p *fakestripe.Payment)) func(*medusa, *merchantAPI) order {
	return func(m *medusa, stripe *merchantAPI) order {
		cart, intent := m.checkOut("card")
		payment := stripe.payment(intent).Succeed(time.Now())
		o := m.complete(cart)
		then(m, o, payment)
		return o
	}
}

var sales = []sale{
	{"paid", paid(func(*medusa, order, *fakestripe.Payment) {}), "", "yes"},
	{"refunded in part", paid(func(m *medusa, o order, _ *fakestripe.Payment) { m.refund(o, "70") }), "", "yes"},
	{"refunded in full", paid(func(m *medusa, o order, _ *fakestripe.Payment) { m.refund(o, "118.76") }), "", "no"},
	{"canceled", paid(func(m *medusa, o order, _ *fakestripe.Payment) { m.post("/admin/orders/"+o.ID+"/cancel", "{}") }), "", "no"},
	{"edited down", paid(func(m *medusa, o order, _ *fakestripe.Payment) { m.setQuantity(o, 1) }), "amount_mismatch 59.38 open", "yes"},
	{"edited down and refunded", paid(func(m *medusa, o order, _ *fakestripe.Payment) {
		m.setQuantity(o, 1)
		m.refund(o, "59.38")
	}), "", "yes"},
	{"refunded in part, then edited down", paid(func(m *medusa, o order, _ *fakestripe.Payment) {
		m.refund(o, "20")
		m.setQuantity(o, 1)
	}), "amount_mismatch 59.38 open", "yes"},
	{"edited up", paid(func(m *medusa, o order, _ *fakestripe.Payment) { m.setQuantity(o, 3) }), "", "no"},
	{"refunded in part, then edited up", paid(func(m *medusa, o order, _ *fakestripe.Payment) {
		m.refund(o, "70")
		m.setQuantity(o, 3)
	}), "", "no"},
	{"refunded in Stripe's Dashboard", paid(func(_ *medusa, _ order, p *fakestripe.Payment) { p.Refund(time.Now(), 2000) }), "refund_not_recorded 20.00 open", "no"},
	{"captured in Stripe's Dashboard", func(m *medusa, stripe *merchantAPI) order {
		cart, intent := m.checkOut("card")
		payment := stripe.payment(intent).Authorize(time.Now())
		o := m.complete(cart)
		payment.Capture(time.Now(), 11876)
		return o
	}, "missed_completion 0.00 fixed", "yes"},
	{"a debit that settled", func(m *medusa, stripe *merchantAPI) order {
		cart, intent := m.checkOut("sepa_debit")
		payment := stripe.payment(intent).Process(time.Now())
		o := m.complete(cart)
		payment.Succeed(time.Now())
		return o
	}, "missed_completion 0.00 fixed", "yes"},
}

func TestMedusa(t *testing.T) {
	if *medusaDir == "" {
		t.Skip("`make shops` installs Medusa and runs this")
	}
	stripe := fakestripe.Start(fakestripe.Options{})
	defer stripe.Close()
	merchant := newMerchantAPI(stripe)
	merchantServer := httptest.NewServer(merchant.handler())
	defer merchantServer.Close()
	databaseURL := testdb.Postgres(t)
	shop := startMedusa(t, *medusaDir, databaseURL, merchantServer.URL)
	endpoint := stripe.AddEndpoint(shop.url+"/hooks/payment/stripe_stripe", "payment_intent.succeeded", "payment_intent.amount_capturable_updated")

	numbers := make([]string, len(sales))
	for i, s := range sales {
		numbers[i] = strconv.Itoa(s.play(shop, merchant).Number)
	}
	shop.checkOut("card") // abandoned
	_, cartIntent := shop.checkOut("card")
	merchant.payment(cartIntent).Succeed(time.Now()) // and the buyer closed the browser

	time.Sleep(2 * time.Second) // a run's window ends at the last whole second
	payrecon := job{t, t.TempDir(), []string{"SHOP_DATABASE_URL=" + databaseURL, "STRIPE_API_KEY=" + fakestripe.LiveKey}}
	payrecon.configure(stripe.URL, endpoint)
	for _, check := range payrecon.json("doctor").Checks {
		want := map[string]string{"endpoint": "passed", "handler": "warned", "bad_signature": "skipped"}[strings.TrimPrefix(check.Name, "providers.stripe.webhook.")]
		if want != "" && check.Verdict != want {
			t.Errorf("doctor's %s is %s, want %s", check.Name, check.Verdict, want)
		}
	}

	findings := payrecon.json("run").Findings
	findingOf := func(number string) (found finding) {
		if i := slices.IndexFunc(findings, func(f finding) bool { return f.OrderID == number }); i >= 0 {
			found = findings[i]
		}
		return found
	}
	for i, s := range sales {
		f := findingOf(numbers[i])
		got := strings.TrimSpace(f.Kind + " " + f.AtRisk + " " + f.Outcome)
		safe := payrecon.json("order", numbers[i]).Groups[0].SafeToShip
		t.Logf("%-36s %-32s safe to ship: %s", s.name, got, safe)
		if got != s.finding || safe != s.safeToShip {
			t.Errorf("%s: want %q, and safe to ship: %s", s.name, s.finding, s.safeToShip)
		}
	}

	cart := findingOf("")
	if cart.Kind != "missing_order" || shop.countOrders() != len(sales) {
		t.Fatalf("before its approval, the paid cart is %+v, and the shop has %d orders", cart, shop.countOrders())
	}
	payrecon.command("cases", "approve", cart.Case, "--reason", "The buyer has no other order", "--by", "support@shop.example")
	findings = payrecon.json("run").Findings
	t.Logf("%-36s %s %s", "a paid cart, approved", findingOf("").Kind, findingOf("").Outcome)
	if findingOf("").Outcome != "fixed" || shop.countOrders() != len(sales)+1 {
		t.Errorf("after its approval, the paid cart is %+v, and the shop has %d orders", findingOf(""), shop.countOrders())
	}
	if resends := len(stripe.Resends()); resends != 3 {
		t.Errorf("%d events were resent for 3 repairs", resends)
	}
	if shop.logged("refused a connection") {
		t.Error("Medusa tried to reach another machine")
	}
}
