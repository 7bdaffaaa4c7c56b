package timed

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/x448/float16"

	"warpstep/kernels/internal/parallel"
	"warpstep/kernels/toolchain"
	"warpstep/sim/device"
)

var compiledIn = flag.String("compiled", "", "keep the PTX in this `folder`, so that a machine without the compilers can use it")

var compilers = []toolchain.Family{toolchain.NVCC, toolchain.Clang}

// family is a file of kernels.
type family struct {
	set, name string
	cases     []timedCase
}

// timedCase is one launch of a kernel.
type timedCase struct {
	name      string // "transpose/padded/2" is the kernel's second
	launch    device.Launch
	arguments []string
}

var (
	casesAndKernel = regexp.MustCompile(`(?s)(// case: .*?)\nextern "C" __global__ void\s+(?:__launch_bounds__\(.*?\)\s+)?(\w+)`)
	caseLine       = regexp.MustCompile(`(?m)^// case: (.*)`)
	arrayArgument  = regexp.MustCompile(`^(\w+)\[(\d+)\](?:([~^+])(.+)\.\.(.+))?$`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func families(set string) (all []family) {
	for _, file := range must(filepath.Glob(filepath.Join("testdata", set, "*.cu"))) {
		f := family{set: set, name: strings.TrimSuffix(filepath.Base(file), ".cu")}
		for _, kernel := range casesAndKernel.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			for i, line := range caseLine.FindAllStringSubmatch(kernel[1], -1) {
				words := strings.Fields(line[1])
				f.cases = append(f.cases, timedCase{fmt.Sprintf("%s/%s/%d", f.name, kernel[2], i+1), device.Launch{
					Kernel: kernel[2], Grid: shape(words[0]), Block: shape(words[1]), SharedBytes: must(strconv.Atoi(words[2])),
				}, words[3:]})
			}
		}
		all = append(all, f)
	}
	return all
}

func shape(text string) device.Dim3 {
	sides := strings.Split(text+"x1x1", "x")
	return device.Dim3{X: must(strconv.Atoi(sides[0])), Y: must(strconv.Atoi(sides[1])), Z: must(strconv.Atoi(sides[2]))}
}

func (f family) compile(tb testing.TB, by toolchain.Family) (result *toolchain.Result) {
	tb.Helper()
	kept := filepath.Join(*compiledIn, fmt.Sprintf("%s-%s-%s.json", f.set, f.name, by))
	if text, err := os.ReadFile(kept); err == nil && json.Unmarshal(text, &result) == nil {
		return result
	}
	compiler, err := by.Find(tb.Context())
	if err != nil {
		tb.Skip(err)
	}
	if result = must(compiler.Compile(tb.Context(), toolchain.Request{File: filepath.Join("testdata", f.set, f.name+".cu")})); len(result.Findings) > 0 {
		tb.Fatal(result.Findings)
	}
	if *compiledIn != "" {
		if err := os.WriteFile(kept, must(json.Marshal(result)), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return result
}

// stage gives the launch its arguments on a device: on a GPU until the test ends, and in a simulator until that is closed.
func (c timedCase) stage(tb testing.TB, d device.Device) device.Launch {
	tb.Helper()
	for i, argument := range c.arguments {
		if element, number, isScalar := strings.Cut(argument, ":"); isScalar {
			c.launch.Args = append(c.launch.Args, appendValue(nil, element, must(strconv.ParseFloat(number, 64))))
			continue
		}
		parts := arrayArgument.FindStringSubmatch(argument)
		element, count, distribution := parts[1], must(strconv.Atoi(parts[2])), parts[3]
		width := len(appendValue(nil, element, 0))
		at := must(d.Alloc(device.Buffer{Name: fmt.Sprint("argument ", i+1), Bytes: count * width, ElementBytes: width}))
		if !d.Properties().Simulated {
			tb.Cleanup(func() { _ = d.Free(at) })
		}
		err := d.Fill(at, 0, count*width)
		if distribution != "" {
			err = d.Write(at, generate(element, count, distribution, must(strconv.ParseFloat(parts[4], 64)), must(strconv.ParseFloat(parts[5], 64)), i))
		} else if !d.Properties().Simulated && element != "int" && element != "uchar" { // zeros draw less power, and so can run faster
			const period = 1 << 20
			values := generate(element, min(count, period), "~", 0, 1, i)
			for done := 0; done < count*width && err == nil; done += len(values) {
				err = d.Write(at+device.Ptr(done), values[:min(len(values), count*width-done)])
			}
		}
		if err != nil {
			tb.Fatal(err)
		}
		c.launch.Args = append(c.launch.Args, binary.LittleEndian.AppendUint64(nil, uint64(at)))
	}
	return c.launch
}

func generate(element string, count int, distribution string, low, high float64, seed int) []byte {
	width, workers := len(appendValue(nil, element, 0)), runtime.GOMAXPROCS(0)
	if distribution == "+" {
		workers = 1
	}
	values := make([]byte, count*width)
	parallel.For(count, workers, func(from, to int) {
		var random rand.PCG
		for i, sum := from, 0.0; i < to; i++ {
			random.Seed(uint64(seed), uint64(i))
			random.Uint64()
			fraction := float64(random.Uint64()>>11) / (1 << 53)
			if distribution == "^" {
				fraction = math.Pow(fraction, 4)
			}
			value := low + fraction*(high-low)
			if distribution == "+" {
				value, sum = sum, sum+math.Floor(value)
			}
			appendValue(values[i*width:i*width], element, value)
		}
	})
	return values
}

func appendValue(to []byte, element string, value float64) []byte {
	switch order := binary.LittleEndian; element {
	case "uchar":
		return append(to, byte(value))
	case "half":
		return order.AppendUint16(to, float16.Fromfloat32(float32(value)).Bits())
	case "int":
		return order.AppendUint32(to, uint32(int64(value)))
	case "float":
		return order.AppendUint32(to, math.Float32bits(float32(value)))
	case "long":
		return order.AppendUint64(to, uint64(int64(value)))
	case "double":
		return order.AppendUint64(to, math.Float64bits(value))
	}
	panic("no such type: " + element)
}
