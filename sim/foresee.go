package sim

import (
	"slices"

	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// foreseeWrites watches the arrays that the kernel's code says it will write.
// Missing one costs only time: the first write to it restarts the launch.
func (l *launch) foreseeWrites() {
	const pointerBytes = 8
	for _, o := range l.program.storedThrough {
		a := l.program.module.variables[o.Variable]
		if at, ok := l.program.params[o.Variable]; ok && o.Offset >= 0 && o.Offset <= int64(o.Variable.Bytes-pointerBytes) {
			a = l.device.arrayNear(simd.Load(l.args.store.Data[at+int(o.Offset):], pointerBytes))
		}
		if a != nil && a.Space == ptx.Global && !slices.Contains(l.watched, a) {
			l.watched = append(l.watched, a)
		}
	}
}
