package lessons

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/problem/gemm"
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

// folder holds a course's files.
type folder struct {
	fs.FS
	dir      string           // as the user spelled it
	compiler toolchain.Choice // for its kernels
}

func (d folder) read(name string) (authoring.File, error) { return authoring.Read(d, d.dir, name) }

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

func (d folder) manifest() (manifest, authoring.File, error) {
	f, err := d.read("course.toml")
	if err != nil {
		return manifest{}, f, err
	}
	// A newer format may have any settings, so its version is looked at first.
	var head struct{ Version int }
	if toml.Unmarshal([]byte(f.Text), &head) == nil && head.Version > FormatVersion {
		return manifest{}, f, f.Mistake(f.LineOf("version"),
			"this course has format version %d, and this warpstep reads version %d: update warpstep", head.Version, FormatVersion)
	}
	m, err := authoring.Decode[manifest](f, "version, id, title, lessons and short")
	switch m.Title = strings.TrimSpace(m.Title); {
	case err != nil:
	case m.Version != FormatVersion:
		err = f.Mistake(f.LineOf("version"), "a course needs the line: version = %d", FormatVersion)
	case m.Title == "":
		err = f.Mistake(f.LineOf("title"), "a course needs a title")
	case len(m.Lessons) == 0 || len(m.Lessons) > MaxLessons:
		err = f.Mistake(f.LineOf("lessons"), `a course needs from 1 to %d lessons, as in: lessons = ["first.md"]`, MaxLessons)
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
	for i, entry := range m.Lessons {
		name, key := lessonName(entry), authoring.Key("lessons").Index(i)
		source, err := d.read(strings.TrimSpace(entry))
		if err != nil && path.Ext(entry) == "" {
			source, err = d.read(strings.TrimSpace(entry) + ".md")
		}
		lesson := &Lesson{Name: name}
		switch {
		case slices.Contains(names, name):
			err = f.Mistake(f.LineOf(key), "%s is listed twice", entry)
		case err != nil:
			err = f.Mistake(f.LineOf(key), "%v", err)
		default:
			err = (&reader{File: source, folder: d, kernels: kernels, lesson: lesson}).readLesson()
		}
		names, course.Lessons, mistakes = append(names, name), append(course.Lessons, lesson), append(mistakes, err)
	}
	for n, entry := range m.Short {
		if i := slices.Index(names, lessonName(entry)); i >= 0 {
			course.Lessons[i].Short = true
		} else {
			mistakes = append(mistakes, f.Mistake(f.LineOf(authoring.Key("short").Index(n)), "%s is on the short path, but not among the lessons", entry))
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
	sections, err := (&reader{File: f}).sections(f.Text)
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

// reader turns one file into a lesson, or into the glossary if it has no lesson.
type reader struct {
	authoring.File
	folder  folder
	kernels kernelCache
	lesson  *Lesson
}

// settings are the TOML at the top of a lesson.
type settings struct {
	Title, Summary string
	Kernel, Before string
	Size           gemm.Size
	Picture, View  string
	Answer, Lines  string
	Study, Gain    string
}

var frontMatter = regexp.MustCompile(`(?s)^(\s*)\+\+\+[ \t]*(\n.*?\n)\+\+\+[ \t]*(?:\n|$)`)

func (r *reader) readLesson() error {
	match := frontMatter.FindStringSubmatch(r.Text)
	if match == nil {
		return r.Mistake(1, "a lesson starts with its settings, between two lines of +++")
	}
	// Blank lines stand in for what each parser must not see, to keep the lines' numbers.
	head := authoring.File{Path: r.Path, Text: match[1] + match[2]}
	body := strings.Repeat("\n", strings.Count(match[0], "\n")) + r.Text[len(match[0]):]
	if err := r.readSettings(head); err != nil {
		return err
	}
	sections, err := r.sections(body)
	if err != nil {
		return err
	}
	for _, s := range sections {
		if err := r.readStep(s); err != nil {
			return err
		}
	}
	l := r.lesson
	if len(l.Steps) == 0 {
		return r.Mistake(r.LineAt(len(match[0])), "a lesson needs at least one step, such as: # Idea")
	}
	slices.SortFunc(l.Steps, func(a, b Step) int { return slices.Index(Steps, a) - slices.Index(Steps, b) })
	return nil
}

func (r *reader) readSettings(head authoring.File) error {
	s, err := authoring.Decode[settings](head, "title, summary, kernel, before, size, picture, view, answer, lines, study and gain")
	if err != nil {
		return err
	}
	l := r.lesson
	l.Title, l.Summary, l.Size = strings.TrimSpace(s.Title), strings.TrimSpace(s.Summary), cmp.Or(s.Size, gemm.Cube(256))
	if l.Title == "" {
		return head.Mistake(head.LineOf("title"), "a lesson needs a title")
	}
	// The order matters: a figure is checked against the kernels.
	for _, setting := range []struct {
		key      authoring.Key
		wanted   bool
		evaluate func() error
	}{
		{"study", s.Study != "", func() error { return r.readStudy(s) }},
		{"kernel", s.Study == "", func() (err error) { l.Kernel, err = r.kernels.find(r.folder, s.Kernel); return }},
		{"before", s.Before != "", func() (err error) { l.Before, err = r.kernels.find(r.folder, s.Before); return }},
		{"picture", s.Study == "" || s.Picture != "", func() (err error) { l.Picture, err = r.picture(cmp.Or(s.Picture, string(Traffic))); return }},
		{"view", true, func() (err error) {
			l.View, err = authoring.Choose("view", Views, cmp.Or(s.View, string(Views[0])))
			return
		}},
		{"answer", s.Answer != "", func() (err error) { l.Prediction.Figure, err = parseFigure(s.Answer, l); return }},
		{"lines", s.Lines != "", func() (err error) { l.Prediction.Lines, err = l.Kernel.find(s.Lines); return }},
		{"gain", s.Gain != "", func() error { return r.readGain(s.Gain) }},
	} {
		if !setting.wanted {
			continue
		}
		if err := setting.evaluate(); err != nil {
			return head.Mistake(head.LineOf(setting.key), "%s: %v", setting.key, err)
		}
	}
	return nil
}

func (r *reader) picture(name string) (Picture, error) {
	if content, found := StudyContents[r.lesson.Study]; found {
		return authoring.Choose("picture", slices.Concat(content.Diagrams, content.Plots), name)
	}
	picture, err := authoring.Choose("picture", Pictures, name)
	if picture == BanksBefore && r.lesson.Before == nil {
		return "", errNoBefore
	}
	return picture, err
}

var errNoBefore = errors.New("this lesson has no `before` kernel")

func (r *reader) readStep(s section) error {
	step, err := authoring.Choose("step", Steps, s.Title)
	switch {
	case s.Title == "":
		return r.Mistake(s.line, "this belongs under a step's heading, such as: # Idea")
	case err != nil:
		return r.Mistake(s.line, "%v", err)
	case slices.Contains(r.lesson.Steps, step):
		return r.Mistake(s.line, "the step %s appears twice", step)
	}
	r.lesson.Steps = append(r.lesson.Steps, step)
	if step != Idea && step != Predict {
		for _, page := range append(s.pages, s.Page) {
			if page.Picture != "" {
				return r.Mistake(page.line, "only Idea and Predict can hold pictures")
			}
		}
	}
	return map[Step]func(section) error{
		Idea: r.readIdea, Predict: r.readPredict, Code: r.readCode, Watch: r.readWatch, Run: r.readRun,
	}[step](s)
}

func (r *reader) readIdea(s section) error {
	if r.lesson.Idea = s.pages; len(s.Prose) > 0 || s.Picture != "" || len(s.pages) == 0 {
		s.Title = r.lesson.Title
		r.lesson.Idea = append([]Page{s.Page}, s.pages...)
	}
	return nil
}

var leadingNumber = regexp.MustCompile(`^(\d{1,3}(,\d{3})+|\d+)(\.\d+)?`)

// MaxChoices is the most that a question may offer.
const MaxChoices = 6

func (r *reader) readPredict(s section) error {
	p := &r.lesson.Prediction
	first := len(s.Prose)
	for first > 0 && s.Prose[first-1].Kind == Item {
		first--
	}
	switch choices := len(s.Prose) - first; {
	case p.Figure == nil:
		return r.Mistake(s.line, `Predict needs the figure that it asks for among the settings, as in: answer = "load.A.each"`)
	case choices < 2 || choices > MaxChoices:
		return r.Mistake(s.line, "the question must end in a list of 2 to %d choices", MaxChoices)
	case len(s.pages) != 1 || !strings.EqualFold(s.pages[0].Title, "Answer"):
		return r.Mistake(s.line, "the question must be followed by one heading: ## Answer")
	}
	for _, item := range s.Prose[first:] {
		value, text := item.Spans[0].Figure, Text(item.Spans, nil)
		if digits := leadingNumber.FindString(text); value == nil && digits != "" {
			if rest := text[len(digits):]; len(rest) > 1 && rest[0] == ',' && '0' <= rest[1] && rest[1] <= '9' {
				return r.Mistake(item.line, "in %q the comma is ambiguous: write decimals with a point", text)
			}
			number, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64)
			value = &Figure{constant(number)}
		}
		if value == nil {
			return r.Mistake(item.line, "a choice must start with a number or a {{figure}}, so that a run can decide it")
		}
		p.Choices = append(p.Choices, Choice{item.Spans, value})
	}
	p.Question, p.Answer = s.Page, s.pages[0]
	p.Question.Prose = s.Prose[:first]
	return nil
}

func (r *reader) readCode(s section) error {
	if len(s.Prose) > 0 {
		r.lesson.Notes = []Note{{Prose: s.Prose}}
	}
	for _, page := range s.pages {
		lines, err := r.lesson.Kernel.find(page.Title)
		if err != nil {
			return r.Mistake(page.line, "%v", err)
		}
		r.lesson.Notes = append(r.lesson.Notes, Note{lines, page.Prose})
	}
	return nil
}

func (r *reader) readWatch(s section) error {
	if len(s.pages) > 0 {
		return r.Mistake(s.pages[0].line, "Watch holds a short tip, and no headings")
	}
	r.lesson.Tip = s.Prose
	return nil
}

func (r *reader) readRun(s section) error {
	const counters, faster, notFaster = "Counters", "If faster", "If not faster"
	outcome := &r.lesson.Outcome
	outcome.Prose = s.Prose
	for _, page := range s.pages {
		switch heading, err := authoring.Choose("heading in Run named", []string{counters, faster, notFaster}, page.Title); heading {
		case faster:
			outcome.IfFaster = append(outcome.IfFaster, page.Prose...)
		case notFaster:
			outcome.IfNotFaster = append(outcome.IfNotFaster, page.Prose...)
		case counters:
			if r.lesson.Study != "" {
				return r.Mistake(page.line, "a study has no two kernels to count: put its figures in the text")
			}
			for _, item := range page.Prose {
				label, last := item.Spans[:len(item.Spans)-1], item.Spans[len(item.Spans)-1]
				if item.Kind != Item || last.Figure == nil {
					return r.Mistake(item.line, "write each counter as: - its label: {{figure}}")
				}
				outcome.Counters = append(outcome.Counters, Counter{strings.TrimRight(Text(label, nil), ": "), last.Figure})
			}
		default:
			return r.Mistake(page.line, "%v", err)
		}
	}
	return nil
}
