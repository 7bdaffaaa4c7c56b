package course

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// idea is some pages, each with a picture. A large terminal shows several at once.
type idea struct {
	staticStep
	page       int
	pagesShown int // pages in the last frame
	pictures   []pictureView
	scrolls    []scroller
}

func newIdea(l *lesson) step {
	i := &idea{staticStep: staticStep{l}, pagesShown: 1, scrolls: make([]scroller, len(l.Idea))}
	for _, page := range l.Idea {
		i.pictures = append(i.pictures, l.pictureView(page.Picture))
	}
	return i
}

func (i *idea) text() string {
	var text strings.Builder
	for _, page := range i.Idea[i.first():i.end()] {
		text.WriteString(page.Prose.Text(nil))
	}
	return text.String()
}

// first is the first page in view. The last group overlaps the one before, rather than stand half empty.
func (i *idea) first() int { return min(i.page/i.pagesShown*i.pagesShown, len(i.Idea)-i.pagesShown) }

func (i *idea) end() int { return i.first() + i.pagesShown }

func (i *idea) goTo(page int) tea.Cmd {
	i.page = arith.Clamp(page, len(i.Idea))
	return nil
}

func (i *idea) Keys() []shell.Key {
	next := i.continueKey()
	if i.page+1 < len(i.Idea) {
		next = shell.Bind("enter", "continue", func() tea.Cmd { return i.goTo(i.page + 1) }, "enter")
	}
	return append([]shell.Key{
		next, i.pictures[i.page].key(),
		shell.Pair("←/→", "page", func(delta int) tea.Cmd { return i.goTo(i.page + delta) }, "left", "right").When(len(i.Idea) > 1),
	}, i.scrolls[i.page].keys()...)
}

// fitting is how many pages to show at once: as many as fit, in groups of even size.
func (i *idea) fitting(c canvas.Canvas) int {
	if c.W < besideWidth {
		return 1
	}
	rows := 0
	for _, page := range i.Idea {
		rows = max(rows, picture.Rows(page.Picture), 1+len(wrapProse(page.Prose, i.facts(), textWidth(c.W)-gutter)))
	}
	most := max((c.H+1)/(rows+1), 1)
	groups := arith.Ceil(len(i.Idea), most)
	return arith.Ceil(len(i.Idea), groups)
}

func (i *idea) Draw(c canvas.Canvas) {
	c = margins(c)
	i.pagesShown = i.fitting(c)
	for page := i.first(); page < i.end(); page++ {
		var band canvas.Canvas
		band, c = c.SplitTop((c.H+1)/(i.end()-page)-1, 1)
		i.drawPage(band, page)
	}
}

func (i *idea) drawPage(c canvas.Canvas, index int) {
	page, text := i.Idea[index], c
	lines := wrapProse(page.Prose, i.facts(), c.W-gutter)
	if page.Picture != "" {
		var pic canvas.Canvas
		lines = wrapProse(page.Prose, i.facts(), textWidth(c.W)-gutter)
		text, pic = divide(c, len(lines)+1, picture.MinHeight)
		i.pictures[index].draw(pic)
	}
	title, number := page.Title, canvas.Muted.Textf("%d/%d", index+1, len(i.Idea))
	if index == i.page && i.pagesShown > 1 {
		title, number.Style = "▶ "+title, canvas.Accent|canvas.Bold
	}
	body := widget.Section(text, title, number)
	i.scrolls[index].draw(body, lines)
	i.drawTerms(body.Rest(), page.Prose, i.Idea[i.first():index]...)
	text.OnClick(func(int, int) tea.Cmd { return i.goTo(index) })
}
