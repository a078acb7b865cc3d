package sandbox

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"modernc.org/sqlite"
)

// The shop's subscriptions.query and payouts.query.
const (
	MembersQuery = `SELECT subscription_id, access_until, state AS status, customer_id, provider, updated_at FROM members`
	BooksQuery   = `SELECT reference AS payout_id, amount, currency, provider, booked_at AS paid_at FROM bank_receipts`
)

// Member is a row of the members table. Blank text is stored as it is.
type Member struct {
	Subscription, State, CustomerID, Provider string
	Until, UpdatedAt                          time.Time
}

// Receipt is a row of the books.
type Receipt struct {
	Reference, Amount, Currency, Provider string
	At                                    time.Time
}

const ledgers = `
CREATE TABLE members (subscription_id TEXT PRIMARY KEY, access_until %[2]s, state TEXT, customer_id TEXT, provider TEXT, updated_at %[2]s);
CREATE TABLE bank_receipts (reference TEXT, amount %[1]s, currency TEXT, provider TEXT, booked_at %[2]s);`

// CreateLedgers adds the tables of members and of the books.
func (s *Shop) CreateLedgers(ctx context.Context) error {
	if _, isSQLite := s.db.Driver().(*sqlite.Driver); isSQLite {
		return s.exec(ctx, fmt.Sprintf(ledgers, "TEXT", "TIMESTAMP"))
	}
	return s.exec(ctx, fmt.Sprintf(ledgers, "NUMERIC", "TIMESTAMPTZ"))
}

// Admit adds the members, or replaces them.
func (s *Shop) Admit(ctx context.Context, members ...Member) error {
	const upsert = `INSERT INTO members VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (subscription_id)
		DO UPDATE SET access_until = $2, state = $3, customer_id = $4, provider = $5, updated_at = $6`
	return insertAll(ctx, s, upsert, members, func(m Member) []any {
		return []any{m.Subscription, s.timestamp(m.Until), m.State, m.CustomerID, m.Provider, s.timestamp(m.UpdatedAt)}
	})
}

// Book adds entries to the books.
func (s *Shop) Book(ctx context.Context, receipts ...Receipt) error {
	return insertAll(ctx, s, `INSERT INTO bank_receipts VALUES ($1, $2, $3, $4, $5)`, receipts, func(r Receipt) []any {
		return []any{r.Reference, r.Amount, r.Currency, r.Provider, s.timestamp(r.At)}
	})
}

func insertAll[T any](ctx context.Context, s *Shop, insert string, rows []T, columns func(T) []any) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for _, row := range rows {
			if _, err := tx.ExecContext(ctx, insert, columns(row)...); err != nil {
				return err
			}
		}
		return nil
	})
}

// StripeRenewalHandler is StripeHandler for a shop that also extends access to the end of each paid invoice's period.
func (s *Shop) StripeRenewalHandler(secret string) http.Handler {
	orders := s.StripeHandler(secret)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event struct {
			Type string
			Data struct {
				Object struct {
					Lines struct {
						Data []struct{ Period struct{ End int64 } }
					}
					Parent struct {
						Details struct{ Subscription string } `json:"subscription_details"`
					}
				}
			}
		}
		body, _ := io.ReadAll(r.Body) // what is cut off fails its signature
		s.mu.Lock()
		works := s.behaviour == Works
		s.mu.Unlock()
		if json.Unmarshal(body, &event) != nil || event.Type != "invoice.paid" && event.Type != "invoice.payment_succeeded" ||
			!works || verifyStripe(secret, r.Header.Get("Stripe-Signature"), body, s.now()) != nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			orders.ServeHTTP(w, r)
			return
		}
		invoice := event.Data.Object
		err := s.exec(r.Context(), `UPDATE members SET access_until = $1, updated_at = $2 WHERE subscription_id = $3`,
			s.timestamp(time.Unix(invoice.Lines.Data[0].Period.End, 0)), s.timestamp(s.now()), invoice.Parent.Details.Subscription)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}
