package hardware

import (
	"fmt"
	"strings"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

const instructionsFile = "instructions.tsv"

// A row's instruction may use its lane's addresses %shared and %global, read
// %one and %wide, and load into %a to %d or %long. A lane with no global address
// has %blank set, and a %size of 0 instead of 16.
const (
	instructionsHead = `.version 8.4
.target sm_90
.address_size 64
.const .align 2 .s16 offsets[%d] = {%s};
.visible .entry instructions(.param .u64 memory, .param .u32 one) {
  .shared .align 128 .b8 room[16384];
  .reg .b32 %%shared, %%one, %%a, %%b, %%c, %%d, %%kept, %%at, %%size;
  .reg .b64 %%global, %%memory, %%lane, %%table, %%wide, %%long;
  .reg .pred %%idle, %%blank;
  ld.param.u64 %%memory, [memory];
  ld.param.u32 %%one, [one];
  cvt.u64.u32 %%wide, %%one;
  mov.u32 %%kept, %%tid.x;
  mul.wide.u32 %%lane, %%kept, 2;
  mov.u64 %%table, offsets;
  add.u64 %%table, %%table, %%lane;
`
	instructionsRow = `  ld.const.s16 %%at, [%%table+%d];
  setp.lt.s32 %%idle, %%at, 0;
  mov.u32 %%shared, room;
  add.u32 %%shared, %%shared, %%at;
  ld.const.s16 %%at, [%%table+%d];
  setp.lt.s32 %%blank, %%at, 0;
  selp.b32 %%size, 0, 16, %%blank;
  max.s32 %%at, %%at, 0;
  cvt.s64.s32 %%global, %%at;
  add.u64 %%global, %%global, %%memory;
  mov.b32 %%a, 0; mov.b32 %%b, 0; mov.b32 %%c, 0; mov.b32 %%d, 0; mov.b64 %%long, 0;
  %s;
  cp.async.wait_all;
  cvt.u32.u64 %%at, %%long;
  lop3.b32 %%kept, %%kept, %%a, %%b, 0x96;
  lop3.b32 %%kept, %%kept, %%c, %%d, 0x96;
  xor.b32 %%kept, %%kept, %%at;
  bar.sync 0;
`
	instructionsTail = "  st.global.u32 [%memory], %kept;\n}\n"
)

// launchInstructions has one warp run each row's instruction in turn, and then
// one store that keeps the loads alive.
func launchInstructions(t *testing.T, d device.Device, rows []row) *device.Result {
	t.Helper()
	const listBytes = access.WarpSize * 2
	var offsets []string
	var body strings.Builder
	for i, r := range rows {
		for _, offset := range append(r.numbers(t, "shared_offsets"), r.numbers(t, "global_offsets")...) {
			offsets = append(offsets, fmt.Sprint(offset))
		}
		instruction := r["instruction"]
		if strings.Contains(r["shared_offsets"], "-") {
			instruction = "@!%idle " + instruction
		}
		fmt.Fprintf(&body, instructionsRow, 2*i*listBytes, (2*i+1)*listBytes, instruction)
	}
	text := fmt.Sprintf(instructionsHead, len(offsets), strings.Join(offsets, ",")) + body.String() + instructionsTail
	return run(t, d, text, device.Launch{
		Kernel: "instructions", Grid: device.Dim3{X: 1, Y: 1, Z: 1}, Block: device.Dim3{X: access.WarpSize, Y: 1, Z: 1},
		Args: [][]byte{pointer(upload(t, d, "memory", make([]byte, 1<<16))), encode(problem.Int, 1)},
	})
}

// Every row is exact, but for the wavefronts of so many copies: those that scatter or transpose,
// and one that reads only part of its 16 bytes. docs/counting.md gives the sizes.
const inexactCopies = 36

func TestInstructionsCostAsOnTheH100(t *testing.T) {
	d, inexact := devicetest.Simulator(t), 0
	for _, r := range readTable(t, instructionsFile).rows {
		got := map[ptx.Space]int{}
		tallies := launchInstructions(t, d, []row{r}).Profile.Tallies
		for _, tally := range tallies[:len(tallies)-1] {
			got[tally.Space] += int(tally.Cost)
		}
		sectors, wavefronts := r.numbers(t, "sectors")[0], r.numbers(t, "wavefronts")[0]
		if got[ptx.Global] == sectors && got[ptx.Shared] == wavefronts {
			continue
		}
		inexact++
		t.Logf("%v: got %d sectors and %d wavefronts", r, got[ptx.Global], got[ptx.Shared])
		off := got[ptx.Shared] - wavefronts
		if !strings.HasPrefix(r["instruction"], "cp.") || got[ptx.Global] != sectors || max(off, -off) > 4 {
			t.Fail()
		}
	}
	if inexact != inexactCopies {
		t.Errorf("%d rows are inexact, not %d", inexact, inexactCopies)
	}
}
