package shops

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

// medusa is a running shop with one product, and a client of its API.
type medusa struct {
	t        *testing.T
	url, log string

	adminToken, storeKey string
	region, variant      string
}

// startMedusa runs the Medusa that is installed in dir until the test ends.
func startMedusa(t *testing.T, dir, databaseURL, stripeURL string) *medusa {
	t.Helper()
	home := t.TempDir()
	m := &medusa{t: t, log: filepath.Join(home, "medusa.log")}
	log, err := os.Create(m.log)
	m.check(err)
	t.Cleanup(func() { _ = log.Close() })
	password := rand.Text()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "node", append([]string{"node_modules/.bin/medusa"}, args...)...)
		cmd.Dir = dir
		cmd.Stdout, cmd.Stderr = log, log
		// Nothing else of this environment gets in, such as a proxy or a real key.
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "NODE_ENV=production", "MEDUSA_DISABLE_TELEMETRY=true",
			"NODE_OPTIONS=--require ./loopback.js",
			"DATABASE_URL=" + databaseURL, "SHOP_SECRET=" + password,
			"STRIPE_URL=" + stripeURL, "STRIPE_API_KEY=" + fakestripe.LiveKey, "STRIPE_WEBHOOK_SECRET=" + fakestripe.WebhookSecret,
		}
		return cmd
	}
	m.check(command("db:migrate", "--execute-safe-links").Run())
	m.check(command("user", "--email", "admin@example.com", "--password", password).Run())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	m.check(err)
	m.url = "http://" + listener.Addr().String()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	m.check(listener.Close())
	server := command("start", "--host", "127.0.0.1", "--port", port)
	m.check(server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	m.await("Medusa to start", func() bool { return m.logged("Server is ready") })

	m.adminToken = m.post("/auth/user/emailpass", `{"email": "admin@example.com", "password": %q}`, password).Token
	m.stock()
	return m
}

func (m *medusa) check(err error) {
	m.t.Helper()
	if err != nil {
		log, _ := os.ReadFile(m.log)
		m.t.Fatalf("%v\nThe end of Medusa's log:\n%s", err, log[max(0, len(log)-4000):])
	}
}

func (m *medusa) logged(text string) bool {
	log, err := os.ReadFile(m.log)
	m.check(err)
	return bytes.Contains(log, []byte(text))
}

func (m *medusa) await(what string, happened func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.check(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

type record struct{ ID, Token string }

type order struct {
	ID          string
	Number      int `json:"display_id"`
	Items       []record
	Collections []struct{ Payments []record } `json:"payment_collections"`
}

// answer has the parts of all replies that are read.
type answer struct {
	Token        string
	Cart, Region record
	Channel      record `json:"sales_channel"`
	Key          record `json:"api_key"`
	Product      struct{ Variants []record }
	Order        order
	Count        int
	Collection   struct {
		ID       string
		Sessions []struct{ Data record } `json:"payment_sessions"`
	} `json:"payment_collection"`
}

func (m *medusa) get(path string) answer { return m.call(http.MethodGet, path, nil) }

func (m *medusa) post(path, format string, values ...any) answer {
	m.t.Helper()
	return m.call(http.MethodPost, path, fmt.Appendf(nil, format, values...))
}

func (m *medusa) call(method, path string, body []byte) (a answer) {
	m.t.Helper()
	request, err := http.NewRequestWithContext(m.t.Context(), method, m.url+path, bytes.NewReader(body))
	m.check(err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+m.adminToken)
	request.Header.Set("X-Publishable-Api-Key", m.storeKey)
	response, err := http.DefaultClient.Do(request)
	m.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	m.check(err)
	if response.StatusCode != http.StatusOK {
		m.check(fmt.Errorf("%s %s: HTTP %d: %s", method, path, response.StatusCode, text))
	}
	m.check(json.Unmarshal(text, &a))
	return a
}

// stock offers one product for EUR 59.38.
func (m *medusa) stock() {
	channel := m.post("/admin/sales-channels", `{"name": "Web"}`).Channel.ID
	key := m.post("/admin/api-keys", `{"title": "Web", "type": "publishable"}`).Key
	m.post("/admin/api-keys/"+key.ID+"/sales-channels", `{"add": [%q]}`, channel)
	m.storeKey = key.Token
	m.region = m.post("/admin/regions", `{"name": "Europe", "currency_code": "eur", "countries": ["de"], "payment_providers": ["pp_stripe_stripe"]}`).Region.ID
	m.variant = m.post("/admin/products", `{
		"title": "Course", "status": "published", "sales_channels": [{"id": %q}], "options": [{"title": "Level", "values": ["One"]}],
		"variants": [{"title": "One", "manage_inventory": false, "options": {"Level": "One"}, "prices": [{"currency_code": "eur", "amount": 59.38}]}]
	}`, channel).Product.Variants[0].ID
}

// checkOut fills a cart with two of the product, and has Medusa create its intent at Stripe.
func (m *medusa) checkOut(method string) (cartID, intentID string) {
	cartID = m.post("/store/carts", `{"region_id": %q, "email": "buyer@example.com", "items": [{"variant_id": %q, "quantity": 2}]}`, m.region, m.variant).Cart.ID
	collection := m.post("/store/payment-collections", `{"cart_id": %q}`, cartID).Collection.ID
	sessions := m.post("/store/payment-collections/"+collection+"/payment-sessions",
		`{"provider_id": "pp_stripe_stripe", "data": {"payment_method_types": [%q]}}`, method).Collection.Sessions
	return cartID, sessions[0].Data.ID
}

// complete is the call that the buyer's browser makes after paying.
func (m *medusa) complete(cartID string) order {
	return m.post("/store/carts/"+cartID+"/complete", "{}").Order
}

func (m *medusa) setQuantity(o order, quantity int) {
	m.post("/admin/order-edits", `{"order_id": %q}`, o.ID)
	m.post("/admin/order-edits/"+o.ID+"/items/item/"+o.Items[0].ID, `{"quantity": %d}`, quantity)
	m.post("/admin/order-edits/"+o.ID+"/request", "{}")
	m.post("/admin/order-edits/"+o.ID+"/confirm", "{}")
}

func (m *medusa) refund(o order, amount string) {
	payment := m.get("/admin/orders/" + o.ID).Order.Collections[0].Payments[0]
	m.post("/admin/payments/"+payment.ID+"/refund", `{"amount": %s}`, amount)
}

func (m *medusa) countOrders() int { return m.get("/admin/orders?limit=1").Count }
