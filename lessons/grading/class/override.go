package class

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"warpstep/kernels/problem/authoring"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
)

// The overrides lie outside the students' records, which a regrade replaces and an instructor may delete.
const (
	overridesFile    = "overrides.json"
	overridesVersion = 1
)

// overrideItem is the item that takes a grade to the total that an instructor has set.
const overrideItem = "Override"

// overrideLog only grows.
type overrideLog struct {
	Version   int        `json:"version"`
	Overrides []override `json:"overrides"`
}

type override struct {
	Student grade.Student `json:"student"`
	grade.Override
	// These are the record's, when it was made.
	Submission string `json:"submission"`
	Work       string `json:"work,omitempty"`
}

func readOverrides(dir string) ([]override, error) {
	var log overrideLog
	path := filepath.Join(dir, overridesFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(authoring.DecodeText(data)), &log)
	}
	if err == nil && log.Version != overridesVersion {
		err = fmt.Errorf("it is not in version %d of its format", overridesVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w. Grades would be wrong without the overrides, so mend or restore it", path, err)
	}
	return log.Overrides, nil
}

// Override records decisions on a student who has been graded in the folder, all or none.
// It gives the grade that results, and the whole class's.
func Override(dir string, a *assignment.Assignment, student string, decisions []grade.Override) (*grade.Grade, *Results, error) {
	if !holdsResults(dir) {
		return nil, nil, fmt.Errorf("there are no grades in %s: grade the class first, or name its folder of grades with --out", dir)
	}
	lock, err := lockFile(dir, overridesFile)
	if err != nil {
		return nil, nil, err
	}
	defer lock.Close()
	j, err := OpenJournal(dir, a)
	if err != nil {
		return nil, nil, err
	}
	r, err := j.find(student)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range decisions {
		if err := j.complete(&o, r); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", Label(r.Grade.Student), err)
		}
		j.overrides = append(j.overrides, override{r.Grade.Student, o, r.Submission, r.Work})
	}
	data, err := json.MarshalIndent(overrideLog{overridesVersion, j.overrides}, "", "  ")
	if err == nil {
		err = atomic.WriteFile(filepath.Join(dir, overridesFile), bytes.NewReader(data))
	}
	results := &Results{journal: j}
	if err == nil {
		err = results.gatherEarlier()
	}
	results.remarkOnChanges()
	r.Adjusted = j.adjust(r)
	return r.final(), results, err
}

// find takes a student's ID, name or label.
func (j *Journal) find(student string) (record, error) {
	student = oneLine(student)
	for _, fits := range []func(grade.Student) bool{
		func(s grade.Student) bool { return s.ID == student || Label(s) == student },
		func(s grade.Student) bool {
			return student != "" && (sameStudent(s.ID, student) || strings.EqualFold(asInFileName(s.Name), asInFileName(student)))
		},
	} {
		var found []grade.Student
		var labels []string
		for _, m := range j.before {
			if fits(m.Student) && !slices.ContainsFunc(found, func(newer grade.Student) bool { return sameStudent(newer.ID, m.ID) }) {
				found, labels = append(found, m.Student), append(labels, Label(m.Student))
			}
		}
		if slices.Sort(labels); len(found) > 1 {
			return record{}, fmt.Errorf("%s may be any of %s: give the ID", student, strings.Join(labels, ", "))
		} else if len(found) == 1 { // the newest record may bear another name
			i := slices.IndexFunc(j.before, func(m score) bool { return sameStudent(m.ID, found[0].ID) })
			return readRecord(j.path(j.before[i].Student))
		}
	}
	return record{}, fmt.Errorf("%s has no grade for %q: give the ID or the name as the list of grades shows it", j.dir, student)
}

// maxDays keeps a Duration from overflowing.
const maxDays = 3650

// complete checks a decision against the grade, and fills in the rest of it.
func (j *Journal) complete(o *grade.Override, r record) (err error) {
	o.When, o.Reason = time.Now().Round(0), strings.TrimSpace(o.Reason)
	inForce := j.inForce(r)
	switch {
	case o.Reason == "":
		return errors.New("an override needs a --reason, which the student will read")
	case !(o.Days >= 0 && o.Days <= maxDays):
		return fmt.Errorf("days must be from 0 to %d", maxDays)
	case o.Kind == grade.Removal && len(inForce) == 0:
		return errors.New("there is no override to remove")
	case o.Kind != grade.SetPoints:
		return nil
	case o.Item == "":
		o.MaxPoints = r.Grade.MaxPoints
	case r.Grade.Status == grade.Review || len(r.Grade.Items) == 0:
		return errors.New("no item was graded, so set the total: leave --item out")
	case slices.ContainsFunc(inForce, func(other override) bool { return other.Kind == grade.SetPoints && other.Item == "" }):
		return errors.New("the total is overridden, so an item would make no difference: add --remove")
	default:
		var names []string
		maxima := map[string]int{}
		for _, item := range r.Grade.Items {
			if item.MaxPoints > 0 {
				names, maxima[item.Name] = append(names, item.Name), item.MaxPoints
			}
		}
		if o.Item, err = authoring.Choose("item", names, o.Item); err != nil {
			return err
		}
		o.MaxPoints = maxima[o.Item]
	}
	if o.Points < 0 || o.Points > o.MaxPoints {
		return fmt.Errorf("the points must be from 0 to %d: they are the rubric's, and not scaled to a sheet", o.MaxPoints)
	}
	return nil
}

// inForce leaves out the student's overrides that later ones have replaced.
func (j *Journal) inForce(r record) (kept []override) {
	for _, o := range j.overrides {
		if !sameStudent(o.Student.ID, r.Grade.Student.ID) {
			continue
		}
		kept = slices.DeleteFunc(kept, func(earlier override) bool {
			return o.Kind == grade.Removal || o.Kind == earlier.Kind && (o.Item == "" || o.Item == earlier.Item)
		})
		if o.Kind != grade.Removal {
			kept = append(kept, o)
		}
	}
	return kept
}

// adjust gives the record's grade after the overrides and lateness, or nil if they make no difference.
// An override that no longer fits is neither applied nor dropped: the grade goes to review.
func (j *Journal) adjust(r record) *grade.Grade {
	g := *r.Grade
	g.Items = slices.Clone(g.Items)
	misfit := ""
	for _, o := range j.inForce(r) {
		why := ""
		switch resubmitted := o.Submission != r.Submission && (o.Work == "" || o.Work != r.Work); {
		case resubmitted && (o.Kind == grade.SetPoints || o.Kind == grade.SetLate):
			why = "was for other files than these"
		case o.Kind == grade.SetPoints && !setPoints(&g, o.Override):
			why = "no longer fits the rubric"
		}
		if g.Overrides = append(g.Overrides, o.Override); why != "" {
			misfit = fmt.Sprintf("the override (%s) %s. Make it again or remove it, with 'warpstep override'", o.What(), why)
		}
	}
	if misfit != "" && r.Grade.Status != grade.Review {
		misfit += fmt.Sprintf(". Without it the rubric gives %d of %d points", r.Grade.Points, r.Grade.MaxPoints)
	}
	if applyLateness(&g, r.Lateness, j.assignment.Late); misfit != "" {
		g.Status, g.Reason = grade.Review, misfit
	}
	if reflect.DeepEqual(&g, r.Grade) {
		return nil
	}
	return &g
}

// setPoints keeps a grade's points the sum of its items'. It reports whether the override fits.
func setPoints(g *grade.Grade, o grade.Override) bool {
	i := slices.IndexFunc(g.Items, func(item grade.Item) bool { return item.Name == o.Item && item.MaxPoints == o.MaxPoints })
	switch {
	case o.Item != "" && g.Status == grade.Review: // which has its own reason
		return true
	case o.Item != "" && i < 0 || o.Item == "" && o.MaxPoints != g.MaxPoints:
		return false
	case o.Item != "":
		item, gain := &g.Items[i], o.Points-g.Items[i].Points
		item.Points, item.Message = o.Points, fmt.Sprintf("Set by an override, in place of %d. %s", item.Points, item.Message)
		g.Points += gain
		for k := range g.Items { // points that a limit has taken are not taken again
			if limit := &g.Items[k]; limit.Points < 0 && gain < 0 {
				back := min(-limit.Points, -gain)
				limit.Points, g.Points, gain = limit.Points+back, g.Points+back, gain+back
			}
		}
	case g.Status == grade.Review || len(g.Items) == 0:
		g.Items = []grade.Item{{Name: overrideItem, Points: o.Points, MaxPoints: g.MaxPoints, Message: "An instructor has graded this."}}
		g.Points = o.Points
	default:
		g.Items = append(g.Items, grade.Item{Name: overrideItem, Points: o.Points - g.Points, Message: fmt.Sprintf("It sets the total to %d, in place of %d.", o.Points, g.Points)})
		g.Points = o.Points
	}
	g.Status, g.Reason = grade.Graded, ""
	return true
}

// overtaken says if an override holds a student below what the rubric gives, which may be a regrade's doing.
func overtaken(r record) string {
	g, graded := r.final(), pointsByItem(r.Grade)
	graded[""] = r.Grade.Points
	for _, o := range g.Overrides {
		if o.Kind == grade.SetPoints && g.Status != grade.Review && r.Grade.Status != grade.Review && o.Points < graded[o.Item] {
			return oneLine(fmt.Sprintf("%s keeps the override of %s, where the rubric gives %d.", Label(g.Student), o.What(), graded[o.Item]))
		}
	}
	return ""
}
