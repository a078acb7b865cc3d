package duration

import (
	"testing"
	"time"
)

func TestParseAndFormat(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0s": 0, "7d": 7 * Day, "1d12h": 36 * time.Hour, "1h30m": 90 * time.Minute, "1m500ms": 60500 * time.Millisecond, "36500d": longest,
	} {
		if got, err := Parse(text); err != nil || got != want || Format(want) != text {
			t.Errorf("%s: parsed %s, %v; formatted %s", text, got, err, Format(want))
		}
	}
	for _, text := range []string{"", "7", "d", "-1h", "1d-1h", "1.5d", "7 days", "1d2", "36501d", "99999d2500000h"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q read as %s", text, got)
		}
	}
}
