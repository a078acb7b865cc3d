package statement

import (
	"slices"
	"strings"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

// maxThinned is how many times of lost rows are remembered for a file that is written again and again.
const maxThinned = 100

// earlierVersion returns what is remembered of a file that has since been written anew.
func (x *index) earlierVersion(file *File) summary {
	for version, known := range x.files {
		// A version is the name and three numbers.
		if numbers, ok := strings.CutPrefix(version, file.Name+" "); ok && strings.Count(numbers, " ") == 2 {
			return known.summary
		}
	}
	return summary{}
}

// thinnedSince returns the times in which a file has had more rows than it has now.
func (s *summary) thinnedSince(before *summary) []reconcile.Window {
	times := slices.Clone(before.Thinned)
	now := s.Coverage.activity()
	for _, span := range before.Coverage {
		for i, rows := range span.Hours {
			from := span.First.Truncate(time.Hour).Add(time.Duration(i) * time.Hour)
			hour := reconcile.Window{From: from, To: from.Add(time.Hour)}
			// A file that keeps only the last weeks drops its oldest rows, but never its newest.
			if rows > now.rows[hourOf(from)] && !s.Times.Empty() && hour.To.After(s.Times.From) {
				times = append(times, hour)
			}
		}
	}
	// Rows without a time of day, and those of very busy hours, are only counted together.
	if len(times) == len(before.Thinned) && s.Times == before.Times && s.Coverage.rows() < before.Coverage.rows() {
		times = append(times, reconcile.Window{From: s.Times.From, To: s.Times.To.Add(duration.Day)})
	}
	return times[max(0, len(times)-maxThinned):]
}

func (c coverage) rows() (rows int64) {
	for _, s := range c {
		rows += s.Rows
	}
	return rows
}

func thinnedCaveat(file *File, during reconcile.Window) reconcile.Caveat {
	return reconcile.Caveat{
		During: during,
		Reason: printable(file.Name) + " was written anew and has lost a row that may concern this order.",
		Advice: "Move no money yet. Export the file again, or look in the provider's panel.",
	}
}
