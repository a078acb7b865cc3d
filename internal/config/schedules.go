package config

import (
	"maps"
	"slices"

	"payrecon/internal/schedule"
)

// Schedule is an entry of `schedules:`.
type Schedule struct {
	Cron   schedule.Cron `yaml:"cron"`
	Report Report        `yaml:"report"`
}

// Report is what a scheduled run covers and posts.
type Report string

const (
	ReportFull    Report = "full"    // everything since the schedule's last run; always posted
	ReportMonth   Report = "month"   // the month before
	ReportChanges Report = "changes" // since the last run; posted only if there is news
)

// reports is the order in which runs go when they are due together. The full report goes first, so the frequent run has nothing to repeat.
var reports = []Report{ReportFull, ReportChanges, ReportMonth}

func defaultSchedules() map[string]Schedule {
	at := func(text string, report Report) Schedule {
		cron, _ := schedule.Parse(text) // The texts below are valid.
		return Schedule{cron, report}
	}
	return map[string]Schedule{
		"recent":  at("*/15 * * * *", ReportChanges),
		"daily":   at("0 6 * * *", ReportFull),
		"monthly": at("0 7 3 * *", ReportMonth), // by the 3rd, providers have the month's last statements
	}
}

func (c *Config) checkSchedules() error {
	for _, name := range c.ScheduleNames() {
		s, at := c.Schedules[name], c.root.At("schedules."+name)
		if s.Report == "" {
			s.Report = ReportFull
			c.Schedules[name] = s
		}
		switch {
		case !identifier.MatchString(name):
			return c.root.At("schedules").Errorf("for a schedule's name, " + identifierRemedy)
		case s.Cron.IsZero():
			return at.At("cron").Errorf(`missing; add it, such as cron: "0 6 * * *"`)
		case !slices.Contains(reports, s.Report):
			return at.At("report").Errorf("use full, changes or month")
		}
	}
	return nil
}

// ScheduleNames are in the order in which the schedules run.
func (c *Config) ScheduleNames() []string {
	names := slices.Sorted(maps.Keys(c.Schedules))
	slices.SortStableFunc(names, func(a, b string) int {
		return slices.Index(reports, c.Schedules[a].Report) - slices.Index(reports, c.Schedules[b].Report)
	})
	return names
}
