// Package panel draws the visualizer's pictures. A panel only draws the data it
// is handed, heading included, and adapts to whatever room it gets.
//
// Glyphs mean the same in every panel: ◆ is the selected lane, and a letter
// names one of the request's sectors or wavefronts.
package panel

import (
	"fmt"
	"image"
	"math/bits"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/dustin/go-humanize/english"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
)

// NoLane selects none.
const NoLane = -1

const (
	laneGlyph = "◆"
	laneStyle = canvas.Lane | canvas.Bold | canvas.Reverse
)

// Request is one warp's access, as the lanes, sectors and banks panels show it.
type Request struct {
	*access.Access
	Array    *access.Array          // the one it reaches; nil if none
	Lane     int                    // the selected lane, or NoLane
	PickLane func(lane int) tea.Cmd // what a click on a lane does; may be nil
	Remark   string                 // follows a panel's title
}

// RequestOf is one of a trace's accesses, with no lane selected.
func RequestOf(trace *access.Trace, a *access.Access) Request {
	return Request{Access: a, Array: ArrayOf(trace, a), Lane: NoLane}
}

// Colour is an array's colour. Shared arrays named like As or tileB take after the matrix.
func Colour(array *access.Array) canvas.Style {
	if array == nil {
		return canvas.Accent
	}
	name := strings.NewReplacer("tile", "", "shared", "", "smem", "", "mem", "", "sh", "", "s", "", "d", "", "_", "").
		Replace(strings.ToLower(array.Name))
	if index := strings.Index("abc", name); len(name) == 1 && index >= 0 {
		return canvas.MatrixA + canvas.Style(index) //nolint:gosec // 0 to 2
	}
	return canvas.Accent
}

// CostColour colours a cost by how far it is from the ideal.
func CostColour[N int | int64 | float64](actual, ideal N) canvas.Style {
	switch {
	case float64(actual) <= 1.05*float64(ideal):
		return canvas.Good
	case actual <= 2*ideal:
		return canvas.Warn
	}
	return canvas.Bad
}

// CostSpan spells an access's cost, in its colour: "4 sectors".
func CostSpan(a *access.Access) canvas.Span {
	cost := a.Cost()
	return (CostColour(cost.Actual, cost.Ideal) | canvas.Bold).Text(Plural(cost.Actual, Unit(a.Space)))
}

// Unit is what a cost in the space is counted in.
func Unit(space ptx.Space) string {
	if space == ptx.Global {
		return "sector"
	}
	return "wavefront"
}

// Plural spells "1 lane" or "32 lanes".
func Plural(count int, noun string) string { return english.Plural(count, noun, "") }

// letter is the letter of a request's nth sector or wavefront.
func letter(n int) string { return "abcdefghijklmnopqrstuvwxyzABCDEF"[n : n+1] }

// Name is the array's, or the memory's if the request reaches no array.
func (r Request) Name() string {
	switch {
	case r.Array != nil:
		return r.Array.Name
	case r.Space == ptx.Global:
		return "global memory"
	}
	return "shared memory"
}

// elementName spells an address as exactly as the array's shape is known.
func (r Request) elementName(addr uint64) string {
	if r.Array == nil {
		return fmt.Sprintf("%#x", addr)
	}
	offset := r.offset(addr)
	size, columns := r.Array.ElementBytes, r.Array.Columns
	switch {
	case !r.Array.Holds(r.Space, addr):
		return fmt.Sprintf("byte %d, outside %s", offset, r.Array.Name)
	case size == 0 && offset%access.BankBytes == 0:
		return fmt.Sprintf("word %d of %s", offset/access.BankBytes, r.Array.Name)
	case size == 0 || offset%size != 0:
		return fmt.Sprintf("byte %d of %s", offset, r.Array.Name)
	case columns == 0:
		return fmt.Sprintf("%s[%d]", r.Array.Name, offset/size)
	}
	return fmt.Sprintf("%s[%d][%d]", r.Array.Name, offset/size/columns, offset/size%columns)
}

// Elements is what a lane touches of a matrix. It is empty for any other array.
func (r Request) Elements(lane int) image.Rectangle {
	a := r.Array
	if a.Columns == 0 || a.ElementBytes == 0 || !a.Holds(r.Space, r.Addr[lane]) {
		return image.Rectangle{}
	}
	index := r.offset(r.Addr[lane]) / a.ElementBytes
	x, y := index%a.Columns, index/a.Columns
	return image.Rect(x, y, x+arith.Ceil(r.Site.Width, a.ElementBytes), y+1)
}

// AddressRange spells where the first and the last active lane go.
func (r Request) AddressRange() string {
	if r.Mask == 0 {
		return ""
	}
	first, last := r.elementName(r.Addr[r.Mask.First()]), r.elementName(r.Addr[bits.Len32(uint32(r.Mask))-1])
	if first == last {
		return first
	}
	return first + " to " + last
}

// offset counts bytes from the array's start, backwards too.
func (r Request) offset(addr uint64) int {
	if r.Array != nil {
		addr -= r.Array.Base
	}
	return int(addr) //nolint:gosec // wrapping gives the negative offset
}

func (r Request) selected(lanes access.Mask) bool { return r.Lane != NoLane && lanes.Has(r.Lane) }

func (r Request) title(name string) string { return strings.TrimSpace(name + " " + r.Remark) }

// pick makes a click on the canvas select the first of the lanes.
func (r Request) pick(c canvas.Canvas, lanes access.Mask) {
	if pick := r.PickLane; pick != nil && lanes != 0 {
		c.OnClick(func(int, int) tea.Cmd { return pick(lanes.First()) })
	}
}

// laneRange spells a set of lanes: "5", "0–7" or "0,8,…".
func laneRange(lanes access.Mask) string {
	first, count := lanes.First(), lanes.Count()
	second := (lanes & (lanes - 1)).First()
	switch {
	case count == 1:
		return fmt.Sprint(first)
	case lanes>>first == access.AllLanes>>(access.WarpSize-count):
		return fmt.Sprintf("%d–%d", first, first+count-1)
	case count == 2:
		return fmt.Sprintf("%d,%d", first, second)
	}
	return fmt.Sprintf("%d,%d,…", first, second)
}

// DrawKeys draws as many of the entries as fit in the canvas's last row.
func DrawKeys(c canvas.Canvas, entries ...canvas.Line) {
	x := 0
	for _, entry := range entries {
		if c.H > 0 && x+entry.Width() <= c.W {
			x = c.Spans(x, c.H-1, entry...) + 2
		}
	}
}

// Key is an entry for DrawKeys.
func Key(style canvas.Style, glyph, meaning string) canvas.Line {
	return canvas.Line{style.Text(glyph), canvas.Muted.Text(" " + meaning)}
}
