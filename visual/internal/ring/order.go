package ring

import (
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// OrderRows is the least and the most that DrawOrder puts to use.
func (r *Ring) OrderRows() (least, most int) {
	return min(len(r.Roles), 4) + 2, len(r.Roles) + len(r.Stages) + 4
}

// DrawOrder gives each moment a column and each role a row. If there is room, each stage has one too.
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
	for i := first; i < min(first+count, len(v.Moments)); i++ {
		x := labelWidth + (i-first)*pitch
		v.drawColumn(body.Sub(x, 0, pitch, roles), i)
		for y, s := range v.Moments[i].after.stages[:stages] {
			body.Sub(x, roles+2+y, pitch, 1).Fill(looks[s.status].ink, looks[s.status].glyph)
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
	m := &v.Moments[index]
	for role, latest := range m.after.latest {
		if latest != None && v.Moments[latest].Kind == access.Stall {
			c.Row(role).Fill(canvas.Faint, "─")
		}
	}
	style, text := kinds[m.Kind].ink, kinds[m.Kind].glyph
	if m.Stage != None {
		text += strconv.Itoa(m.Stage)
	}
	if index == v.Now {
		style |= canvas.Bold | canvas.Reverse
		defer c.Wash(canvas.Accent)
	}
	fitting(c, m.Role, style, text, kinds[m.Kind].glyph)
}

func drawKinds(c canvas.Canvas) {
	var entries []canvas.Line
	for _, kind := range []access.EventKind{access.CopyIn, access.Arrive, access.Stall, access.Pass, access.Multiply, access.AwaitResult} {
		entries = append(entries, panel.Key(kinds[kind].ink, kinds[kind].glyph, kinds[kind].verb))
	}
	panel.DrawKeys(c, append(entries, panel.Key(canvas.Plain, "0", "stage"))...)
}

// DrawList lists the moments round the current one, with their lines.
func (v View) DrawList(c canvas.Canvas) {
	body := widget.Section(c, "Events", canvas.Muted.Text("line"))
	first := max(min(v.Now-body.H/3, len(v.Moments)-body.H), 0)
	for y := range min(body.H, len(v.Moments)-first) {
		m, row := &v.Moments[first+y], body.Row(y)
		end := row.Right(0, canvas.Faint.Textf(" %d", m.Source.Line))
		x := row.Fit(2, 0, canvas.Muted.Textf("%-11s ", v.Roles[m.Role].Name), kinds[m.Kind].ink.Text(kinds[m.Kind].glyph+" "))
		brief := kinds[m.Kind].verb
		if m.Stage != None {
			brief += ", stage " + strconv.Itoa(m.Stage)
		}
		fitting(row.Sub(x, 0, end-x, 1), 0, canvas.Plain, v.what(m), brief)
		if first+y == v.Now {
			row.Set(0, 0, canvas.Accent|canvas.Bold, "▶")
			row.Wash(canvas.Accent)
		}
	}
	if v.Pick != nil {
		body.OnClick(func(_, y int) tea.Cmd { return v.Pick(first + y) })
	}
}
