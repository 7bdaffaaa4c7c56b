package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/alu"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// What each collective computes.

type laneValues = [3]simd.Column

func (d *decoder) syncWarp() {
	d.allow("warp sync")
	d.emitCollective(&collective{name: "__syncwarp"})
}

// collectiveOf decodes the destinations, and a source of each of the types.
func (d *decoder) collectiveOf(result ptx.Type, sources []ptx.Type, eval exchange) {
	if !d.in.Has("sync") {
		d.fail()
	}
	c := &collective{eval: eval}
	if d.in.Mnemonic == "shfl" {
		c.absent = &check.Origin{UsedAt: d.in.Source, Shuffled: true}
	}
	c.results[0], c.results[1] = d.destinations(result)
	d.require(len(d.in.Operands) == len(sources)+2)
	for i, t := range sources {
		c.sources[i] = d.source(d.operand(i+1), t)
	}
	d.emitCollective(c)
}

// shuffles give the lane to read, before it is held to the lane's own part of the warp.
var shuffles = map[string]func(lane, distance, first, segments int) int{
	"up":   func(lane, distance, _, _ int) int { return lane - distance },
	"down": func(lane, distance, _, _ int) int { return lane + distance },
	"bfly": func(lane, distance, _, _ int) int { return lane ^ distance },
	"idx":  func(_, index, first, segments int) int { return first | index&^segments },
}

func (d *decoder) shuffle() {
	d.allow("sync up down bfly idx")
	from, up := pick(d, shuffles), d.in.Has("up")
	d.collectiveOf(ptx.B32, []ptx.Type{ptx.B32, ptx.B32, ptx.B32}, func(in *laneValues, _ access.Mask, lane int) (uint64, uint64) {
		clamp, segments := int(in[2][lane]&31), int(in[2][lane]>>8&31)
		first := lane & segments
		source, bound := from(lane, int(in[1][lane]&31), first, segments), first|clamp&^segments
		if up && source < bound || !up && source > bound {
			return in[0][lane], 0
		}
		return in[0][source], 1
	})
}

// lanesWith lists the members whose first source has the value.
func lanesWith(in *laneValues, members access.Mask, value uint64) (found access.Mask) {
	for lane := range members.Lanes() {
		found |= access.Mask(arith.Bit(in[0][lane] == value)) << lane
	}
	return found
}

var votes = map[string]func(voters, members access.Mask) uint64{
	"all":    func(voters, members access.Mask) uint64 { return arith.Bit(voters == members) },
	"any":    func(voters, _ access.Mask) uint64 { return arith.Bit(voters != 0) },
	"uni":    func(voters, members access.Mask) uint64 { return arith.Bit(voters == 0 || voters == members) },
	"ballot": func(voters, _ access.Mask) uint64 { return uint64(voters) },
}

func (d *decoder) vote() {
	d.allow("sync all any uni ballot")
	decide := pick(d, votes)
	d.collectiveOf(d.in.Type(), []ptx.Type{ptx.Pred}, func(in *laneValues, members access.Mask, _ int) (uint64, uint64) {
		return decide(lanesWith(in, members, 1), members), 0
	})
}

func (d *decoder) match() {
	d.allow("sync any all")
	all := d.in.Has("all")
	d.collectiveOf(ptx.B32, []ptx.Type{d.in.Type()}, func(in *laneValues, members access.Mask, lane int) (uint64, uint64) {
		same := lanesWith(in, members, in[0][lane])
		if all && same != members {
			return 0, 0
		}
		return uint64(same), 1
	})
}

func (d *decoder) reduce() {
	d.allow("sync add min max and or xor")
	name := pick(d, map[string]string{"add": "add", "min": "min", "max": "max", "and": "and", "or": "or", "xor": "xor"})
	operation, err := alu.Decode(name, []string{d.in.Type().String()}, 2)
	if err != nil || d.in.Type().Float() {
		d.fail()
	}
	d.collectiveOf(ptx.B32, []ptx.Type{ptx.B32}, func(in *laneValues, members access.Mask, _ int) (uint64, uint64) {
		total := in[0][members.First()]
		for lane := range (members & (members - 1)).Lanes() {
			total, _ = operation.Eval(total&lowBits(32), in[0][lane], 0, 0)
		}
		return total, 0
	})
}

func (d *decoder) elect() {
	d.allow("sync")
	d.collectiveOf(ptx.B32, nil, func(_ *laneValues, members access.Mask, lane int) (uint64, uint64) {
		return uint64(members.First()), arith.Bit(lane == members.First())
	})
}

func (d *decoder) activeMask() {
	to := d.register(d.operand(0), ptx.B32)
	d.emit(&op{writes: []simd.Reg{to}, compute: func(f simd.File, lanes access.Mask) {
		for lane := range lanes.Lanes() {
			f.SetLane(to, lane, uint64(lanes))
		}
	}})
}
