package stripe

import (
	"context"
	"encoding/json"
	"fmt"

	"payrecon/reconcile"
)

// history is what earlier runs learnt about the account.
type history struct {
	// listed are the spans whose payments were all read, and their links remembered.
	listed []span
	// checkout is set once an order reference was seen on a Checkout session alone.
	checkout bool
	// invoiced is set once one was seen on a subscription alone.
	invoiced bool
}

const labelledOnSession, labelledOnSubscription = "checkout", "invoiced"

// historyKey changes with the settings that decide which links are remembered.
func (p *Provider) historyKey() string {
	return fmt.Sprintf("history:%s %q %q", p.settings.Account, p.settings.OrderID, p.settings.Only)
}

func (p *Provider) recallHistory(ctx context.Context) (h history, err error) {
	facts, err := p.env.Memory.Recall(ctx, []string{p.historyKey()})
	for _, fact := range facts {
		switch fact.Name {
		case labelledOnSession:
			h.checkout = true
		case labelledOnSubscription:
			h.invoiced = true
		case "listed":
			err = json.Unmarshal(fact.Value, &h.listed)
		}
	}
	if err != nil {
		return h, fmt.Errorf("recall earlier listings: %w", err)
	}
	return h, nil
}

func (p *Provider) rememberRefLocations(ctx context.Context, refLocations []string) error {
	for _, way := range distinct(refLocations, "") {
		if err := p.env.Memory.Remember(ctx, []reconcile.Fact{{Key: p.historyKey(), Name: way, Value: []byte("true")}}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Provider) rememberListed(ctx context.Context, earlier history, listed span) error {
	value, err := json.Marshal(merged(append(earlier.listed, listed)))
	if err != nil {
		return err
	}
	return p.env.Memory.Remember(ctx, []reconcile.Fact{{Key: p.historyKey(), Name: "listed", Value: value}})
}
