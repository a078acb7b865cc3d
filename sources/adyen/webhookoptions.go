package adyen

import (
	"encoding/json"

	"payrecon/sources"
)

// WebhookOptions give the answer that older webhooks need; newer ones take any 2xx.
func (webhooks) WebhookOptions() sources.WebhookOptions {
	return sources.WebhookOptions{Acknowledgement: "[accepted]", Split: split}
}

// split keeps the signatures right, since each item has its own.
func split(n sources.Notification) (singles []sources.Notification) {
	var whole envelope[json.RawMessage]
	if json.Unmarshal(n.Body, &whole) != nil || len(whole.Items) < 2 {
		return []sources.Notification{n}
	}
	for i := range whole.Items {
		body, _ := json.Marshal(envelope[json.RawMessage]{whole.Live, whole.Items[i : i+1]}) // it was valid JSON
		singles = append(singles, sources.Notification{Header: n.Header, Body: body})
	}
	return singles
}
