package assignment

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"warpstep/kernels/problem/authoring"
)

// Day is what a late policy counts in.
const Day = 24 * time.Hour

// Late is what lateness costs, in percent of the maximum. Its zero value costs nothing.
type Late struct {
	Percent      int `toml:"percent,omitempty"`         // once
	PerDay       int `toml:"percent_per_day,omitempty"` // for each day or part of one
	Max          int `toml:"max_percent,omitempty"`
	GraceMinutes int `toml:"grace_minutes,omitempty"`
}

func (l Late) validate() error {
	if l.Percent == 0 && l.PerDay == 0 && l.Max > 0 {
		return authoring.Errorf("max_percent", "max_percent limits percent and percent_per_day, and neither is set")
	}
	return cmp.Or(inRange("percent", l.Percent, 0, 100), inRange("percent_per_day", l.PerDay, 0, 100),
		inRange("max_percent", l.Max, 0, 100), inRange("grace_minutes", l.GraceMinutes, 0, 1_000_000))
}

// Costs reports whether any lateness costs points.
func (l Late) Costs() bool { return l.Percent+l.PerDay > 0 }

// PercentFor is the cost of being so late. After the grace, days count from the deadline itself.
func (l Late) PercentFor(late time.Duration) int {
	if late <= time.Duration(l.GraceMinutes)*time.Minute {
		return 0
	}
	return min(l.Percent+l.PerDay*int((late-1)/Day+1), cmp.Or(l.Max, 100))
}

// String is the policy in a sentence, for students.
func (l Late) String() string {
	var costs []string
	if l.Percent > 0 {
		costs = append(costs, fmt.Sprintf("%d%% of the maximum", l.Percent))
	}
	if l.PerDay > 0 {
		costs = append(costs, fmt.Sprintf("%d%% of the maximum for each day or part of a day", l.PerDay))
	}
	text := "Late work loses " + strings.Join(costs, ", plus ")
	if l.Max > 0 {
		text += fmt.Sprintf(", up to %d%%", l.Max)
	}
	if l.GraceMinutes > 0 {
		text += fmt.Sprintf(", unless it is at most %d minutes late", l.GraceMinutes)
	}
	return text + "."
}
