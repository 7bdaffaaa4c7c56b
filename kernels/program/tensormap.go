package program

import (
	"encoding/binary"

	"warpstep/sim/device"
)

// tensorMap is cuTensorMapEncodeTiled.
func (s *session) tensorMap(args []uint64) status {
	result, rank, swizzle := args[0], int(min(args[2], 6)), args[9]
	a := s.memory.near(args[3])
	if a == nil || a.isFreed() || a.at == 0 || rank < 1 {
		return s.misuse("A tensor map needs memory on the device, and at least one side.", "", a)
	}
	m := device.TensorMap{
		Base: a.at + device.Ptr(args[3]-a.base), Element: device.TensorElement(args[1]),
		Sides: s.numbers(args[4], rank, 8), StrideBytes: s.numbers(args[5], rank-1, 8), Box: s.numbers(args[6], rank, 4),
	}
	if swizzle > 0 {
		m.SwizzleBytes = 16 << min(swizzle, 4)
	}
	plain := args[8] == 0 && args[10] == 0 && m.Element.Bytes() > 0
	for _, step := range s.numbers(args[7], rank, 4) {
		plain = plain && step == 1
	}
	if !plain {
		return s.unsupported("warpstep's tensor maps hold only bytes, halves, bfloat16s and floats, with no interleaving, element strides or NaN fill.")
	}
	if err := m.Check(); err != nil {
		return s.misuse("The tensor map is refused: "+err.Error()+".", "", nil)
	}
	encoded, err := s.device.EncodeTensorMap(m)
	s.failed(err)
	s.failed(s.checker.mirror(func(d device.Device) (err error) {
		m.Base += a.checkedAt - a.at
		s.checker.tensorMaps[string(encoded)], err = d.EncodeTensorMap(m)
		return err
	}))
	s.host.write(result, encoded)
	return success
}

// numbers reads an array of 4-byte or 8-byte integers.
func (s *session) numbers(from uint64, count, bytes int) []int {
	data, numbers := s.host.view(from, count*bytes), make([]int, count)
	for i := range numbers {
		var word [8]byte
		copy(word[:], data[i*bytes:][:bytes])
		numbers[i] = int(binary.LittleEndian.Uint64(word[:]))
	}
	return numbers
}
