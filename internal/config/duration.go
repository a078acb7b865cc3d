package config

import (
	"time"

	"payrecon/internal/duration"
)

// Duration is a flag that reads lengths of time as the configuration does, such as --since 7d.
type Duration time.Duration

func (d *Duration) Set(text string) error {
	parsed, err := duration.Parse(text)
	if err == nil {
		*d = Duration(parsed)
	}
	return err
}

// String is blank for zero, so that a command's help shows no default for a flag that has none.
func (d Duration) String() string {
	if d == 0 {
		return ""
	}
	return duration.Format(time.Duration(d))
}

func (Duration) Type() string { return "duration" }
