package sim

import (
	"slices"

	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// predictWrittenBuffers watches the arrays that the kernel's code says it will write.
// Missing one costs only time: the first write to it restarts the launch.
func (l *launch) predictWrittenBuffers() {
	const pointerBytes = 8
	for _, o := range l.program.storeBases {
		a := l.program.module.variables[o.Variable]
		if at, ok := l.program.params[o.Variable]; ok && o.Offset >= 0 && o.Offset <= int64(o.Variable.Bytes-pointerBytes) {
			a = l.device.arrayNear(simd.Load(l.args.store.Data[at+int(o.Offset):], pointerBytes))
		}
		if a != nil && a.Space == ptx.Global && !slices.Contains(l.tracked, a) {
			l.tracked = append(l.tracked, a)
		}
	}
}
