package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"

	"warpstep/sim/device"
	"warpstep/sim/internal/memory"
	"warpstep/sim/ptx"
)

var errBlocksMeet = errors.New("two blocks meet in memory")

// unwatchedError is a write to an array that was thought to be only read, or one that
// makes bytes unwritten in an array that keeps no account of them.
type unwatchedError struct{ array *array }

func (e *unwatchedError) Error() string { return "a write to " + e.array.Name + " was not foreseen" }

func (l *launch) run(ctx context.Context) (*device.Result, error) {
	defer l.releaseClaims()
	defer l.stopFootprints()
	for l.alone, l.faulted = l.blocks == 1 || l.order != nil, map[ptx.Position]int{}; ; {
		blocks, err := l.attempt(ctx, l.work)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		switch unwatched, unforeseen := errors.AsType[*unwatchedError](err); {
		case unforeseen && unwatched.array.claims != nil:
			l.rollBack()
			unwatched.array.store.KeepAccount()
		case unforeseen:
			l.watched = append(l.watched, unwatched.array)
		case errors.Is(err, errBlocksMeet):
			l.alone = true
		case err != nil:
			return nil, err
		case int64(l.faultedAt) == l.stoppedAt.Load():
			for _, line := range l.faultedOn {
				l.faulted[line] = l.faultedAt
			}
		default:
			return l.conclude(ctx, blocks)
		}
		l.rollBack()
	}
}

// conclude gives the result of an attempt that has run to its end.
func (l *launch) conclude(ctx context.Context, blocks []*block) (result *device.Result, err error) {
	result = l.result(blocks)
	if checked := l.program.checked; len(result.Findings) == 0 && l.Trace == nil && l.order == nil && (checked.Waits || checked.Flags) {
		result.Findings, err = l.checkInterleaved(ctx, blocks)
	}
	return result, err
}

// rollBack puts memory back as it was before the attempt.
func (l *launch) rollBack() {
	for _, a := range l.watched {
		if a.claims != nil {
			a.claims.Toggle()
		}
	}
	l.releaseClaims()
}

func (l *launch) releaseClaims() {
	for _, a := range l.watched {
		if a.claims != nil {
			a.claims.Release()
			a.claims = nil
		}
	}
}

// attempt runs the blocks, by calling work on each core that it may use.
func (l *launch) attempt(ctx context.Context, work func(*block) error) (_ []*block, err error) {
	l.outputs, l.outputBytes, l.faultedAt = map[int][]byte{}, 0, -1
	l.next.Store(0)
	l.finished.Store(0)
	l.stoppedAt.Store(math.MaxInt64)
	if err := l.startFootprints(); err != nil {
		return nil, err
	}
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
			return work(blocks[i])
		})
	}
	return blocks, group.Wait()
}

func (l *launch) work(b *block) error {
	var order []int
	if l.order != nil {
		order = l.order(l.blocks)
	}
	for {
		turn := int(l.next.Add(1) - 1)
		if turn >= l.blocks {
			return nil
		}
		index := turn
		if order != nil {
			index = order[turn]
		}
		index = l.blockIndex(index)
		err := b.run(index)
		if err == nil && 2*turn+fewBlocks < l.blocks && l.fault(b) {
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

// blockIndex gives the place in the grid of the nth block that is to run.
func (l *launch) blockIndex(n int) int {
	if l.Sample != nil {
		return l.Sample[n]
	}
	return n
}

// fewBlocks are not worth starting again for.
const fewBlocks = 16

// fault reports whether a block used unwritten bytes from a line that none was faulted for.
// It then ends the attempt, unless an earlier block does.
func (l *launch) fault(b *block) bool {
	lines := slices.DeleteFunc(b.races.UsedUnwritten(), func(line ptx.Position) bool {
		_, known := l.faulted[line]
		return known
	})
	if len(lines) == 0 {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if int64(b.index) < l.stoppedAt.Load() {
		l.faultedAt, l.faultedOn = b.index, lines
		l.stoppedAt.Store(int64(b.index))
	}
	return true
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
