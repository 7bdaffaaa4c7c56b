package demo_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/gpu/pattern"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/visual/demo"
	"warpstep/visual/internal/screentest"
)

// recorded stands in for the embedded benchmark, so that the views outlive a new one.
var recorded = &run.Benchmark{Device: "Test card", Date: "2000-01-01", Results: []run.Result{
	{Speed: launch.Speed{Kernel: "naive", Size: gemm.Cube(4096).Generic(), TFLOPS: 0.5}},
	{Speed: launch.Speed{Kernel: "coalesced", Size: gemm.Cube(4096).Generic(), TFLOPS: 6}},
	{Speed: launch.Speed{Kernel: "warp-tiled", Size: gemm.Cube(4096).Generic(), TFLOPS: 40}},
	{Speed: launch.Speed{Kernel: "wmma", Size: gemm.Cube(4096).Generic(), TFLOPS: 250}},
}}

func simulator(tb testing.TB) demo.Machine {
	tb.Helper()
	m, err := run.Open(launch.Sim, card.H100())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = m.Close() })
	return demo.Real{Machine: m}
}

// fakeCard counts in the simulator, and makes up times that tell one request from another.
type fakeCard struct {
	demo.Machine
	timed []pattern.Pattern // those that were not cancelled
	err   error
}

func (*fakeCard) Properties() device.Properties {
	p := card.H100().Properties
	p.Name = "Fake"
	return p
}

func (f *fakeCard) Bandwidth(ctx context.Context, p pattern.Pattern) (float64, error) {
	if ctx.Err() == nil {
		f.timed = append(f.timed, p)
	}
	a := access.Access{Site: &access.Site{Width: p.Width}, Space: p.Space, Mask: p.Mask, Addr: p.Offsets}
	return 3000 * float64(p.Width) / float64(a.Cost().Actual), f.err
}

func (f *fakeCard) Bench(_ context.Context, targets []*target.Target, sizes []problem.Size, _ launch.Reporter) (*run.Benchmark, error) {
	b := new(run.Benchmark)
	for i, t := range targets {
		plan, err := t.Plan(sizes[0], f.Properties())
		if err != nil {
			return nil, err
		}
		b.Results = append(b.Results, run.Result{Speed: launch.Speed{Kernel: t.Name, Size: sizes[0], Verified: true, TFLOPS: float64(plan[0].Block.X)/4 + 100*float64(i)}})
	}
	return b, f.err
}

func open(tb testing.TB, m demo.Machine, topic string, set ...string) *demo.Screen {
	tb.Helper()
	screen, err := demo.New(demo.Options{Topic: topic, Set: set, Recorded: recorded, Folder: tb.TempDir()})
	if err != nil {
		tb.Fatal(err)
	}
	return screen.On(m)
}

func drive(tb testing.TB, topic string, set ...string) *screentest.Driver {
	tb.Helper()
	return screentest.New(tb, open(tb, simulator(tb), topic, set...))
}

// says is Shows for a sentence that may wrap, in a box or not.
func says(tb testing.TB, d *screentest.Driver, sentence string) {
	tb.Helper()
	if !strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(d.Text(), "│", "")), " "), sentence) {
		tb.Errorf("the screen does not say %q:\n%s", sentence, d.Text())
	}
}

func TestViews(t *testing.T) {
	for topic, set := range map[string][]string{
		"lockstep": {"k=12"}, "coalescing": {"stride=3"}, "banks": {"stride=8"}, "tiling": {"tile=16"}, "tensor": {"tile=32"},
	} {
		t.Run(topic, func(t *testing.T) { drive(t, topic, set...).Golden() })
	}
	t.Run("timed", func(t *testing.T) {
		screentest.New(t, open(t, &fakeCard{Machine: simulator(t)}, "coalescing", "stride=8")).Golden()
	})
}

// Every view must fit at every size, which the driver checks on each frame.
func TestEveryView(t *testing.T) {
	screentest.Slow(t)
	var album screentest.Album
	for i, m := range []demo.Machine{simulator(t), &fakeCard{Machine: simulator(t)}} {
		for _, topic := range demo.Topics() {
			d := screentest.New(t, open(t, m, topic))
			for n, key := range []string{"l", "v", "v", "v", "h", "?"} {
				album.AddSizes(d.Press(key), fmt.Sprint([]string{"sim", "card"}[i], "-", topic, "-", n))
			}
		}
	}
	album.AddSizes(drive(t, "tiling", "tile=110"), "illegal")
	album.AddSizes(drive(t, "banks").Press("e").Type("lane *"), "typing")
	album.Golden(t)
}

func TestBroadcastDoesNotFlattenTheChart(t *testing.T) {
	screentest.New(t, open(t, &fakeCard{Machine: simulator(t)}, "coalescing")).Resize(120, 40).Press("V").Shows("▲▲ ██")
}

func TestKnobsChangeTheCost(t *testing.T) {
	screentest.Slow(t)
	for _, c := range []struct{ topic, keys, want string }{
		{"coalescing", "", "4 sectors in 1 line"},
		{"coalescing", "right", "8 sectors in 2 lines"},
		{"coalescing", "left", "1 sector in 1 line"},
		{"coalescing", "pgdown pgdown pgdown", "32 sectors in 8 lines"},
		{"coalescing", "o", "5 sectors in 2 lines"},
		{"coalescing", "down down right right", "16 sectors in 4 lines"},
		{"coalescing", "s s o r", "4 sectors in 1 line"},
		{"banks", "", "32 wavefronts"},
		{"banks", "s", "1 wavefront · no conflict"},
		{"banks", "p", "1 wavefront · no conflict"},
		{"banks", "p p", "2 wavefronts · 1 without"},
		{"banks", "z", "1 wavefront · no conflict"},
		{"banks", "w p", "2 wavefronts · no conflict"},
		{"tensor", "", "32 wavefronts · 4 without"},
		{"tensor", "p p p", "4 wavefronts · no conflict"},
		{"tensor", "z", "4 wavefronts · no conflict"},
		{"tensor", "z T", "4 wavefronts · no conflict"},
		{"tensor", "z T T", "4 wavefronts · no conflict"},
		{"tensor", "z t S S", "2 wavefronts · no conflict"},
		// Each of the 64/tile blocks along a side loads all 512 sectors of A and of B, and C is loaded once.
		{"tiling", "", "serves 8 multiplications, and the 64³ product loads 8,704 sectors."},
		{"tiling", "pgdown pgdown", "serves 32 multiplications, and the 64³ product loads 2,560 sectors."},
		{"tiling", "t", "9 does not divide 64"},
		{"lockstep", "", "At k = 0, naive moves 32 + 1 sectors and coalesced moves 1 + 4."},
		{"lockstep", strings.Repeat("right ", 40), "To update C, naive moves 32 + 32 sectors and coalesced moves 4 + 4. So far naive has moved 6.7×"},
	} {
		says(t, drive(t, c.topic).Press(strings.Fields(c.keys)...), c.want)
	}
}

func TestIllegalCombinationsAreExplained(t *testing.T) {
	says(t, drive(t, "coalescing", "width=16", "offset=1"), "16 bytes from byte 4, which is not a multiple of 16")
	says(t, drive(t, "tensor", "padding=4"), "by a multiple of 8 halves")
	says(t, drive(t, "tiling", "tile=110").Lacks("shared memory"), "12,100 threads, against a limit of 1,024")
	says(t, drive(t, "tiling", "tile=256"), "524,288 bytes of shared memory")
	for index, want := range map[string]string{
		"lane *":          "expected a number or a name at the end",
		"warp":            `unknown name "warp"`,
		"64 / (lane - 3)": "Lane 3 has no index: division by zero",
		"5 - lane":        "Lane 6's index is negative",
		"lane << 12":      "beyond the 232,448 bytes of shared memory",
		"1 << 52":         "beyond the 232,448 bytes of shared memory",
	} {
		d := drive(t, "banks", "swizzle=on").Press("e").Type(index)
		says(t, d.Lacks("cannot run"), want)
		says(t, d.Press("enter").Shows("cannot run"), want)
		d.Press("s").Lacks("cannot run")
	}
}

func TestTypedIndex(t *testing.T) {
	d := drive(t, "coalescing").Press("e").Shows("index = lane * 1").Type("Lane × 2").Shows("8 sectors in 2 lines")
	d.Press("esc").Shows("A[lane * 1]", "4 sectors")
	d.Press("e", "backspace").Type("33;").Press("enter").Shows("A[lane * 33]", "32 sectors", "stride ◀–▶")
	d.Press("e").Type("threadIdx.x < 8 ? 0 : 64").Shows("2 sectors").Type("q").Lacks("quit").Press("backspace", "enter").Shows("2 sectors")
	d.ClickOn("float x").Send(tea.PasteMsg{Content: "31 - lane\x1b\r\n"}).Press("enter").Shows("A[31 - lane]", "4 sectors")
	d.Press("e").Send(tea.PasteMsg{Content: strings.Repeat("1+", 9999)}).Shows("at most 1000 characters").Press("esc")
	if d.Press("s").Shows("A[lane * 2]").Quit {
		t.Error("a typed q quit")
	}
}

func TestHiddenAnswerStaysHidden(t *testing.T) {
	for topic, answer := range map[string]string{"lockstep": "32 sectors", "coalescing": "4 sectors", "banks": "32 wave", "tiling": "8,704", "tensor": "32 wave"} {
		d := screentest.New(t, open(t, &fakeCard{Machine: simulator(t)}, topic)).Resize(200, 50).Shows(answer)
		d.Press("h").Shows("ow many", "h reveal").Lacks(answer).Lacks(" by ").Lacks("8 TFLOP/s")
		d.Press("right", "left").Lacks(answer).Press("h").Shows(answer)
	}
}

func TestMouse(t *testing.T) {
	d := drive(t, "").ClickOn("Coalescing").ClickOn("▶").Shows("lane * 2").ClickOn("◀").Shows("lane * 1")
	x, y := d.Find("offset")
	d.Send(tea.MouseWheelMsg{X: x, Y: y, Button: tea.MouseWheelUp}).Shows("(A + 1)")
	d.ClickOn("Chart").Shows("Sectors by offset").ClickOn("16").Shows("(A + 16)")
	d.ClickOn("Overview").ClickOn("■").Shows("lane 0 reads A[16]")
}

func TestPlayEndsAndLeavesNoTimer(t *testing.T) {
	d := drive(t, "lockstep")
	if d.Tick() {
		t.Fatal("an idle screen has a timer")
	}
	d.Press("space", "space", "space").Tick()
	d.Shows("k = 1,")
	for d.Tick() {
	}
	d.Shows("To update C", "space play").Press("space").Shows("k = 0,").Press("tab").Tick()
	if d.Press("shift+tab").Shows("k = 0,").Tick() {
		t.Error("it plays on after the topic was left")
	}
}

func TestLatestRequestIsTimedFirst(t *testing.T) {
	fakeGPU := &fakeCard{Machine: simulator(t)}
	d := screentest.Held(t, open(t, fakeGPU, "coalescing")).Press("right", "right").Shows("12 sectors", "GB/s · timing")
	d.Release().Shows("GB/s · measured")
	if len(fakeGPU.timed) != 34 || fakeGPU.timed[0].Offsets[1] != 12 {
		t.Errorf("timed %d patterns, the first %v; want stride 3 first, and each stride once", len(fakeGPU.timed), fakeGPU.timed[0].Offsets)
	}
}

func TestFailedTimingIsToldAndTriedAgain(t *testing.T) {
	for _, topic := range demo.Topics() {
		fakeGPU := &fakeCard{Machine: simulator(t), err: errors.New("the card fell out")}
		d := screentest.New(t, open(t, fakeGPU, topic)).Shows("the card fell out")
		fakeGPU.err = nil
		d.Press("r").Lacks("failed")
	}
}

func TestBroadcastExplainsItsBandwidth(t *testing.T) {
	d := screentest.New(t, open(t, &fakeCard{Machine: simulator(t)}, "coalescing")).Lacks("to lanes")
	says(t, d.Press("left").Shows("GB/s to lanes · measured"), "GB/s counts a byte again for each lane that gets it.")
}

func TestNoTimeWithoutAGPU(t *testing.T) {
	drive(t, "lockstep").Shows("recorded on Test card, 2000-01-01").Lacks("measured").
		Press("2").Shows("GB/s · needs a GPU").Press("4").Shows("TFLOP/s · needs a GPU")
}

func TestSave(t *testing.T) {
	folder := t.TempDir()
	taken := filepath.Join(folder, "warpstep-banks-1.svg")
	if err := os.WriteFile(taken, []byte("a slide"), 0o600); err != nil {
		t.Fatal(err)
	}
	screen, err := demo.New(demo.Options{Topic: "banks", Folder: folder})
	if err != nil {
		t.Fatal(err)
	}
	d := screentest.New(t, screen.On(simulator(t))).Press("x").Shows("Saved warpstep-banks-2.svg in").Press("X").Shows("banks-3.svg")
	for name, want := range map[string]string{"1": "a slide", "2": `fill="#ffffff"`, "3": ">wavefronts<"} {
		text, err := os.ReadFile(filepath.Join(folder, "warpstep-banks-"+name+".svg"))
		if err != nil || !strings.Contains(string(text), want) || strings.Contains(string(text), "Saved") {
			t.Errorf("picture %s lacks %q, or holds a notice (%v)", name, want, err)
		}
	}
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	d.Press("x").Shows("Not saved: ")
}

func TestMonkey(t *testing.T) {
	screentest.Slow(t)
	for seed, topic := range demo.Topics() {
		screentest.New(t, open(t, simulator(t), topic)).Monkey(uint64(seed), 500, "x", "X")
		screentest.New(t, open(t, &fakeCard{Machine: simulator(t)}, topic)).Monkey(uint64(seed+10), 300, "x", "X")
	}
}

func BenchmarkKeyPress(b *testing.B) {
	for _, topic := range demo.Topics() {
		b.Run(topic, func(b *testing.B) {
			screentest.BenchmarkKeys(b, open(b, &fakeCard{Machine: simulator(b)}, topic), "pgdown", "left", "pgup", "pgup", "right")
		})
	}
}

// The ten minutes of docs/demo.md, key for key.
func TestTheDocumentedLecture(t *testing.T) {
	d := drive(t, "").Press("h").Lacks("32 + 1").Press("h").Shows("32 + 1", "1 + 4").Press("space")
	for d.Tick() {
	}
	d.Shows("6.7×").Press("2").Shows("4 sectors in")
	guess := func(answer string) { t.Helper(); d.Lacks(answer).Press("h").Shows(answer) }
	d.Press("h", "right")
	guess("8 sectors in")
	d.Press("h", "pgdown", "pgdown")
	guess("32 sectors in 8 lines")
	d.Press("pgdown", "pgdown").Shows("32 sectors in 32 lines").Press("v", "v").Shows("Sectors by stride")
	d.Press("r", "h", "o")
	guess("5 sectors in")
	d.Press("r", "h", "e").Type("31 - lane").Press("enter")
	guess("4 sectors in")
	says(t, d.Press("e").Type("0").Press("enter"), "1 sector, broadcast")
}
