package orders

import (
	"testing"

	"payrecon/reconcile"
)

func TestWhatAnUnmappedWordLooksLike(t *testing.T) {
	words, err := newProviderWords(map[string]string{"card_gw": "eu", "stripe_till": "ignore"}, map[string]string{"stripe": "eu", "eu": "eu", "payu": "payu"})
	if err != nil {
		t.Fatal(err)
	}
	for want, all := range map[reconcile.WordLooks][]string{
		reconcile.LooksConfigured: {"stripe_card", "Strpie", "card_gx", "stripe_bank_transfer", "payulistbanks"},
		reconcile.LooksOffline:    {"cash", "Cash on delivery", "gift_card", "voucher-2026"},
		reconcile.LooksUnfamiliar: {"paypal", "paypo", "checkout", "credit_card", "neuro", "7"},
	} {
		for _, word := range all {
			if got := words.findAccount(word); !got.excluded || got.unmapped != (reconcile.ProviderWord{Text: fold(word), Looks: want}) {
				t.Errorf("%s is %#v, want it to look like %d", word, got, want)
			}
		}
	}
	if got := words.findAccount("Stripe_Till"); got != (account{excluded: true}) {
		t.Errorf("an ignored word is %#v", got)
	}
}
