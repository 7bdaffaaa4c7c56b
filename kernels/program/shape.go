package program

import (
	"context"
	"encoding/binary"
	"image"
	"math"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/sim/advice"
	"warpstep/sim/device"
)

// guessShapes finds the length of each matrix's rows, which no allocation states.
// Among the kernel's whole numbers and the side of a square, it is the one that
// makes the elements of the first block the fullest rectangle; and of several such,
// the one that puts each warp's first elements closest together.
func (p *Snapshot) guessShapes(ctx context.Context) {
	if of := p.Target.Problem; of != nil && !slices.ContainsFunc(of.Arrays, func(a problem.Array) bool { return len(a.Shape(of.Default)) > 1 }) {
		return // a problem without matrices has none among its temporaries either
	}
	result, err := launch.Replay(ctx, p.launch.Launch, device.Window{Steps: advice.TraceSteps}, p.simulate)
	if err != nil {
		return
	}
	for _, array := range result.Arrays {
		a := p.memory.named[array.Name]
		if a == nil || a.given || array.ElementBytes == 0 {
			continue
		}
		all, first := elementsTouched(result.Trace, array)
		elements, best := array.Bytes/array.ElementBytes, []int{math.MaxInt}
		for _, columns := range append(p.launch.wholeNumbers(), int(math.Sqrt(float64(elements)))) {
			if columns < 2 || columns >= elements || elements%columns != 0 {
				continue
			}
			if areas := []int{coveringArea(all, columns), boundingArea(first, columns)}; slices.Compare(areas, best) < 0 {
				a.columns, best = columns, areas
			}
		}
	}
}

func (l launching) wholeNumbers() (numbers []int) {
	for _, arg := range l.args {
		if word := l.Args[arg.Param][arg.OffsetBytes:]; arg.Role != problem.Other && arg.Element.Integer() && len(word) >= 4 {
			numbers = append(numbers, int(int32(binary.LittleEndian.Uint32(word))))
		}
	}
	return numbers
}

// elementsTouched gives those of all accesses, and those of each warp's first.
func elementsTouched(trace *access.Trace, array access.Array) (all, first []int) {
	for _, warp := range trace.Warps {
		start := len(all)
		for _, a := range warp.Accesses {
			isFirst := len(all) == start
			for lane := range a.Mask.Lanes() {
				if array.Holds(a.Space, a.Addr[lane]) {
					all = append(all, int(a.Addr[lane]-array.Base)/array.ElementBytes)
				}
			}
			if isFirst {
				first = append(first, all[start:]...)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all), first
}

func boundingArea(touched []int, rowLength int) int {
	var box image.Rectangle
	for _, element := range touched {
		box = box.Union(image.Rect(0, 0, 1, 1).Add(image.Pt(element%rowLength, element/rowLength)))
	}
	return box.Dx() * box.Dy()
}

// coveringArea is the number of rows that are touched, times that of columns.
func coveringArea(touched []int, rowLength int) int {
	rows, columns := map[int]bool{}, map[int]bool{}
	for _, element := range touched {
		rows[element/rowLength], columns[element%rowLength] = true, true
	}
	return len(rows) * len(columns)
}
