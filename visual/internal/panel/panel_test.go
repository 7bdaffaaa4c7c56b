package panel

import (
	"image"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/occupancy"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/screentest"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// load has lane i read from byte offset + i × stride of a matrix or a shared tile.
func load(space ptx.Space, width, stride, offset int) Request {
	array := &access.Array{Name: "A", Space: space, Base: 1 << 20, Bytes: 1 << 18, ElementBytes: 4, Columns: 256}
	if space == ptx.Shared {
		array = &access.Array{Name: "Bs", Space: space, Bytes: 1 << 14}
	}
	a := &access.Access{Site: &access.Site{Width: width}, Space: space, Mask: access.AllLanes}
	for lane := range a.Addr {
		a.Addr[lane] = array.Base + uint64(offset+lane*stride) //nolint:gosec // not negative
	}
	return Request{Access: a, Array: array, Lane: 5}
}

func TestExplain(t *testing.T) {
	atomic, uncached := load(ptx.Shared, 4, 0, 0), load(ptx.Global, 16, 0, 0)
	atomic.Site.Op, uncached.Site.BypassesL1 = access.Atomic, true
	copied := load(ptx.Shared, 4, 4, 0)
	uncached.Other, copied.Other = &access.Side{Mask: access.AllLanes, Addr: load(ptx.Shared, 16, 16, 0).Addr}, &access.Side{Mask: access.AllLanes}
	for want, request := range map[string]Request{
		"32 updates serialize in bank 0, so the request takes 32 wavefronts":                          atomic,
		"source does not line up with these banks, so the request takes 32":                           copied,
		"only pairs of lanes can share a sector, so the request moves 16 sectors":                     uncached,
		"neighbouring elements of A, so the request moves 4 sectors and every byte is used.":          load(ptx.Global, 4, 4, 0),
		"start inside a sector, so the request moves 5 sectors where 4 would do.":                     load(ptx.Global, 4, 4, 4),
		"down a column of A, so the request moves 32 sectors where 4 would do":                        load(ptx.Global, 4, 1024, 0),
		"the same 4 bytes of A, so the request moves 1 sector, broadcast to them all.":                load(ptx.Global, 4, 0, 0),
		"32 different words conflict in bank 2, so the request takes 32 wavefronts where 1 would do.": load(ptx.Shared, 4, 128, 8),
		"in one group, 8 different words conflict in bank 0, so 4 groups take 32":                     load(ptx.Shared, 16, 128, 0),
		"too wide for one wavefront, so the request takes 2 wavefronts.":                              load(ptx.Shared, 16, 0, 0),
		"no bank is asked for two different words, so the request takes 1 wavefront.":                 load(ptx.Shared, 4, 132, 0),
		"which is a broadcast and no conflict, so the request takes 1 wavefront.":                     load(ptx.Shared, 4, 0, 0),
		"no conflict, but the banks serve 128 bytes per wavefront, so the request takes 4 wavefronts": load(ptx.Shared, 16, 16, 0),
	} {
		if got := request.Explain().String(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func anyRequest(t *rapid.T) Request {
	width := rapid.SampledFrom([]int{1, 2, 4, 8, 16}).Draw(t, "width")
	r := load(rapid.SampledFrom([]ptx.Space{ptx.Global, ptx.Shared}).Draw(t, "space"), width, 0, 0)
	r.Mask = access.Mask(rapid.OneOf(rapid.Uint32(), rapid.Just(uint32(access.AllLanes))).Draw(t, "mask"))
	r.Site.Op = rapid.SampledFrom([]access.Op{access.Load, access.Store, access.Atomic}).Draw(t, "op")
	r.Site.Aggregated = rapid.Bool().Draw(t, "combines")
	elements := rapid.SampledFrom([]uint64{3, 999}).Draw(t, "elements")
	for lane := range r.Addr {
		r.Addr[lane] += uint64(width) * rapid.Uint64Range(0, elements).Draw(t, "element")
	}
	return r
}

func TestPicturesAgreeWithTheCost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRequest(t)
		drawn := len(r.sectors())
		if r.Space == ptx.Shared {
			drawn = len(r.wavefronts())
		}
		if drawn != r.Cost().Actual {
			t.Fatalf("drew %d %ss for a cost of %d", drawn, Unit(r.Space), r.Cost().Actual)
		}
	})
}

var (
	tiles = Matrix{Title: "C", Colour: canvas.MatrixC, Rows: 4096, Columns: 4096, Focus: image.Rect(128, 0, 256, 128), Layers: []Layer{
		{BlockTile, []image.Rectangle{image.Rect(128, 0, 256, 128)}},
		{WarpTile, []image.Rectangle{image.Rect(192, 64, 256, 128)}},
		{ThreadTile, []image.Rectangle{image.Rect(200, 80, 208, 96)}},
	}}
	fragment = Fragment{Fragment: tensor.WMMA(tensor.A, tensor.Shape{M: 16, N: 16, K: 16}, ptx.F16), Lane: 5}
	resident = occupancy.Of(card.H100().Properties, occupancy.Block{Threads: 256, Registers: 72, SharedBytes: 16 << 10})
	roofline = Roofline{Roofs: RoofsOf(card.H100().Properties), Timing: "made up", Points: []Point{
		{Name: "slow", Intensity: 0.06}, {Name: "fast", Intensity: 30, TFLOPS: 40, Current: true},
	}}
)

func TestNoPanelClipsAtAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRequest(t)
		trace := &access.Trace{Warps: []access.WarpTrace{{Accesses: []access.Access{*r.Access}}, {}}}
		for i, draw := range []func(canvas.Canvas){
			r.DrawLanes, r.DrawSectors, r.DrawBanks, tiles.Draw, fragment.Draw, roofline.Draw,
			func(c canvas.Canvas) { DrawOccupancy(c, resident) }, Warps{Trace: trace, Columns: Align(trace.Warps)}.Draw,
			Timeline{&prediction.Timeline{CyclesPerColumn: 999, Schedulers: 4, Warps: slices.Repeat([][]prediction.State{make([]prediction.State, 99)}, 6)}, &image.Point{X: 9, Y: 9}}.Draw,
			Roofline{Roofs: roofline.Roofs, Points: roofline.Points, Timing: "made up", Prediction: "predicted: H100 (not validated), 4095×4097×4093"}.Draw,
			Source{Name: "k.cu", Lines: widget.Highlight("int x;\n  x = y[0]; // 行列\n"), Current: 2}.Draw,
		} {
			var frame canvas.Buffer
			if draw(frame.Reset(rapid.IntRange(10, 220).Draw(t, "w"), rapid.IntRange(1, 20).Draw(t, "h"))); frame.Clipped != nil {
				t.Fatalf("panel %d clipped %q:\n%s", i, frame.Clipped, &frame)
			}
		}
	})
}

func TestAlignLinesUpBarriers(t *testing.T) {
	work, wait := access.Access{Site: &access.Site{}}, access.Access{Site: &access.Site{Op: access.Barrier}}
	got := Align([]access.WarpTrace{
		{Barriers: 7, Accesses: []access.Access{work, work, work, wait, work, wait}},
		{Barriers: 7, Accesses: []access.Access{work, wait, work, work, wait}},
		{Barriers: 8, Accesses: []access.Access{wait, work}},
	})
	if want := [][]int{{0, 1, 2, 3, 4, 6}, {0, 3, 4, 5, 6}, {6, 7}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// gallery is a screen of panels, in a grid.
type gallery [][]func(canvas.Canvas)

func (gallery) Init() tea.Cmd     { return nil }
func (gallery) Keys() []shell.Key { return nil }

func (g gallery) Draw(c canvas.Canvas) {
	for y, row := range g {
		for x, cell := range c.Sub(1, y*c.H/len(g), c.W-2, c.H/len(g)).Columns(len(row), 2) {
			row[x](cell)
		}
	}
}

func TestGallery(t *testing.T) {
	shifted, column, pairs := load(ptx.Global, 4, 4, 4), load(ptx.Global, 4, 1024, 0), load(ptx.Shared, 4, 8, 0)
	shifted.Mask >>= 2
	for name, panels := range map[string]gallery{
		"global": {{shifted.DrawLanes}, {shifted.DrawSectors}, {column.DrawSectors}, {load(ptx.Global, 16, 16, 0).DrawSectors}},
		"shared": {{pairs.DrawLanes}, {pairs.DrawBanks}, {load(ptx.Shared, 8, 256, 0).DrawBanks}, {load(ptx.Shared, 16, 0, 32).DrawBanks}},
		"others": {{tiles.Draw, fragment.Draw}, {func(c canvas.Canvas) { DrawOccupancy(c, resident) }, roofline.Draw}},
	} {
		t.Run(name, func(t *testing.T) { screentest.New(t, panels).Golden() })
	}
}
