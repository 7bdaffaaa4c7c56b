package lessons_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warpstep/kernels/problem/authoring"
	"warpstep/lessons"
)

// example is the course that docs/own-course.md prints.
func example(t *testing.T) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../docs/own-course.md")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, match := range regexp.MustCompile("(?s)`([\\w.]+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		files[match[1]] = match[2]
	}
	return files
}

func load(t *testing.T, files map[string]string) (*lessons.Course, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return lessons.Load(dir, "")
}

// outline spells all that a course of one lesson holds, with its figures filled in.
func outline(t *testing.T, course *lessons.Course) string {
	t.Helper()
	l := course.Lessons[0]
	facts := count(t, l)
	parts := []string{
		course.ID, l.Name, l.Title, l.Kernel.Name, l.Before.Name, l.Size.String(), string(l.View), string(l.Idea[0].Picture),
		l.Idea[0].Prose.Text(facts), lessons.Text(l.Prediction.Choices[l.Prediction.Nearest(facts)].Text, facts),
		lessons.Number(float64(l.Notes[0].First)), l.Outcome.Counters[0].Label, l.Outcome.Counters[0].Figure.Text(facts),
	}
	return strings.Join(parts, "|")
}

const exampleOutline = "week 3: memory|rows|Rows and columns|coalesced|naive|128×128×128|Compare|sectors|" +
	"A warp of naive pays 32 sectors for each read of A.\n|4|11|sectors loaded|329,728"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	upper := strings.NewReplacer("title =", "Title =", "kernel = \"coalesced\"", "KERNEL = \"Coalesced\"", "# Idea", "# IDEA",
		"## Answer", "## answer", "before.load.A.each", "Before.Load.a.Each", "(sectors)", "(Sectors)", "\"rows.md\"", "\"Rows.MD\"")
	for name, change := range map[string]func(string) string{
		"clean":            func(s string) string { return s },
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"letter case":      upper.Replace,
		"blank lines":      func(s string) string { return "\n\n" + s + "\n\n" },
		"trailing spaces":  strings.NewReplacer("\n", " \n").Replace,
		"no last line end": strings.TrimSpace,
		"no extension":     strings.NewReplacer("rows.md", "rows").Replace,
		"size as a number": strings.NewReplacer(`size = "128"`, "size = 128").Replace,
		"comments":         strings.NewReplacer("# Watch\n", "<!-- later -->\n\n# Watch\n").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			files := example(t)
			for file, text := range files {
				files[file] = change(text)
			}
			course, err := load(t, files)
			if err != nil {
				t.Fatal(err)
			}
			if got := outline(t, course); got != exampleOutline {
				t.Errorf("got  %q\nwant %q", got, exampleOutline)
			}
		})
	}
}

// TestMistakes replaces some text, and wants a message on the line where the replacement starts.
func TestMistakes(t *testing.T) {
	for _, c := range []struct{ file, old, mistaken, want string }{
		{"course.toml", "version = 1", "version = 2\nchapters = 3", "update warpstep"},
		{"course.toml", "version = 1", "# none", "version = 1"},
		{"course.toml", "title = ", "title =\u00a0", "no-break space"},
		{"course.toml", `title = "`, "title = “", "curly quote “"},
		{"course.toml", `title = "`, "title = \"é”\n#", "curly quote ”"},
		{"course.toml", "title = ", "title = –", "U+2013 '–'"},
		{"course.toml", "title = ", "title\u200b = ", "U+200B"},
		{"course.toml", "title =", "titel =", `no setting "titel"`},
		{"course.toml", `"rows.md"]`, `"gone.md"]`, "gone.md: file does not exist"},
		{"course.toml", `"rows.md"]`, `"../rows.md"]`, "outside the folder"},
		{"course.toml", `"rows.md"]`, `"rows.md", "Rows"]`, "listed twice"},
		{"course.toml", "lessons =", "short = [\"other.md\"]\nlessons =", "not among the lessons"},
		{"rows.md", "+++\ntitle", "title", "between two lines of +++"},
		{"rows.md", `"Rows and columns"`, `"Rows`, "string"},
		{"rows.md", `"Rows and columns"`, `3`, "wants text in quotes"},
		{"course.toml", "version = 1", "version = 1.5", "wants a whole number"},
		{"course.toml", `["rows.md"]`, `"rows.md"`, "wants a list in [ ]"},
		{"course.toml", `["rows.md"]`, `[7]`, "wants text in quotes"},
		{"rows.md", `view =`, "lines = 'int column'\nview =", `lines: coalesced has no line with "int column"`},
		{"rows.md", `"coalesced"`, `"coalessed"`, `no built-in kernel "coalessed"`},
		{"rows.md", `"coalesced"`, `"mine.cu"`, "mine.cu: file does not exist"},
		{"rows.md", `"128"`, `"12x"`, "is not a size"},
		{"rows.md", `"compare"`, `"movie"`, `no view "movie"`},
		{"rows.md", `"load.B.each"`, `"load.D.each"`, `no array in coalesced named "D"`},
		{"rows.md", "{{before.load.A.each}}", "{{sectors}}", `no figure "sectors"`},
		{"rows.md", "{{before.load.A.each}}", "{{card.colour}}", `"colour"`},
		{"rows.md", "{{before.load.A.each}}", "{{code.TILE}}", `no constant in coalesced named "TILE"`},
		{"rows.md", "{{before.load.A.each}}", "{{M % 2}}", "is not a formula"},
		{"rows.md", "{{before.load.A.each}}", "{{M", "needs a }}"},
		{"rows.md", "{{before.load.A.each}}", "{{" + strings.Repeat("(", 300) + "}}", "at most 200"},
		{"rows.md", "![](sectors)", "![](photo.png)", `no picture "photo.png"`},
		{"rows.md", "![](sectors)", "<table></table>", "cannot show HTML"},
		{"rows.md", "- 32", "- all of them", "must start with a number"},
		{"rows.md", "- 32", "- 1,5", "comma is ambiguous"},
		{"rows.md", "## `int col`", "## `int column`", `no line with "int column"`},
		{"rows.md", "# Watch", "# Look", `no step "Look"`},
		{"rows.md", "# Watch", "# Idea", "appears twice"},
		{"rows.md", "## Counters", "## Totals", `"Totals"`},
		{"rows.md", "- sectors loaded: {{load.global.sectors}}", "- sectors loaded", "write each counter as"},
	} {
		t.Run(c.want, func(t *testing.T) {
			files := example(t)
			before, _, found := strings.Cut(files[c.file], c.old)
			if !found {
				t.Fatalf("the example lacks %q", c.old)
			}
			files[c.file] = strings.Replace(files[c.file], c.old, c.mistaken, 1)
			place := c.file + ":" + lessons.Number(float64(1+strings.Count(before, "\n"))) + ": "
			if _, err := load(t, files); err == nil || !strings.Contains(err.Error(), place) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %s…%s", err, place, c.want)
			}
		})
	}
}

func TestFolderMistakes(t *testing.T) {
	huge := maps.Clone(example(t))
	huge["rows.md"] = strings.Repeat("x", authoring.MaxFileBytes+1)
	for want, files := range map[string]map[string]string{"course.toml: file does not exist": nil, "larger than the limit": huge} {
		if _, err := load(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOwnTermsReplaceOurs(t *testing.T) {
	files := example(t)
	files["Glossary.md"] = "## Warp\nOur word for it.\n"
	course, err := load(t, files)
	if err != nil {
		t.Fatal(err)
	}
	terms := map[string]string{}
	for _, term := range course.Glossary {
		terms[strings.ToLower(term.Title)] += term.Prose.Text(nil)
	}
	if terms["warp"] != "Our word for it.\n" || terms["lane"] == "" {
		t.Errorf("warp is %q, and lane %q", terms["warp"], terms["lane"])
	}
}

func TestOwnKernel(t *testing.T) {
	ours, err := lessons.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	// PTX needs no compiler. Its launch is a comment, as in a CUDA file.
	compiled, err := ours.Lessons[2].Kernel.Target(t.Context(), machine(t).Properties())
	if err != nil {
		t.Fatal(err)
	}
	files := example(t)
	files["mine.ptx"] = "// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(0)\n" + compiled.PTX.Text
	files["rows.md"] = strings.NewReplacer(`"coalesced"`, `"mine.ptx"`, "int col", ".entry").Replace(files["rows.md"])
	course, err := load(t, files)
	if err != nil {
		t.Fatal(err)
	}
	if got := outline(t, course); !strings.Contains(got, "|mine.ptx|") || !strings.HasSuffix(got, "|329,728") {
		t.Errorf("got %s", got)
	}
}
