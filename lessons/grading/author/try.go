package author

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
)

// Unpacked is an autograder package that is being tried. Nothing in it is run: its scripts
// are for a machine that is thrown away, and its program may be for another system.
type Unpacked struct {
	Platform   Platform
	Assignment *assignment.Assignment
	program    []byte
}

// Unpack writes the package's assignment, and no more, into a folder.
func Unpack(file, dir string) (*Unpacked, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; name the zip that 'warpstep assignment package' wrote", file, err)
	}
	defer archive.Close()
	for platform, l := range layouts {
		if _, err := fs.Stat(archive, path.Join(l.secrets, assignment.SettingsFile)); err != nil {
			continue
		}
		u := &Unpacked{Platform: platform}
		if err := u.read(archive, l, filepath.Join(dir, path.Base(l.secrets))); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		return u, nil
	}
	return nil, fmt.Errorf("%s is not a package for Gradescope or PrairieLearn, with its files at the top. Make one with 'warpstep assignment package'", file)
}

func (u *Unpacked) read(archive fs.FS, l layout, dir string) (err error) {
	for _, script := range l.scripts {
		if _, err := fs.Stat(archive, script); err != nil {
			return err
		}
	}
	if u.program, err = fs.ReadFile(archive, path.Join(l.image, "warpstep")); err != nil {
		return err
	}
	if err := checkProgram(u.program); err != nil {
		return fmt.Errorf("its warpstep %w", err)
	}
	files := assignment.Files{}
	err = fs.WalkDir(archive, l.secrets, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() { // a link might lead out of the folder
			return err
		}
		data, err := fs.ReadFile(archive, name)
		files[strings.TrimPrefix(name, l.secrets+"/")] = string(data)
		return err
	})
	if err == nil {
		err = files.Write(dir)
	}
	if err == nil {
		u.Assignment, err = assignment.Open(dir)
	}
	return err
}

// Differences says what the platform will do that a trial with this compiler does not.
func (u *Unpacked) Differences(compiler string) string {
	text := "Not tried: the package's scripts, which install the compiler, and the platform's limits on time and memory."
	if !strings.Contains(installScript, "cuda-nvcc-impl="+strings.TrimPrefix(compiler, "nvcc ")+" ") {
		text += fmt.Sprintf(" The platform will not compile with %s, so its figures may differ.", compiler)
	}
	self, _ := os.Executable()
	if running, _ := os.ReadFile(self); !bytes.Equal(running, u.program) {
		text += " The package holds another build of warpstep than this one."
	}
	return page.Wrap("", text)
}

// Shown is the platform's results.json for a grade, laid out as text.
func (u *Unpacked) Shown(g *grade.Grade) string {
	var b strings.Builder
	test := func(name string, points, maxPoints int, passed bool, output string) {
		b.WriteString(page.Wrap(grade.Mark(passed)+" ", fmt.Sprintf("%s (%d/%d)", name, points, maxPoints)) + page.Wrap("    ", output))
	}
	if u.Platform == Gradescope {
		results := g.Gradescope()
		fmt.Fprintf(&b, "Gradescope shows the student a score of %d, and:\n\n%s\n", results.Score, results.Output)
		for _, t := range results.Tests {
			test(t.Name, t.Score, t.MaxScore, t.Status == "passed", t.Output)
		}
		if hidden := g.HiddenFaults(); hidden != "" {
			b.WriteString("\nOnly instructors see:\n\n" + strings.TrimSuffix(hidden, "\n"))
		}
		return b.String()
	}
	results := g.PrairieLearn()
	if results.Gradable {
		fmt.Fprintf(&b, "PrairieLearn shows the student a score of %.4g%%, and:\n\n", 100**results.Score)
	} else {
		b.WriteString(page.Wrap("", "PrairieLearn tells the student: "+strings.Join(results.FormatErrors, " ")) + "\n")
	}
	b.WriteString(results.Output + "\n")
	for _, t := range results.Tests {
		test(t.Name, t.Points, t.MaxPoints, t.Points == t.MaxPoints, t.Output)
	}
	return b.String()
}
