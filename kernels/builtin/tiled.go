package builtin

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain/cpp"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/occupancy"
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
		code := cpp.Tokenize(read(file)).Code()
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
