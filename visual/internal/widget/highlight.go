package widget

import (
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"warpstep/visual/internal/canvas"
)

// Highlight colours CUDA C++ or PTX, and returns its lines. It takes some
// milliseconds for a page of code, so call it in a job and keep the result.
func Highlight(source string) []canvas.Line { return HighlightFile("", source) }

// HighlightFile is Highlight for a file that may be Go.
func HighlightFile(name, source string) []canvas.Line {
	language, tab := "c++", "    "
	if strings.HasSuffix(name, ".go") {
		language, tab = "go", "  " // as deep as the kernels indent
	}
	// Past this size the lexer would keep the screen waiting, so the text stays plain.
	const maxBytes = 64 << 10
	source = strings.NewReplacer("\r\n", "\n", "\t", tab).Replace(source)
	tokens := []chroma.Token{{Type: chroma.Text, Value: source}}
	if len(source) <= maxBytes {
		if lexed, err := chroma.Tokenise(lexers.Get(language), nil, source); err == nil {
			tokens = lexed
		}
	}
	var lines []canvas.Line
	for _, row := range chroma.SplitTokensIntoLines(tokens) {
		line := make(canvas.Line, len(row))
		for i, token := range row {
			line[i] = styleOf(token).Text(strings.TrimSuffix(token.Value, "\n"))
		}
		lines = append(lines, line)
	}
	return lines
}

func styleOf(token chroma.Token) canvas.Style {
	switch {
	case token.Type.InCategory(chroma.Keyword), token.Type.InSubCategory(chroma.CommentPreproc):
		return canvas.Keyword
	case token.Type.InCategory(chroma.Comment):
		return canvas.Muted
	case token.Type.InCategory(chroma.Literal):
		return canvas.Literal
	case strings.HasPrefix(token.Value, "__"):
		return canvas.Keyword
	}
	switch token.Value {
	case "threadIdx", "blockIdx", "blockDim", "gridDim":
		return canvas.Accent
	}
	return canvas.Plain
}
