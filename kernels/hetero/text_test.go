package hetero

import (
	"errors"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/run/page"
)

func TestRecordingsReadWell(t *testing.T) {
	var out strings.Builder
	r := Recorded()
	err := errors.Join(r.CPU.WriteText(&out), r.OpenCL.WriteText(&out), r.Hybrid.WriteText(&out), r.SlowHybrid.WriteText(&out),
		r.OutOfCore.WriteText(&out), r.NBody.WriteText(&out))
	if err != nil {
		t.Fatal(err)
	}
	got := ansi.Strip(out.String())
	for want, times := range map[string]int{
		"PASS ": 6, "× OpenBLAS.": 6, "\n  OpenCL    tiled": 1, "× as fast as the GPU alone": 2,
		"\n  cuBLASXt ": 3, "\n  compute ": 4, "\n2 buffers ": 2, "NaN": 0, "Inf": 0,
	} {
		if found := strings.Count(got, want); found != times {
			t.Errorf("%q stands %d times, not %d, in\n%s", want, found, times, got)
		}
	}
	for line := range strings.SplitSeq(got, "\n") {
		if ansi.StringWidth(line) > page.Width {
			t.Errorf("too wide: %s", line)
		}
	}
}
