package class

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"warpstep/lessons/grading/grade"
)

func gradesOf(all ...*grade.Grade) Grades {
	return func(visit func(*grade.Grade) error) error {
		for _, g := range all {
			if err := visit(g); err != nil {
				return err
			}
		}
		return nil
	}
}

func markOf(name, id string, points int) score {
	return score{Student: grade.Student{ID: id, Name: name}, points: points, maxPoints: 100}
}

var someMarks = []score{markOf("", "11", 45), {Student: grade.Student{ID: "12"}, review: true}, markOf("", "99", 1)}

// In these sheets @ stands where the grade belongs.
const (
	canvasSheet = `Student,ID,SIS User ID,Section,Other (7),HW (8),Final Score
,,,,Manual Posting,,
Points Possible,,,,5.00,10.00,(read only)
"One, Zoé",11,0042,A,3.00,@,60.00
Two,12,0043,A,=1+1,7.00,
Three,13,0044,A,,,
`
	moodleSheet = `ID,Vollständiger Name,Matrikelnummer,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,Zuletzt geändert (Bewertung)
Teilnehmer/in11,Zoé One,42,abgegeben,@,10.00,Ja,-
Teilnehmer/in12,Two,43,abgegeben,7.00,10.00,Ja,-
Teilnehmer/in13,Three,44,,,10.00,Ja,-
`
)

// fill saves an export under a name, and gives the filled sheet.
func fill(t *testing.T, j *Journal, name, text, heading string, scores ...score) (sheet, remarks string, err error) {
	t.Helper()
	s, err := ReadSheet(filepath.Join(inFolder(t, name+"="+text), name), heading, "hw")
	if err != nil {
		return "", "", err
	}
	path, list, err := s.Fill(&Results{journal: j, scores: scores})
	if err != nil {
		return "", "", err
	}
	data, err := os.ReadFile(path)
	return string(data), strings.Join(list, "\n"), err
}

func filled(t *testing.T, text, heading string) (sheet, remarks string, err error) {
	t.Helper()
	return fill(t, &Journal{dir: t.TempDir()}, "s.csv", strings.Replace(text, "@", "", 1), heading, someMarks...)
}

func TestSheetsKeepTheirForm(t *testing.T) {
	for name, saved := range map[string]func(string) string{
		"clean":        func(s string) string { return s },
		"from Excel":   func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"semicolons":   strings.NewReplacer(`"One, Zoé"`, "One, Zoé", ",", ";", ".", ",").Replace,
		"Windows-1252": strings.NewReplacer("é", "\xe9", "ä", "\xe4").Replace,
		"an empty row": func(s string) string { return s + ",,,\n" },
	} {
		for _, sheet := range []string{canvasSheet, moodleSheet} {
			got, remarks, err := filled(t, saved(strings.Replace(sheet, "@", "", 1)), "")
			if want := saved(strings.Replace(sheet, "@", "4.5", 1)); got != want || err != nil {
				t.Errorf("%s: %v\n%s\nwant\n%s", name, err, got, want)
			}
			if remarks != "99 is not in the sheet.\n12 needs your review, so the cell is as it was.\n1 in the sheet handed nothing in, so their cells are as they were." {
				t.Errorf("%s: %s", name, remarks)
			}
		}
	}
}

func TestSheetsFromOlderExcels(t *testing.T) {
	if got, _, err := filled(t, strings.ReplaceAll(canvasSheet, "\n", "\r"), ""); got != strings.Replace(canvasSheet, "@", "4.5", 1) {
		t.Error(got, err)
	}
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(canvasSheet, "@", "", 1))
	if got, _, err := filled(t, text, ""); got != "\ufeff"+strings.Replace(canvasSheet, "@", "4.5", 1) {
		t.Error(got, err)
	}
}

// Canvas takes the first row for the headings, and only commas and semicolons for separators.
func TestSheetsAreMadeFitToUpload(t *testing.T) {
	tabs := strings.NewReplacer(`"One, Zoé"`, "One, Zoé", ",", "\t").Replace(canvasSheet)
	for _, text := range []string{"Grades,,\n" + canvasSheet, tabs} {
		if got, _, err := filled(t, text, ""); got != strings.Replace(canvasSheet, "@", "4.5", 1) {
			t.Error(got, err)
		}
	}
}

func TestTheExcusedStaySo(t *testing.T) {
	sheet := strings.Replace(canvasSheet, "@", "EX", 1)
	if got, remarks, err := filled(t, sheet, ""); got != sheet || !strings.Contains(remarks, "11 is excused") {
		t.Error(got, remarks, err)
	}
}

// The first group's number is also a participant's, and a marker has a student's name.
func TestMoodleGroups(t *testing.T) {
	const sheet = `Identifier,Full name,Status,Group,Marker,Grade,Maximum Grade,Grade can be changed
Participant 1,One,Submitted,Team B/2,Four,%s,10.00,Yes
Participant 2,Two,Submitted,Team_A,,%s,10.00,Yes
Participant 3,Three,Submitted,Team_A,,%[2]s,10.00,Yes
Participant 4,Four,Submitted,,,%s,10.00,Yes
`
	got, remarks, err := fill(t, &Journal{dir: t.TempDir()}, "s.csv", fmt.Sprintf(sheet, "", "", ""), "", markOf("Team A", "1", 70), markOf("Team B2", "90", 80), markOf("Four", "4", 90))
	if got != fmt.Sprintf(sheet, "8", "7", "9") || remarks != "" || err != nil {
		t.Error(got, remarks, err)
	}
}

func TestGroupsStayApart(t *testing.T) {
	const sheet = "Identifier,Full name,Group,Grade,Maximum Grade,Comments\nParticipant 1,One,%s,%s,100,\nParticipant 2,Two,%s,%s,100,\n"
	for _, c := range []struct{ one, two, first, second, want, remark string }{
		{"Team 1-11", "Team 11-1", "Team 1-11", "Team 11-1", "10,20", ""},
		{"Team 1_11", "Team 11_1", "Team 11 1", "Team 1 11", "20,10", ""},
		{"C", "C++", "C++", "C", "20,10", ""},
		{"R&amp;D", "Zoé's", "Ramp;D", "Zoés", "10,20", ""},
		{"\xc9quipe 1", "\xc9quipe 2", "Équipe 1", "Équipe 2", "10,20", ""},
		{"Team 1-11", "Team 3", "Team 1-11", "Team 11-1", "10,", "Team 11-1 (2) is not in the sheet"},
		{"Team 1/11", "Team 11/1", "Team 111", "Team 111", ",", "may be any of several groups"},
	} {
		got, remarks, err := fill(t, &Journal{dir: t.TempDir()}, "s.csv", fmt.Sprintf(sheet, c.one, "", c.two, ""), "", markOf(c.first, "9", 10), markOf(c.second, "2", 20))
		if one, two, _ := strings.Cut(c.want, ","); got != fmt.Sprintf(sheet, c.one, one, c.two, two) || !strings.Contains(remarks, c.remark) {
			t.Errorf("%+v: %s%s, %v", c, got, remarks, err)
		}
	}

	// Another section has a Team 1 too, which has handed nothing in.
	j, first := &Journal{dir: t.TempDir()}, markOf("Team 1", "9", 10)
	_, _, _ = fill(t, j, "a.csv", fmt.Sprintf(sheet, "Team 1", "", "Team 2", ""), "", first)
	other := strings.ReplaceAll(sheet, "Participant ", "Participant 5")
	j.before, first.earlier = []score{first}, true
	if got, _, err := fill(t, j, "b.csv", fmt.Sprintf(other, "Team 1", "", "Team 2", ""), "", first, markOf("Team 2", "8", 20)); got != fmt.Sprintf(other, "Team 1", "", "Team 2", "20") {
		t.Error(got, err)
	}
}

func TestSheetsThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(canvasSheet, "HW", "Lab", 1):      `choose one with --column: "Other (7)", "Lab (8)"`,
		strings.Replace(canvasSheet, "Other", "hw", 1):    "2 of its columns",
		strings.Replace(canvasSheet, "10.00", "1.000", 1): "might be read in two ways",
		"name,grade\none,3\n":                             "neither a Canvas gradebook",
		"":                                                "neither a Canvas gradebook",
	} {
		if _, _, err := filled(t, text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	if got, _, err := filled(t, strings.Replace(canvasSheet, "3.00", "", 1), "other"); !strings.Contains(got, "A,2.25,,") {
		t.Error(got, err)
	}
}

func TestNamesStayText(t *testing.T) {
	grades := gradesOf(&grade.Grade{Student: grade.Student{ID: "\t=1+1", Name: "<b>\x1b[31m;=2"}, Status: grade.Review, Reason: "@x\n-y"})
	var table, text, junit strings.Builder
	if err := errors.Join(WriteCSV(&table, nil, grades), WriteText(&text, grades), WriteJUnit(&junit, grades)); err != nil {
		t.Fatal(err)
	}
	if _, row, _ := strings.Cut(table.String(), "\n"); row != "'=1+1,\"<b>\ufffd[31m,=2\",false,review,,0,'@x -y,\n" {
		t.Errorf("%q", row)
	}
	var parsed struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(junit.String()), &parsed); err != nil || parsed.Suites[0].Errors != 1 || strings.Contains(text.String()+junit.String(), "\x1b") {
		t.Error(err, text.String(), junit.String())
	}
}
