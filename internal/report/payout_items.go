package report

import "payrecon/reconcile"

type itemJSON struct {
	Type    reconcile.ItemType `json:"type"`
	Payment string             `json:"payment"`
	Gross   string             `json:"gross"`
	Fee     string             `json:"fee"`
	Net     string             `json:"net"`
}

// itemsJSON are what a payout carried, in its currency.
func itemsJSON(d *reconcile.Dossier) []itemJSON {
	return each(d.Items, func(item reconcile.PayoutItem) itemJSON {
		format := d.Payout.Currency.Format
		return itemJSON{item.Type, item.PaymentID, format(item.Gross), format(item.Fee), format(item.Gross.Sub(item.Fee))}
	})
}

func itemsText(d *reconcile.Dossier) []string {
	return columns(each(itemsJSON(d), func(item itemJSON) []string {
		return []string{string(item.Type), clipID(item.Payment), "gross " + item.Gross, "fee " + item.Fee, "net " + item.Net}
	}))
}
