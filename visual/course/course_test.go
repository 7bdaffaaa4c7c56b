package course

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"warpstep/kernels/run"
	"warpstep/lessons"
	"warpstep/lessons/progress"
	"warpstep/visual/internal/screentest"
	"warpstep/visual/watch"
)

// screens are the keys that lead from the map to each kind of screen, and some that redraw it.
var screens = []struct {
	name         string
	path, redraw []string
}{
	{"Map", nil, []string{"down", "up"}},
	{"Idea", []string{"enter"}, []string{"space", "right", "space", "left"}},
	{"Question", []string{"enter", "2", "down"}, []string{"down", "up"}},
	{"Answer", []string{"enter", "2", "c", "enter"}, []string{"g", "g"}},
	{"Code", []string{"enter", "3"}, []string{"right", "d", "down", "left"}},
	{"Watch", []string{"enter", "4"}, []string{"right", "l", "left"}},
	{"Run", []string{"enter", "5"}, []string{"g", "g"}},
	{"Glossary", []string{"enter", "g"}, []string{"down", "up"}},
}

func TestScreens(t *testing.T) {
	for _, screen := range screens {
		t.Run(screen.name, func(t *testing.T) {
			d := screentest.New(t, at(t, options(t), "coalesced")).Press(screen.path...)
			if d.Tick() {
				t.Error("a timer runs while the screen is idle")
			}
			if screen.name != "Watch" { // package watch holds its own
				d.Golden()
			}
		})
	}
}

func BenchmarkKeys(b *testing.B) {
	b.Run("Help", func(b *testing.B) { screentest.BenchmarkKeys(b, at(b, options(b), "naive"), "?") })
	o := options(b)
	for _, lesson := range o.Course.Lessons {
		for _, screen := range screens {
			b.Run(screen.name+"/"+lesson.Name, func(b *testing.B) {
				s := at(b, options(b), lesson.Name)
				// The keys are pressed once before, as the runs that they start are not drawing.
				screentest.New(b, s).Press(screen.path...).Press(screen.redraw...)
				screentest.BenchmarkKeys(b, s, screen.redraw...)
			})
		}
	}
}

func TestMonkey(t *testing.T) {
	screentest.Slow(t)
	for seed, name := range []string{"machine", "smem-tiled", "dynamic-tile", "warp-tiled", "wgmma", "split-fp32", "cpu", "hybrid", "out-of-core", "cluster", "opencl"} {
		o := options(t)
		if seed%2 == 1 {
			o, _ = withGPU(t, o)
		}
		// Larger runs are no different, only slower.
		screentest.New(t, at(t, o, name)).Monkey(uint64(seed), 700, "+", "=")
	}
}

func TestFirstScreenWaitsForNothing(t *testing.T) {
	o := options(t)
	o.Open = func() (lessons.Machine, error) { panic("the first frame opened the machine") }
	d := screentest.Held(t, New(t.Context(), o)).Shows("Tensor Cores", "recorded: Invented, 4096³, 2001-02-03")
	d.Press("enter").Shows("This GPU has …", "Running naive")
}

func TestNothingRecorded(t *testing.T) {
	o := options(t)
	o.Recorded = new(run.Benchmark)
	d := screentest.New(t, at(t, o, "coalesced")).Shows("no speeds: they need a GPU").Lacks("TFLOP/s")
	d.Press("enter", "5").Shows("✓ Right", "no speed is recorded", "sectors loaded").Lacks("as fast")
}

func TestSpeedsOnAGPU(t *testing.T) {
	screentest.Slow(t)
	o, _ := withGPU(t, options(t))
	d := screentest.Held(t, New(t.Context(), o)).Resize(120, 40).Until("measuring…")
	d.Shows("recorded: Invented", "700.0 ○ measuring…", "1.0 ○ recorded").Lacks("measured:")
	d.Until("77.0").Shows("● measured: Pretend, 256³  ○ recorded: Invented", "700.0   77.0", "1.0 ○ recorded")
	d.Press("esc").Release().Shows("1.0 ○ recorded", "r retry").Lacks("measuring")
	d.Press("r").Shows("runs on this Pretend", "measured: Pretend, 256³", "77.0").Lacks("recorded")

	o, gpu := withGPU(t, options(t))
	gpu.benchErr = errors.New("the card is too old")
	screentest.New(t, at(t, o, "wmma")).Shows("could not be timed here", "! the card is too old")
}

func TestStepThatDoesNotHelp(t *testing.T) {
	screentest.Slow(t)
	inLesson(t, options(t), "dynamic-tile").Press("5").Shows("Slower in the recording", "The tile could not grow")
	o, _ := withGPU(t, options(t))
	inLesson(t, o, "vectorized").Press("5").
		Shows("on this Pretend", "measured: Pretend, 256³", "No faster here", "4 blocks for 132", "cuBLAS FP32").Lacks("recorded")
}

func TestLargeCountsStandApart(t *testing.T) {
	s := at(t, options(t), "coalesced")
	d := screentest.New(t, s).Press("enter", "5").Resize(80, 50)
	r := s.lesson.step().(*runStep)
	large := *r.result.Before.Counts // the original is shared with other tests
	large.Arrays = slices.Clone(large.Arrays)
	for i := range large.Arrays {
		large.Arrays[i].Requests, large.Arrays[i].Cost = 1<<31, 1<<36
	}
	r.result.Before.Counts = &large
	d.Resize(80, 50).Shows(" 2.1 G ", " 68.7 G ").Resize(120, 40).Shows(" 2,147,483,648  68,719,476,736 ")
}

func TestCommentsReflow(t *testing.T) {
	inLesson(t, options(t), "naive").Press("3").Shows(" 2  // M×K, B is K×N and C is M×N.", " 4  // launch:", "       // element.").Lacks("↪")
}

func TestLongLinesKeepTheirIndentation(t *testing.T) {
	var text []string
	for _, r := range listFile("k.cu", "    add(first[i], second[j] * third[k]);  // the product\n").wrapped(36, false) {
		text = append(text, r.code.String())
	}
	if want := []string{"    add(first[i],", "      ↪ second[j] * third[k]);", "        // the product"}; !slices.Equal(text, want) {
		t.Errorf("got %q, want %q", text, want)
	}
}

func TestTheRooflinePredictsWhatWasNotRecorded(t *testing.T) {
	screentest.Slow(t)
	o := options(t)
	o.Recorded.Results = slices.DeleteFunc(o.Recorded.Results, func(r run.Result) bool { return r.Kernel == "naive" })
	d := screentest.New(t, at(t, o, "smem-tiled")).Resize(120, 40).Press("down", "down", "down", "enter", "right")
	d.Shows("Roofline", "◇ predicted: H100 (not validated), 4096³", "recorded: Invented").Lacks("untimed")
}

func TestChartSaysThatMoreIsComing(t *testing.T) {
	screentest.Slow(t)
	o, _ := withGPU(t, options(t))
	d := screentest.New(t, at(t, o, "smem-tiled")).Hold().Press("down", "down", "down", "enter", "right")
	d.Until("measuring…").Shows("Roofline").Lacks("split-fp32").Release().Shows("split-fp32").Lacks("measuring…")
}

func TestSpareRoomExplainsTerms(t *testing.T) {
	d := inLesson(t, options(t), "coalesced").Press("2").Lacks("Terms")
	d.Resize(200, 50).Shows("Terms", "sector: 32 aligned bytes", "Sectors of A in naive").Lacks("wavefront:")
	inLesson(t, options(t), "machine").Press("2").Resize(200, 50).Shows("Terms").Lacks("request:") // which is the answer
}

func TestTunedVariantIsTimed(t *testing.T) {
	screentest.Slow(t)
	o, _ := withGPU(t, options(t))
	inLesson(t, o, "pipelined").Press("5").Shows("Speed, tuned to 1x2x3", "times as fast here")
}

func TestRunCanBeCancelledAndResized(t *testing.T) {
	d := inLesson(t, options(t), "naive").Hold().Press("5").Shows("esc cancel")
	d.Press("esc").Release().Shows("cancelled").Lacks("✓ Right")
	d.Press("r").Shows("✓ Right", "ran at 256³").Press("-").Shows("ran at 128³")
}

func TestMachineThatFails(t *testing.T) {
	o, broken := options(t), errors.New("the driver is broken")
	working := o.Open
	o.Open = func() (lessons.Machine, error) {
		if broken != nil {
			return nil, broken
		}
		return working()
	}
	d, _ := start(t, o)
	for _, key := range []string{"down", "enter", "2", "4", "5", "1"} {
		d.Press(key).Shows(broken.Error())
	}
	broken = nil
	d.Press("r").Shows("warp 0's 32 lanes")
}

func TestPredictByMouse(t *testing.T) {
	d := inLesson(t, options(t), "coalesced").ClickOn("Predict").Press("enter").Lacks("The run gave")
	d.ClickOn("2 or so").Shows("▶ b").Lacks("The run gave").ClickOn("2 or so").
		Shows("By what factor do the sectors", "✗ Not so. You chose “2 or so”. The run gave 6.6")
	d.ClickOn("3 Coalesced").Shows("0 of 1 predictions right").ClickOn("Naive").ClickOn("Naive").Shows("[Idea]")
}

func TestWatchShowsItsTip(t *testing.T) {
	d := inLesson(t, options(t), "coalesced").Press("4").Shows("lockstep", "[Compare]", "tab to Run")
	d.Press("right").Lacks("Try ").Press("t").Shows("Try ").Press("right").Resize(120, 40).Shows("Try ")
	for _, view := range lessons.Views {
		if !slices.Contains(watch.ViewNames, string(view)) {
			t.Errorf("the visualizer has no view %s", view)
		}
	}
}

func TestWatchNamesMergedInstructions(t *testing.T) {
	d := inLesson(t, options(t), "smem-tiled").Press("4", "V", "n").Resize(200, 50)
	d.Press("right", "right").Shows("The assembler merges 4 of ld.shared.f32 into this access")
}

func TestGlossary(t *testing.T) {
	d := inLesson(t, options(t), "coalesced").Press("g").Shows("On the page that you came from", "cache line")
	d.Press("/").Type("Swizq").Shows("No term").Press("backspace").Shows("swizzling").Lacks("cache line")
	if d.Press("esc", "g").Shows("Memory comes in sectors"); d.Quit {
		t.Error("typing q quit")
	}
}

func TestProgressSurvivesARestart(t *testing.T) {
	o := options(t)
	s := at(t, o, "coalesced")
	// The quit comes before the last save has run.
	screentest.New(t, s).Press("s", "enter", "tab", "c").Hold().Press("enter")
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	d, _ := start(t, o)
	d.Shows("[Short path]", "▶  2 Coalesced", "●●○○○", "1 of 1 predictions right").Press("enter").Shows("[Code]")
}

func TestOneNoticeWithoutAHome(t *testing.T) {
	o := options(t)
	o.Store = progress.Store{}
	d, s := start(t, o)
	d.Press("enter", "tab").Lacks("will not be saved").Press("esc").Shows("●○○○○")
	if got := strings.Count(d.Text(), "Progress will not be saved"); got != 1 || s.Close(t.Context()) != nil {
		t.Errorf("the notice is on the map %d times, and at the end it is %v", got, s.Close(t.Context()))
	}
}

// TestAnyPictureOfAnyKernel is what an instructor may write: pictures of kernels that they were not made for.
func TestAnyPictureOfAnyKernel(t *testing.T) {
	screentest.Slow(t)
	dir, pages := t.TempDir(), ""
	for _, picture := range lessons.Pictures {
		pages += fmt.Sprintf("## %s \x1b[31m%s\n\n![](%[1]s)\n\n%[2]s\n\n", picture, strings.Repeat("long ", 300))
	}
	files := map[string]string{"course.toml": "version = 1\ntitle = 'T'\nlessons = ['0', '1', '2']"}
	for i, settings := range []string{"kernel='naive'\nsize='1x1x1'", "kernel='wmma'\nsize='100x77x53'", "kernel='bank-padded'\nsize='33'"} {
		files[fmt.Sprint(i, ".md")] = "+++\ntitle='L'\nbefore='vectorized'\n" + settings + "\n+++\n# Idea\n" + pages + "# Code\n# Watch\n# Run\n"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	o := options(t)
	var err error
	if o.Course, err = lessons.Load(dir, ""); err != nil {
		t.Fatal(err)
	}
	d, s := start(t, o)
	walk(t, d, s, func(string, lessons.Step) {
		d.Lacks("\x1b").Lacks("did not finish").Press("backspace", "space", "space").Resize(200, 50).Resize(120, 24).Resize(80, 24)
	})
}

// TestDiffs takes both kernels back out of each listing.
func TestDiffs(t *testing.T) {
	for _, l := range options(t).Course.Lessons {
		if l.Before == nil {
			continue
		}
		for kernel, other := range map[*lessons.Kernel]udiff.OpKind{l.Kernel: udiff.Delete, l.Before: udiff.Insert} {
			var text strings.Builder
			for _, r := range newListing(l.Kernel, l.Before).rows {
				if r.change != other {
					text.WriteString(r.code.String() + "\n")
				}
			}
			if strings.TrimSpace(text.String()) != strings.TrimSpace(kernel.Source) {
				t.Errorf("%s: the listing does not hold %s", l.Name, kernel.Name)
			}
		}
	}
}
