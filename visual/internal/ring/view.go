package ring

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/finding"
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

var kinds = [...]struct {
	glyph, verb string
	colour      canvas.Style
}{
	access.CopyIn: {"↓", "copies", canvas.MatrixB}, access.CopyOut: {"↑", "copies out", canvas.MatrixC},
	access.Arrive: {"+", "arrives", canvas.Accent}, access.Stall: {"?", "waits", canvas.Warn}, access.Pass: {"✓", "passes", canvas.Plain},
	access.Multiply: {"×", "multiplies", canvas.Good}, access.AwaitResult: {"┃", "awaits", canvas.Warn}, access.AwaitCopy: {"┃", "awaits", canvas.Warn},
}

// Box is the elements that some copies cover of one global array.
type Box struct {
	Array string
	image.Rectangle
}

// Boxes joins copies by array. One that is not of a tensor has no rectangle.
func Boxes(copies []*access.Event) (boxes []Box) {
	for _, e := range copies {
		var area image.Rectangle
		if len(e.Box) >= 2 {
			area = image.Rect(0, 0, e.Box[0], e.Box[1]).Add(image.Pt(e.Corner[0], e.Corner[1]))
		}
		if i := slices.IndexFunc(boxes, func(b Box) bool { return b.Array == e.Global }); i >= 0 {
			boxes[i].Rectangle = boxes[i].Union(area)
		} else if e.Global != "" { // or it lies wholly past an edge
			boxes = append(boxes, Box{e.Global, area})
		}
	}
	return boxes
}

// String gives the rows and columns: "A[0–127][64–127]".
func (b Box) String() string {
	if b.Empty() {
		return b.Array
	}
	return fmt.Sprintf("%s[%d–%d][%d–%d]", b.Array, b.Min.Y, b.Max.Y-1, b.Min.X, b.Max.X-1)
}

// Explain says what happens at a step.
func (r *Ring) Explain(index int) canvas.Line {
	m := &r.Steps[index]
	name := r.Roles[m.Role].Name
	return canvas.Line{canvas.Bold.Text(strings.ToUpper(name[:1]) + name[1:] + ": "), canvas.Plain.Text(r.what(m) + ". " + r.why(m))}
}

// what is a step in a few words.
func (r *Ring) what(m *Step) string {
	barrier, place := r.barrierName(m.Barrier), "shared memory"
	if m.Stage != None {
		place = fmt.Sprint("stage ", m.Stage)
	}
	switch m.Kind {
	case access.CopyIn:
		return "copies " + copied(m) + " to " + place
	case access.CopyOut:
		return "copies out to " + copied(m)
	case access.Arrive:
		if m.events > 1 {
			return fmt.Sprintf("arrives %d times at %s", m.events, barrier)
		}
		return "arrives at " + barrier
	case access.Stall:
		return "waits at " + barrier
	case access.Pass:
		return "passes " + barrier
	case access.Multiply:
		return "starts " + panel.Plural(m.events/m.warps, "wgmma") + " on " + place
	case access.AwaitResult:
		if m.Stage != None {
			return "awaits its wgmmas on " + place
		}
		return "awaits older wgmmas"
	default:
		return "awaits its copies out"
	}
}

func copied(m *Step) string {
	var names []string
	for _, box := range Boxes(m.Copies) {
		names = append(names, box.String())
	}
	if len(names) == 0 {
		return "zeros"
	}
	return strings.Join(names, " and ")
}

// why is what follows from a step.
func (r *Ring) why(m *Step) string {
	switch m.Kind {
	case access.CopyIn:
		return fmt.Sprintf("It does not wait: the TMA moves the %s, and reports them to %s.", widget.Bytes(len(m.Copies)*m.Shared[0].Bytes), r.barrierName(m.Barrier))
	case access.CopyOut:
		return "The TMA reads shared memory while the warp goes on."
	case access.Arrive:
		return r.afterArrival(m)
	case access.Stall:
		return fmt.Sprintf("Its phase %d has not ended, so other warps run.", m.Phase)
	case access.Pass:
		return r.afterPass(m)
	case access.Multiply:
		return "It does not wait: the Tensor Cores read shared memory themselves."
	case access.AwaitResult:
		if m.Stage == None {
			return "None of them is reading a stage."
		}
		return "Only now has it finished with that stage."
	default:
		return "Their buffer may now be used again."
	}
}

func (r *Ring) afterArrival(m *Step) string {
	switch {
	case m.Arrivals > 0:
		return fmt.Sprintf("Phase %d needs %s more.", m.Phase, finding.Count(m.Arrivals))
	case m.Bytes > 0:
		return fmt.Sprintf("Phase %d will end when copies have delivered %s bytes.", m.Phase, finding.Count(m.Bytes))
	case m.Arrivals < 0 || m.Bytes < 0:
		return fmt.Sprintf("Phase %d has had more than it expected.", m.Phase)
	case m.Stage != None && m.Barrier == r.Stages[m.Stage].empty:
		return fmt.Sprintf("That ends phase %d, so stage %d may be filled again.", m.Phase, m.Stage)
	}
	return fmt.Sprintf("That ends phase %d.", m.Phase)
}

func (r *Ring) afterPass(m *Step) string {
	ended := fmt.Sprintf("Phase %d has ended", m.Phase-1)
	switch {
	case m.Phase == 0:
		return "No phase has ended yet, but a wait for the one before the first always passes."
	case m.Stage == None:
		return ended + "."
	case m.Barrier == r.Stages[m.Stage].empty:
		return fmt.Sprintf("%s: stage %d has been released.", ended, m.Stage)
	case m.after.stages[m.Stage].status == copying || m.after.stages[m.Stage].status == empty:
		return fmt.Sprintf("%s, but that was an earlier fill's: stage %d is not full.", ended, m.Stage)
	}
	return fmt.Sprintf("%s: the copies to stage %d have completed.", ended, m.Stage)
}
