package desk

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"payrecon/internal/secret"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

func TestTheReplicaThatComesSecondToACloseHasNotFailed(t *testing.T) {
	s, err := store.Open(secret.Value("sqlite:"+filepath.Join(t.TempDir(), "payrecon.db")), "shop", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	november := time.Date(2026, 11, 5, 0, 0, 0, 0, time.UTC)
	d := &Desk{Store: s, Zone: time.UTC, Now: func() time.Time { return november.AddDate(0, 1, 0) }}
	var read RunFunc = func(_ context.Context, options engine.RunOptions) (*reconcile.Report, error) {
		return &reconcile.Report{StartedAt: d.Now(), Window: options.Window}, nil
	}
	prepared, _, err := d.CloseOnSchedule(t.Context(), november, d.Now(), func(ctx context.Context, options engine.RunOptions) (*reconcile.Report, error) {
		if prepared, _, err := d.CloseOnSchedule(ctx, november, d.Now(), read); !prepared || err != nil {
			t.Errorf("the first replica: prepared is %v, with the error %v", prepared, err)
		}
		return read(ctx, options)
	})
	if prepared || err != nil {
		t.Errorf("the second replica: prepared is %v, with the error %v", prepared, err)
	}
}
