package report

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

func text(t *testing.T, r *launch.Report) string {
	t.Helper()
	var out strings.Builder
	if err := Run(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J\r\u202e\xff"
	at := ptx.Position{File: hostile, Line: 1}
	source := &target.Target{Name: hostile, Sources: []target.Source{{Name: hostile, Text: hostile}}}
	r := launch.Refused(launch.Sim, source, []finding.Finding{
		{Kind: finding.Compile, Position: at, Message: hostile},
		{Kind: finding.Race, Position: at, Message: hostile, Fix: hostile, Related: []finding.Note{{Position: at, Text: hostile}}},
	})
	r.Output, r.Notes = hostile, []string{hostile}
	if got := text(t, r); strings.ContainsAny(got, "\a\u009b\r\u202e") || strings.Contains(got, "\x1b]") || strings.Contains(got, "\xff") {
		t.Errorf("%q", got)
	}
}

func TestEveryBuiltinsReportFitsTheWidth(t *testing.T) {
	m, err := run.Open(launch.Sim, card.H100())
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	for _, generation := range builtin.GEMMs() {
		r, err := m.Run(t.Context(), generation.Target(), run.Options{Size: gemm.Size{M: 70, N: 45, K: 50}.Generic()})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(text(t, r)) {
			if ansi.StringWidth(line) > page.Width {
				t.Errorf("%s: %q", generation.Name, ansi.Strip(line))
			}
		}
	}
}

func TestTrafficOutsideEveryArrayIsLabelled(t *testing.T) {
	stray := []launch.Traffic{{Op: "load", Unit: "sectors"}}
	l := launch.Launch{Profile: new(access.Profile), Lines: stray, Arrays: stray}
	r := launch.Refused(launch.Sim, &target.Target{Sources: []target.Source{{Name: "k.cu"}}}, nil)
	r.Launches = append(r.Launches, l)
	if got := text(t, r); strings.Count(got, "load (no array)") != 2 {
		t.Error(got)
	}
}
