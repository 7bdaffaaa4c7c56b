package demo

import (
	"fmt"
	"strconv"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
)

// tensorCores shows which lanes hold a multiplication's fragments, and plays with
// the load that brings A's from a tile in shared memory.
var tensorCores = topic{
	name: "tensor", title: "Tensor Cores", compose: composeTensor,
	knobs: []knob{
		{setting: padding, name: "padding", key: "p", stops: []int{0, 1, 4, 8, 16, 24, 32}},
		swizzleKnob,
		{setting: tile, name: "tile", key: "t", stops: []int{16, 32, 64, 128}, start: 64},
		{setting: shape, name: "shape", key: "s", stops: between(0, 2), start: 2, labels: []string{"16×8×8", "16×8×16", "16×16×16"}},
	},
}

// shapes has two of mma.sync's, then WMMA's.
var shapes = []tensor.Shape{{M: 16, N: 8, K: 8}, {M: 16, N: 8, K: 16}, {M: 16, N: 16, K: 16}}

// Each lane gives ldmatrix the address of one chunk of a row.
const (
	halfBytes   = 2
	chunkHalves = 8
	lineChunks  = access.LineBytes / halfBytes / chunkHalves
)

// swizzleOf gives the swizzle that spreads eight rows over all the banks: rows
// that share 128 bytes move together, and a chunk stays within its row.
func swizzleOf(s settings) (rowsTogether, choices int) {
	choices = min(s.values[tile]/chunkHalves, lineChunks)
	return lineChunks / choices, choices
}

func fragmentLoad(s settings) (load, error) {
	columns, size := s.values[tile]+s.values[padding], shapes[s.values[shape]]
	l := load{
		array:  access.Array{Name: "As", Space: ptx.Shared, ElementBytes: halfBytes, Columns: columns},
		site:   access.Site{Width: chunkHalves * halfBytes, Matrix: true},
		advice: "Pad a tile that feeds Tensor Cores by a multiple of 8 halves.",
	}
	together, choices := swizzleOf(s)
	for lane := range size.M * size.K / chunkHalves {
		row, chunk := lane%size.M, lane/size.M
		if s.values[swizzle] == 1 {
			chunk ^= row / together % choices
		}
		l.offsets = append(l.offsets, (row*columns+chunk*chunkHalves)*halfBytes)
	}
	return l, nil
}

func fragmentCode(s settings) []canvas.Line {
	swizzled := ""
	switch together, choices := swizzleOf(s); {
	case s.values[swizzle] == 0:
	case together == 1:
		swizzled = fmt.Sprintf(" ^ lane %% %d", choices)
	default:
		swizzled = fmt.Sprintf(" ^ lane / %d %% %d", together, choices)
	}
	return []canvas.Line{source("half As[16][", strconv.Itoa(s.values[tile])+plus(s.values[padding]),
		"]; ldmatrix(As[lane % 16] + 8 * (lane / 16", swizzled, "));")}
}

func composeTensor(l *runner, at setup) scene {
	code, size := fragmentCode(at.settings), shapes[at.values[shape]]
	p, err := l.costRequest(at, fragmentLoad)
	if err != nil {
		return scene{code: code, illegal: err}
	}
	speeds, layout := l.speeds(kernelPair{"warp-tiled", "wmma"}), p.layout(fmt.Sprint(p.Array.Columns, " halves in a row"), p.Array.Columns)
	fragments := func(c canvas.Canvas) {
		for role, column := range c.Columns(3, 2) {
			element := []ptx.Type{ptx.F16, ptx.F16, ptx.F32}[role]
			panel.Fragment{Fragment: tensor.WMMA(tensor.Role(role), size, element), Lane: at.lane, PickLane: at.pickLane}.Draw(column)
		}
	}
	work := figure{strconv.Itoa(size.M * size.N * size.K), canvas.MatrixC, "multiply-adds in one mma", ""}
	return scene{
		code: code, figures: []figure{p.cost, work, p.bandwidth}, sentence: p.sentence, hasLanes: true,
		views: []view{
			{name: "Overview", draw: func(c canvas.Canvas) { drawTensor(c, p, fragments, speeds) }},
			{name: "Fragments", rows: fragmentRows, sentence: fragmentSentence(at.lane, size), draw: func(c canvas.Canvas) {
				top, bottom := c.SplitTop(fragmentRows, 1+max(c.H-fragmentRows-speedRows, 0)/4)
				fragments(top)
				if bottom.H >= speedRows {
					speeds.draw(bottom)
				}
			}},
			{name: "Banks", draw: func(c canvas.Canvas) { p.drawOverview(c, 12, p.DrawBanks, layout) }},
			{name: "Chart", draw: func(c canvas.Canvas) {
				top, bottom := c.SplitBottom(speedRows, min(c.H/16, 1))
				p.charts.draw(top)
				speeds.draw(bottom)
			}},
		},
		quiz: view{
			draw:     centred(p.Array.Columns, layout),
			sentence: question("The banks serve eight lanes' 16-byte rows together. How many wavefronts does A's fragment take?"),
		},
	}
}

const fragmentRows = 17

func fragmentSentence(lane int, size tensor.Shape) canvas.Line {
	who := canvas.Plain.Text("A lane")
	if lane != panel.NoLane {
		who = (canvas.Lane | canvas.Bold).Textf("Lane %d", lane)
	}
	return canvas.Line{
		canvas.Plain.Text("Each number is the lane that holds two neighbouring elements. "), who,
		canvas.Plain.Textf(" has %d of A's %d, so only the whole warp can multiply.", size.M*size.K/access.WarpSize, size.M*size.K),
	}
}

func drawTensor(c canvas.Canvas, p costedRequest, fragments func(canvas.Canvas), speeds speeds) {
	const fragmentsWidth, banksWidth = 3*32 + 4, 74
	switch {
	case c.W >= fragmentsWidth+columnGap+banksWidth && c.H > fragmentRows+6:
		left, right := c.SplitLeft(min(c.W-banksWidth-columnGap, 3*40), columnGap)
		top, bottom := left.SplitTop(fragmentRows, 1)
		fragments(top)
		p.charts.draw(bottom)
		top, bottom = right.SplitBottom(speedRows, 1)
		p.DrawBanks(top)
		speeds.draw(bottom)
	case c.H >= fragmentRows+6:
		top, bottom := c.SplitTop(fragmentRows, 1)
		fragments(top)
		p.DrawBanks(bottom)
	default:
		p.DrawBanks(c)
	}
}
