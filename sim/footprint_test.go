package sim_test

import (
	"encoding/binary"
	"testing"

	"github.com/google/go-cmp/cmp"

	"warpstep/sim"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

func TestFootprints(t *testing.T) {
	type ranges = []device.Range
	const far = 32<<10 - 64 // a warp's words there lie across two pages of the set
	for name, c := range map[string]struct {
		body string
		want device.Footprint
	}{
		"loads only": {"ld.global.u32 %r1, [%at+32704]; st.shared.u32 [s], %r1;", device.Footprint{access.Load: ranges{{Low: far, High: far + 128}}}},
		"a stride": {"setp.lt.u32 %p1, %t, 2; @%p1 st.global.u16 [%at+8], 1;",
			device.Footprint{access.Store: ranges{{Low: 8, High: 10}, {Low: 12, High: 14}}}},
		"atomics":                   {"red.global.add.u32 [%at+4], 1;", device.Footprint{access.Atomic: ranges{{Low: 4, High: 132}}}},
		"an asynchronous copy":      {"cp.async.ca.shared.global [s], [%out+16], 16; cp.async.wait_all;", device.Footprint{access.Load: ranges{{Low: 16, High: 32}}}},
		"a store outside of it":     {"st.global.u32 [%out+65536], 1;", device.Footprint{}},
		"blocks that are run again": {"ld.global.u32 %r1, [%out]; st.global.u32 [%out], %r1;", device.Footprint{access.Load: ranges{{High: 4}}, access.Store: ranges{{High: 4}}}},
	} {
		for _, dev := range []device.Device{sim.New(card.H100()), sim.NewReference(card.H100())} {
			module, err := dev.Load(ptx.NewCode(kernelWith(c.body)))
			if err != nil {
				t.Fatal(err)
			}
			out, err := dev.Alloc(device.Buffer{Bytes: 64 << 10, Address: 0x7000_0000_0010})
			if err != nil || dev.Fill(out, 0, 64<<10) != nil {
				t.Fatal(err)
			}
			result, err := module.Launch(t.Context(), device.Launch{
				Kernel: "k", Grid: row(2), Block: row(32), Args: [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(out))}, Footprints: []device.Ptr{out},
			})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]device.Footprint{c.want}, result.Footprints); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}
