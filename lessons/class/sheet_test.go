package class

import (
	"encoding/xml"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"warpstep/lessons/grade"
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

var someGrades = gradesOf(
	&grade.Grade{Student: grade.Student{ID: "11"}, Status: grade.Graded, Points: 45, MaxPoints: 100},
	&grade.Grade{Student: grade.Student{ID: "12"}, Status: grade.Review, MaxPoints: 100},
	&grade.Grade{Student: grade.Student{ID: "99"}, Status: grade.Graded, Points: 1, MaxPoints: 100},
)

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

func filled(t *testing.T, text, heading string) (sheet, remarks string, err error) {
	t.Helper()
	s, err := ReadSheet(filepath.Join(inFolder(t, "s.csv="+text), "s.csv"), heading, "hw")
	if err != nil {
		return "", "", err
	}
	list, err := s.Fill(someGrades)
	return string(s.Bytes()), strings.Join(list, "\n"), err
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
			if remarks != "12 needs your review, so the cell is as it was.\n99 is not in the sheet.\n1 in the sheet handed nothing in, so their cells are as they were." {
				t.Errorf("%s: %s", name, remarks)
			}
		}
	}
}

func TestSheetsFromOlderExcels(t *testing.T) {
	if got, _, err := filled(t, strings.ReplaceAll(canvasSheet, "\n", "\r"), ""); got != strings.Replace(canvasSheet, "@", "4.5", 1) {
		t.Error(got, err)
	}
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(canvasSheet)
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
	if got, remarks, err := filled(t, sheet, ""); got != sheet || !strings.HasPrefix(remarks, "11 is excused") {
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
	s, err := ReadSheet(filepath.Join(inFolder(t, "s.csv="+fmt.Sprintf(sheet, "", "", "")), "s.csv"), "", "hw")
	if err != nil {
		t.Fatal(err)
	}
	of := func(name, id string, points int) *grade.Grade {
		return &grade.Grade{Student: grade.Student{ID: id, Name: name}, Status: grade.Graded, Points: points, MaxPoints: 10}
	}
	remarks, err := s.Fill(gradesOf(of("Team A", "1", 7), of("Team B2", "90", 8), of("Four", "4", 9)))
	if got := string(s.Bytes()); got != fmt.Sprintf(sheet, "8", "7", "9") || remarks != nil || err != nil {
		t.Error(got, remarks, err)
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
	if got, _, err := filled(t, canvasSheet, "other"); !strings.Contains(got, "A,2.25,@") {
		t.Error(got, err)
	}
}

func TestNamesStayText(t *testing.T) {
	grades := gradesOf(&grade.Grade{Student: grade.Student{ID: "\t=1+1", Name: "<b>\x1b[31m;=2"}, Status: grade.Review, Reason: "@x\n-y"})
	var table, text, junit strings.Builder
	if err := errors.Join(WriteCSV(&table, grades), WriteText(&text, grades), WriteJUnit(&junit, grades)); err != nil {
		t.Fatal(err)
	}
	if _, row, _ := strings.Cut(table.String(), "\n"); row != "'=1+1,\"<b>\ufffd[31m,=2\",false,review,,0,'@x -y\n" {
		t.Errorf("%q", row)
	}
	var parsed struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(junit.String()), &parsed); err != nil || parsed.Suites[0].Errors != 1 || strings.Contains(text.String()+junit.String(), "\x1b") {
		t.Error(err, text.String(), junit.String())
	}
}
