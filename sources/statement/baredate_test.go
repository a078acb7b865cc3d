package statement

import (
	"strings"
	"testing"
	"time"

	"payrecon/sources"
)

func readInShopZone(t *testing.T, content, config, zone string) string {
	settings := decode(t, config)
	return reading(t, must(settings.open(sources.Env{Location: must(time.LoadLocation(zone))}, Glob(filesOf("a", content), "*"))))
}

func TestADateWithoutATimeStaysInItsDay(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ date, config, shop, want string }{
		{"2026-03-01", "", "America/New_York", "2026-03-01T05:00:00"},
		{"46082", "", "America/New_York", "2026-03-01T05:00:00"},
		{"2026-03-01", "timezone: Asia/Tokyo", "Europe/Warsaw", "2026-02-28T23:00:00"},
		{"2026-09-06", "", "America/Santiago", "2026-09-06T04:00:00"}, // a day without a midnight
		{"2026-03-01", "", "Asia/Tokyo", "2026-03-01T00:00:00"},
		{"2026-03-01 00:00:00", "", "America/New_York", "2026-03-01T00:00:00"},
		{"1772323200", "", "America/New_York", "2026-03-01T00:00:00"},
	} {
		equal(t, readInShopZone(t, head+"p,A,succeeded,5,EUR,"+c.date+"\n", c.config, c.shop), "p A succeeded EUR 5/5/0 "+c.want)
	}
}

func TestMadeUpIDsDoNotDependOnTheShopsZone(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"order_id,status,amount,currency,created_at\nA,succeeded,5,EUR,2026-03-01\n",
		"order_id,type,amount,currency,created_at\nA,sale,5,EUR,2026-03-01\n",
		head + "p,A,succeeded,5,EUR,2026-03-01\np,B,succeeded,5,EUR,2026-03-02\n",
	} {
		inUTC := readInShopZone(t, content, "", "UTC")
		equal(t, readInShopZone(t, content, "", "America/New_York"), strings.ReplaceAll(inUTC, "T00:", "T05:"))
	}
}
