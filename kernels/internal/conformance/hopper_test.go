package conformance

import (
	"math/rand/v2"
	"testing"

	"warpstep/sim/device"
)

const warpgroup = 128

// tensorMaps are the fields of Maps in testdata/hopper.cu.
var tensorMaps = []device.TensorMap{
	matrixOfHalves(24, 0), matrixOfHalves(16, 32), matrixOfHalves(32, 64), matrixOfHalves(64, 128), matrixOfHalves(16, 128),
	{Element: device.TensorUint8, Sides: []int{1001}, Box: []int{64}},
	{Element: device.TensorFloat32, Sides: []int{10, 6, 5}, StrideBytes: []int{48, 320}, Box: []int{8, 4, 3}},
	{Element: device.TensorBfloat16, Sides: []int{8, 3, 3, 2, 3}, StrideBytes: []int{32, 128, 512, 2048}, Box: []int{8, 2, 2, 2, 2}},
	{Element: device.TensorFloat32, Sides: []int{50, 30}, StrideBytes: []int{256}, Box: []int{32, 24}, SwizzleBytes: 128},
}

func matrixOfHalves(boxColumns, swizzleBytes int) device.TensorMap {
	return device.TensorMap{
		Element: device.TensorFloat16, Sides: []int{100, 40}, StrideBytes: []int{256}, Box: []int{boxColumns, 16}, SwizzleBytes: swizzleBytes,
	}
}

// tensorArgs are the addresses of the maps, and of the fresh random words that they describe.
func tensorArgs(t *testing.T, dev device.Device) [][]byte {
	t.Helper()
	upload := func(name string, contents []byte) device.Ptr {
		at, err := dev.Alloc(device.Buffer{Name: name, Bytes: len(contents)})
		check(t, err)
		t.Cleanup(func() { check(t, dev.Free(at)) })
		check(t, dev.Write(at, contents))
		return at
	}
	contents := make([]byte, 4*inputWords)
	_, err := rand.NewChaCha8([32]byte{}).Read(contents)
	check(t, err)
	tensor := upload("tensor", contents)
	var maps []byte
	for _, m := range tensorMaps {
		m.Base = tensor
		encoded, err := dev.EncodeTensorMap(m)
		check(t, err)
		maps = append(maps, encoded...)
	}
	return [][]byte{encode([]uint64{uint64(upload("maps", maps))}, 8), encode([]uint64{uint64(tensor)}, 8)}
}
