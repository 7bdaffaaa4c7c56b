package class

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Each story is the steps that one student's cell goes through, where _ is an empty one:
//
//	run 80 50 = 80   a run on an export that shows 80, where warpstep gives 50, must fill in 80
//	type 90          the instructor types in the sheet that was last filled
//	override         the points are overridden before the next run
//	rename           later exports have another name
//	old 50           a warpstep without a ledger has graded, and filled the sheet
func TestGradesAreKept(t *testing.T) {
	const sheet = "Student,ID,Section,hw (8)\nPoints Possible,,,100\nOne,11,A,%s\n"
	for name, story := range map[string]string{
		"not in the second run":        "run _ 50 = 50; run _ _ = 50; rename; run _ _ = 50",
		"for review in the second":     "run _ 50 = 50; run _ review = 50",
		"regraded":                     "run _ 50 = 50; run _ 70 = 70; run _ 30 = 30",
		"regraded after an upload":     "run _ 50 = 50; run 50.00 30 = 30; run 50.00 30 = 30; run 30 70 = 70",
		"regraded between uploads":     "run _ 50 = 50; run _ 70 = 70; run 50 _ = 70",
		"typed in the export":          "run 80 50 = 80; run 80 90 = 80; run _ 90 = 80",
		"raised in the export":         "run _ 50 = 50; run 80 50 = 80; run 85 50 = 85",
		"raised back in the export":    "run _ 90 = 90; run _ 50 = 50; run 90 50 = 90",
		"lowered back in the export":   "run _ 0 = 0; run _ 90 = 90; run 90 90 = 90; run 0 90 = 0",
		"raised in the filled sheet":   "run _ 50 = 50; type 80; run _ 50 = 80; run _ 90 = 80; run 80 90 = 80",
		"typed after a review":         "run _ review = _; type 80; run _ review = 80; run _ 50 = 80",
		"typed, then a new export":     "run _ 50 = 50; type 80; rename; run 50 50 = 80; type 85; run 50 50 = 85; run 50 50 = 85",
		"typed in one, then the other": "run 80 50 = 80; type 85; run 80 50 = 85; run 90 50 = 90",
		"typed in both":                "run _ 50 = 50; type 80; run 85 50 = stops; type 85; run 85 50 = 85",
		"only saved by a spreadsheet":  "run _ 50 = 50; type 50.0; run _ 70 = 70",
		"emptied":                      "run 80 50 = 80; type _; run 80 50 = 50; run 80 50 = 50",
		"excused in the filled sheet":  "run _ 50 = 50; type EX; run _ 70 = EX",
		"typed, then overridden":       "run _ 50 = 50; run 80 50 = 80; override; run 80 70 = 70; run 80 70 = 70",
		"overridden, then typed":       "run _ 50 = 50; override; run _ 70 = 70; type 80; run _ 70 = 80; run _ 70 = 80",
		"both between two runs":        "run _ 50 = 50; override; run 80 70 = 80; run 80 70 = 80",
		"excused, then overridden":     "run EX 50 = EX; override; run EX 70 = EX",
		"regraded without a ledger":    "old 50; run 50 70 = 70",
		"erased without a ledger":      "old 50; type _; run _ _ = 50",
		"raised without a ledger":      "old 50; type 80; run 50 70 = 80",
		"overwritten without a ledger": "old 50; run 80 50 = 80",
		"typed twice without a ledger": "old 50; type 80; run 85 50 = stops",
	} {
		j, export, last := &Journal{dir: t.TempDir()}, "a.csv", "filled-a.csv"
		var overridden time.Time
		for step := range strings.SplitSeq(story, "; ") {
			words := strings.Split(strings.ReplaceAll(step, "_", ""), " ")
			switch words[0] {
			case "rename":
				export = "b.csv"
			case "override":
				overridden = time.Now()
			case "old":
				points, _ := strconv.Atoi(words[1])
				j.before = []score{markOf("", "11", points)}
				fallthrough
			case "type":
				if err := os.WriteFile(filepath.Join(j.dir, last), fmt.Appendf(nil, sheet, words[1]), 0o600); err != nil {
					t.Fatal(err)
				}
			default:
				var scores []score
				if points, _ := strconv.Atoi(words[2]); words[2] != "" {
					scores = []score{markOf("", "11", points)}
					scores[0].review, scores[0].overridden = words[2] == "review", overridden
				}
				got, _, err := fill(t, j, export, fmt.Sprintf(sheet, words[1]), "", scores...)
				if last = "filled-" + export; got != fmt.Sprintf(sheet, words[4]) && (words[4] != "stops" || err == nil) {
					t.Errorf("%s, at %q: %q, %v", name, step, got, err)
				}
			}
		}
	}
}

func TestTheRestOfAFilledSheetIsKept(t *testing.T) {
	const sheet = "Student,ID,Section,lab (7),hw (8)\nPoints Possible,,,100,100\nOne,11,A,%s,%s\n"
	j := &Journal{dir: t.TempDir()}
	expect := func(export, heading, want string, scores ...score) {
		t.Helper()
		if got, _, err := fill(t, j, "s.csv", export, heading, scores...); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q, %v; want %q", got, err, want)
		}
	}
	edit := func(text string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(j.dir, "filled-s.csv"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// A grade that went to the wrong column does not stay there.
	one, two := markOf("", "11", 50), markOf("", "12", 60)
	expect(fmt.Sprintf(sheet, "", ""), "lab", fmt.Sprintf(sheet, "50", ""), one)
	expect(fmt.Sprintf(sheet, "", "")+"Two,12,B,,\n", "", fmt.Sprintf(sheet, "", "50")+"Two,12,B,,60\n", one, two)

	// An export of one section, after a grade was typed for another assignment.
	edit(fmt.Sprintf(sheet, "9", "50") + "Two,12,B,,65\n")
	for range 2 {
		expect(fmt.Sprintf(sheet, "", ""), "", fmt.Sprintf(sheet, "9", "50")+"Two,12,B,,65\n", one)
	}
	expect(fmt.Sprintf(sheet, "8", ""), "", "make the two agree", one)

	edit("not a sheet any more")
	expect(fmt.Sprintf(sheet, "", ""), "", "Grades typed there would be lost", one)
}

func TestLedgerOfVersion1(t *testing.T) {
	const sheet = "Student,ID,Section,hw (8)\nOne,11,A,%s\nTwo,12,A,%s\n"
	j := &Journal{dir: inFolder(t, ledgerFile+`={"version":1,"grades":{"hw (8)":{"11":{"values":["80"],"typed":true},"12":{"values":["","50"]}}},"filled":{},"rows":{}}`)}
	if got, _, err := fill(t, j, "s.csv", fmt.Sprintf(sheet, "", "50"), "", markOf("", "11", 50), markOf("", "12", 60)); got != fmt.Sprintf(sheet, "80", "60") {
		t.Error(got, err)
	}
}

func TestCanvasDeductingTooIsNamed(t *testing.T) {
	const sheet = "Student,ID,Section,hw (8)\nOne,11,A,%s\n"
	j, late := &Journal{dir: t.TempDir()}, markOf("", "11", 90)
	late.Late, late.penalized = true, true
	_, _, _ = fill(t, j, "s.csv", fmt.Sprintf(sheet, ""), "", late)
	if got, remarks, err := fill(t, j, "s.csv", fmt.Sprintf(sheet, "80"), "", late); got != fmt.Sprintf(sheet, "80") || !strings.Contains(remarks, "deducted from it, a second time") {
		t.Error(got, remarks, err)
	}
}
