package lessons

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"warpstep/kernels/toolchain"
)

const (
	// FormatVersion is that of course.toml and the files that it lists.
	FormatVersion = 1
	// MaxLessons is the most that a course may have.
	MaxLessons = 99
)

//go:embed course
var embedded embed.FS

func builtinFolder() folder {
	files, _ := fs.Sub(embedded, "course") // it fails only for an invalid name
	return folder{FS: files, dir: "lessons/course"}
}

// Builtin reads our own course.
func Builtin() (*Course, error) { return builtinFolder().course() }

// Load reads an instructor's course. Its error holds the first mistake of each
// file. Kernels are read, but not compiled until they are needed.
func Load(dir string, compiler toolchain.Choice) (*Course, error) {
	course, err := folder{os.DirFS(dir), dir, compiler}.course()
	if err != nil {
		return nil, err
	}
	ours, err := builtinFolder().glossary()
	course.Glossary = alphabetical(append(course.Glossary, ours...))
	return course, err
}

type manifest struct {
	Version   int
	ID, Title string
	Lessons   []string
	Short     []string
}

func (d folder) manifest() (manifest, file, error) {
	f, err := d.read("course.toml")
	if err != nil {
		return manifest{}, f, err
	}
	// A newer format may have any settings, so its version is looked at first.
	var head struct{ Version int }
	if toml.Unmarshal([]byte(f.text), &head) == nil && head.Version > FormatVersion {
		return manifest{}, f, f.mistake(f.lineOf("version", ""),
			"this course has format version %d, and this warpstep reads version %d: update warpstep", head.Version, FormatVersion)
	}
	m, err := decode[manifest](f, "version, id, title, lessons and short")
	switch m.Title = strings.TrimSpace(m.Title); {
	case err != nil:
	case m.Version != FormatVersion:
		err = f.mistake(f.lineOf("version", ""), "a course needs the line: version = %d", FormatVersion)
	case m.Title == "":
		err = f.mistake(f.lineOf("title", ""), "a course needs a title")
	case len(m.Lessons) == 0 || len(m.Lessons) > MaxLessons:
		err = f.mistake(f.lineOf("lessons", ""), `a course needs from 1 to %d lessons, as in: lessons = ["first.md"]`, MaxLessons)
	}
	return m, f, err
}

func (d folder) course() (*Course, error) {
	m, f, err := d.manifest()
	if err != nil {
		return nil, err
	}
	course := &Course{ID: strings.ToLower(cmp.Or(strings.TrimSpace(m.ID), m.Title)), Title: m.Title}
	var names []string
	var mistakes []error
	kernels := kernelCache{}
	for _, entry := range m.Lessons {
		name := lessonName(entry)
		source, err := d.read(strings.TrimSpace(entry))
		if err != nil && path.Ext(entry) == "" {
			source, err = d.read(strings.TrimSpace(entry) + ".md")
		}
		lesson := &Lesson{Name: name}
		switch {
		case slices.Contains(names, name):
			err = f.mistake(f.lineOf("lessons", entry), "%s is listed twice", entry)
		case err != nil:
			err = f.mistake(f.lineOf("lessons", entry), "%v", err)
		default:
			err = (&reader{file: source, folder: d, kernels: kernels, lesson: lesson}).readLesson()
		}
		names, course.Lessons, mistakes = append(names, name), append(course.Lessons, lesson), append(mistakes, err)
	}
	for _, entry := range m.Short {
		if i := slices.Index(names, lessonName(entry)); i >= 0 {
			course.Lessons[i].Short = true
		} else {
			mistakes = append(mistakes, f.mistake(f.lineOf("short", entry), "%s is on the short path, but not among the lessons", entry))
		}
	}
	course.Glossary, err = d.glossary()
	return course, errors.Join(append(mistakes, err)...)
}

func lessonName(entry string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(entry)), ".md")
}

// glossary reads the terms, if the course has any of its own.
func (d folder) glossary() ([]Page, error) {
	f, err := d.read("glossary.md")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	sections, err := (&reader{file: f}).sections(f.text)
	var terms []Page
	for _, section := range sections {
		terms = append(terms, section.pages...)
	}
	return alphabetical(terms), err
}

// alphabetical sorts terms, and keeps the first definition of each.
func alphabetical(terms []Page) []Page {
	compare := func(a, b Page) int { return strings.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title)) }
	slices.SortStableFunc(terms, compare)
	return slices.CompactFunc(terms, func(a, b Page) bool { return compare(a, b) == 0 })
}
