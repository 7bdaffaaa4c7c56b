package program

import (
	"bytes"
	"iter"

	"warpstep/sim/device"
)

// Managed memory, and pinned memory that kernels use, is held twice. Before a
// launch the device gets what the host has changed, and when the host waits it
// gets what the device has. Only changes move, so each side may work on its own
// part meanwhile; and a host that does not wait reads old values, as on a GPU.

// share starts keeping the host's memory on the device too.
func (s *session) share(a *allocation) error {
	if a.agreed != nil {
		return nil
	}
	if a.at == 0 {
		if err := s.allocOnDevice(a); err != nil {
			return err
		}
	}
	a.agreed, s.memory.shared = make([]byte, a.bytes), append(s.memory.shared, a)
	if a.kind == managedVariable { // it has an initial value
		err := s.device.Read(a.agreed, a.at)
		s.host.write(a.base, a.agreed)
		return err
	}
	return s.fillDevice(a, 0, 0, a.bytes)
}

func (s *session) pushShared() {
	for _, a := range s.memory.shared {
		for offset := 0; offset < a.bytes && !s.host.gone; offset += windowBytes {
			now := s.host.view(a.base+uint64(offset), min(windowBytes, a.bytes-offset))
			for low, high := range changes(a.agreed[offset:], now) {
				s.failed(s.writeDevice(a, offset+low, now[low:high]))
			}
		}
	}
}

func (s *session) pullShared() {
	if !s.memory.unseen {
		return
	}
	s.memory.unseen = false
	for _, a := range s.memory.shared {
		for offset := 0; offset < a.bytes; offset += windowBytes {
			now := s.host.window[:min(windowBytes, a.bytes-offset)]
			if s.failed(s.device.Read(now, a.at+device.Ptr(offset))) {
				return
			}
			for low, high := range changes(a.agreed[offset:], now) {
				s.host.send(opStore, a.base+uint64(offset+low), uint64(high-low), uint64(low))
				s.bytesToHost += high - low
			}
			s.host.confirm()
		}
	}
}

// changes yields the stretches in which now differs from agreed, and brings agreed
// up to date. Changes that are less than a line apart make one stretch.
func changes(agreed, now []byte) iter.Seq2[int, int] {
	const lineBytes = 64
	return func(yield func(low, high int) bool) {
		if bytes.Equal(agreed[:len(now)], now) {
			return
		}
		same := func(at int) bool {
			end := min(at+lineBytes, len(now))
			return bytes.Equal(agreed[at:end], now[at:end])
		}
		for at := 0; at < len(now); at += lineBytes {
			if same(at) {
				continue
			}
			low := at
			for at < len(now) && !same(at) {
				at += lineBytes
			}
			high := min(at, len(now))
			for agreed[low] == now[low] {
				low++
			}
			for agreed[high-1] == now[high-1] {
				high--
			}
			if copy(agreed[low:], now[low:high]); !yield(low, high) {
				return
			}
		}
	}
}
