package canvas

import "strings"

// Wrap breaks text into lines of at most width columns: at newlines, at spaces,
// and within a word only if it is longer than a line. Indentation is kept.
func Wrap(width int, spans ...Span) []Line {
	w := wrapper{width: max(width, 2)}
	for _, span := range spans {
		for text := span.Text; text != ""; {
			end := strings.IndexAny(text, " \n")
			if end < 0 {
				w.word = append(w.word, Span{span.Style, text})
				break
			}
			if end > 0 {
				w.word = append(w.word, Span{span.Style, text[:end]})
			}
			w.endWord()
			if text[end] == '\n' {
				w.endLine()
			} else {
				w.spaces = append(w.spaces, Span{span.Style, " "})
			}
			text = text[end+1:]
		}
	}
	if w.endWord(); len(w.line) > 0 {
		w.endLine()
	}
	return w.lines
}

// wrapper gathers a word, which may change style midway, before it places it.
type wrapper struct {
	width, used        int
	lines              []Line
	line, spaces, word Line
}

func (w *wrapper) endWord() {
	if len(w.word) == 0 {
		return
	}
	if w.used > 0 && w.used+len(w.spaces)+w.word.Width() > w.width {
		w.endLine()
	}
	w.used += len(w.spaces) + w.word.Width()
	w.line = append(append(w.line, w.spaces...), w.word...)
	w.spaces, w.word = w.spaces[:0], w.word[:0]
	for w.used > w.width {
		head, tail := w.line.Cut(w.width)
		w.lines = append(w.lines, head)
		w.line, w.used = tail, w.used-head.Width()
	}
}

func (w *wrapper) endLine() {
	w.lines = append(w.lines, w.line)
	w.line, w.spaces, w.used = nil, w.spaces[:0], 0
}
