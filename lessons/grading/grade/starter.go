package grade

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"warpstep/kernels/toolchain/cpp"
	"warpstep/lessons/grading/assignment"
)

// withholdStarter takes back the points of a submission that is the starter. That may be the last
// exercise's right kernel, or have one bug to find, and neither is the student's work.
func (g *Grade) withholdStarter() {
	if g.Points > 0 && !g.Full() { // 'assignment check' must see a starter that gets full marks
		g.Items = append(g.Items, Item{Name: "Unchanged starter", Points: -g.Points, Message: "The starter earns nothing until its code is changed."})
		g.Points = 0
	}
}

// isStarter reports whether none of a submission's files differs from those that were handed out.
func (g *Grader) isStarter(files assignment.Files, main string) bool {
	a := g.Assignment
	if a.Version < 2 || a.Starter == "" {
		return false
	}
	starter := a.Submission(a.Starter)
	for name, text := range files {
		if name == main {
			name = a.File
		}
		if !sameCode(text, cmp.Or(starter[path.Base(name)], g.headers[name])) {
			return false
		}
	}
	return true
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
