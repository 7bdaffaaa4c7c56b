package lessons

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Prose is Markdown, reduced to what a terminal shows of it.
type Prose []Block

// Block is a paragraph, an item of a list, or some lines of code.
type Block struct {
	Kind  BlockKind
	Spans []Span // never empty

	line int
}

// BlockKind says how a block is set.
type BlockKind uint8

// The kinds of block.
const (
	Paragraph BlockKind = iota
	Item
	Listing
)

// Span is text with one emphasis, or a figure.
type Span struct {
	Text     string
	Figure   *Figure
	Emphasis Emphasis
}

// Emphasis says how a span is set.
type Emphasis uint8

// The emphases.
const (
	Regular Emphasis = iota
	Italic
	Strong
	Literal // code
)

// Text spells spans, with their figures filled in from the facts, which may be nil.
func Text(spans []Span, facts *Facts) string {
	var text strings.Builder
	for _, span := range spans {
		if text.WriteString(span.Text); span.Figure != nil {
			text.WriteString(span.Figure.Text(facts))
		}
	}
	return text.String()
}

// Text spells the prose, a block to a line.
func (p Prose) Text(facts *Facts) string {
	var text strings.Builder
	for _, block := range p {
		text.WriteString(Text(block.Spans, facts) + "\n")
	}
	return text.String()
}

// section is what follows a # heading: its own text, then a page for each ## heading.
type section struct {
	Page
	pages []Page
}

// sections parses Markdown. What comes before the first heading is a section without a title.
func (r *reader) sections(markdown string) ([]section, error) {
	c := converter{reader: r, source: []byte(markdown)}
	document := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(), util.Prioritized(figureParser{}, 0))...),
	).Parse(text.NewReader(c.source))
	err := ast.Walk(document, c.visit)
	return c.done, err
}

// converter gathers sections from a Markdown tree.
type converter struct {
	*reader
	source []byte
	done   []section
}

func (c *converter) lineOf(node ast.Node) int {
	return 1 + bytes.Count(c.source[:max(node.Pos(), 0)], []byte("\n"))
}

// page is where the node's text goes.
func (c *converter) page(node ast.Node) *Page {
	if len(c.done) == 0 {
		c.done = []section{{Page: Page{line: c.lineOf(node)}}}
	}
	s := &c.done[len(c.done)-1]
	if len(s.pages) == 0 {
		return &s.Page
	}
	return &s.pages[len(s.pages)-1]
}

func (c *converter) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch node := node.(type) {
	case *ast.Heading:
		return ast.WalkSkipChildren, c.heading(node)
	case *ast.Paragraph, *ast.TextBlock:
		kind := Paragraph
		if node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
			kind = Item
		}
		spans, err := c.spans(node, Regular)
		c.add(node, kind, spans)
		return ast.WalkSkipChildren, err
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		code := strings.TrimRight(string(node.Lines().Value(c.source)), "\n")
		c.add(node, Listing, []Span{{Text: code, Emphasis: Literal}})
	case *ast.HTMLBlock:
		if node.HTMLBlockType != ast.HTMLBlockType2 { // a comment
			return ast.WalkStop, c.Mistake(c.lineOf(node), "a terminal cannot show HTML; write Markdown")
		}
	}
	return ast.WalkContinue, nil
}

func (c *converter) add(node ast.Node, kind BlockKind, spans []Span) {
	if strings.TrimSpace(Text(spans, nil)) != "" {
		page := c.page(node)
		page.Prose = append(page.Prose, Block{kind, spans, c.lineOf(node)})
	}
}

func (c *converter) heading(node *ast.Heading) error {
	spans, err := c.spans(node, Strong)
	page := Page{Title: Text(spans, nil), line: c.lineOf(node)}
	switch node.Level {
	case 1:
		c.done = append(c.done, section{Page: page})
	case 2:
		c.page(node) // opens a section if there is none
		last := &c.done[len(c.done)-1]
		last.pages = append(last.pages, page)
	default:
		c.add(node, Paragraph, spans)
	}
	return err
}

func (c *converter) spans(parent ast.Node, emphasis Emphasis) (spans []Span, err error) {
	for node := parent.FirstChild(); node != nil && err == nil; node = node.NextSibling() {
		var more []Span
		switch node := node.(type) {
		case *ast.Text:
			more = []Span{{Text: c.textOf(node), Emphasis: emphasis}}
		case *ast.RawHTML: // more likely a template's arguments than a tag
			if raw := string(node.Segments.Value(c.source)); !strings.HasPrefix(raw, "<!--") {
				more = []Span{{Text: raw, Emphasis: emphasis}}
			}
		case *ast.AutoLink:
			more = []Span{{Text: string(node.Label(c.source)), Emphasis: emphasis}}
		case *ast.CodeSpan:
			more, err = c.spans(node, Literal)
		case *ast.Emphasis:
			more, err = c.spans(node, [...]Emphasis{1: Italic, 2: Strong}[node.Level])
		case *ast.Link:
			more, err = c.spans(node, emphasis)
			more = append(more, Span{Text: " (" + string(node.Destination) + ")"})
		case *ast.Image:
			err = c.image(node)
		case *figureNode:
			more = []Span{{}}
			if more[0].Figure, err = node.parse(c.lesson); err != nil {
				return nil, c.Mistake(c.lineOf(node), "%v", err)
			}
		}
		spans = append(spans, more...)
	}
	return spans, err
}

func (c *converter) textOf(node *ast.Text) string {
	value := node.Segment.Value(c.source)
	if !node.IsRaw() {
		value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
	}
	words := strings.ReplaceAll(string(value), "\n", " ")
	if node.SoftLineBreak() || node.HardLineBreak() {
		return words + " "
	}
	return words
}

func (c *converter) image(node *ast.Image) (err error) {
	page := c.page(node)
	switch {
	case c.lesson == nil:
		return c.Mistake(c.lineOf(node), "the glossary cannot hold pictures")
	case page.Picture != "":
		return c.Mistake(c.lineOf(node), "a page has one picture; start another with a ## heading")
	}
	if page.Picture, err = c.picture(string(node.Destination)); err != nil {
		return c.Mistake(c.lineOf(node), "%v", err)
	}
	return nil
}
