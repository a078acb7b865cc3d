package orders

import (
	"slices"
	"strings"
	"testing"

	"payrecon/reconcile"
)

func TestDirectory(t *testing.T) {
	const schema = `CREATE TABLE sales (id VARCHAR(20), mail VARCHAR(50), who VARCHAR(50), made TIMESTAMP NULL);
		INSERT INTO sales VALUES ('SO-0101159', 'Ann_B@shop.example', 'Ann ÖZTÜRK', NULL), ('SO-9101159', 'annxb@shop.example', 'Joanna Öztürk', NULL),
		('RE-101159', NULL, NULL, NULL)`
	const query = `SELECT id AS order_id, 'succeeded' AS status, 1 AS amount, 'EUR' AS currency, made AS created_at`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		shop := f.open(t, Settings{Query: query + ", mail AS email, who AS name FROM sales"})
		finds := func(want string, ids []string, err error) {
			t.Helper()
			if got := strings.Join(slices.Sorted(slices.Values(ids)), " "); err != nil || got != want {
				t.Errorf("found %q (%v), want %q", got, err, want)
			}
		}
		for typed, want := range map[string]string{"101159": "RE-101159 SO-0101159", "so101159": "SO-0101159", "159": "", "%": ""} {
			ids, err := shop.OrdersLike(t.Context(), typed)
			finds(want, ids, err)
		}
		for wanted, want := range map[reconcile.Buyer]string{
			{Email: "ann_b@SHOP.example"}: "SO-0101159", {Name: "öztürk ann"}: "SO-0101159", {Name: "Öztürk"}: "SO-0101159 SO-9101159", {Email: `%\@x`}: "",
		} {
			ids, _, err := shop.OrdersOf(t.Context(), wanted)
			finds(want, ids, err)
		}
		buyers, err := shop.Buyers(t.Context(), []string{"SO-0101159"})
		if want := (reconcile.Buyer{OrderID: "SO-0101159", Email: "Ann_B@shop.example", Name: "Ann ÖZTÜRK"}); err != nil || !slices.Equal(buyers, []reconcile.Buyer{want}) {
			t.Errorf("the buyers are %v (%v)", buyers, err)
		}
		if _, searched, err := f.open(t, Settings{Query: query + " FROM sales"}).OrdersOf(t.Context(), reconcile.Buyer{Name: "Ann"}); searched || err != nil {
			t.Errorf("a query without names was searched (%v)", err)
		}
	})
}
