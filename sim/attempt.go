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

var errInterBlockConflict = errors.New("two blocks meet in memory")

// untrackedWriteError is a write to an array that was thought to be only read, or one that
// makes bytes unwritten in an array that keeps no account of them.
type untrackedWriteError struct{ array *array }

func (e *untrackedWriteError) Error() string {
	return "a write to " + e.array.Name + " was not foreseen"
}

func (l *launch) run(ctx context.Context) (*device.Result, error) {
	defer l.releaseTrackers()
	defer l.stopFootprints()
	for l.serial, l.reportedLines = l.blocks == 1 || l.order != nil, map[ptx.Position]int{}; ; {
		blocks, err := l.attempt(ctx, l.runBlocks)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		switch untracked, isUntracked := errors.AsType[*untrackedWriteError](err); {
		case isUntracked && untracked.array.tracker != nil:
			l.rollBack()
			untracked.array.store.TrackWritten()
		case isUntracked:
			l.tracked = append(l.tracked, untracked.array)
		case errors.Is(err, errInterBlockConflict):
			l.serial = true
		case err != nil:
			return nil, err
		case int64(l.restartBlock) == l.stoppedAt.Load():
			for _, line := range l.restartLines {
				l.reportedLines[line] = l.restartBlock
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
	if info := l.program.raceInfo; len(result.Findings) == 0 && l.Trace == nil && l.order == nil && (info.BranchesOnFlag || info.HasReleaseAcquire) {
		result.Findings, err = l.checkInterleaved(ctx, blocks)
	}
	return result, err
}

// rollBack puts memory back as it was before the attempt.
func (l *launch) rollBack() {
	for _, a := range l.tracked {
		if a.tracker != nil {
			a.tracker.SwapWithUndoLog()
		}
	}
	l.releaseTrackers()
}

func (l *launch) releaseTrackers() {
	for _, a := range l.tracked {
		if a.tracker != nil {
			a.tracker.Release()
			a.tracker = nil
		}
	}
}

// attempt runs the blocks, by calling work on each core that it may use.
func (l *launch) attempt(ctx context.Context, work func(*block) error) (_ []*block, err error) {
	l.outputs, l.outputBytes, l.restartBlock = map[int][]byte{}, 0, -1
	l.next.Store(0)
	l.finished.Store(0)
	l.stoppedAt.Store(math.MaxInt64)
	if err := l.startFootprints(); err != nil {
		return nil, err
	}
	for _, a := range l.tracked {
		if a.tracker, err = memory.NewConflictTracker(a.store); err != nil {
			return nil, outOfHostMemory(a.Name, err)
		}
	}
	workers := min(runtime.GOMAXPROCS(0), l.blocks)
	if l.serial {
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

func (l *launch) runBlocks(b *block) error {
	var order []int
	if l.order != nil {
		order = l.order(l.blocks)
	}
	for {
		position := int(l.next.Add(1) - 1)
		if position >= l.blocks {
			return nil
		}
		index := position
		if order != nil {
			index = order[position]
		}
		index = l.blockIndex(index)
		err := b.run(index)
		if err == nil && 2*position+minBlocksToRestart < l.blocks && l.requestRestart(b) {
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

// minBlocksToRestart are not worth starting again for.
const minBlocksToRestart = 16

// requestRestart reports whether a block used unwritten bytes from a line that none was faulted for.
// It then ends the attempt, unless an earlier block does.
func (l *launch) requestRestart(b *block) bool {
	lines := slices.DeleteFunc(b.races.UninitializedLines(), func(line ptx.Position) bool {
		_, known := l.reportedLines[line]
		return known
	})
	if len(lines) == 0 {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if int64(b.index) < l.stoppedAt.Load() {
		l.restartBlock, l.restartLines = b.index, lines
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
