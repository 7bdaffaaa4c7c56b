//go:build linux && cgo

package isolate_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/gputest"
	"warpstep/kernels/gpu/isolate"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

func TestMain(m *testing.M) {
	isolate.Main()
	os.Exit(m.Run())
}

const header = ".version 8.4\n.target sm_75\n.address_size 64\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func launchOf(kernel string) device.Launch {
	one := device.Dim3{X: 1, Y: 1, Z: 1}
	return device.Launch{Kernel: kernel, Grid: one, Block: one}
}

// open loads the kernels that the fake driver knows by name.
func open(t *testing.T, limit time.Duration) (gpu.Device, device.Module) {
	t.Helper()
	gputest.Use(t, gputest.Working)
	dev := must(isolate.Open(t.Context(), limit))
	t.Cleanup(func() {
		if err := dev.Close(); err != nil {
			t.Error(err)
		}
	})
	text := []byte(header + "// vprintf\n")
	for _, name := range []string{"idle", "fault", "endless", "crash", "print"} {
		text = fmt.Appendf(text, ".entry %s() { ret; }\n", name)
	}
	return dev, must(dev.Load(ptx.NewCode(string(text))))
}

func wantError(t *testing.T, err, sentinel error, words string) {
	t.Helper()
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line of %q with %q", err, sentinel, words)
	}
}

func wantNoChild(t *testing.T) {
	t.Helper()
	if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); !errors.Is(err, unix.ECHILD) {
		t.Error("a child process is left")
	}
}

func TestOpenSaysWhyNot(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds four fake drivers")
	}
	for driver, want := range map[gputest.Driver]struct {
		sentinel error
		words    string
	}{
		gputest.NoCard:        {gpu.ErrNoGPU, "sees no card"},
		gputest.OldDriver:     {gpu.ErrOldDriver, "it supports CUDA 11.8"},
		gputest.MissingSymbol: {gpu.ErrOldDriver, "driver 550"},
		gputest.OldCard:       {gpu.ErrWrongCard, "7.5 or later, and the Fake Card has 6.1"},
	} {
		t.Run(string(driver), func(t *testing.T) {
			gputest.Use(t, driver)
			_, err := isolate.Open(t.Context(), time.Minute)
			wantError(t, err, want.sentinel, want.words)
			wantNoChild(t)
		})
	}
}

func TestLoadSaysWhyNot(t *testing.T) {
	dev, _ := open(t, time.Minute)
	for _, c := range []struct {
		text     string
		sentinel error
		words    string
	}{
		{".version 9.0\n.target sm_75\n", gpu.ErrOldDriver, "supports CUDA 12.4, and this PTX (version 9.0)"},
		{".version 8.4\n.target sm_80\n", gpu.ErrWrongCard, "8.0 or later"},
		{".version 8.4\n.target sm_70a\n", gpu.ErrWrongCard, "7.0 exactly"},
		{"", gpu.ErrBadPTX, "line 1: missing .version"},
	} {
		_, err := dev.Load(ptx.NewCode(c.text))
		wantError(t, err, c.sentinel, c.words)
	}
}

func TestTensorMapReachesTheDriver(t *testing.T) {
	dev, _ := open(t, time.Minute)
	m := device.TensorMap{Base: 512, Element: device.TensorFloat16, Sides: []int{100, 40}, StrideBytes: []int{208}, Box: []int{32, 8}, SwizzleBytes: 64}
	if got := must(dev.EncodeTensorMap(m)); len(got) != device.TensorMapBytes || !strings.HasPrefix(string(got), "6 2 512 100x40 208 32x8 2\x00") {
		t.Errorf("got %q", got)
	}
	m.StrideBytes[0] = 200
	if _, err := dev.EncodeTensorMap(m); err == nil || !strings.Contains(err.Error(), "multiples of 16 bytes") {
		t.Errorf("a stride of 200 bytes gave %v", err)
	}
}

func TestOutOfMemory(t *testing.T) {
	dev, _ := open(t, time.Minute)
	first := must(dev.Alloc(device.Buffer{Name: "A", Bytes: 40 << 20}))
	_, err := dev.Alloc(device.Buffer{Name: "B", Bytes: 40 << 20})
	wantError(t, err, device.ErrOutOfMemory, "B needs 40 MiB, and the Fake Card has 24 MiB free of 64 MiB")
	if err := dev.Free(first); err != nil {
		t.Fatal(err)
	}
	must(dev.Alloc(device.Buffer{Name: "B", Bytes: 40 << 20}))
}

func TestCopiesLargerThanTheWindow(t *testing.T) {
	dev, _ := open(t, time.Minute)
	want, got := make([]byte, 9<<20+5), make([]byte, 9<<20+5)
	must(rand.NewChaCha8([32]byte{}).Read(want))
	at := must(dev.Alloc(device.Buffer{Bytes: len(want)}))
	if err := errors.Join(dev.Write(at, want), dev.Fill(at+1, 7, 2), dev.Read(got, at), dev.Read(nil, at)); err != nil {
		t.Fatal(err)
	}
	want[1], want[2] = 7, 7
	if !bytes.Equal(got, want) {
		t.Error("what was read is not what was written")
	}
}

func TestLaunch(t *testing.T) {
	_, module := open(t, time.Minute)
	launch := launchOf("print")
	launch.Count = true
	result := must(module.Launch(t.Context(), launch))
	if string(result.Output) != "hello\n" || result.Elapsed != time.Millisecond || result.Registers != 32 || result.Profile.CountedBlocks != 1 {
		t.Errorf("got %+v", result)
	}
	launch.Args = [][]byte{{1}}
	if _, err := module.Launch(t.Context(), launch); err == nil {
		t.Error("a surplus argument was accepted")
	}
}

func TestFindings(t *testing.T) {
	oversized := launchOf("idle")
	oversized.Block.X = 2000
	for _, c := range []struct {
		launch device.Launch
		kind   finding.Kind
		after  error
	}{
		{oversized, finding.Launch, nil},
		{launchOf("fault"), finding.OutOfBounds, gpu.ErrLost},
		{launchOf("endless"), finding.Limit, gpu.ErrLost},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			limit := time.Minute
			if c.kind == finding.Limit {
				limit = 20 * time.Millisecond
			}
			dev, module := open(t, limit)
			result := must(module.Launch(t.Context(), c.launch))
			if !result.Stopped || len(result.Findings) != 1 || result.Findings[0].Kind != c.kind {
				t.Errorf("got %+v", result)
			}
			if _, err := dev.Alloc(device.Buffer{}); !errors.Is(err, c.after) {
				t.Errorf("the next call gave %v, want %v", err, c.after)
			}
			if err := errors.Join(module.Close(), dev.Close()); err != nil {
				t.Error(err)
			}
			wantNoChild(t)
		})
	}
}

func TestCancel(t *testing.T) {
	_, module := open(t, time.Minute)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := module.Launch(ctx, launchOf("endless")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCrash(t *testing.T) {
	_, module := open(t, time.Minute)
	_, err := module.Launch(t.Context(), launchOf("crash"))
	wantError(t, err, gpu.ErrLost, "signal: killed")
	wantNoChild(t)
}

func TestTime(t *testing.T) {
	dev, module := open(t, time.Minute)
	step := gpu.Step{Module: module, Launch: launchOf("idle")}
	timings := must(dev.Time(t.Context(), gpu.Schedule{Rounds: 4, Budget: time.Hour}, gpu.Job{Steps: []gpu.Step{step}}, gpu.Job{Steps: []gpu.Step{step, step, step}}))
	for i, want := range []time.Duration{time.Millisecond, 3 * time.Millisecond} {
		if !slices.Equal(timings[i], gpu.Timing{want, want, want, want}) {
			t.Errorf("job %d took %v, want %v four times", i, timings[i], want)
		}
	}
	if hurried := must(dev.Time(t.Context(), gpu.Schedule{Budget: 1}, gpu.Job{Steps: []gpu.Step{step}})); len(hurried[0]) != 3 {
		t.Errorf("a spent budget gave %d rounds, want 3", len(hurried[0]))
	}
}

// The test runs a copy of itself as the parent, and kills it while a kernel runs.
func TestChildEndsWithItsParent(t *testing.T) {
	const asParent = "ISOLATE_TEST_PARENT"
	if os.Getenv(asParent) != "" {
		_, module := open(t, time.Minute)
		time.AfterFunc(20*time.Millisecond, func() { fmt.Println("launched") })
		must(module.Launch(t.Context(), launchOf("endless")))
	}
	// Orphans become our children, so that we can wait for them.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run", t.Name())
	parent.Env = append(os.Environ(), asParent+"=1", "TMPDIR="+t.TempDir())
	output := bufio.NewReader(must(parent.StdoutPipe()))
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	must(output.ReadString('\n'))
	if err := parent.Process.Kill(); err != nil || parent.Wait() == nil {
		t.Fatal("the parent was not killed:", err)
	}
	must(unix.Wait4(-1, nil, 0, nil))
	wantNoChild(t)
}
