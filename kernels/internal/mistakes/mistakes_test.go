package mistakes

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

type kernel struct {
	name            string
	sources         []target.Source
	blocks, threads int
	before          []string // kernels that are launched first, on the same arrays

	want     finding.Kind // empty for a right kernel
	wantLine int
	wantText *regexp.Regexp
}

var (
	kernelLine = regexp.MustCompile(`^KERNEL\((\w+)\)`)
	wantLine   = regexp.MustCompile(`// want ([a-z-]+)(?: in (\w+))?: (.*)`)
)

func kernelsIn(t *testing.T, file string) map[string]*kernel {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	kernels := map[string]*kernel{}
	named := func(name string) *kernel {
		if kernels[name] == nil {
			kernels[name] = &kernel{name: name, sources: []target.Source{{Name: file, Text: string(text)}}, blocks: 1, threads: 64}
		}
		return kernels[name]
	}
	var current *kernel
	for i, line := range strings.Split(string(text), "\n") {
		if m := kernelLine.FindStringSubmatch(line); m != nil {
			current = named(m[1])
			if _, launch, ok := strings.Cut(line, "// "); ok {
				_, err := fmt.Sscanf(launch, "blocks %d, threads %d", &current.blocks, &current.threads)
				must(t, err)
			}
		}
		if m := wantLine.FindStringSubmatch(line); m != nil {
			if m[2] != "" {
				current = named(m[2])
			}
			current.want, current.wantLine, current.wantText = finding.Kind(m[1]), i+1, regexp.MustCompile(m[3])
		}
	}
	return kernels
}

// outcome is all that a launch leaves behind.
type outcome struct {
	*device.Result
	memory [3][arrayBytes]byte
}

const arrayBytes = 4 * 4096

func (k *kernel) run(t *testing.T, dev device.Device, text string, cores int) *outcome {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	module, err := dev.Load(ptx.NewCode(text))
	must(t, err)
	return k.launch(t, dev, module)
}

func (k *kernel) launch(t *testing.T, dev device.Device, module device.Module) *outcome {
	t.Helper()
	var err error
	launch := device.Launch{
		Grid: device.Dim3{X: k.blocks, Y: 1, Z: 1}, Block: device.Dim3{X: k.threads, Y: 1, Z: 1}, Budget: 1 << 24,
		Facts: (&target.Target{Sources: k.sources}).Facts(func() []device.Buffer { return nil }),
	}
	var arrays [3]device.Ptr
	for i, name := range []string{"in", "out", "fresh"} {
		arrays[i], err = dev.Alloc(device.Buffer{Name: name, Bytes: arrayBytes})
		must(t, err)
		launch.Args = append(launch.Args, binary.LittleEndian.AppendUint64(nil, uint64(arrays[i])))
	}
	launch.Args = append(launch.Args, []byte{100, 0, 0, 0})
	var data []byte
	for i := range arrayBytes / 4 {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(math.Sin(float64(i+1)))))
	}
	must(t, dev.Write(arrays[0], data))
	must(t, dev.Fill(arrays[1], 0, arrayBytes))

	o := new(outcome)
	for _, launch.Kernel = range append(slices.Clone(k.before), k.name) {
		o.Result, err = module.Launch(t.Context(), launch)
		if must(t, err); len(o.Findings) > 0 {
			break
		}
	}
	for i := 0; i < len(arrays) && !o.Stopped; i++ {
		must(t, dev.Read(o.memory[i][:], arrays[i]))
	}
	return o
}

func (k *kernel) check(t *testing.T, text string) {
	t.Helper()
	got := k.run(t, sim.New(card.H100()), text, 4)
	switch {
	case k.want == "" && len(got.Findings) == 0:
	case len(got.Findings) == 0:
		t.Errorf("no finding; want %s on line %d", k.want, k.wantLine)
	default:
		f := got.Findings[0]
		if f.Kind != k.want || f.Line != k.wantLine || !k.wantText.MatchString(strings.TrimSpace(f.Message+" "+f.Fix)) {
			t.Errorf("got %s on line %d: %s %s\nwant %q on line %d: %v", f.Kind, f.Line, f.Message, f.Fix, k.want, k.wantLine, k.wantText)
		}
	}
	if alone := k.run(t, sim.New(card.H100()), text, 1); !reflect.DeepEqual(got, alone) {
		t.Errorf("four cores gave\n%+v\nand one\n%+v", got.Result, alone.Result)
	}
	// The plain path spends its budget sooner, and so stops at another step.
	if slices.ContainsFunc(got.Findings, func(f finding.Finding) bool { return f.Kind == finding.Limit }) {
		return
	}
	if plain := k.run(t, sim.NewReference(card.H100()), text, 1); !reflect.DeepEqual(got, plain) {
		t.Errorf("the fast path gave\n%+v\nand the plain one\n%+v", got.Result, plain.Result)
	}
}

func findCompiler(t *testing.T) *toolchain.Compiler {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a compiler")
	}
	compiler, err := toolchain.Choice("").Find(t.Context())
	if errors.Is(err, toolchain.ErrNoCompiler) {
		t.Skip(err)
	}
	must(t, err)
	return compiler
}

func ptxOf(t *testing.T, file string) string {
	t.Helper()
	compiled, err := findCompiler(t).Compile(t.Context(), toolchain.Request{File: file})
	must(t, err)
	if len(compiled.Findings) > 0 {
		t.Fatal(compiled.Findings)
	}
	return compiled.PTX
}

func TestKernels(t *testing.T) {
	files, err := filepath.Glob("testdata/*.cu")
	must(t, err)
	for _, file := range files {
		text := ptxOf(t, file)
		for name, k := range kernelsIn(t, file) {
			if right := filepath.Base(file) == "right.cu"; right != (k.want == "") {
				t.Errorf("%s is in the wrong file, or lacks its want comment", name)
			}
			t.Run(name, func(t *testing.T) { k.check(t, text) })
		}
	}
}

// This fix takes two launches, so it cannot be among those that package run applies to one kernel.
func TestASecondLaunchFixesAWaitForAnotherBlock(t *testing.T) {
	const file = "testdata/fixes/grid_barrier.cu"
	text, kernels := ptxOf(t, file), kernelsIn(t, file)
	faulty := kernels["mirror_in_one_launch"]
	found := faulty.run(t, sim.New(card.H100()), text, 4).Findings
	if len(found) != 1 || found[0].Kind != faulty.want || found[0].Line != faulty.wantLine || !faulty.wantText.MatchString(found[0].Fix) {
		t.Fatalf("got %+v, want %v on line %d", found, faulty.wantText, faulty.wantLine)
	}

	fixed := kernels["second_half"]
	fixed.before = []string{"first_half"}
	for _, dev := range []device.Device{sim.New(card.H100()), sim.NewReordered(card.H100(), sim.Reverse)} {
		got := fixed.run(t, dev, text, 4)
		if len(got.Findings) > 0 {
			t.Fatalf("after the fix: %+v", got.Findings)
		}
		element := func(array, i int) float32 {
			return math.Float32frombits(binary.LittleEndian.Uint32(got.memory[array][4*i:]))
		}
		count := fixed.blocks * fixed.threads
		for i := range count {
			if out, want := element(1, i), 2*element(0, count-1-i); out != want {
				t.Fatalf("after the fix, out[%d] is %v, want %v", i, out, want)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
