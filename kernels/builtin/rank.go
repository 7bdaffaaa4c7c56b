package builtin

import (
	"cmp"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
)

// tiling is a tile and the blocks that share its K.
type tiling struct {
	Tile
	splits int
	cycles float64
}

// rates are cycles, fitted to times on an H100. They only rank tilings, and no
// time that is shown comes from them.
type rates struct {
	// What a lane's work on one element costs.
	multiplyAdd, read, copyA, copyB, write float64
	// What a copy or a write costs on top, where rows are no multiple of 16 bytes long.
	unalignedA, unalignedB, unalignedC float64
	// Waits that other warps do not fill: a share of each step along K, and so
	// many cycles for each step, each block and the launch of reduce.
	stall, step, block, reduce float64
}

// rank lists legal tilings, the likely fastest first.
func (k *tiled) rank(tiles []Tile, size gemm.Size, p device.Properties) (ranked []tiling) {
	const splitsKept = 2
	sooner := func(a, b tiling) int { return cmp.Compare(a.cycles, b.cycles) }
	for _, tile := range tiles {
		if k.resident(tile, size, p) == 0 {
			continue
		}
		var all []tiling
		for _, splits := range splitsFor(tile, size, p) {
			all = append(all, tiling{tile, splits, k.cycles(tile, splits, size, p)})
		}
		slices.SortStableFunc(all[1:], sooner)
		ranked = append(ranked, all[:min(len(all), 1+splitsKept)]...)
	}
	slices.SortStableFunc(ranked, sooner)
	return ranked
}

// splitsFor starts with 1. The others even out a few waves of blocks, or give
// each SM a whole number of them.
func splitsFor(t Tile, size gemm.Size, p device.Properties) []int {
	const mostWaves = 8
	tiles, steps := arith.Ceil(size.M, t.BM)*arith.Ceil(size.N, t.BN), arith.Ceil(size.K, t.BK)
	if tiles > mostWaves*p.SMs {
		return []int{1}
	}
	splits := []int{1, 2, 3, 4}
	for _, blocksPerSM := range []int{1, 2, 3, 4, 6, 8} {
		splits = append(splits, max(1, blocksPerSM*p.SMs/tiles))
	}
	for i, n := range splits {
		splits[i] = arith.Ceil(steps, arith.Ceil(steps, n)) // so that none is left without a step
	}
	slices.Sort(splits)
	return slices.Compact(splits)
}

// cycles estimates the time of the busiest SM, whose blocks run in rounds.
func (k *tiled) cycles(t Tile, splits int, size gemm.Size, p device.Properties) float64 {
	const schedulers, floatBytes = 4, 4
	const partsTraffic = 1.5 // they are written and read, but partly in the L2 cache
	r, chunk := k.rates, 16/k.element.Bytes()
	if size.K%chunk != 0 {
		r.copyA += r.unalignedA
	}
	if size.N%chunk != 0 {
		r.copyB += r.unalignedB
		r.write += r.unalignedC
	}
	perLane := func(elements int) float64 { return float64(elements) / access.WarpSize }
	multiplying := r.multiplyAdd * perLane(t.WM*t.WN*t.BK)
	moving := r.read*perLane((t.WM+t.WN)*t.BK) + r.copyA*perLane(t.BM*t.BK/t.warps()) + r.copyB*perLane(t.BK*t.BN/t.warps())
	steps := float64(arith.Ceil(arith.Ceil(size.K, t.BK), splits))
	round := func(blocks int) float64 {
		// A warp keeps to one scheduler, but all four share the way to memory.
		warps := blocks * t.warps()
		busy := steps*multiplying*float64(arith.Ceil(warps, schedulers)) + (steps*moving+r.write*perLane(t.WM*t.WN))*float64(warps)/schedulers
		return busy + float64(min(blocks, 1))*(steps*(r.step+r.stall*(multiplying+moving))+r.block)
	}
	blocks, resident := arith.Ceil(arith.Ceil(size.M, t.BM)*arith.Ceil(size.N, t.BN)*splits, p.SMs), k.resident(t, size, p)
	cycles := float64(blocks/resident)*round(resident) + round(blocks%resident)

	// Memory moves data on both edges of its clock.
	cyclesPerByte := float64(p.ClockKHz) / float64(2*p.MemoryClockKHz*p.MemoryBusBits/8)
	inputBytes, resultBytes := (size.M+size.N)*size.K*k.element.Bytes(), size.M*size.N*floatBytes
	cycles = max(cycles, cyclesPerByte*float64(inputBytes+2*resultBytes))
	if splits > 1 {
		cycles += r.reduce + partsTraffic*cyclesPerByte*float64((splits+1)*resultBytes)
	}
	return cycles
}
