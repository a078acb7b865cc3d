package rules

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestRefusals(t *testing.T) {
	row := func(text string) string { return "- {name: a, " + text + "}\n" }
	for text, want := range map[string]string{
		"- name: a\n  max_diference: 1":                                          `rules.yaml:2: rule "a".max_diference: unknown key; did you mean max_difference?`,
		"- name: a\n  action: ignore\n  max_difference:":                         `rules.yaml:3: rule "a".max_difference: has no value`,
		"- {action: review}":                                                     "rule 1.name: give the rule a name",
		"name: a\naction: review":                                                "start each with `- name:`",
		"rule:\n- {name: a}":                                                     "did you mean rules?",
		"- {name: default_dispute, action: review}":                              "already used in the default table",
		row("kind: dispute"):                                                     "action: missing",
		row("action: autofix"):                                                   "did you mean auto_fix?",
		row("action: review, kind: amount_mismach"):                              "did you mean amount_mismatch?",
		row("action: ignore, kind: []"):                                          "kind: has no value",
		row("action: review, severity: urgent"):                                  "use one of critical, high, medium, low",
		row("action: review, provider: strpe"):                                   `"strpe" is not a configured provider; did you mean stripe?`,
		row("action: review, currency: EURO"):                                    "ISO 4217",
		row("action: review, order_status: paid"):                                "not a common status",
		row(`action: review, teams: "a, b"`):                                     "write several as a list",
		row(`action: review, max_amount: "1,50"`):                                "with a point",
		row("action: review, max_amount: -1"):                                    "is negative",
		row("action: review, min_age: 7"):                                        "such as 30s",
		row("action: review, min_age: 7d, max_age: 168h"):                        "make max_age longer",
		row("action: auto_fix"):                                                  "add `kind: missed_completion`",
		row("action: auto_fix, kind: [missed_completion, dispute]"):              "unsafe for dispute",
		row("action: ignore"):                                                    "would hide every finding",
		row("action: ignore, max_amount: 1, currency: [EUR, BTC]"):               "give each coin its own rule",
		row("action: ignore, kind: invalid_record, max_amount: 1"):               "can never match invalid_record",
		row("action: review, kind: missing_order, order_status: pending"):        "it has no order",
		row("action: review, kind: paid_after_cancel, order_status: pending"):    "canceled or expired",
		row("action: review, kind: paid_without_payment, order_status: pending"): "marked paid",
		row("action: review, kind: missed_completion, order_status: succeeded"):  "still waiting",
		row("action: review, kind: missed_completion, payment_status: failed"):   "went through",
		row("action: review, kind: dispute") + row("action: review"):             `rules.yaml:2: rule "a": the name is already used in rules.yaml:1`,
		strings.Repeat("- {}\n", maxRows+1):                                      "more than 1000 rules",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\n got %v\nwant %s", text, err, want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent.yaml"), nil); err == nil || !strings.Contains(err.Error(), "create it") {
		t.Errorf("absent file: %v", err)
	}
}

func TestShadowing(t *testing.T) {
	for _, c := range []struct {
		first, second string
		shadowed      bool
	}{
		{"kind: dispute", "kind: dispute, provider: bank", true},
		{"kind: dispute, provider: bank", "kind: dispute", false},
		{"kind: dispute", "kind: [dispute, stuck_pending]", false},
		{"max_difference: 1", "max_difference: 0.5, currency: EUR", true},
		{"max_difference: 1", "max_difference: 0.5, currency: BTC", false},
		{"max_difference: 1", "max_difference: 2", false},
		{"max_amount: 1", "max_difference: 1", false},
		{"min_age: 1d, max_age: 7d", "min_age: 2d, max_age: 7d", true},
		{"min_age: 1d, max_age: 7d", "min_age: 2d", false},
		{"min_age: 1d", "max_age: 7d", false},
		{"method: [card, blik]", "method: blik", true},
	} {
		_, err := load(t, "- {name: a, action: review, "+c.first+"}\n- {name: b, action: review, "+c.second+"}")
		if (err != nil) != c.shadowed || err != nil && !strings.Contains(err.Error(), `rule "b": can never match: a comes first`) {
			t.Errorf("%s, then %s: %v", c.first, c.second, err)
		}
	}
}

func TestFileWithoutRowsIsTheDefaultTable(t *testing.T) {
	for _, text := range []string{"", "# none yet\n", "rules:\n", "rules: []", "[]"} {
		if first := mustLoad(t, text).Rows()[0]; first.Origin != DefaultOrigin {
			t.Errorf("%q: first row %+v", text, first)
		}
	}
}

func TestNameMayBeAnyLineOfText(t *testing.T) {
	const name = "Zażółć 👨\u200d💻"
	if got := mustLoad(t, "- {action: review, name: "+name+"}").Rows()[0].Name; got != name {
		t.Errorf("got %q", got)
	}
	if _, err := load(t, `- {action: review, name: "a\e[2J"}`); err == nil {
		t.Error("a control character was accepted")
	}
}
