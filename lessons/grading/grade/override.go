package grade

import (
	"fmt"
	"time"
)

// OverrideKind is what an Override decides.
type OverrideKind string

// The kinds. The first two are about the files that were handed in, and the next two about the student.
const (
	SetPoints OverrideKind = "points"    // of an item, or of the whole rubric
	SetLate   OverrideKind = "days-late" // in place of what the platform says
	Extension OverrideKind = "extension"
	Waiver    OverrideKind = "waiver"  // lateness costs nothing
	Removal   OverrideKind = "removal" // of all the student's earlier overrides
)

// Override is an instructor's decision on one student's grade.
type Override struct {
	Kind      OverrideKind `json:"kind"`
	Item      string       `json:"item,omitempty"`
	Points    int          `json:"points"`
	MaxPoints int          `json:"max_points,omitempty"` // when it was made
	Days      float64      `json:"days,omitempty"`
	Reason    string       `json:"reason"`
	When      time.Time    `json:"when"`
}

// What is the decision in a few words.
func (o Override) What() string {
	days := fmt.Sprint(o.Days, " days")
	if o.Days == 1 {
		days = "1 day"
	}
	switch {
	case o.Kind == SetLate:
		return days + " late"
	case o.Kind == Extension:
		return "an extension of " + days
	case o.Kind == Waiver:
		return "lateness waived"
	case o.Kind == Removal:
		return "earlier overrides removed"
	case o.Item != "":
		return fmt.Sprintf("%d of %d points for “%s”", o.Points, o.MaxPoints, o.Item)
	}
	return fmt.Sprintf("%d of %d points", o.Points, o.MaxPoints)
}

func (o Override) String() string {
	return fmt.Sprintf("%s, on %s: %s", o.What(), o.When.Format(time.DateOnly), o.Reason)
}
