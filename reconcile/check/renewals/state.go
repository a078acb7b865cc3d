package renewals

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// state is what the checker keeps between runs. It is stored as JSON.
type state struct {
	// Watched are the ids without a row that the next run judges again.
	Watched []string `json:"watched,omitempty"`
	// Agreed has 8 bytes for each row of the shop that need not be asked about while it stays the same.
	Agreed []byte `json:"agreed,omitempty"`
	// IDs has 8 bytes for the id of each row of the shop; see findDeleted.
	IDs []byte `json:"roll,omitempty"`
}

// Access that ended longer ago than a yearly period can hide no paid period that still runs.
const longestPeriod = 400 * times.Day

func longEnded(row *reconcile.Access, now time.Time) bool {
	return !row.Until.IsZero() && now.Sub(row.Until) > longestPeriod
}

// fingerprint is stored. It includes the grace, since another grace may judge the row differently.
func fingerprint(a *reconcile.Access, grace time.Duration) uint64 {
	var buffer [128]byte
	var excluded uint64
	if a.Excluded {
		excluded = 1
	}
	d := reconcile.Digest(buffer[:0]).Text(a.ID).Time(a.Until).Number(uint64(a.Status)).Text(a.Provider).Text(a.Invalid)
	return d.Number(excluded).Number(uint64(grace)).Sum()
}

func hashSet(data []byte) map[uint64]bool {
	set := make(map[uint64]bool, len(data)/8)
	for ; len(data) >= 8; data = data[8:] {
		set[binary.LittleEndian.Uint64(data)] = true
	}
	return set
}

func memoryKey(hash uint64) string { return strconv.FormatUint(hash, 36) }

// findDeleted wants the subscriptions whose rows have gone since the last run, and marks those that once had a row.
// No provider lists such a change. So the state keeps a hash of each row's id, which tells at little cost that one has gone,
// and the memory keeps the ids themselves. It returns the hashes to store. allRows is false if only some rows were read.
func findDeleted(ctx context.Context, memory reconcile.Memory, p *pairs, stored []byte, allRows bool, now time.Time) (hashes []byte, err error) {
	var (
		added []reconcile.Fact
		keys  []string
	)
	if allRows {
		absent := hashSet(stored)
		for id, rows := range p.rows {
			hash := xxhash.Sum64String(id)
			if row := rows[0]; len(rows) > 1 || !row.Excluded && row.Status != reconcile.Ignored && !longEnded(row, now) {
				hashes = binary.LittleEndian.AppendUint64(hashes, hash)
				if !absent[hash] {
					added = append(added, reconcile.Fact{Key: memoryKey(hash), Value: []byte(id)})
				}
			}
			delete(absent, hash)
		}
		for hash := range absent {
			keys = append(keys, memoryKey(hash))
		}
	}
	for id := range p.byID {
		if p.rows[id] == nil {
			keys = append(keys, memoryKey(xxhash.Sum64String(id)))
		}
	}
	former, err := memory.Recall(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("recall the shop's former subscriptions: %w", err)
	}
	for _, fact := range former {
		for _, r := range p.want(string(fact.Value)) {
			r.hadRow = true
		}
	}
	return hashes, memory.Remember(ctx, added)
}
