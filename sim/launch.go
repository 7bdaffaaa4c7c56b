package sim

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/internal/check"
	"warpstep/sim/ptx"
)

// launch is a launch under way.
//
// Its result is that of running the blocks one at a time, in order. They are
// first run on all cores, which comes to the same unless one touches what
// another writes. If that happens, memory is put back and they are run in order.
type launch struct {
	device.Launch
	program *program
	device  *Device
	args    *array
	blocks  int // that are to run

	tracked []*array // the global arrays that it writes
	serial  bool     // one block runs at a time
	order   Order    // nil for index order; otherwise alone is set

	// Following unwritten bytes is slow. So once a block has been faulted for those that a
	// line reads, the launch starts again, and in later blocks that line reads plain zeros.
	reportedLines map[ptx.Position]int // the block, by the line
	restartBlock  int                  // the block that ended this attempt so, or -1
	restartLines  []ptx.Position

	next, finished atomic.Int64
	stoppedAt      atomic.Int64 // the first block that a finding stopped

	mutex       sync.Mutex
	outputs     map[int][]byte // by block
	outputBytes int
	neededBytes map[string]int
}

func (p *program) launch(ctx context.Context, request device.Launch) (*device.Result, error) {
	refused := &device.Result{Stopped: true, StaticSharedBytes: p.StaticSharedBytes, Findings: slices.Clone(p.unsupported)}
	if len(p.unsupported) == 0 {
		refused.Findings = p.refusals(request)
	}
	if len(refused.Findings) > 0 {
		return refused, nil
	}
	l := &launch{Launch: request, program: p, device: p.module.device, order: p.module.device.order}
	if err := l.chooseBlocks(); err != nil {
		return nil, err
	}
	if err := l.passArguments(); err != nil {
		return nil, err
	}
	defer l.device.freeLast(l.args)
	if l.Budget == 0 {
		l.Budget = device.DefaultBudget
	}
	l.predictWrittenBuffers()
	return l.run(ctx)
}

func (p *program) refusals(request device.Launch) []finding.Finding {
	kernel := p.kernel
	refusal := p.module.device.Properties().Refuse(request, p.StaticSharedBytes, kernel.MaxThreads)
	required := device.Dim3{X: kernel.RequiredThreads[0], Y: kernel.RequiredThreads[1], Z: kernel.RequiredThreads[2]}
	switch {
	case refusal != nil:
	case required.X != 0 && required != request.Block:
		refusal = &finding.Finding{Message: fmt.Sprintf("The kernel demands a block of %v, not %v.", required, request.Block)}
	case kernel.stackBytes > maxStackBytes:
		refusal = &finding.Finding{Fix: "Keep large arrays in global memory.", Message: fmt.Sprintf(
			"Each thread has %s bytes of local arrays, against a limit of %s.", finding.Count(kernel.stackBytes), finding.Count(maxStackBytes))}
	default:
		return nil
	}
	if refusal.Kind = finding.Launch; len(kernel.Body) > 0 {
		refusal.Position = kernel.Body[0].Source
	}
	return []finding.Finding{*refusal}
}

func (l *launch) chooseBlocks() error {
	if l.Trace != nil {
		l.Sample = []int{l.Trace.Block}
	}
	if l.blocks = l.Grid.Count(); l.Sample == nil {
		return nil
	}
	if l.blocks = len(l.Sample); l.blocks == 0 || !slices.IsSorted(l.Sample) || l.Sample[0] < 0 || l.Sample[l.blocks-1] >= l.Grid.Count() {
		return fmt.Errorf("the blocks %v are not some of a grid of %v, in order", l.Sample, l.Grid)
	}
	return nil
}

// passArguments lays them out in constant memory, where a kernel may take their addresses.
func (l *launch) passArguments() (err error) {
	params := l.program.kernel.Params
	if !slices.EqualFunc(params, l.Args, func(param *ptx.Variable, arg []byte) bool { return param.Bytes == len(arg) }) {
		return fmt.Errorf("the %d arguments do not fit the %d parameters of %s", len(l.Args), len(params), l.Kernel)
	}
	if l.args, err = l.device.alloc(device.Buffer{Name: "the kernel's arguments", Bytes: l.program.paramBytes}, ptx.Const); err != nil {
		return err
	}
	for i, param := range params {
		copy(l.args.store.Data[l.program.params[param]:], l.Args[i])
	}
	l.args.store.Written = nil
	return nil
}

func (l *launch) result(blocks []*block) *device.Result {
	last := int(l.stoppedAt.Load())
	result := &device.Result{Stopped: last != math.MaxInt64, StaticSharedBytes: l.program.StaticSharedBytes, Footprints: l.footprints(), NeededBytes: l.neededBytes}
	reports := make([]*check.Report, len(blocks))
	for i, b := range blocks {
		reports[i] = b.report
	}
	result.Findings, result.Advice = check.Merge(reports, last)
	for _, index := range slices.Sorted(maps.Keys(l.outputs)) {
		if output := l.outputs[index]; index <= last {
			result.Output = append(result.Output, output[:min(len(output), maxOutputBytes-len(result.Output))]...)
		}
	}
	if l.Trace != nil {
		result.Trace = blocks[0].trace()
	} else if !result.Stopped {
		result.Profile = l.profile(blocks)
	}
	return result
}
