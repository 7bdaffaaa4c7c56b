package course

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"warpstep/lessons"
	"warpstep/lessons/progress"
	"warpstep/visual/internal/screentest"
)

// walk goes along the path as a student would, with enter and a guess, and shows each screen to a function.
func walk(t *testing.T, d *screentest.Driver, s *Screen, visit func(name string, step lessons.Step)) {
	t.Helper()
	d.Press("enter")
	for screens := 0; s.lesson != nil; screens++ {
		if screens > 500 {
			t.Fatalf("enter leads nowhere:\n%s", d.Text())
		}
		step := s.lesson.Steps[s.lesson.current]
		visit(fmt.Sprintf("%03d-%s-%s", screens, s.lesson.Name, step), step)
		if p, ok := s.lesson.step().(*predict); ok && !p.committed {
			d.Lacks("The run gave").Press("b")
		}
		d.Press("enter")
	}
}

// TestWholeCourse holds every screen, and checks that none has a gap, cuts text short or needs scrolling to be read.
func TestWholeCourse(t *testing.T) {
	screentest.Slow(t)
	for _, size := range screentest.Sizes {
		t.Run(fmt.Sprint(size[0]), func(t *testing.T) {
			d, s := start(t, options(t))
			var album screentest.Album
			album.Add(d.Resize(size[0], size[1]), "map")
			walk(t, d, s, func(name string, step lessons.Step) {
				album.Add(d.Fills(), name)
				if tip := s.lesson.tip(78); len(tip) > 2 {
					t.Errorf("%s has a tip of %d rows, which covers a panel", name, len(tip))
				}
				flaws := []string{"did not finish", "nothing to draw", "cannot be shown", "NaN%", "NaN×", " – "}
				if step != lessons.Watch {
					flaws = append(flaws, "…")
				}
				if step != lessons.Watch && step != lessons.Code {
					flaws = append(flaws, "↑/↓ scroll", "{{") // C++ has braces of its own
				}
				for _, flaw := range flaws {
					// A dash in a table is an array that one of the kernels lacks.
					if text := strings.NewReplacer("  – ", "", ",…", "").Replace(d.Text()); strings.Contains(text, flaw) {
						t.Errorf("%s shows %q:\n%s", name, flaw, d.Text())
					}
				}
			})
			for d.Shows("Every lesson is done").Press("home"); s.following() != nil; d.Press("down") {
				album.Add(d.Fills(), "map-"+s.selected.Name)
			}
			album.Golden(t)
		})
	}
}

func TestShortPath(t *testing.T) {
	screentest.Slow(t)
	d, s := start(t, options(t))
	d.Press("s").Shows("[Short path]", "5 Tensor Cores").Lacks("Bank conflicts")
	var kernels []string
	walk(t, d, s, func(_ string, step lessons.Step) {
		if step == lessons.Run {
			d.Shows("✓ Right", "in the simulator")
			kernels = append(kernels, s.lesson.Kernel.Name)
		}
	})
	if got := strings.Join(kernels, " "); got != "naive coalesced smem-tiled warp-tiled wmma" {
		t.Errorf("ran %s", got)
	}
	d.Shows("Every lesson is done", "of 5 predictions").Press("s").Shows("5 of 19 lessons done")
}

// TestPictures holds every page that has a picture, at the smallest size.
func TestPictures(t *testing.T) {
	screentest.Slow(t)
	d, s := start(t, options(t))
	var pages strings.Builder
	walk(t, d, s, func(_ string, step lessons.Step) {
		if step == lessons.Idea {
			pages.WriteString(d.Text())
		}
	})
	golden.RequireEqual(t, pages.String())
}

// TestOtherScreens holds those that a walk does not meet.
func TestOtherScreens(t *testing.T) {
	var album screentest.Album
	d, _ := start(t, options(t))
	album.AddSizes(d.Press("?"), "help-map")
	album.AddSizes(d.Press("?", "s"), "short-path")
	album.AddSizes(d.Press("g", "/").Type("bank"), "search")
	album.AddSizes(d.Type("rupt").Shows("No term"), "search-in-vain")
	album.AddSizes(d.Press("esc", "esc", "enter", "4", "?"), "help-watch")
	album.AddSizes(d.Press("?").Hold().Press("5").Shows("Starting…", "esc cancel"), "running")
	album.AddSizes(d.Press("esc").Release().Shows("cancelled"), "cancelled")
	album.Add(d.Resize(60, 20).Shows("needs 80×24"), "too-small")

	o, _ := withGPU(t, options(t))
	album.AddSizes(screentest.Held(t, New(t.Context(), o)).Until("77.0"), "measuring")
	album.AddSizes(inLesson(t, o, "pipelined").Press("5"), "measured")

	o.Store, o.Open = progress.Store{}, func() (lessons.Machine, error) { return nil, errors.New("the driver is broken") }
	d, _ = start(t, o)
	album.AddSizes(d, "notices")
	album.AddSizes(d.Press("enter"), "failed")
	album.Golden(t)
}
