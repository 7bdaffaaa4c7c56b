package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sameOffsets emits the function for addresses of so many bytes.
func sameOffsets(size int) {
	function(fmt.Sprint("sameOffsets", 8*size), "func(addresses, offsets, active *uint64, first uint64) bool",
		"reports whether each active lane's address is the first plus its offset.")
	addresses, offsets, active, first := pointer("addresses"), pointer("offsets"), pointer("active"), build.YMM()
	broadcast, add := build.VPBROADCASTD, build.VPADDD
	if size == 8 {
		broadcast, add = build.VPBROADCASTQ, build.VPADDQ
	}
	build.VMOVQ(argument("first"), first.AsX())
	broadcast(first.AsX(), first)
	var differ reg.VecVirtual
	for i := range size {
		v := build.YMM()
		add(offsets.Offset(i*vectorBytes), first, v)
		build.VPXOR(addresses.Offset(i*vectorBytes), v, v)
		build.VPAND(active.Offset(i*vectorBytes), v, v)
		if i > 0 {
			build.VPOR(differ, v, v)
		}
		differ = v
	}
	same := build.GP8()
	build.VPTEST(differ, differ)
	build.SETEQ(same)
	finish(same)
}

// The layouts of simd.windows and simd.Move.
const (
	windowShifts = 256
	windowStarts = 384
	moveOffset   = 8
	moveBytes    = 12
	slotShift    = 7
)

// gatherWindows emits the function for elements of so many bytes.
func gatherWindows(size int) {
	function(fmt.Sprint("gatherWindows", 8*size), "func(file *uint64, memory *byte, w *int32, moves *uint32, count, next int)",
		"fills each move's register by permuting 32-byte windows of memory.")
	file, memory, windows, next := argument("file"), argument("memory"), pointer("w"), argument("next")
	vectors := max(wordVectors, size)
	words, starts := make([]reg.VecVirtual, vectors), make([]reg.Register, vectors)
	for i := range vectors {
		words[i], starts[i] = load(windows.Offset(i*vectorBytes)), build.GP64()
		build.MOVLQSX(windows.Offset(windowStarts+4*i), starts[i])
		build.ADDQ(memory, starts[i])
		if i%2 == 0 {
			build.PREFETCHT0(operand.Mem{Base: starts[i], Index: next, Scale: 1})
		}
	}
	moves, count := pointer("moves"), argument("count")
	build.Label("move")
	slot, offset := build.GP64(), build.GP64()
	build.MOVL(moves, slot.As32())
	build.SHLQ(operand.U8(slotShift), slot)
	build.MOVLQSX(moves.Offset(moveOffset), offset)
	for i := range vectors {
		v := build.YMM()
		build.VPERMD(operand.Mem{Base: starts[i], Index: offset, Scale: 1}, words[i], v)
		if size < 4 {
			build.VPSLLVD(windows.Offset(windowShifts+i*vectorBytes), v, v)
			build.VPSRLD(operand.U8(32-8*size), v, v)
		}
		build.VMOVDQU(v, operand.Mem{Base: file, Index: slot, Scale: 1, Disp: i * vectorBytes})
	}
	build.ADDQ(operand.U8(moveBytes), moves.Base)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("move"))
	finish(nil)
}

// laneAddress loads a lane's offset, and gives its address.
func laneAddress(memory reg.Register, offsets operand.Mem, lane int) operand.Mem {
	offset := build.GP64()
	build.MOVLQSX(offsets.Offset(4*lane), offset)
	return operand.Mem{Base: memory, Index: offset, Scale: 1}
}

func gatherQuads() {
	function("gatherQuads", "func(file *uint64, memory *byte, offsets *[32]int32, moves *uint32, count int)",
		"fills the registers of each four moves, which are neighbours in memory, by transposing 16 bytes of each lane.")
	file, memory, offsets, moves, count := argument("file"), argument("memory"), pointer("offsets"), pointer("moves"), argument("count")
	build.Label("quad")
	from := build.GP64()
	build.MOVLQSX(moves.Offset(moveOffset), from)
	build.ADDQ(memory, from)
	var slots [4]reg.GPVirtual
	for i := range slots {
		slots[i] = build.GP64()
		build.MOVL(moves.Offset(i*moveBytes), slots[i].As32())
		build.SHLQ(operand.U8(slotShift), slots[i])
	}
	for group := range wordVectors {
		var rows [4]reg.VecVirtual
		for i := range rows {
			rows[i] = build.YMM()
			build.VBROADCASTI128(laneAddress(from, offsets, 8*group+i), rows[i])
			build.VINSERTI128(operand.U8(1), laneAddress(from, offsets, 8*group+4+i), rows[i], rows[i])
		}
		low01, high01 := interleave(rows[0], rows[1], build.VUNPCKLPS, build.VUNPCKHPS)
		low23, high23 := interleave(rows[2], rows[3], build.VUNPCKLPS, build.VUNPCKHPS)
		rows[0], rows[1] = interleave(low01, low23, build.VUNPCKLPD, build.VUNPCKHPD)
		rows[2], rows[3] = interleave(high01, high23, build.VUNPCKLPD, build.VUNPCKHPD)
		for i, row := range rows {
			build.VMOVDQU(row, operand.Mem{Base: file, Index: slots[i], Scale: 1, Disp: group * vectorBytes})
		}
	}
	build.ADDQ(operand.U8(4*moveBytes), moves.Base)
	build.SUBQ(operand.U8(4), count)
	build.JNZ(operand.LabelRef("quad"))
	finish(nil)
}

func interleave(a, b reg.VecVirtual, lows, highs instruction) (low, high reg.VecVirtual) {
	low, high = build.YMM(), build.YMM()
	lows(b, a, low)
	highs(b, a, high)
	return low, high
}
