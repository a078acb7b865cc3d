package bank

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
)

var (
	seeds     = flag.Uint64("seeds", 1, "how many shops of each numbering the benchmark of titles generates")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first of them")
)

// numbering is how a shop writes its orders' numbers. pattern finds one in a title without its spaces, and is the baseline.
type numbering struct {
	prefix  string
	pattern *regexp.Regexp
}

var numberings = []numbering{
	{"ORD-", regexp.MustCompile(`ORD[-_]*(\d{5})`)},
	{"ZAM/2026/", regexp.MustCompile(`ZAM/2026/(\d{5})`)},
	{"", regexp.MustCompile(`(\d{5})`)},
}

// generatedShop counts its orders up and has few prices, so that a slip or a stray number often fits another order.
type generatedShop struct {
	*rand.Rand
	numbering
	orders []reconcile.Order
	lines  []reconcile.BankLine
	// truth has each line's orders. misleading lines hold another order's number in a way that no reader could tell from its own transfer.
	truth      map[string][]string
	misleading map[string]bool
	// lacksNumber are the lines in which an order's number is left out or mistyped.
	lacksNumber map[string]bool
}

const firstSerial, generatedOrders = 10_000, 3000

func (g *generatedShop) pick(options ...string) string { return options[g.IntN(len(options))] }

func generateShop(seed uint64, n numbering) *generatedShop {
	g := &generatedShop{
		Rand: rand.New(rand.NewPCG(seed, 1)), numbering: n,
		truth: map[string][]string{}, misleading: map[string]bool{}, lacksNumber: map[string]bool{},
	}
	prices := []int64{1999, 2999, 4900, 4999, 5900, 9900, 12900, 19900}
	var awaiting []int
	for i := range generatedOrders {
		o := reconcile.Order{
			ID: fmt.Sprint(n.prefix, firstSerial+i), Provider: "cards", Status: reconcile.Pending, Currency: "EUR",
			Amount: reconcile.MinorUnits(prices[g.IntN(len(prices))], 2), CreatedAt: day(1).Add(time.Duration(i) * 14 * time.Minute),
		}
		if g.IntN(3) == 0 {
			o.Provider = "bank"
			awaiting = append(awaiting, i)
		}
		g.orders = append(g.orders, o)
	}
	for len(awaiting) > 2 {
		count := 1 + g.IntN(25)/24
		if g.IntN(10) > 0 {
			g.pay(awaiting[:count])
		}
		if g.IntN(20) == 0 {
			g.addStranger(awaiting[0])
		}
		awaiting = awaiting[count:]
	}
	slices.SortStableFunc(g.lines, func(a, b reconcile.BankLine) int { return a.BookedAt.Compare(b.BookedAt) })
	return g
}

func (g *generatedShop) newLine(after int) reconcile.BankLine {
	id := fmt.Sprint("L", len(g.lines))
	return reconcile.BankLine{
		ID: id, Currency: "EUR", Counterparty: "Buyer " + id, BookedAt: g.orders[after].CreatedAt.Truncate(24*time.Hour).AddDate(0, 0, g.IntN(5)),
	}
}

// addStranger is another firm's money, with a number and a price that are also those of orders.
func (g *generatedShop) addStranger(near int) {
	l := g.newLine(near)
	l.Amount = g.orders[g.IntN(len(g.orders))].Amount
	l.Title = fmt.Sprintf(g.pick("Invoice %d", "FV/%d/2026", "INV-%d", "Rechnung Nr. %d", "Customer no %d refund"), firstSerial+g.IntN(near+1))
	g.lines = append(g.lines, l)
}

func (g *generatedShop) pay(orders []int) {
	l := g.newLine(orders[len(orders)-1])
	var written []string
	for _, at := range orders {
		l.Amount = l.Amount.Add(g.orders[at].Amount)
		g.truth[l.ID] = append(g.truth[l.ID], g.orders[at].ID)
		written = append(written, g.write(at, l.ID))
	}
	if g.IntN(30) == 0 {
		l.Amount = l.Amount.Sub(reconcile.MinorUnits(int64(1+g.IntN(300)), 2))
	}
	l.Title = strings.Join(written, g.pick(", ", " ", " + ", " and "))
	if g.IntN(3) > 0 {
		l.Title = g.pick("", "", "Order ", "Bestellung Nr. ", "zamówienie ", "Payment for ", "Anna Nowak ", "przelew ") + l.Title + g.pick("", " thanks", ", shoes", g.decoy(), g.decoy())
	}
	if at := g.IntN(len(l.Title) + 1); g.IntN(12) == 0 && strings.ToValidUTF8(l.Title[:at], "") == l.Title[:at] {
		l.Title = l.Title[:at] + " " + l.Title[at:] // wrapped
	}
	g.lines = append(g.lines, l)
}

func (g *generatedShop) decoy() string {
	serial := firstSerial + g.IntN(generatedOrders)
	return g.pick(
		fmt.Sprintf(" of %d.11.2026", 1+g.IntN(30)), fmt.Sprintf(" High Street %d", 1+g.IntN(200)), fmt.Sprintf(", %d Berlin", serial),
		fmt.Sprintf(" customer %d", serial), fmt.Sprintf(" tel. 601 %d %d", 100+g.IntN(30), 10+g.IntN(90)), fmt.Sprintf(" %d-%d Warszawa", serial/1000, 100+g.IntN(900)),
	)
}

// write is an order's number as a buyer types it.
func (g *generatedShop) write(at int, lineID string) string {
	serial := fmt.Sprint(firstSerial + at)
	switch roll := g.IntN(100); {
	case roll < 45:
		return g.prefix + serial
	case roll < 55:
		return strings.ToLower(g.prefix) + serial
	case roll < 68:
		separator := g.pick(" ", "", ".", "_", " - ")
		return strings.NewReplacer("-", separator, "/", separator).Replace(g.prefix) + serial
	case roll < 72:
		return g.prefix + strings.Replace(serial, "0", g.pick("O", "o"), 1)
	case roll < 92:
		return g.pick("", "", "#", "nr ") + serial
	case roll < 96:
		g.lacksNumber[lineID] = true
		return g.pick("shoes", "my order", "gift for mum")
	}
	slip := []byte(serial)
	if i := 1 + g.IntN(3); g.IntN(2) == 0 {
		slip[i], slip[i+1] = slip[i+1], slip[i]
	} else {
		slip[i+1] = byte('0' + g.IntN(10))
	}
	g.lacksNumber[lineID] = g.lacksNumber[lineID] || string(slip) != serial
	other := slices.IndexFunc(g.orders, func(o reconcile.Order) bool { return o.ID == g.prefix+string(slip) })
	g.misleading[lineID] = g.misleading[lineID] || other >= 0 && other != at && g.orders[other].Provider == "bank"
	return g.prefix + string(slip)
}

// allPaid reports whether the orders' own buyers have paid for them, as when two of them swap numbers.
func (g *generatedShop) allPaid(orders []string) bool {
	var paid []string
	for _, ids := range g.truth {
		paid = append(paid, ids...)
	}
	return !isWrong(orders, paid)
}

// byPattern takes the first match in the title without its spaces.
func (g *generatedShop) byPattern(l *reconcile.BankLine, known map[string]bool) []string {
	if found := g.pattern.FindStringSubmatch(strings.ToUpper(strings.ReplaceAll(l.Title, " ", ""))); found != nil && known[g.prefix+found[1]] {
		return []string{g.prefix + found[1]}
	}
	return nil
}

// score counts buyers' transfers, and in wrong any line. left are those that still lack an order; misled are the wrong links of misleading lines.
type score struct{ transfers, left, wrong, misled int }

func isWrong(linked, truth []string) bool {
	return slices.ContainsFunc(linked, func(id string) bool { return !slices.Contains(truth, id) })
}

func (s *score) add(linked, truth []string, misleading bool) (unexcused bool) {
	wrong := isWrong(linked, truth)
	s.transfers += min(len(truth), 1)
	switch {
	case wrong && misleading:
		s.misled++
	case wrong:
		s.wrong++
	case len(linked) < len(truth):
		s.left++
	}
	return wrong && !misleading
}

// The titles are generated, and their mix is our own guess at how buyers type.
func TestGeneratedTitles(t *testing.T) {
	t.Parallel()
	for _, n := range numberings {
		var ours, baseline score
		var unplaced, suggested, lackNumber, twins, unattended int
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			g := generateShop(seed, n)
			var batch reconcile.Orders
			known := map[string]bool{}
			for i := range g.orders {
				batch.Add(&g.orders[i])
				known[g.orders[i].ID] = true
			}
			s := Sort(Input{Statements: Statements{{Bank: "bank", Lines: g.lines}}, Orders: NewOrders(&batch, []string{"bank"})})
			for _, l := range s.lines {
				truth, linked := g.truth[l.ID], s.OrdersOf(l.key())
				if ours.add(linked, truth, g.misleading[l.ID]) {
					t.Errorf("seed %d: %q is linked to %v, and is for %v", seed, l.Title, linked, truth)
				}
				if g.lacksNumber[l.ID] {
					lackNumber++
				}
				if len(s.twinsOf(l)) > 0 {
					twins++
				}
				if isWrong(linked, truth) && s.Reservation("bank", []string{l.ID}) == "" && !g.allPaid(linked) {
					unattended++
				}
				baseline.add(g.byPattern(l.BankLine, known), truth, g.misleading[l.ID])
				if len(truth) > 0 && len(linked) == 0 {
					unplaced++
					if slices.ContainsFunc(s.Suggest(l.key()), func(s Suggestion) bool { return slices.Contains(truth, s.Order) }) {
						suggested++
					}
				}
			}
		}
		t.Logf("%s12345: payrecon %+v, pattern %+v; %d of %d unplaced have their order suggested", n.prefix, ours, baseline, suggested, unplaced)
		t.Logf("%d transfers lack a right number; %d links have a twin; %d wrong links could complete an unpaid order unattended", lackNumber, twins, unattended)
		if unattended > 0 {
			t.Errorf("%s: a wrong link could complete an order unattended", n.prefix)
		}
		// Without a prefix the pattern takes any five digits, and so leaves little and is often wrong.
		if n.prefix != "" && 2*ours.left > baseline.left {
			t.Errorf("%s: %d transfers are left for a person, and the pattern leaves %d", n.prefix, ours.left, baseline.left)
		}
	}
}
