package conformance

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/gob"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"warpstep/kernels/gpu"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

var record = flag.Bool("record", false, "replace the recordings with this machine's GPU's results")

// recording is what a GPU computed. It is stored as a gzipped gob.
type recording struct {
	Device string
	// For a CUDA file: the digest of its source, and the PTX that ran.
	Digest, PTX string
	Outcomes    []outcome
}

// outcome is the work of one instruction or kernel.
type outcome struct {
	Name    string
	Values  []uint64
	Printed string
}

func recordingPath(name string) string { return filepath.Join("testdata", name+".gob.gz") }

func (r recording) save(t *testing.T, name string) {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	check(t, gob.NewEncoder(w).Encode(r))
	check(t, w.Close())
	check(t, os.WriteFile(recordingPath(name), packed.Bytes(), 0o600))
}

func loadRecording(t *testing.T, name string) (r recording) {
	t.Helper()
	packed, err := os.ReadFile(recordingPath(name))
	check(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	check(t, gob.NewDecoder(unpacked).Decode(&r))
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openGPU skips the test unless there is a card with the H100's instructions.
func openGPU(t *testing.T) device.Device {
	t.Helper()
	gpuDevice, err := gpu.Open()
	if err != nil && !*record {
		t.Skip("no GPU:", err)
	}
	check(t, err)
	t.Cleanup(func() { check(t, gpuDevice.Close()) })
	if p := gpuDevice.Properties(); p.Major != card.H100().Major {
		t.Skipf("no Hopper GPU: this is a %s", p.Name)
	}
	return gpuDevice
}

// launch runs a kernel whose parameters are buffers with the given contents, and
// copies the last one back.
func launch(t *testing.T, dev device.Device, module device.Module, l device.Launch, buffers ...[]byte) *device.Result {
	t.Helper()
	var at device.Ptr
	for i, contents := range buffers {
		var err error
		at, err = dev.Alloc(device.Buffer{Name: "buffer " + strconv.Itoa(i), Bytes: len(contents)})
		check(t, err)
		defer func(at device.Ptr) { check(t, dev.Free(at)) }(at)
		check(t, dev.Write(at, contents))
		l.Args = append(l.Args, binary.LittleEndian.AppendUint64(nil, uint64(at)))
	}
	result, err := module.Launch(t.Context(), l)
	check(t, err)
	for _, f := range result.Findings {
		t.Errorf("%s at %s:%d: %s", f.Kind, f.File, f.Line, f.Message)
	}
	if result.Stopped {
		t.FailNow()
	}
	check(t, dev.Read(buffers[len(buffers)-1], at))
	return result
}

func load(t *testing.T, dev device.Device, text string) device.Module {
	t.Helper()
	module, err := dev.Load(ptx.NewCode(text))
	check(t, err)
	t.Cleanup(func() { check(t, module.Close()) })
	return module
}

func row(n int) device.Dim3 { return device.Dim3{X: n, Y: 1, Z: 1} }

// encode lays values out in memory, each in the given number of bytes.
func encode(values []uint64, width int) []byte {
	out := make([]byte, 0, len(values)*width+8)
	for _, v := range values {
		out = binary.LittleEndian.AppendUint64(out, v)[:len(out)+width]
	}
	return out
}

func decode(memory []byte, width int) []uint64 {
	values := make([]uint64, len(memory)/width)
	for i := range values {
		var word [8]byte
		copy(word[:width], memory[i*width:])
		values[i] = binary.LittleEndian.Uint64(word[:])
	}
	return values
}
