package course

import (
	"fmt"
	"slices"
	"testing"

	"warpstep/lessons"
	"warpstep/sim/device"
	"warpstep/visual/internal/screentest"
)

// otherGPU is a pretended card of another generation, with less shared memory.
type otherGPU struct {
	*pretendGPU
	major, minor int
}

func (g otherGPU) Properties() device.Properties {
	p := g.pretendGPU.Properties()
	p.Major, p.Minor, p.SMs, p.SharedBytesPerSM = g.major, g.minor, 40, 64<<10
	return p
}

func TestCardThatLacksAnInstruction(t *testing.T) {
	screentest.Slow(t)
	for _, c := range []struct {
		major, minor int
		lesson, why  string
	}{
		{7, 5, "mma", "8.0 or later"},
		{8, 6, "wgmma", "9.0 exactly"},
		{12, 0, "split-fp32", "9.0 exactly"},
	} {
		o, gpu := withGPU(t, options(t))
		o.Open = func() (lessons.Machine, error) { return otherGPU{gpu, c.major, c.minor}, nil }
		d := screentest.New(t, at(t, o, c.lesson))
		d.Resize(200, 50).Shows(c.lesson+" runs in the simulator", c.why, "not on this card")
		d.Press("enter").Shows("○ simulated").Lacks("did not finish")
		if c.lesson == "split-fp32" { // speeds of two cards are never mixed
			d.Press("2", "c", "enter").Shows("speeds ○ recorded", "FP16 wgmma 700")
		}
	}
}

func TestPrecisions(t *testing.T) {
	screentest.Slow(t)
	o, _ := withGPU(t, options(t))
	d := inLesson(t, o, "split-fp32").Press("2", "c", "enter")
	d.Shows("✓ Right", "speeds ● measured: Pretend", "FP16 wgmma", "FP32 split-fp32", "FP32 pipelined", "FP64 bank-padded").Golden()
}

func TestRingPictureGoesRound(t *testing.T) {
	screentest.Slow(t)
	d := inLesson(t, options(t), "wgmma").Press("right").Shows("4 stages of 48 KiB", "fill 2", "Producer: copies A[0–127][256–319] to stage 0")
	d.Press("space").Shows("copies B[256–319][0–255]").Press("4").Shows("[Stages]", "event 1 of")
}

func TestMapKeepsTheSelectionInSight(t *testing.T) {
	screentest.Slow(t)
	d, s := start(t, options(t))
	for _, l := range s.path() {
		d.Shows("log scale", "╷100", "▶ "+fmt.Sprintf("%2d %s", slices.Index(s.path(), l)+1, l.Title)).Press("down")
	}
}
