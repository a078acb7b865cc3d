package store

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"payrecon/internal/secret"
	"payrecon/sources"
)

// SQLite moves rows between pages as they grow and shrink, and a move can leave a copy that deleting the row does not reach.
func TestNoCopyOfAnErasedPayloadStaysInTheFiles(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "payrecon.db")
	s, err := Open(secret.Value("sqlite:"+path), "shop", slog.New(slog.DiscardHandler))
	check(err)
	defer s.Close()
	check(s.Migrate(t.Context()))
	in, random, start := s.Inbox(), rand.New(rand.NewPCG(1, 2)), time.Unix(1e9, 0)
	const batches, batchSize = 60, 50
	for batch := range batches {
		var events []*InboxEvent
		for n := batch * batchSize; n < (batch+1)*batchSize; n++ {
			body := strings.Repeat(fmt.Sprintf("buyer<%d> ", n), 10+random.IntN(1+random.IntN(600)))
			events = append(events, &InboxEvent{
				Provider: "stripe", Key: strconv.Itoa(n), State: Waiting, Signature: ValidSignature, ReceivedAt: start.Add(time.Duration(n) * time.Hour),
				Payload: &sources.Notification{Header: http.Header{"User-Agent": {"test"}}, Body: []byte(body)},
			})
		}
		check(in.Add(t.Context(), events))
		check(in.Change(t.Context(), "record failures", func(c InboxChange) error {
			for range batchSize {
				if err := c.t.exec("UPDATE inbox_events SET last_error = ? WHERE id = ?", strings.Repeat("x", random.IntN(900)), random.IntN((batch+1)*batchSize)); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	for _, firstKept := range []int{batches * batchSize / 3, batches * batchSize / 2, batches * batchSize} {
		check(in.Prune(t.Context(), start.Add(time.Duration(firstKept)*time.Hour), start))
		var files []byte
		for _, name := range []string{path, path + "-wal"} {
			content, err := os.ReadFile(name)
			check(err)
			files = append(files, content...)
		}
		readable := map[int]bool{}
		for _, found := range regexp.MustCompile(`buyer<\d+>`).FindAll(files, -1) {
			n, _ := strconv.Atoi(string(bytes.Trim(found, "buyer<>")))
			readable[n] = true
		}
		if kept := batches*batchSize - firstKept; len(readable) != kept {
			t.Errorf("%d payloads are readable, want the %d that are kept", len(readable), kept)
		}
	}
}
