package lessons

import (
	"context"
	"fmt"
	"strings"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/sim/device"
)

// RunsOn reports whether the card has the kernel's instructions. A file is compiled for the card.
func (k *Kernel) RunsOn(card device.Properties) bool { return k.Lack(card) == nil }

// Lack says why the kernel runs in the simulator even beside this card, or is nil.
func (k *Kernel) Lack(card device.Properties) error {
	g, builtin := builtin.Find(k.Name)
	if !builtin {
		return nil
	}
	own := card.Capability()
	fits, others := own >= g.Arch, "or later"
	if k.exact { // later cards have other instructions in their place
		fits, others = own == g.Arch, "exactly"
	}
	if fits {
		return nil
	}
	return fmt.Errorf("%s runs in the simulator: its instructions need compute capability %d.%d %s, and the %s has %d.%d",
		k.Name, g.Arch/10, g.Arch%10, others, card.Name, card.Major, card.Minor)
}

// OnTensorCores is false until a file has been compiled.
func (k *Kernel) OnTensorCores() bool {
	t := k.loaded.Load()
	return t != nil && (strings.Contains(t.PTX.Text, "mma.sync") || strings.Contains(t.PTX.Text, "wgmma.mma_async"))
}

// AccuracySize is the problem on which errors are measured. Only its K matters to them.
var AccuracySize = gemm.Size{M: 64, N: 64, K: 512}

// Accuracy measures the kernel's error.
func (k *Kernel) Accuracy(ctx context.Context, m Machine) (run.Accuracy, error) {
	t, err := k.Target(ctx, m.Properties())
	if err != nil {
		return run.Accuracy{}, err
	}
	return m.Accuracy(ctx, t, AccuracySize.Generic())
}

// measureErrors adds them to the facts, if the lesson's text has a figure for them.
func (l *Lesson) measureErrors(ctx context.Context, m Machine, facts *Facts) (err error) {
	for _, e := range facts.Each() {
		if l.needsAccuracy && err == nil {
			e.Accuracy, err = m.Accuracy(ctx, e.Target, AccuracySize.Generic())
		}
	}
	return err
}
