package class

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inZip and inFolder save files, given as "name=text", and give the path to grade.
func inZip(t *testing.T, files ...string) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "class.ZIP"))
	w := zip.NewWriter(out)
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		entry, _ := w.Create(name)
		_, _ = io.WriteString(entry, text)
	}
	if err := errors.Join(err, w.Close(), out.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Name()
}

func inFolder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func listed(t *testing.T, paths ...string) string {
	t.Helper()
	c, err := Collect(paths, "part-1.cu")
	if err != nil {
		return err.Error()
	}
	defer c.Close()
	var all []string
	for _, s := range c.Submissions {
		line := []string{Label(s.Student) + map[bool]string{true: " late"}[s.Late] + ":"}
		for i, f := range append(s.Files, s.Chosen...) {
			if i == len(s.Files) {
				line = append(line, "chosen")
			}
			text := []byte("unreadable")
			if r, err := f.Open(); err == nil {
				text, _ = io.ReadAll(r)
				r.Close()
			}
			line = append(line, fmt.Sprintf("%s=%s", f.Name, text))
		}
		all = append(all, strings.Join(line, " "))
	}
	return strings.Join(all, "; ")
}

func TestLayouts(t *testing.T) {
	const canvas, moodle, plain = "one (11) late: hw.cu=a; two (12): hw.cu=b util.h=c", "Zoé One (11): hw.cu=a; Zoé Two (12): hw.cu=b", "one: hw.cu=a; two: two.cu=b"
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"Canvas":              {[]string{"one_LATE_11_500_hw.cu=a", "two_12_501_hw.cu=b", "two_12_502_util.h=c"}, canvas},
		"Canvas, numbered":    {[]string{"one_LATE_11_500_hw-1.cu=a", "one_late_11_99_hw.cu=old", "two_12_1000_hw (1)-2.cu=b", "two_12_900_HW.cu=old", "two_12_502_util.h=c"}, "one (11) late: hw.cu=a hw.cu=old; two (12): HW.cu=old hw.cu=b util.h=c"},
		"Canvas rezipped":     {[]string{"s/s/one_LATE_11_500_hw.cu=a", "s/s/two_12_501_hw.cu=b", "s/s/two_12_502_util.h=c", "__MACOSX/s/._one_11_900_hw.cu=x", "s/.DS_Store=x"}, canvas},
		"Canvas header":       {[]string{"one_11_5_tile-16-1.h=a"}, "one (11): tile-16-1.h=a tile-16.h=a tile.h=a"},
		"Canvas anonymous":    {[]string{"LATE_anon_a1B2c_500_hw.cu=a", "anon_12345_501_hw.cu=b", "anon_12345_502_util.h=c"}, "anon_12345: hw.cu=b util.h=c; anon_a1B2c late: hw.cu=a"},
		"Canvas, in parts":    {[]string{"one_11_5_part-1-1.cu=a", "one_11_6_part-2.cu=b"}, "one (11): part-1.cu=a part.cu=b"},
		"Canvas, a tar":       {[]string{"one_11_5_hw.tar-1.gz=a", "one_11_6_x (1).tar.gz=b"}, "one (11): hw.tar.gz=a x.tar.gz=b"},
		"Canvas text entry":   {[]string{"one_11_text.html=a"}, "one (11): text.html=a"},
		"Moodle":              {[]string{"Zoé One_11_assignsubmission_file/hw.cu=a", "Zoé Two_12_assignsubmission_file_/hw.cu=b"}, moodle},
		"Moodle flat":         {[]string{"Zoé One_11_assignsubmission_file_hw.cu=a", "Zoé Two_12_assignsubmission_file_hw.cu=b"}, moodle},
		"Moodle from a Mac":   {[]string{"x/Zoe\u0301 One_11_assignsubmission_file/hw.cu=a", "x/Zoe\u0301 Two_12_assignsubmission_file/hw.cu=b", "__MACOSX/x/._a=x"}, moodle},
		"by name":             {[]string{"one/hw.cu=a", "two.cu=b", "grades.csv=x"}, plain},
		"by name, nested":     {[]string{"term/hw/one/hw.cu=a", "term/hw/two.cu=b"}, plain},
		"Canvas and a sheet":  {[]string{"s/one_LATE_11_500_hw.cu=a", "s/two_12_501_hw.cu=b", "s/two_12_502_util.h=c", "grades.csv=x"}, canvas},
		"by name, with notes": {[]string{"hw/one/hw.cu=a", "hw/two.cu=b", "hw/README.md=x", "hw/grades.xlsx=x"}, plain},
		"names like Canvas's": {
			[]string{"one/tiled_32_32_v2.cu=a", "two/tiled_32_32_v2.cu=b", "two/report_2024_10_final.pdf=c"},
			"one: tiled_32_32_v2.cu=a; two: report_2024_10_final.pdf=c tiled_32_32_v2.cu=b",
		},
		"Canvas, like Moodle": {
			[]string{"one_11_5_x_12_assignsubmission_file_hw3.cu=a", "two_12_6_hw3.cu=b", "zed_13_7_12_assignsubmission_file_hw3.cu=c"},
			"one (11): x_12_assignsubmission_file_hw3.cu=a; two (12): hw3.cu=b; zed (13): 12_assignsubmission_file_hw3.cu=c",
		},
		"Moodle, like another's": {
			[]string{"A_11_assignsubmission_file_x_12_assignsubmission_file_a.cu=a", "B_13_assignsubmission_file_two_12_6_b.cu=b", "C_14_assignsubmission_file/x_12_assignsubmission_file/c.cu=c"},
			"A (11): x_12_assignsubmission_file_a.cu=a; B (13): two_12_6_b.cu=b; C (14): x_12_assignsubmission_file/c.cu=c",
		},
		"a lone Moodle student, like another": {[]string{"C_14_assignsubmission_file/two_12_6_c.cu=c"}, "C (14): two_12_6_c.cu=c"},
		"names like Moodle's":                 {[]string{"one/x_12_assignsubmission_file_hw.cu=a", "two/hw.cu=b"}, "one: x_12_assignsubmission_file_hw.cu=a; two: hw.cu=b"},
		"Moodle's sections":                   {[]string{"a/Zoé One_11_assignsubmission_file/hw.cu=a", "b/Zoé Two_12_assignsubmission_file/hw.cu=b"}, moodle},
		"names with a dot": {
			[]string{
				". One_11_assignsubmission_file/hw.cu=a", ". One_11_assignsubmission_file/.git/x.cu=x", ".NET_12_assignsubmission_file_hw.cu=b",
				"._.NET_12_assignsubmission_file_hw.cu=x", ".Z_12_assignsubmission_file_hw.cu.swp=x", ".old/Z_13_assignsubmission_file/hw.cu=x",
			},
			". One (11): hw.cu=a; .NET (12): hw.cu=b",
		},
		"a shared .inc":    {[]string{"one.cu=a", "x.inc=b"}, "one: one.cu=a x.inc=b"},
		"a lone student":   {[]string{"one/hw.cu=a"}, "one: hw.cu=a"},
		"a hidden folder":  {[]string{"one/hw.cu=a", "two.cu=b", ".git/x.cu=x"}, plain},
		"another language": {[]string{"one.cpp=a"}, "one: one.cpp=a"},
	} {
		for _, save := range []func(*testing.T, ...string) string{inZip, inFolder} {
			if got := listed(t, save(t, c.files...)); got != c.want {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

func TestResubmissionsReplace(t *testing.T) {
	first := inZip(t, "one_11_5_hw.cu=old", "one_11_6_util.h=c", "two_12_7_hw.zip=old", "three_13_8_hw.cu=d")
	second := inZip(t, "one_11_20_fixed.cu=a", "one_11_21_main.cu=m", "two_12_22_hw.cu=b", "three_13_23_report.pdf=r")
	for _, paths := range [][]string{{first, second}, {second, first}} {
		if got := listed(t, paths...); got != "one (11): fixed.cu=a main.cu=m util.h=c; three (13): hw.cu=d report.pdf=r; two (12): hw.cu=b" {
			t.Error(got)
		}
	}
	if got := listed(t, inZip(t, "One_11_assignsubmission_file/hw.cu=old"), inZip(t, "One_11_assignsubmission_file/fixed.cu=a")); got != "One (11): fixed.cu=a" {
		t.Error(got)
	}
}

func TestAReviewersChoiceIsGraded(t *testing.T) {
	canvas := inZip(t, "one_11_5_a.cu=a", "one_11_6_b.cu=b", "one_11_7_x.h=x")
	moodle := inZip(t, "One_11_assignsubmission_file/a.cu=a", "One_11_assignsubmission_file/b.cu=b")
	t.Chdir(inFolder(t, "one_11_5_a.cu=c", "one_11_5_x.h=y", "one_11_5_hw.zip=z", "One_11_assignsubmission_file/a.cu=c", "class/one/a.cu=a", "class/one/b.cu=b", "class/two.cu=c"))
	for _, c := range []struct {
		paths []string
		want  string
	}{
		{[]string{canvas, "one_11_5_a.cu"}, "one (11): a.cu=a b.cu=b x.h=x chosen a.cu=c"},
		{[]string{"one_11_5_a.cu", "one_11_5_x.h", canvas}, "one (11): a.cu=a b.cu=b x.h=y chosen a.cu=c"},
		{[]string{canvas, "one_11_5_hw.zip"}, "one (11): a.cu=a b.cu=b x.h=x chosen hw.zip=z"},
		{[]string{canvas, "one_11_5_a.cu", inZip(t, "one_11_9_new.cu=n")}, "one (11): new.cu=n x.h=x"},
		{[]string{moodle, "One_11_assignsubmission_file/a.cu"}, "One (11): a.cu=a b.cu=b chosen a.cu=c"},
		{[]string{moodle, "One_11_assignsubmission_file"}, "One (11): a.cu=a b.cu=b chosen a.cu=c"},
		{[]string{"class", "class/one/b.cu"}, "class/one: a.cu=a b.cu=b chosen b.cu=b; class/two: two.cu=c"},
	} {
		if got := listed(t, c.paths...); got != c.want {
			t.Errorf("%v: %s", c.paths, got)
		}
	}
}

func TestZipsFromWindows(t *testing.T) {
	if got := listed(t, inZip(t, "Zo\x82 One_11_assignsubmission_file\\hw.cu=a")); got != "Zoé One (11): hw.cu=a" {
		t.Error(got)
	}
}

func TestLinksAndResultsAreLeftOut(t *testing.T) {
	dir := inFolder(t, "one.cu=a", "hw-grades/"+marker+"=", "hw-grades/feedback/one.txt=x")
	if err := os.Symlink(filepath.Join(dir, "one.cu"), filepath.Join(dir, "two.cu")); err != nil {
		t.Fatal(err)
	}
	if got := listed(t, dir); got != "one: one.cu=a; two: two.cu=unreadable" {
		t.Error(got)
	}
}

func TestFilesOfOneNameStayApart(t *testing.T) {
	t.Chdir(inFolder(t, "one/hw.cu=a", "two/hw.cu=b"))
	for _, paths := range [][]string{{"one/hw.cu", "two/hw.cu"}, {"one", "two/"}} {
		if got := strings.ReplaceAll(listed(t, paths...), ".cu:", ":"); got != "one/hw: hw.cu=a; two/hw: hw.cu=b" {
			t.Error(got)
		}
	}
}
