package store

import (
	"context"
	"encoding/binary"
	"time"
)

// The sessions of the review pages are kept in the table `memory`, under a name that no provider can have. A session's end is in the
// column `name`, in a form that sorts by time.
const sessionsOwner = "/sessions"

func sessionEnd(t time.Time) []byte { return binary.BigEndian.AppendUint64(nil, uint64(micros(t))) }

// Session returns nil unless a session with the key lasts beyond now.
func (s *Store) Session(ctx context.Context, key []byte, now time.Time) ([]byte, error) {
	var found [][]byte
	err := s.read(ctx, "read a session", func(t tx) error {
		return t.all(&found, "SELECT value FROM memory WHERE shop = ? AND provider = ? AND key = ? AND name > ?", s.shop, sessionsOwner, key, sessionEnd(now))
	})
	return append(found, nil)[0], err
}

func (s *Store) BeginSession(ctx context.Context, key, value []byte, ends time.Time) error {
	return s.transact(ctx, "begin a session", false, func(t tx) error {
		return t.exec("INSERT INTO memory (shop, provider, key, name, value) VALUES (?, ?, ?, ?, ?)", s.shop, sessionsOwner, key, sessionEnd(ends), value)
	})
}

// EndSession also deletes those that have run out.
func (s *Store) EndSession(ctx context.Context, key []byte, now time.Time) error {
	return s.transact(ctx, "end a session", false, func(t tx) error {
		return t.exec("DELETE FROM memory WHERE shop = ? AND provider = ? AND (key = ? OR name <= ?)", s.shop, sessionsOwner, key, sessionEnd(now))
	})
}
