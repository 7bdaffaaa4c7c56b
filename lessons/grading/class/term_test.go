package class

import (
	"archive/zip"
	"encoding/csv"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
)

// cappedRecord has 100 points from two items, of which a limit takes 50.
func cappedRecord() record {
	return record{Version: journalVersion, Submission: "s", Work: "w", Grade: &grade.Grade{
		Assignment: "hw", Student: grade.Student{ID: "11", Name: "One"}, Status: grade.Graded, Points: 50, MaxPoints: 100,
		Items: []grade.Item{{Name: "a", Points: 40, MaxPoints: 40}, {Name: "b", Points: 60, MaxPoints: 60, Message: "i < n & <b>"}, {Name: "limit", Points: -50}},
	}}
}

func TestAdjusting(t *testing.T) {
	total := grade.Override{Kind: grade.SetPoints, Points: 80, MaxPoints: 100}
	item := grade.Override{Kind: grade.SetPoints, Item: "b", MaxPoints: 60}
	flat, daily := assignment.Late{Percent: 10}, assignment.Late{PerDay: 10, Max: 30, GraceMinutes: 15}
	marked := func(r *record) { r.Grade.Student.Late = true }
	status := func(heading, text string) func(*record) {
		return func(r *record) {
			s := &Sheet{rows: [][]string{{heading, "", "Status", "Grade"}}, layout: layout{points: 3}}
			r.Lateness = new(s.latenessIn([]string{"", "One", text}))
		}
	}
	english := func(text string) func(*record) { return status("Identifier", "Submitted for grading - "+text) }
	type overrides = []grade.Override
	for name, c := range map[string]struct {
		change    func(*record)
		policy    assignment.Late
		overrides overrides
		want      string
	}{
		"a total":                  {overrides: overrides{total}, want: "80"},
		"removed":                  {overrides: overrides{total, {Kind: grade.Removal}}, want: "50"},
		"an item under a limit":    {overrides: overrides{item}, want: "40"},
		"an item, then the total":  {overrides: overrides{item, total}, want: "80"},
		"a review that is settled": {func(r *record) { r.Grade.Status = grade.Review }, flat, overrides{total}, "80"},
		"the same files renamed":   {func(r *record) { r.Submission = "other" }, flat, overrides{total}, "80"},
		"other files":              {func(r *record) { r.Submission, r.Work = "other", "other" }, flat, overrides{total}, "review"},
		"another maximum":          {func(r *record) { r.Grade.MaxPoints = 110 }, flat, overrides{total}, "review"},
		"an item that is gone":     {func(r *record) { r.Grade.Items[1].Name = "c" }, flat, overrides{item}, "review"},
		"late, with no policy":     {change: marked, want: "50"},
		"late on Canvas":           {marked, flat, nil, "40"},
		"late and overridden":      {marked, flat, overrides{total}, "70"},
		"never below zero":         {marked, assignment.Late{Percent: 90}, nil, "0"},
		"waived":                   {marked, flat, overrides{{Kind: grade.Waiver}}, "50"},
		"by days, on Canvas":       {marked, daily, nil, "review"},
		"an extension, on Canvas":  {marked, flat, overrides{{Kind: grade.Extension, Days: 1}}, "review"},
		"days given":               {marked, daily, overrides{{Kind: grade.SetLate, Days: 2}}, "30"},
		"on time":                  {english("Graded - "), daily, nil, "50"},
		"within the grace":         {english("14 mins 59 secs late - "), daily, nil, "50"},
		"just after it":            {english("15 mins 1 sec late"), daily, nil, "40"},
		"a day and some minutes":   {english("1 day late -  - "), daily, nil, "30"},
		"at most":                  {english("1 year 3 days late"), daily, nil, "20"},
		"an extension":             {english("2 days 3 hours late - Graded"), daily, overrides{{Kind: grade.Extension, Days: 2}}, "40"},
		"Moodle's own extension":   {english("Extension granted until: Monday, 4 May 2026, 11:59 PM"), daily, nil, "50"},
		"an older worksheet":       {status("Identifier", "No submission - Assignment is overdue by: 2 days"), daily, nil, "review"},
		"no Status column": {func(r *record) {
			r.Lateness = new((&Sheet{rows: [][]string{{"Identifier", "Full name", "Grade"}}, layout: layout{points: 2}}).latenessIn(nil))
		}, flat, nil, "review"},
		"late in German":    {status("ID", "Zur Bewertung abgegeben - 2 Tage 3 Stunden später"), flat, nil, "review"},
		"on time in German": {status("ID", "Zur Bewertung abgegeben - Bewertet"), flat, nil, "50"},
	} {
		r, j := cappedRecord(), Journal{assignment: &assignment.Assignment{Late: c.policy}}
		for _, o := range c.overrides {
			j.overrides = append(j.overrides, override{r.Grade.Student, o, r.Submission, r.Work})
		}
		if c.change != nil {
			c.change(&r)
		}
		r.Adjusted = j.adjust(r)
		g, sum := r.final(), 0
		for _, item := range g.Items {
			sum += item.Points
		}
		if pointsOf(g) != c.want || sum != g.Points || r.Grade.Points != 50 || r.Grade.Items[1].Points != 60 {
			t.Errorf("%s: %+v", name, g)
		}
	}
}

// settled is a journal that holds the records.
func settled(t *testing.T, records ...record) *Results {
	t.Helper()
	j, err := OpenJournal(t.TempDir(), &assignment.Assignment{Name: "hw"})
	results := &Results{journal: j}
	for i := 0; err == nil && i < len(records); i++ {
		var m score
		m, err = j.settle(record{}, records[i])
		results.scores = append(results.scores, m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestMoodleComments(t *testing.T) {
	const sheet = "ID,Name,Status,Bewertung,Bestwertung,Kann,Abgabe,Zuletzt,Kommentar\nTeilnehmer/in11,One,ab,,100,Ja,-,-,\"%s\"\nTeilnehmer/in12,Two,ab,,100,Ja,-,-,\n"
	r := cappedRecord()
	results := settled(t, r)
	commentAfter := func(exported string) string {
		t.Helper()
		r.Grade.Points++ // so that each run has another comment
		m, _ := results.journal.settle(record{}, r)
		text, _, err := fill(t, results.journal, "s.csv", fmt.Sprintf(sheet, exported), "", m)
		rows, _ := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || rows[2][8] != "" {
			t.Fatal(text, err)
		}
		return rows[1][8]
	}
	first := commentAfter("")
	if !strings.Contains(first, "i &lt; n &amp; &lt;b&gt;<br>") || !strings.HasSuffix(first, "51 of 100 points</pre>") {
		t.Error(first)
	}
	stripped := htmlTag.ReplaceAllString(first, "")
	for i, exported := range []string{first, stripped, html.UnescapeString(stripped)} {
		if got := commentAfter(exported); !strings.Contains(got, fmt.Sprint(52+i, " of 100")) {
			t.Errorf("our comment %q is not renewed: %s", exported, got)
		}
	}
	if got := commentAfter(first + " See me."); got != first+" See me." {
		t.Errorf("an instructor's comment is lost: %s", got)
	}
	typed := strings.Replace(fmt.Sprintf(sheet, "Well done"), "ab,,", "ab,55,", 1)
	if err := os.WriteFile(filepath.Join(results.journal.dir, "filled-s.csv"), []byte(typed), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := commentAfter(first + " See me."); got != "Well done" {
		t.Errorf("a comment in the filled sheet is lost: %s", got)
	}
}

func TestFeedbackZips(t *testing.T) {
	c, err := Collect([]string{
		inFolder(t, "one_LATE_11_70_hw.cu=", "two_12_71_hw.tar.gz=", "anon_a1b2c_72_hw.zip=", "three_13_73_hw.cu=", "four_LATE_14_74_hw.cu=", "five_15_text.html="),
		inFolder(t, "three_LATE_13_80_notes.pdf=", "four_14_74_hw.cu="),
		inFolder(t, ".Zoé Six_16_assignsubmission_file/hw.cu=", "Team A_17_assignsubmission_file/hw.cu="),
	}, "hw.cu")
	sheet, sheetErr := ReadSheet(filepath.Join(inFolder(t, "s.csv=Identifier,Full name,Group,Grade,Maximum Grade,Can\nParticipant 16,.Zoé Six,,,10,Yes\nParticipant 17,Seven,Team A,,10,Yes\n"), "s.csv"), "")
	if err != nil || sheetErr != nil {
		t.Fatal(err, sheetErr)
	}
	sheet.Annotate(c.Submissions)
	var records []record
	for _, s := range c.Submissions {
		r := cappedRecord()
		r.Grade.Student, r.ReturnAs = s.Student, s.returnAs
		if records = append(records, r); s.Late != (s.ID == "11") {
			t.Errorf("%+v", s.Student)
		}
	}
	results := settled(t, records...)
	if _, err := results.WriteFeedbackZips(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"feedback-canvas.zip": "anon_a1b2c_72_feedback.zip four_14_74_feedback.txt one_11_70_feedback.txt three_13_80_feedback.txt two_12_71_feedback.tar.gz",
		"feedback-moodle.zip": "Zoé Six_16_assignsubmission_file_feedback.txt",
	} {
		archive, err := zip.OpenReader(filepath.Join(results.journal.dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := fs.Glob(archive, "*"); strings.Join(got, " ") != want {
			t.Errorf("%s holds %q", name, got)
		}
		archive.Close()
	}
}
