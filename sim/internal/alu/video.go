package alu

import (
	"cmp"

	"warpstep/sim/ptx"
)

// These treat a word as two or four numbers. Intrinsics such as __vadd4 become them.
const videoMnemonics = "vadd2|vadd4|vsub2|vsub4|vavrg2|vavrg4|vabsdiff2|vabsdiff4|vmin2|vmin4|vmax2|vmax4"

var videoForms = []form{
	{videoMnemonics + " u32 u32 u32 {sat|add}", video},
	{videoMnemonics + " s32 s32 s32 {sat|add}", video},
	{"vset2|vset4 u32 u32 " + orders, video},
	{"vset2|vset4 s32 s32 " + orders, video},
}

var videoFunctions = map[string]func(x, y int64) int64{
	"vadd":     func(x, y int64) int64 { return x + y },
	"vsub":     func(x, y int64) int64 { return x - y },
	"vavrg":    func(x, y int64) int64 { return (x + y) - (x+y)/2 }, // rounded away from zero
	"vabsdiff": func(x, y int64) int64 { return max(x-y, y-x) },
	"vmin":     func(x, y int64) int64 { return min(x, y) },
	"vmax":     func(x, y int64) int64 { return max(x, y) },
}

// video packs its results, or with .add sums them into c.
func video(s spelling) Op {
	name, count := s.mnemonic[:len(s.mnemonic)-1], s.mnemonic[len(s.mnemonic)-1]-'0'
	n, function := integer{32 / int(count), s.has("s32")}, videoFunctions[name]
	if holds, isSet := pick(s, relations); isSet {
		function = func(x, y int64) int64 { return int64(holds >> (cmp.Compare(x, y) + 1) & 1) }
	}
	saturate, sum := s.has("sat"), s.has("add")
	return uniform(ptx.B32, 3, func(a, b, c, _ uint64) (packed, _ uint64) {
		for at := 0; at < 32; at += n.bits {
			part := uint64(function(int64(n.extend(a>>at)), int64(n.extend(b>>at))))
			if saturate {
				part = n.clamp(int64(part))
			}
			packed, c = packed|part&ones(n.bits)<<at, c+part
		}
		if sum {
			return c, 0
		}
		return packed, 0
	})
}
