package ring

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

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
