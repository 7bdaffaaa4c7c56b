package program

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/launch"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

const waitsFile = "testdata/waits.cu"

var rightProgram = regexp.MustCompile(`^bool (\w+)\(\) \{  // program`)

func TestEachMissingWaitIsFound(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *toolchain.Compiler) {
		t.Helper()
		removeEachWait(t, build(t, c, toolchain.ProgramRequest{Files: []string{waitsFile}}), devicetest.Simulator)
	})
}

func TestEachMissingWaitIsFoundOnGPU(t *testing.T) {
	arch := toolchain.ArchFor(isolated(t).Properties())
	removeEachWait(t, build(t, compiler(t), toolchain.ProgramRequest{Files: []string{waitsFile}, Arch: arch}), isolated)
}

// removeEachWait runs each program as it is, and then without each of its waits in turn.
func removeEachWait(t *testing.T, p *load.Program, open func(testing.TB) device.Device) {
	t.Helper()
	var name string
	var programs, harmless, harmful int
	for i, line := range strings.Split(p.Target.Sources[0].Text, "\n") {
		right := strings.Contains(line, "// harmless: ")
		switch m := rightProgram.FindStringSubmatch(line); {
		case m != nil:
			name, right = m[1], true
			programs++
		case !strings.Contains(line, "  MUTABLE("):
			continue
		case right:
			harmless++
		default:
			harmful++
		}
		args := []string{name, strconv.Itoa(i + 1)}
		t.Run(strings.Join(args, "-"), func(t *testing.T) {
			t.Parallel()
			r, _ := execute(t, p, open(t), Options{Args: args})
			found := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
				return f.Line > 0 && (f.Kind == finding.Race || strings.Contains(f.Message, "cudaErrorNotReady"))
			})
			if right && r.Verdict != launch.Pass || !right && !found {
				t.Errorf("%s: %s, as %s, with findings %+v", strings.TrimSpace(line), r.Verdict, r.Verified, r.Findings)
			}
		})
	}
	t.Logf("%d programs; %d mutants that can misbehave, and %d that cannot", programs, harmful, harmless)
	if programs < 12 || harmful < 2*harmless {
		t.Error("the marks were not all read")
	}
}
