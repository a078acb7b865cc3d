package reconcile

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// No provider lists a subscription whose row the shop deletes. So Progress keeps a digest of each row's id,
// which tells at little cost that one has gone, and the Roster keeps the ids themselves.

func rosterKey(digest uint64) string { return strconv.FormatUint(digest, 36) }

func digestSet(data []byte) map[uint64]bool {
	set := make(map[uint64]bool, len(data)/8)
	for ; len(data) >= 8; data = data[8:] {
		set[binary.LittleEndian.Uint64(data)] = true
	}
	return set
}

// callRoll wants the subscriptions whose rows have gone since the last run, enrolls the new ones, and returns the digests to store.
// It also marks the open subscriptions that once had a row.
func (r *renewals) callRoll(ctx context.Context, g *gathering) (roll []byte, err error) {
	var (
		enrolled []Fact
		keys     []string
	)
	roll = g.progress.Subscriptions.Roll
	if g.only == nil {
		absent := digestSet(roll)
		roll = make([]byte, 0, len(roll))
		for id, row := range r.accesses {
			digest := xxhash.Sum64String(id)
			if !row.Excluded && row.Status != Ignored && !g.longEnded(row) {
				roll = binary.LittleEndian.AppendUint64(roll, digest)
				if !absent[digest] {
					enrolled = append(enrolled, Fact{Key: rosterKey(digest), Value: []byte(id)})
				}
			}
			delete(absent, digest)
		}
		for digest := range absent {
			keys = append(keys, rosterKey(digest))
		}
	}
	for id, about := range r.open {
		if about.access == nil {
			keys = append(keys, rosterKey(xxhash.Sum64String(id)))
		}
	}
	former, err := g.Roster.Recall(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("recall the shop's former subscriptions: %w", err)
	}
	for _, fact := range former {
		r.want(string(fact.Value)).hadRow = true
	}
	return roll, g.Roster.Remember(ctx, enrolled)
}
