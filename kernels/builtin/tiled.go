package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain/cpp"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/occupancy"
	"warpstep/sim/ptx"
)

// Tile holds the arguments of a TILE line: a block's tile, and a warp's.
type Tile struct{ BM, BN, BK, WM, WN int }

func (t Tile) warps() int   { return t.BM / t.WM * (t.BN / t.WN) }
func (t Tile) threads() int { return t.warps() * access.WarpSize }
func (t Tile) name() string { return fmt.Sprintf("%dx%dx%d", t.BM, t.BN, t.BK) }

// tiled is the host's side of a kernel whose file ends in TILE lines.
type tiled struct {
	tiles   func() []Tile // those in its embedded PTX
	element problem.Element
	// warpsPerSM is as in __launch_bounds__, and so limits the registers.
	warpsPerSM  int
	sharedBytes func(Tile) (static, dynamic int)
	rates       rates

	// Other tiles are made of these, wherever the file's static_asserts hold.
	warpTiles []gemm.Size
	compiles  func(Tile) bool
}

var pipelined = tiled{
	tiles: tilesOf("pipelined.cu"), element: problem.Float, warpsPerSM: 16,
	sharedBytes: func(t Tile) (int, int) { return 2 * 4 * t.BK * (t.BM + 4 + t.BN), 0 },
	rates: rates{
		multiplyAdd: 0.39, read: 8.1, copyA: 15, copyB: 6, write: 27, unalignedB: 5.6, unalignedC: 40,
		stall: 0.91, reduce: 5800,
	},
	warpTiles: []gemm.Size{{M: 32, N: 64, K: 16}, {M: 32, N: 32, K: 16}, {M: 32, N: 32, K: 32}, {M: 16, N: 32, K: 32}},
	compiles: func(t Tile) bool {
		return t.BM%(t.threads()/8) == 0 && t.BN%(4*max(8, t.threads()/t.BK)) == 0
	},
}

var mma = tiled{
	tiles: tilesOf("mma.cu"), element: problem.Half, warpsPerSM: 8,
	sharedBytes: func(t Tile) (int, int) { return 0, mmaSharedBytes(t) },
	rates: rates{
		multiplyAdd: 0.06, read: 0.99, copyA: 0.55, copyB: 2.9, write: 20, unalignedA: 17, unalignedB: 17,
		stall: 0.3, step: 150, block: 180, reduce: 5400,
	},
	warpTiles: []gemm.Size{{M: 64, N: 64, K: 64}, {M: 64, N: 32, K: 64}, {M: 32, N: 32, K: 64}},
	compiles: func(t Tile) bool {
		return t.BN%64 == 0 && t.threads()%t.BN == 0 && t.BM%(t.threads()/8) == 0 && 4*t.BM*(t.BN+8) <= mmaSharedBytes(t)
	},
}

func mmaSharedBytes(t Tile) int { return 3 * 2 * t.BK * (t.BM + t.BN) }

// tilesOf reads a file's TILE lines when they are first needed.
func tilesOf(file string) func() []Tile {
	return sync.OnceValue(func() (tiles []Tile) {
		code := cpp.Tokenize(read(gemm.Problem, file)).Code()
		for i := range code {
			if code.At(i, "TILE", "(") {
				args := code[i+2 : code.Closing(i+1)].Split()
				number := func(i int) int { return must(strconv.Atoi(args[i].String())) }
				tiles = append(tiles, Tile{number(0), number(1), number(2), number(3), number(4)})
			}
		}
		return tiles
	})
}

// resident is how many blocks an SM holds at a time, or 0 if none can be launched.
func (k *tiled) resident(t Tile, size gemm.Size, p device.Properties) int {
	static, dynamic := k.sharedBytes(t)
	if static > p.SharedBytesPerBlock || static+dynamic > p.MaxSharedBytesPerBlock || arith.Ceil(size.M, t.BM) > p.MaxGrid.Y {
		return 0
	}
	return min(k.warpsPerSM/t.warps(), occupancy.Of(p, occupancy.Block{Threads: t.threads(), SharedBytes: static + dynamic}).Blocks)
}

// variants has each tile that is legal, whole and with the likeliest splits of K.
func (k *tiled) variants(size gemm.Size, p device.Properties) []target.Variant {
	return k.variantsOf(k.tiles(), size, p)
}

func (k *tiled) variantsOf(tiles []Tile, size gemm.Size, p device.Properties) []target.Variant {
	ranked := k.rank(tiles, size, p)
	if len(ranked) == 0 { // its launch will say which limit it breaks
		ranked = []tiling{{Tile: tiles[0], splits: 1}}
	}
	variants := make([]target.Variant, len(ranked))
	for i, t := range ranked {
		variants[i] = k.variant(t, size)
	}
	return variants
}

func (k *tiled) variant(t tiling, size gemm.Size) target.Variant {
	_, dynamic := k.sharedBytes(t.Tile)
	multiply := target.Launch{
		Kernel: Entry + "_" + t.name(), SharedBytes: dynamic, Block: line(t.threads()),
		Grid: device.Dim3{X: arith.Ceil(size.N, t.BN), Y: arith.Ceil(size.M, t.BM), Z: t.splits},
	}
	name := t.name()
	if !slices.Contains(k.tiles(), t.Tile) { // it may share its block's tile with another
		name += fmt.Sprint("w", t.warps())
	}
	result, reduce := splitK(size, t.splits)
	if t.splits > 1 {
		name += fmt.Sprint("/", t.splits)
		multiply.Args = []target.Arg{argM, argN, argK, argAlpha, argA, argB, argBeta, result}
	}
	return target.Variant{Name: name, Launches: append([]target.Launch{multiply}, reduce...)}
}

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
	const maxWaves = 8
	tiles, steps := arith.Ceil(size.M, t.BM)*arith.Ceil(size.N, t.BN), arith.Ceil(size.K, t.BK)
	if tiles > maxWaves*p.SMs {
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

// OtherTiles lists the tiles that are not embedded, but could be compiled and are
// legal for a problem and a device. The likely fastest comes first.
func (g Generation) OtherTiles(size problem.Size, p device.Properties) (tiles []Tile) {
	if g.tiled == nil {
		return nil
	}
	for _, t := range g.tiled.rank(g.tiled.otherTiles(), gemm.SizeOf(size), p) {
		if !slices.Contains(tiles, t.Tile) {
			tiles = append(tiles, t.Tile)
		}
	}
	return tiles
}

// otherTiles lays two to eight warps' tiles out in every rectangle.
func (k *tiled) otherTiles() (tiles []Tile) {
	for _, warp := range k.warpTiles {
		for warps := 2; warps <= 8; warps *= 2 {
			for down := 1; down <= warps; down *= 2 {
				t := Tile{BM: down * warp.M, BN: warps / down * warp.N, BK: warp.K, WM: warp.M, WN: warp.N}
				if k.compiles(t) && !slices.Contains(k.tiles(), t) {
					tiles = append(tiles, t)
				}
			}
		}
	}
	return tiles
}

// SourcesWith are the sources with one TILE line in the place of all their own.
func (g Generation) SourcesWith(t Tile) []target.Source {
	sources := g.Sources()
	template, _, _ := strings.Cut(sources[0].Text, "// launch:")
	sources[0].Text = template + fmt.Sprintf("TILE(%d, %d, %d, %d, %d)\n", t.BM, t.BN, t.BK, t.WM, t.WN)
	return sources
}

// Build is what a compiler made of SourcesWith a tile.
type Build struct {
	Tile      Tile           `json:"tile"`
	Compiler  string         `json:"compiler"`
	Registers map[string]int `json:"registers"`
	PTX       string         `json:"ptx"`
}

// TargetWith is the generation with only the variants of one of its OtherTiles.
func (g Generation) TargetWith(b Build) *target.Target {
	t := g.Target()
	t.Sources, t.PTX, t.Compiler, t.Registers = g.SourcesWith(b.Tile), ptx.NewCode(b.PTX), b.Compiler, b.Registers
	t.Variants = func(size problem.Size, p device.Properties) []target.Variant {
		return g.tiled.variantsOf([]Tile{b.Tile}, gemm.SizeOf(size), p)
	}
	t.Plan = t.Variants.Default()
	return t
}
