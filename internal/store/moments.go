package store

import (
	"strconv"
	"time"
)

// timestampName names a time that the store records for its own use. It is kept in the table `memory`, under no provider's name.
type timestampName string

const timestampKey = "moment"

// timestamp returns the zero time if none was saved.
func (s *Store) timestamp(t tx, name timestampName) (time.Time, error) {
	var noted []int64
	err := t.all(&noted, "SELECT value FROM memory WHERE shop = ? AND provider = '' AND key = ? AND name = ?", s.shop, []byte(timestampKey), []byte(name))
	if err != nil || len(noted) == 0 {
		return time.Time{}, err
	}
	return fromMicros(noted[0]), nil
}

func (s *Store) saveTimestamp(t tx, name timestampName, at time.Time) error {
	return t.exec(`INSERT INTO memory (shop, provider, key, name, value) VALUES (?, '', ?, ?, ?)
		ON CONFLICT (shop, provider, key, name) DO UPDATE SET value = excluded.value`,
		s.shop, []byte(timestampKey), []byte(name), strconv.AppendInt(nil, micros(at), 10))
}
