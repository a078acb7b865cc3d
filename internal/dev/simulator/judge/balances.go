package judge

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Booking is something that happened to a provider's balance, in cents. It shares no code and no type with payrecon.
type Booking struct {
	At                 time.Time
	Provider, Currency string
	// Term is captured, refunds, disputes, conversions, adjustments or payouts. It is blank for a fee of its own.
	Term string
	// In is what came in before the fee, and negative for what left.
	In, Fee int64
}

// Treasury is all that ever happened to the providers' balances.
type Treasury []Booking

// subtracted are the terms that a close shows without their sign.
var subtracted = []string{"refunds", "disputes", "payouts"}

// Balances are the terms of each provider and currency, such as "stripe EUR", in the time from one moment up to another.
func (t Treasury) Balances(from, to time.Time) map[string]map[string]int64 {
	all := map[string]map[string]int64{}
	for _, m := range t {
		if !m.At.Before(to) {
			continue
		}
		key := m.Provider + " " + m.Currency
		if all[key] == nil {
			all[key] = map[string]int64{}
		}
		terms := all[key]
		terms["closing"] += m.In - m.Fee
		switch {
		case m.At.Before(from):
			terms["opening"] += m.In - m.Fee
			continue
		case slices.Contains(subtracted, m.Term):
			terms[m.Term] -= m.In
		default:
			terms[m.Term] += m.In
		}
		terms["fees"] += m.Fee
	}
	return all
}

// Cents writes an amount as a close does.
func Cents(n int64) string {
	if n < 0 {
		return "-" + Cents(-n)
	}
	return fmt.Sprintf("%d.%02d", n/100, n%100)
}

// JudgeBalances names each way in which a close's list of balances differs from what happened.
func (t Treasury) JudgeBalances(from, to time.Time, list json.RawMessage) (faults []string) {
	var balances []map[string]*string
	if err := json.Unmarshal(list, &balances); err != nil {
		return []string{err.Error()}
	}
	want := t.Balances(from, to)
	for _, b := range balances {
		key := *b["provider"] + " " + *b["currency"]
		for _, term := range []string{"opening", "captured", "refunds", "disputes", "fees", "conversions", "adjustments", "payouts", "closing"} {
			if b[term] == nil {
				// A balance may be unknown, but then it cannot be proved.
				if *b["status"] != "not_proved" {
					faults = append(faults, fmt.Sprintf("%s: %s is unknown, and its status is %s", key, term, *b["status"]))
				}
			} else if *b[term] != Cents(want[key][term]) {
				faults = append(faults, fmt.Sprintf("%s: %s is %s, and should be %s", key, term, *b[term], Cents(want[key][term])))
			}
		}
		delete(want, key)
	}
	for key, terms := range want {
		if terms["opening"] != 0 || terms["closing"] != 0 || terms["captured"] != 0 {
			faults = append(faults, key+" has no balance")
		}
	}
	slices.Sort(faults)
	return faults
}
