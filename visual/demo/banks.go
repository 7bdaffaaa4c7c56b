package demo

import (
	"fmt"
	"slices"
	"strconv"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
)

// banks plays with one load from a tile in shared memory. The index counts the
// tile's elements, and padding and swizzling change only where they are kept.
var banks = topic{
	name: "banks", title: "Banks", indexed: true, compose: composeBanks,
	knobs: []knob{strideKnob(tileColumns), offsetKnob, widthKnob, {setting: padding, name: "padding", key: "p", stops: between(0, 8)}, swizzleKnob},
}

const tileColumns = 32

func sharedLoad(s settings) (load, error) {
	indices, err := s.indices()
	size, columns := s.values[width], tileColumns+s.values[padding]
	l := load{array: access.Array{Name: "tile", Space: ptx.Shared, ElementBytes: size, Columns: columns}, site: access.Site{Width: size}}
	for _, index := range indices {
		index += s.values[offset]
		row, column := index/tileColumns, index%tileColumns
		if s.values[swizzle] == 1 && index >= 0 {
			column ^= row % tileColumns
		}
		l.offsets = append(l.offsets, (row*columns+column)*size)
	}
	return l, err
}

// plus spells an addition in code, unless it adds nothing.
func plus(value int) string {
	if value == 0 {
		return ""
	}
	return " + " + strconv.Itoa(value)
}

func sharedCode(s settings) []canvas.Line {
	index, column := s.indexText(), source("i % 32")
	if s.index != "" && s.values[offset] != 0 {
		index = "(" + index + ")"
	}
	if s.values[swizzle] == 1 {
		column = source("i % 32", " ^ i / 32 % 32")
	}
	return []canvas.Line{
		source("extern __shared__ ", typeNames[s.values[width]], " tile[][32", plus(s.values[padding]), "];"),
		slices.Concat(source("int i = ", index+plus(s.values[offset]), ";  x = tile[i / 32]["), column, source("];")),
	}
}

func composeBanks(l *runner, at setup) scene {
	code := sharedCode(at.settings)
	p, err := l.costRequest(at, sharedLoad)
	if err != nil {
		return scene{code: code, illegal: err}
	}
	layout := p.layout(fmt.Sprint(p.Array.Columns, " columns"), p.Array.Columns)
	return scene{
		code: code, figures: []figure{p.cost, p.bankUse(), p.bandwidth}, sentence: p.sentence, hasLanes: true,
		views: []view{
			{name: "Overview", draw: func(c canvas.Canvas) { p.drawOverview(c, 12, p.DrawBanks, layout) }},
			{name: "Tile", draw: centred(p.Array.Columns, layout), rows: 2 + tileColumns/2, fullRows: 2 + tileColumns},
			{name: "Chart", draw: p.charts.draw},
		},
		quiz: view{draw: centred(p.Array.Columns, layout), fullRows: 2 + tileColumns, sentence: question("How many wavefronts do the 32 banks need to serve the warp?")},
	}
}

// bankUse counts the banks that the request reaches.
func (p costedRequest) bankUse() figure {
	var reached access.Mask
	for lane := range p.Mask.Lanes() {
		for at := 0; at < p.Site.Width; at += access.BankBytes {
			reached |= 1 << ((p.Addr[lane] + uint64(at)) / access.BankBytes % access.Banks)
		}
	}
	return figure{strconv.Itoa(reached.Count()), p.cost.style, "of 32 banks used", ""}
}
