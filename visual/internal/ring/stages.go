package ring

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// View is a ring at one of its moments.
type View struct {
	*Ring
	Now  int
	Pick func(moment int) tea.Cmd // may be nil
}

// The rows of a stage's box.
const (
	leastBox = 4
	mostBox  = 13
)

// legendRows is 1 where there are so many stages that their states' names may not fit in them.
func (r *Ring) legendRows() int { return min(len(r.Stages)/8, 1) }

func drawStates(c canvas.Canvas) {
	var entries []canvas.Line
	for _, look := range looks {
		entries = append(entries, panel.Key(look.ink, look.glyph, look.name))
	}
	panel.DrawKeys(c, entries...)
}

// StageRows is the least and the most that DrawStages puts to use.
func (r *Ring) StageRows() (least, most int) {
	others := 2 + min(len(r.Roles), 3) + r.legendRows()
	return others + leastBox, others + mostBox
}

// DrawStages draws a box for each stage, the way back from the last to the first,
// and under them where each role is.
func (v View) DrawStages(c canvas.Canvas) {
	const leastWidth, mostWidth = 6, 100
	if len(v.Stages) == 0 {
		widget.Notice(widget.Section(c, "The ring"), canvas.Muted.Text("There are no stages: no TMA copy fills shared memory."))
		return
	}
	count := min(len(v.Stages), max((c.W+1)/leastWidth, 1))
	first := max(min(v.Moments[v.Now].Stage-count/2, len(v.Stages)-count), 0)
	note := panel.Plural(len(v.Stages), "stage") + " of " + size(v.Stages[0].bytes())
	if count < len(v.Stages) {
		note = fmt.Sprintf("%d–%d of %s", first, first+count-1, note)
	}
	body := widget.Section(c, "The ring", canvas.Muted.Text(note))
	pitch := min((body.W+1)/count, mostWidth)
	height := min(max(body.H-1-len(v.Roles)-v.legendRows(), leastBox), mostBox)
	drawStates(body.Sub(0, 1+height+len(v.Roles), body.W, v.legendRows()))
	for i := range count {
		v.drawStage(body.Sub(i*pitch, 1, pitch-1, height), first+i)
		if i > 0 {
			body.Set(i*pitch-1, 1+height/2, canvas.Muted, "▸")
		}
	}
	if left, right := (pitch-1)/2, (count-1)*pitch+(pitch-1)/2; count > 1 {
		body.Sub(left, 0, right-left, 1).Fill(canvas.Muted, "─")
		body.Set(left, 0, canvas.Muted, "╭")
		body.Set((left+right)/2, 0, canvas.Muted, "◂")
		body.Set(right, 0, canvas.Muted, "╮")
	}
	for role, index := range v.Moments[v.Now].after.latest {
		if index != None && v.Moments[index].Stage >= first && v.Moments[index].Stage < first+count {
			v.drawRole(body.Row(1+height+role), (v.Moments[index].Stage-first)*pitch+1, index)
		}
	}
}

// drawRole points at the stage of a role's latest moment.
func (v View) drawRole(c canvas.Canvas, x, index int) {
	m, style := &v.Moments[index], canvas.Muted
	if m.Role == v.Moments[v.Now].Role {
		style = canvas.Accent | canvas.Bold
	}
	label := v.Roles[m.Role].Name
	if index == v.Now || m.Kind == access.Stall {
		label += " " + kinds[m.Kind].verb
	}
	if width := canvas.Width(label); x+2+width > c.W {
		c.Fit(max(x-width-1, 0), 0, style.Text(label+" ▲"))
		return
	}
	c.Fit(x, 0, style.Text("▲ "+label))
}

func (v View) drawStage(c canvas.Canvas, index int) {
	const roomyLabel = 23
	now := &v.Moments[v.Now]
	s := now.after.stages[index]
	look, frame := looks[s.status], canvas.Faint
	if index == now.Stage {
		frame = canvas.Accent | canvas.Bold
	}
	widget.Box(c, frame)
	fitting(c.Inset(1, 0), 0, canvas.Bold, fmt.Sprintf(" stage %d ", index), fmt.Sprint(index))
	inside := c.Inset(1, 1)
	if c.W >= roomyLabel+4 {
		inside = c.Inset(2, 1)
	}
	word := canvas.Line{(look.ink | canvas.Bold).Text(look.name)}
	if len(s.readers) > 0 && s.status != inUse {
		word = canvas.Line{(canvas.Bad | canvas.Bold).Text(look.name + ", read!")}
	}
	if lap := canvas.Muted.Textf("lap %d", s.fills); s.status != empty && word.Width()+1+len(lap.Text) <= inside.W {
		inside.Right(0, lap)
	}
	if word.Width() <= inside.W {
		inside.Spans(0, 0, word...)
	} else {
		inside.Row(0).Fill(look.ink, look.glyph)
	}
	fill, boxes := inside.From(0, 1), Boxes(s.copies)
	if fill.H >= 3 {
		var labels canvas.Canvas
		fill, labels = fill.SplitBottom(2, 0)
		for y, box := range boxes[:min(len(boxes), 2)] {
			name := box.String()
			if labels.W < roomyLabel && !box.Empty() {
				name = fmt.Sprintf("%s[%d][%d]", box.Array, box.Min.Y, box.Min.X)
			}
			fitting(labels, y, panel.Ink(&access.Array{Name: box.Array}), name, box.Array)
		}
	}
	fill.Fill(look.ink, look.glyph)
}

// fitting draws the first of the texts for which there is room.
func fitting(c canvas.Canvas, y int, style canvas.Style, texts ...string) {
	for _, text := range texts {
		if canvas.Width(text) <= c.W {
			c.Row(y).Fit(0, 0, style.Text(text))
			return
		}
	}
}
