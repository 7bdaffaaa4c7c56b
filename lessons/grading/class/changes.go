package class

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"warpstep/lessons/grading/grade"
)

// changesFile gains a row whenever a grade in the journal changes, by however few of its items.
const changesFile = "changes.csv"

var changesHeadings = []string{"when", "id", "name", "old_points", "old_max_points", "new_points", "new_max_points", "cause", "items"}

// logChange gives the change in words, or "" if there is none.
func (j *Journal) logChange(old, r record) (string, error) {
	if old.Grade == nil {
		return "", nil
	}
	before, after := old.final(), r.final()
	items := changedItems(before, after)
	if pointsOf(before) == pointsOf(after) && before.MaxPoints == after.MaxPoints && items == "" {
		return "", nil
	}
	cause := causeOf(old, r)
	err := j.appendChange([]string{
		time.Now().Format(time.RFC3339), cell(after.Student.ID), cell(after.Student.Name),
		pointsOf(before), strconv.Itoa(before.MaxPoints), pointsOf(after), strconv.Itoa(after.MaxPoints), cause, cell(items),
	})
	return oneLine(strings.TrimSuffix(fmt.Sprintf("%s: %s to %s, by %s: %s", Label(after.Student), outOf(before), outOf(after), cause, items), ": ")), err
}

func pointsOf(g *grade.Grade) string {
	if g.Status == grade.Review {
		return string(grade.Review)
	}
	return strconv.Itoa(g.Points)
}

func causeOf(old, r record) string {
	sameOverride := func(a, b grade.Override) bool { return a.When.Equal(b.When) }
	var causes []string
	if old.Submission != r.Submission && old.Work != r.Work {
		causes = append(causes, "new files")
	} else if pointsOf(old.Grade) != pointsOf(r.Grade) || old.Grade.MaxPoints != r.Grade.MaxPoints || changedItems(old.Grade, r.Grade) != "" {
		causes = append(causes, "regrade")
	}
	if !slices.EqualFunc(old.final().Overrides, r.final().Overrides, sameOverride) {
		causes = append(causes, "override")
	}
	if causes == nil {
		return "lateness"
	}
	return strings.Join(causes, " and ")
}

// changedItems is like "Right results 16 to 25, Lateness 0 to -10".
func changedItems(before, after *grade.Grade) string {
	if before.Status == grade.Review || after.Status == grade.Review {
		return ""
	}
	var changes []string
	was, is := pointsByItem(before), pointsByItem(after)
	for _, item := range slices.Concat(after.Items, before.Items) {
		if change := fmt.Sprintf("%s %d to %d", item.Name, was[item.Name], is[item.Name]); was[item.Name] != is[item.Name] && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return strings.Join(changes, ", ")
}

func (j *Journal) appendChange(row []string) error {
	path := filepath.Join(j.dir, changesFile)
	lock, err := lockFile(j.dir, changesFile)
	if err != nil {
		return err
	}
	defer lock.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	rows := [][]string{row}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		rows = [][]string{changesHeadings, row}
	}
	return errors.Join(csv.NewWriter(file).WriteAll(rows), file.Close())
}

func (r *Results) remarkOnChanges() {
	var changes []string
	for _, m := range r.scores {
		if m.change != "" {
			changes = append(changes, m.change)
		}
		if m.remark != "" {
			r.remark("%s", m.remark)
		}
	}
	if changes != nil {
		r.remark("%d changed, as %s records:\n  %s", len(changes), filepath.Join(r.journal.dir, changesFile), strings.Join(changes, "\n  "))
	}
}
