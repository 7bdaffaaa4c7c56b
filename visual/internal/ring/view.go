package ring

import (
	"fmt"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// View is a ring at one of its steps.
type View struct {
	*Ring
	Now  int
	Pick func(step int) tea.Cmd // may be nil
}

// The rows of a stage's box.
const (
	minBox = 4
	maxBox = 13
)

// legendRows is 1 where there are so many stages that their states' names may not fit in them.
func (r *Ring) legendRows() int { return min(len(r.Stages)/8, 1) }

func drawStates(c canvas.Canvas) {
	var entries []canvas.Line
	for _, look := range statusStyles {
		entries = append(entries, panel.Key(look.colour, look.glyph, look.name))
	}
	panel.DrawKeys(c, entries...)
}

// StageRows is the least and the most that DrawStages puts to use.
func (r *Ring) StageRows() (least, most int) {
	others := 2 + min(len(r.Roles), 3) + r.legendRows()
	return others + minBox, others + maxBox
}

// DrawStages draws a box for each stage, the way back from the last to the first,
// and under them where each role is.
func (v View) DrawStages(c canvas.Canvas) {
	const minWidth, maxWidth = 6, 100
	if len(v.Stages) == 0 {
		widget.Notice(widget.Section(c, "Ring buffer"), canvas.Muted.Text("There are no stages: no TMA copy fills shared memory."))
		return
	}
	count := min(len(v.Stages), max((c.W+1)/minWidth, 1))
	first := max(min(v.Steps[v.Now].Stage-count/2, len(v.Stages)-count), 0)
	note := panel.Plural(len(v.Stages), "stage") + " of " + widget.Bytes(v.Stages[0].bytes())
	if count < len(v.Stages) {
		note = fmt.Sprintf("%d–%d of %s", first, first+count-1, note)
	}
	body := widget.Section(c, "Ring buffer", canvas.Muted.Text(note))
	pitch := min((body.W+1)/count, maxWidth)
	height := min(max(body.H-1-len(v.Roles)-v.legendRows(), minBox), maxBox)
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
	for role, index := range v.Steps[v.Now].after.latest {
		if index != None && v.Steps[index].Stage >= first && v.Steps[index].Stage < first+count {
			v.drawRole(body.Row(1+height+role), (v.Steps[index].Stage-first)*pitch+1, index)
		}
	}
}

// drawRole points at the stage of a role's latest step.
func (v View) drawRole(c canvas.Canvas, x, index int) {
	m, style := &v.Steps[index], canvas.Muted
	if m.Role == v.Steps[v.Now].Role {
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
	now := &v.Steps[v.Now]
	s := now.after.stages[index]
	look, frame := statusStyles[s.status], canvas.Faint
	if index == now.Stage {
		frame = canvas.Accent | canvas.Bold
	}
	widget.Box(c, frame)
	widget.FirstThatFits(c.Inset(1, 0), canvas.Bold, fmt.Sprintf(" stage %d ", index), fmt.Sprint(index))
	inside := c.Inset(1, 1)
	if c.W >= roomyLabel+4 {
		inside = c.Inset(2, 1)
	}
	word := canvas.Line{(look.colour | canvas.Bold).Text(look.name)}
	if len(s.readers) > 0 && s.status != inUse {
		word = canvas.Line{(canvas.Bad | canvas.Bold).Text(look.name + ", read!")}
	}
	if fills := canvas.Muted.Textf("fill %d", s.fills); s.status != empty && word.Width()+1+len(fills.Text) <= inside.W {
		inside.Right(0, fills)
	}
	if word.Width() <= inside.W {
		inside.Spans(0, 0, word...)
	} else {
		inside.Row(0).Fill(look.colour, look.glyph)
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
			widget.FirstThatFits(labels.Row(y), panel.Colour(&access.Array{Name: box.Array}), name, box.Array)
		}
	}
	fill.Fill(look.colour, look.glyph)
}

// OrderRows is the least and the most that DrawOrder puts to use.
func (r *Ring) OrderRows() (least, most int) {
	return min(len(r.Roles), 4) + 2, len(r.Roles) + len(r.Stages) + 4
}

// DrawOrder gives each step a column and each role a row. If there is room, each stage has one too.
func (v View) DrawOrder(c canvas.Canvas) {
	const labelWidth = 13
	body := widget.Section(c, "Roles", canvas.Muted.Text("one order that can happen, not time"))
	pitch := 2
	if len(v.Stages) > 10 || c.W >= 150 {
		pitch = 3
	}
	count := max((body.W-labelWidth)/pitch, 4)
	first := max(v.Now-count/4, 0) / (count / 2) * (count / 2)
	roles, stages := min(len(v.Roles), body.H-1), 0
	if _, most := v.OrderRows(); c.H >= most {
		stages = len(v.Stages)
	}
	for y, role := range v.Roles[:max(roles, 0)] {
		body.Sub(0, y, labelWidth-1, 1).Fit(0, 0, canvas.Muted.Text(role.Name))
	}
	for y := range stages {
		body.Fit(0, roles+2+y, canvas.Muted.Textf("stage %d", y))
	}
	for i := first; i < min(first+count, len(v.Steps)); i++ {
		x := labelWidth + (i-first)*pitch
		v.drawColumn(body.Sub(x, 0, pitch, roles), i)
		for y, s := range v.Steps[i].after.stages[:stages] {
			body.Sub(x, roles+2+y, pitch, 1).Fill(statusStyles[s.status].colour, statusStyles[s.status].glyph)
		}
		if i == v.Now && stages > 0 {
			body.Set(x, roles+1, canvas.Accent|canvas.Bold, "▼")
		}
	}
	if drawKinds(body.Row(roles)); stages > 0 {
		drawStates(body.Row(roles + 2 + stages))
	}
	if v.Pick != nil {
		body.From(labelWidth, 0).OnClick(func(x, _ int) tea.Cmd { return v.Pick(first + x/pitch) })
	}
}

func (v View) drawColumn(c canvas.Canvas, index int) {
	m := &v.Steps[index]
	for role, latest := range m.after.latest {
		if latest != None && v.Steps[latest].Kind == access.Stall {
			c.Row(role).Fill(canvas.Faint, "─")
		}
	}
	style, text := kinds[m.Kind].colour, kinds[m.Kind].glyph
	if m.Stage != None {
		text += strconv.Itoa(m.Stage)
	}
	if index == v.Now {
		style |= canvas.Bold | canvas.Reverse
		defer c.Tint(canvas.Accent)
	}
	widget.FirstThatFits(c.Row(m.Role), style, text, kinds[m.Kind].glyph)
}

func drawKinds(c canvas.Canvas) {
	var entries []canvas.Line
	for _, kind := range []access.EventKind{access.CopyIn, access.Arrive, access.Stall, access.Pass, access.Multiply, access.AwaitResult} {
		entries = append(entries, panel.Key(kinds[kind].colour, kinds[kind].glyph, kinds[kind].verb))
	}
	panel.DrawKeys(c, append(entries, panel.Key(canvas.Plain, "0", "stage"))...)
}

// DrawList lists the steps around the current one, with their lines.
func (v View) DrawList(c canvas.Canvas) {
	body := widget.Section(c, "Events", canvas.Muted.Text("line"))
	widget.List(body, len(v.Steps), v.Now, func(row canvas.Canvas, index int) {
		m := &v.Steps[index]
		end := row.Right(0, canvas.Faint.Textf(" %d", m.Source.Line))
		x := row.Fit(2, 0, canvas.Muted.Textf("%-11s ", v.Roles[m.Role].Name), kinds[m.Kind].colour.Text(kinds[m.Kind].glyph+" "))
		brief := kinds[m.Kind].verb
		if m.Stage != None {
			brief += ", stage " + strconv.Itoa(m.Stage)
		}
		widget.FirstThatFits(row.Sub(x, 0, end-x, 1), canvas.Plain, v.what(m), brief)
	}, v.Pick)
}
