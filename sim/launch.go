package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"warpstep/sim/check"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/memory"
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

	watched []*array // the global arrays that it writes
	alone   bool     // one block runs at a time

	// Following unwritten bytes is slow. So once a block has been faulted for them, the
	// launch starts again, and those after it, from unfollowed on, read them as plain zeros.
	unfollowed, faultedAt int

	next, finished atomic.Int64
	stoppedAt      atomic.Int64 // the first block that a finding stopped

	mutex       sync.Mutex
	outputs     map[int][]byte // by block
	outputBytes int
}

var errBlocksMeet = errors.New("two blocks meet in memory")

// unwatchedError is a write to an array that was thought to be only read.
type unwatchedError struct{ array *array }

func (e *unwatchedError) Error() string { return "a write to " + e.array.Name + " was not foreseen" }

func (p *program) launch(ctx context.Context, request device.Launch) (*device.Result, error) {
	refused := &device.Result{Stopped: true, StaticSharedBytes: p.StaticSharedBytes, Findings: slices.Clone(p.unsupported)}
	if len(p.unsupported) == 0 {
		refused.Findings = p.refusals(request)
	}
	if len(refused.Findings) > 0 {
		return refused, nil
	}
	l := &launch{Launch: request, program: p, device: p.module.device}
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
	l.foreseeWrites()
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

func (l *launch) run(ctx context.Context) (*device.Result, error) {
	defer l.releaseClaims()
	for l.alone, l.unfollowed = l.blocks == 1, math.MaxInt; ; {
		blocks, err := l.attempt(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		watched := l.watched
		switch unwatched, unforeseen := errors.AsType[*unwatchedError](err); {
		case unforeseen:
			l.watched = append(l.watched, unwatched.array)
		case errors.Is(err, errBlocksMeet):
			l.alone = true
		case err != nil:
			return nil, err
		case int64(l.faultedAt) == l.stoppedAt.Load():
			l.unfollowed = l.faultedAt + 1
		default:
			return l.result(blocks), nil
		}
		for _, a := range watched {
			a.claims.Undo()
		}
		l.releaseClaims()
	}
}

func (l *launch) releaseClaims() {
	for _, a := range l.watched {
		if a.claims != nil {
			a.claims.Release()
			a.claims = nil
		}
	}
}

// attempt runs the blocks.
func (l *launch) attempt(ctx context.Context) (_ []*block, err error) {
	l.outputs, l.outputBytes, l.faultedAt = map[int][]byte{}, 0, -1
	l.next.Store(0)
	l.finished.Store(0)
	l.stoppedAt.Store(math.MaxInt64)
	for _, a := range l.watched {
		if a.claims, err = memory.NewClaims(a.store); err != nil {
			return nil, noRoom(a.Name, err)
		}
	}
	workers := min(runtime.GOMAXPROCS(0), l.blocks)
	if l.alone {
		workers = 1
	}
	group, ctx := errgroup.WithContext(ctx)
	blocks := make([]*block, workers)
	for i := range blocks {
		group.Go(func() (err error) {
			// Nobody else can catch a panic here, and it would leave a terminal raw.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("the simulator has a bug: %v\n%s", cause, debug.Stack())
				}
			}()
			blocks[i] = l.newBlock(ctx)
			return l.work(blocks[i])
		})
	}
	return blocks, group.Wait()
}

func (l *launch) work(b *block) error {
	for {
		turn := int(l.next.Add(1) - 1)
		if turn >= l.blocks {
			return nil
		}
		index := turn
		if l.Sample != nil {
			index = l.Sample[turn]
		}
		err := b.run(index)
		if err == nil && l.unfollowed == math.MaxInt && 2*turn+fewBlocks < l.blocks && b.races.UsedUnwritten() {
			l.fault(index)
			return nil
		}
		l.finish(b, errors.Is(err, errStopped))
		if errors.Is(err, errStopped) {
			return nil
		} else if err != nil {
			return err
		}
		if l.Progress != nil {
			l.Progress(int(l.finished.Add(1)), l.blocks)
		}
	}
}

// fewBlocks are not worth starting again for.
const fewBlocks = 16

// fault ends the attempt at a block that used unwritten bytes, unless an earlier one ends it.
func (l *launch) fault(index int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if int64(index) < l.stoppedAt.Load() {
		l.faultedAt = index
		l.stoppedAt.Store(int64(index))
	}
}

func (l *launch) finish(b *block, stopped bool) {
	if !stopped && len(b.output) == 0 {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if stopped {
		l.stoppedAt.Store(min(l.stoppedAt.Load(), int64(b.index)))
	}
	// Blocks end out of order, so those that make the limit are known only later.
	if l.outputBytes < 4*maxOutputBytes {
		l.outputs[b.index], l.outputBytes = b.output, l.outputBytes+len(b.output)
	}
}

func (l *launch) result(blocks []*block) *device.Result {
	last := int(l.stoppedAt.Load())
	result := &device.Result{Stopped: last != math.MaxInt64, StaticSharedBytes: l.program.StaticSharedBytes}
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
