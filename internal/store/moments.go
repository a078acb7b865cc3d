package store

import (
	"strconv"
	"time"
)

// A moment is a time that the store notes for itself. It is kept in the memory table, under no provider's name.
type moment string

const momentKey = "moment"

// moment is the zero time if none was noted.
func (s *Store) moment(t tx, name moment) (time.Time, error) {
	var noted []int64
	err := t.all(&noted, "SELECT value FROM memory WHERE shop = ? AND provider = '' AND key = ? AND name = ?", s.shop, []byte(momentKey), []byte(name))
	if err != nil || len(noted) == 0 {
		return time.Time{}, err
	}
	return fromMicros(noted[0]), nil
}

func (s *Store) noteMoment(t tx, name moment, at time.Time) error {
	return t.exec(`INSERT INTO memory (shop, provider, key, name, value) VALUES (?, '', ?, ?, ?)
		ON CONFLICT (shop, provider, key, name) DO UPDATE SET value = excluded.value`,
		s.shop, []byte(momentKey), []byte(name), strconv.AppendInt(nil, micros(at), 10))
}
