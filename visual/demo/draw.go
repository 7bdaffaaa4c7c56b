package demo

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

const (
	columnGap  = 3
	spacedRows = 30 // from this height on, a blank row separates the screen's bands
	largeRows  = 46 // and from this one, figures double in size
)

// Draw draws, from the top: the topics, the code, the knobs, the figures, the view and a sentence.
func (s *Screen) Draw(c canvas.Canvas) {
	s.size = image.Pt(c.W, c.H)
	s.drawTitle(c)
	gap, scale := 0, 1
	if c.H >= spacedRows {
		gap = 1
	}
	if c.H >= largeRows && c.W >= 160 {
		scale = 2
	}
	code, rest := c.From(0, 1+gap).Inset(1, 0).SplitTop(len(s.scene.code), 0)
	knobs, rest := rest.SplitTop(1, 1)
	stage, sentence := rest.SplitBottom(2, gap)
	s.drawCode(code)
	beside := knobs.From(s.drawKnobs(knobs), 0)
	beside.Fit(1, 0, s.scene.aside...)
	s.drawViewTabs(beside)
	widget.Lines(sentence, canvas.Wrap(sentence.W, s.sentence()...))

	if s.scene.illegal != nil {
		drawIllegal(stage, s.scene.illegal)
		return
	}
	shown := s.view()
	if rest := stage.H - gap - 1; rest-digitRows(scale) < shown.fullRows && rest-digitRows(1) >= shown.fullRows {
		scale = 1
	}
	figures, below := stage.SplitTop(digitRows(scale)+1, gap)
	if crowded := below.H < shown.rows && shown.rows <= stage.H; len(s.scene.figures) > 0 && !crowded {
		drawFigures(figures, s.scene.figures, scale, s.hidden)
		stage = below
	}
	shown.draw(stage)
}

func (s *Screen) view() view {
	if s.hidden {
		return s.scene.quiz
	}
	return s.scene.views[s.tab().view]
}

func (s *Screen) drawTitle(c canvas.Canvas) {
	tabs := widget.Tabs{Current: s.current, Pick: s.open}
	for _, t := range s.tabs {
		tabs.Names = append(tabs.Names, t.title)
	}
	device := widget.Origin{Label: "simulator"}
	if card := s.runner.card(); card != "" {
		device = widget.Origin{Label: card, Measured: true}
	}
	widget.TitleBar(c, "warpstep", tabs, device)
}

// drawCode draws the scene's code. An expression is typed over its last line.
func (s *Screen) drawCode(c canvas.Canvas) {
	for y, line := range s.scene.code {
		if s.entry != nil && y == c.H-1 {
			s.entry.draw(c.Row(y))
			return
		}
		c.Fit(0, y, line...)
	}
	if s.tab().indexed {
		c.OnClick(func(int, int) tea.Cmd { return s.startEntry() })
	}
}

// drawKnobs returns the column after the knobs.
func (s *Screen) drawKnobs(c canvas.Canvas) int {
	t, x := s.tab(), 0
	for i, k := range t.knobs {
		name, arrow, value := canvas.Muted, canvas.Faint, canvas.Bold
		if i == t.focus {
			name, arrow, value = canvas.Accent|canvas.Bold, canvas.Accent, canvas.Accent|canvas.Bold|canvas.Reverse
		}
		label := k.label(k.stop(t.settings))
		if k.overridden(t.settings) {
			label = "–"
		}
		turn := func(delta int) tea.Cmd { return s.turnKnob(i, delta) }
		left := c.Spans(x, 0, k.title(name)...)
		right := c.Spans(left, 0, arrow.Text(" ◀"), value.Text(label), arrow.Text("▶"))
		whole := c.Sub(x, 0, right-x+1, 1)
		whole.OnClick(func(int, int) tea.Cmd { return s.focus(i) })
		whole.OnWheel(func(delta int) tea.Cmd { return turn(-delta) })
		c.Sub(left, 0, 2, 1).OnClick(func(int, int) tea.Cmd { return turn(-1) })
		c.Sub(right-1, 0, 2, 1).OnClick(func(int, int) tea.Cmd { return turn(1) })
		x = right + 2 + c.W/100
	}
	return x
}

func (s *Screen) drawViewTabs(c canvas.Canvas) {
	tabs := widget.Tabs{Current: s.tab().view, Pick: s.show}
	for _, v := range s.scene.views {
		tabs.Names = append(tabs.Names, v.name)
	}
	if len(tabs.Names) > 1 && tabs.Width() <= c.W && !s.hidden {
		tabs.Draw(c.From(c.W-tabs.Width(), 0))
	}
}

func (s *Screen) sentence() canvas.Line {
	switch {
	case s.notice != nil:
		return s.notice
	case s.entry != nil:
		return s.entry.sentence()
	case s.scene.illegal != nil:
		return nil
	case s.view().sentence != nil:
		return s.view().sentence
	}
	return s.scene.sentence
}

func drawIllegal(c canvas.Canvas, why error) {
	const width = 66
	lines := canvas.Wrap(width, canvas.Plain.Text(why.Error()))
	box := c.Sub((c.W-width-6)/2, max(c.H-len(lines)-6, 0)/2, width+6, min(len(lines)+6, c.H))
	widget.Box(box, canvas.Bad)
	box.Text(3, 2, canvas.Bad|canvas.Bold, "✗ This cannot run")
	widget.Lines(box.Inset(3, 2).From(0, 2), lines)
}

func question(text string) canvas.Line { return canvas.Line{(canvas.Accent | canvas.Bold).Text(text)} }

// source styles a line of code. The pieces alternate: plain code, then what a knob has set.
func source(pieces ...string) (line canvas.Line) {
	for i, piece := range pieces {
		line = append(line, []canvas.Style{canvas.Bold, canvas.Accent | canvas.Bold}[i%2].Text(piece))
	}
	return line
}

// save writes the view as a picture: on white, or if dark is 1 on a dark ground.
func (s *Screen) save(dark int) tea.Cmd {
	s.notice = nil
	frame := s.frame(s.size.X, s.size.Y)
	theme, folder, stem := []*canvas.Theme{canvas.Light(), canvas.Dark()}[dark], s.folder, "warpstep-"+s.tab().name
	return s.saving.Start(
		func(context.Context, shell.Report) (string, error) { return writeNew(folder, stem, frame.SVG(theme)) },
		func(name string, err error) tea.Cmd {
			s.notice = canvas.Line{(canvas.Good | canvas.Bold).Text("Saved " + name), canvas.Plain.Text(" in " + folder)}
			if failed, ok := errors.AsType[*fs.PathError](err); ok {
				s.notice = canvas.Line{(canvas.Bad | canvas.Bold).Textf("Not saved: %v", failed.Err), canvas.Plain.Text(", in " + folder)}
			}
			return nil
		})
}

// writeNew writes the first numbered file that does not exist, and returns its
// name. Any error is an *fs.PathError.
func writeNew(folder, stem, svg string) (string, error) {
	for number := 1; ; number++ {
		name := fmt.Sprintf("%s-%d.svg", stem, number)
		file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.WriteString(svg)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", errors.Join(err, os.Remove(file.Name()))
		}
		return name, nil
	}
}

func (s *Screen) frame(columns, rows int) *canvas.Buffer {
	frame := new(canvas.Buffer)
	s.Draw(frame.Reset(columns, rows))
	return frame
}

// SVG makes every run that the topic wants, and draws it. It needs no terminal.
func (s *Screen) SVG(ctx context.Context) (string, error) {
	const columns, rows = 120, 39
	if err := s.runner.queue.Drain(ctx); err != nil {
		return "", err
	}
	return s.frame(columns, rows).SVG(canvas.Dark()), nil
}
