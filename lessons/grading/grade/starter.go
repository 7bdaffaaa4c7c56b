package grade

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"warpstep/kernels/toolchain/cpp"
)

// withholdStarter takes back the points of a submission that is the starter. That may be the last
// exercise's right kernel, or have one bug to find, and neither is the student's work.
func (g *Grader) withholdStarter(grade *Grade, s Submission) {
	a := g.Assignment
	if a.Version < 2 || a.Starter == "" || grade.Points == 0 || grade.Full() { // 'assignment check' must see a starter that gets full marks
		return
	}
	files, main, err := g.read(s)
	starter := a.Submission(a.Starter)
	for name, text := range files {
		if name == main {
			name = a.File
		}
		if !sameCode(text, cmp.Or(starter[path.Base(name)], g.headers[name])) {
			return
		}
	}
	if err == nil {
		grade.Items = append(grade.Items, Item{Name: "Unchanged starter", Points: -grade.Points, Message: "The starter earns nothing until its code is changed."})
		grade.Points = 0
	}
}

// sameCode overlooks white space, and any comment but a launch comment.
func sameCode(a, b string) bool {
	code := func(text string) (words []string) {
		for _, token := range cpp.Tokenize(text) {
			if token.Kind != cpp.Comment || strings.Contains(token.Text, "launch:") {
				words = append(words, strings.Join(strings.Fields(token.Text), ""))
			}
		}
		return words
	}
	return len(a) <= maxTokenizedBytes && slices.Equal(code(a), code(b))
}
