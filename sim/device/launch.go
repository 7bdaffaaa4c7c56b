package device

import (
	"fmt"
	"maps"
	"slices"

	"warpstep/sim/arith"
	"warpstep/sim/finding"
)

// Dim3 is the shape of a grid or block, or a place within one.
type Dim3 struct {
	X int `json:"x"`
	Y int `json:"y"`
	Z int `json:"z"`
}

// Count is the number of places in the shape.
func (d Dim3) Count() int { return d.X * d.Y * d.Z }

// At is the place with the given index, counted with x fastest.
func (d Dim3) At(index int) Dim3 {
	return Dim3{index % d.X, index / d.X % d.Y, index / d.X / d.Y}
}

// Index is the inverse of At.
func (d Dim3) Index(at Dim3) int { return (at.Z*d.Y+at.Y)*d.X + at.X }

// Name spells the place with the given index in as many coordinates as the
// shape needs: "5", "(5,0)" or "(5,0,1)".
func (d Dim3) Name(index int) string {
	at := d.At(index)
	switch {
	case d.Z > 1:
		return fmt.Sprintf("(%d,%d,%d)", at.X, at.Y, at.Z)
	case d.Y > 1:
		return fmt.Sprintf("(%d,%d)", at.X, at.Y)
	}
	return fmt.Sprint(at.X)
}

// String spells a shape: "32×32".
func (d Dim3) String() string {
	switch {
	case d.Z != 1:
		return fmt.Sprintf("%d×%d×%d", d.X, d.Y, d.Z)
	case d.Y != 1:
		return fmt.Sprintf("%d×%d", d.X, d.Y)
	}
	return fmt.Sprint(d.X)
}

// Refuse says why the device would not start the launch, or returns nil.
// maxThreads is the kernel's own limit for a block, or 0 if it has none.
func (p Properties) Refuse(launch Launch, staticSharedBytes, maxThreads int) *finding.Finding {
	refusal := func(fix, format string, args ...any) *finding.Finding {
		return &finding.Finding{Kind: finding.Launch, Message: fmt.Sprintf(format, args...), Fix: fix}
	}
	grid, block := launch.Grid, launch.Block
	switch shared := staticSharedBytes + launch.SharedBytes; {
	case min(grid.X, grid.Y, grid.Z) < 1:
		return refusal("Round the division up: (N + tile - 1) / tile.", "A grid of %v has no blocks.", grid)
	case min(block.X, block.Y, block.Z) < 1:
		return refusal("Give each side of the block at least 1.", "A block of %v has no threads.", block)
	case max(block.X, block.Y, block.Z) < 1<<20 && block.Count() > p.MaxThreadsPerBlock:
		return refusal("Use a smaller block, such as 32×32 or 16×16, and more of them.",
			"A block of %v has %s threads, against a limit of %s.", block, finding.Count(block.Count()), finding.Count(p.MaxThreadsPerBlock))
	case !block.within(p.MaxBlock):
		return refusal("Put the long side of the block in x.", "A block of %v is outside the limit of %v.", block, p.MaxBlock)
	case maxThreads > 0 && block.Count() > maxThreads:
		return refusal("Use a smaller block, or raise __launch_bounds__ if the registers allow.",
			"A block of %v has %s threads, but this kernel allows %s.", block, finding.Count(block.Count()), finding.Count(maxThreads))
	case !grid.within(p.MaxGrid):
		return refusal("Put the long side of the grid in x.", "A grid of %v is outside the limit of %v.", grid, p.MaxGrid)
	case staticSharedBytes > p.SharedBytesPerBlock:
		return refusal("Use smaller tiles, or dynamic shared memory.", "The __shared__ arrays take %s bytes, against a limit of %s.",
			finding.Count(staticSharedBytes), finding.Count(p.SharedBytesPerBlock))
	case launch.SharedBytes < 0 || shared < 0 || shared > p.MaxSharedBytesPerBlock:
		return refusal("Use smaller tiles.", "A block asks for %s bytes of shared memory, against a limit of %s.",
			finding.Count(shared), finding.Count(p.MaxSharedBytesPerBlock))
	}
	return nil
}

func (d Dim3) within(limit Dim3) bool { return d.X <= limit.X && d.Y <= limit.Y && d.Z <= limit.Z }

// SampleBlocks chooses n of a grid's blocks, or all if it has no more, in rising
// order. It takes first those where kernels go wrong: the last, the first, the
// other corners and the middles of the far edges. The rest are spread evenly.
// The sample for a smaller n is always part of that for a larger one.
func SampleBlocks(grid Dim3, n int) []int {
	total := grid.Count()
	n = min(n, total)
	chosen := map[int]bool{}
	choose := func(block int) {
		if len(chosen) < n {
			chosen[block] = true
		}
	}
	x, y, z := grid.X-1, grid.Y-1, grid.Z-1
	for _, at := range []Dim3{{x, y, z}, {0, 0, 0}, {x, 0, 0}, {0, y, 0}, {x / 2, y / 2, z / 2}, {x, y / 2, 0}, {x / 2, y, 0}} {
		choose(grid.Index(at))
	}
	// Steps of the golden ratio never bunch up, and one that is coprime with the
	// total visits every block.
	step := max(1, int(float64(total)*0.6180339887))
	for arith.GCD(step, total) > 1 {
		step--
	}
	for block := 0; len(chosen) < n; block = (block + step) % total {
		choose(block)
	}
	return slices.Sorted(maps.Keys(chosen))
}
