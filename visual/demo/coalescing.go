package demo

import (
	"fmt"
	"slices"
	"strconv"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
)

// coalescing plays with one load from global memory. Its offset moves a pointer
// to float, as a real kernel's does, so a wider load from there can be misaligned.
var coalescing = topic{
	name: "coalescing", title: "Coalescing", indexed: true, compose: composeCoalescing,
	knobs: []knob{strideKnob(1), offsetKnob, widthKnob},
}

const (
	floatBytes = 4
	lineFloats = access.LineBytes / floatBytes
)

func globalLoad(s settings) (load, error) {
	indices, err := s.indices()
	size := s.values[width]
	l := load{
		array:  access.Array{Name: "A", Space: ptx.Global, ElementBytes: floatBytes},
		site:   access.Site{Width: size},
		advice: fmt.Sprintf("For a %s, make the offset a multiple of %d floats.", typeNames[size], size/floatBytes),
	}
	for _, index := range indices {
		l.offsets = append(l.offsets, s.values[offset]*floatBytes+index*size)
	}
	return l, err
}

func globalCode(s settings) canvas.Line {
	element, pointer := typeNames[s.values[width]], source("A")
	if s.values[offset] != 0 {
		pointer = source("(A + ", strconv.Itoa(s.values[offset]), ")")
	}
	if s.values[width] != floatBytes {
		pointer = slices.Concat(source("(("+element+" *)"), pointer, source(")"))
	}
	return slices.Concat(source("", element, " x = "), pointer, source("[", s.indexText(), "];"))
}

func composeCoalescing(l *runner, at setup) scene {
	code := []canvas.Line{globalCode(at.settings)}
	p, err := l.costRequest(at, globalLoad)
	if err != nil {
		return scene{code: code, illegal: err}
	}
	used := figure{fmt.Sprint(100*p.DistinctAddresses()*p.Site.Width/(p.Cost().Actual*access.SectorBytes), "%"), p.cost.style, "of their bytes used", ""}
	layout := p.layout("a 128-byte line in each row", lineFloats)
	sectors := func(c canvas.Canvas) {
		top, bottom := c.SplitTop(3, min(c.H/13, 1))
		p.DrawLanes(top)
		p.DrawSectors(bottom)
	}
	return scene{
		code: code, figures: []figure{p.cost, used, p.bandwidth}, sentence: p.sentence, hasLanes: true,
		views: []view{
			{name: "Overview", draw: func(c canvas.Canvas) { p.drawOverview(c, 13, sectors, layout) }},
			{name: "Memory", draw: centred(lineFloats, layout)},
			{name: "Chart", draw: p.charts.draw},
		},
		quiz: view{draw: centred(lineFloats, layout), sentence: question("How many 32-byte sectors does the warp fetch?")},
	}
}
