package demo

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// lockstep follows the first warp of two kernels through the same product. A step
// is one turn of the loop over k, and the last is the update of C.
var lockstep = topic{
	name: "lockstep", title: "Lockstep", plays: true, compose: composeLockstep,
	knobs: []knob{stepKnob()},
}

const (
	walkSide  = access.WarpSize
	walkSteps = walkSide + 1
)

func stepKnob() knob {
	k := knob{setting: step, name: "k", key: "k", stops: between(0, walkSide)}
	for turn := range walkSide {
		k.labels = append(k.labels, strconv.Itoa(turn))
	}
	k.labels = append(k.labels, "end")
	return k
}

var walkers = rivals{"naive", "coalesced"}

// walk is the trace of one kernel's first warp.
type walk struct {
	*target.Target
	mapping []string // the lines that give a thread its element
	origin  string
	steps   [walkSteps][2]panel.Request
}

func recordWalk(ctx context.Context, m Machine, name string) (*walk, error) {
	t := lookUp(name)
	trace, err := m.Trace(ctx, t, gemm.Cube(walkSide), device.Window{Steps: 2 * walkSteps})
	if err != nil {
		return nil, err
	}
	w := &walk{Target: t, origin: originWord(trace.Origin)}
	for line := range strings.Lines(t.Sources[0].Text) {
		if strings.Contains(line, "threadIdx") {
			w.mapping = append(w.mapping, strings.TrimSpace(line))
		}
	}
	// The compiler orders a turn's loads as it likes, so they are paired by array.
	requests, accesses := map[string][]panel.Request{}, trace.Warps[0].Accesses
	for i := range accesses {
		r := panel.Request{Access: &accesses[i], Array: panel.ArrayOf(trace.Trace, &accesses[i])}
		requests[r.Name()] = append(requests[r.Name()], r)
	}
	a, b, c := requests["A"], requests["B"], requests["C"]
	if len(a) != walkSide || len(b) != walkSide || len(c) != 2 {
		return nil, fmt.Errorf("%s does not load A and B once for each k", name)
	}
	for k := range walkSide {
		w.steps[k] = [2]panel.Request{a[k], b[k]}
	}
	w.steps[walkSide] = [2]panel.Request(c)
	return w, nil
}

// sectors is the running total after so many steps.
func (w *walk) sectors(steps int) (total int) {
	for _, requests := range w.steps[:steps] {
		total += requests[0].Cost().Actual + requests[1].Cost().Actual
	}
	return total
}

func composeLockstep(l *lab, at setup) scene {
	first, second := l.walks.get(walkers[0]), l.walks.get(walkers[1])
	if !first.ready || !second.ready {
		wait := widget.Progress{Stage: "Recording a warp of each kernel"}.Draw
		if err := errors.Join(first.err, second.err); err != nil {
			wait = func(c canvas.Canvas) { widget.Notice(c, failure("Recording", err)...) }
		}
		return scene{views: []view{{draw: wait}}, puzzle: view{draw: wait}}
	}
	steps := at.values[step] + 1
	pair := duet{[2]*walk{first.value, second.value}, steps, at, l.speeds(walkers)}
	line := first.value.Line(first.value.steps[steps-1][1].Site.Source)
	return scene{
		aside: source(strings.TrimSpace(line)),
		views: []view{{draw: func(c canvas.Canvas) { pair.draw(c, false) }}}, sentence: pair.sentence(), hasLanes: true,
		puzzle: view{
			draw:     func(c canvas.Canvas) { pair.draw(c, true) },
			sentence: question("Both do the same arithmetic. Which moves fewer 32-byte sectors, and how many?"),
		},
	}
}
