// Package nbody is the pipeline's second kind of work: a predictor step for
// bodies that all pull on each other.
package nbody

import (
	_ "embed" // for the kernel
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/internal/parallel"
	"warpstep/sim/arith"
	"warpstep/sim/device"
)

//go:generate nvcc -ptx -arch=sm_75 -o nbody.ptx nbody.cu

// Source is the kernel's text.
//
//go:embed nbody.cu
var Source string

//go:embed nbody.ptx
var kernelPTX string

const (
	blockThreads = 128 // TILE in nbody.cu
	timeStep     = 0.125
	softening    = 0x1p-10 // added to each squared distance
)

// State is where a body is, and how it moves.
type State[T host.Real] struct{ Position, Velocity [3]T }

// Step is pipeline.Work that predicts the bodies' next states. Its loop over M
// takes the bodies that are pulled, and that over K those that pull.
type Step[T host.Real] struct {
	Masses    []T
	Now, Next []State[T]
}

// Cloud scatters bodies in a cube, the same way each time.
func Cloud[T host.Real](bodies int) *Step[T] {
	random := rand.New(rand.NewPCG(1, 1))
	s := &Step[T]{make([]T, bodies), make([]State[T], bodies), make([]State[T], bodies)}
	for i := range bodies {
		s.Masses[i] = T((0.5 + random.Float64()) / float64(bodies))
		for axis := range 3 {
			s.Now[i].Position[axis], s.Now[i].Velocity[axis] = T(2*random.Float64()-1), T((random.Float64()-0.5)/8)
		}
	}
	return s
}

// Size implements pipeline.Work.
func (s *Step[T]) Size() pipeline.Extent { return pipeline.Extent{M: len(s.Now), N: 1, K: len(s.Now)} }

// Operations is the customary count for one interaction.
func (*Step[T]) Operations() int { return 20 }

// PTX implements pipeline.Work.
func (*Step[T]) PTX() string { return kernelPTX }

// Bytes implements pipeline.Work. Positions and masses are copied to the device, and accelerations back.
func (*Step[T]) Bytes(slice pipeline.Extent) (input, output int) {
	element := host.Element[T]().Bytes()
	return 4 * (slice.M + slice.K) * element, 3 * slice.M * element
}

// Serialize implements pipeline.Work.
func (s *Step[T]) Serialize(slice pipeline.Slice, input []byte) {
	values := host.Values[T](input)[:0]
	for _, part := range [][2]int{{slice.At.M, slice.Size.M}, {slice.At.K, slice.Size.K}} {
		for i := part[0]; i < part[0]+part[1]; i++ {
			at := s.Now[i].Position
			values = append(values, at[0], at[1], at[2], s.Masses[i])
		}
	}
}

// Entry is the kernel's name in the PTX.
func (*Step[T]) Entry() string { return "pull_" + host.Element[T]().String() }

// Kernel implements pipeline.Work.
func (s *Step[T]) Kernel(_ device.Device, slice pipeline.Slice, input, output device.Ptr) (device.Launch, error) {
	le, first := binary.LittleEndian, uint32(arith.Bit(slice.First()))
	return device.Launch{
		Kernel: s.Entry(),
		Grid:   device.Dim3{X: arith.Ceil(slice.Size.M, blockThreads), Y: 1, Z: 1},
		Block:  device.Dim3{X: blockThreads, Y: 1, Z: 1},
		Args: [][]byte{
			le.AppendUint32(nil, uint32(slice.Size.M)), le.AppendUint32(nil, uint32(slice.Size.K)), le.AppendUint32(nil, first),
			host.Bytes([]T{softening}), le.AppendUint64(nil, uint64(input)), le.AppendUint64(nil, uint64(output)),
		},
	}, nil
}

// Deserialize implements pipeline.Work.
func (s *Step[T]) Deserialize(slice pipeline.Slice, output []byte) {
	accelerations := host.Values[T](output)
	for i := range slice.Size.M {
		now, next := &s.Now[slice.At.M+i], &s.Next[slice.At.M+i]
		for axis, a := range accelerations[3*i:][:3] {
			next.Position[axis] = now.Position[axis] + timeStep*(now.Velocity[axis]+timeStep/2*a)
			next.Velocity[axis] = now.Velocity[axis] + timeStep*a
		}
	}
}

// Verify has a function take the step, and compares Next with the step in float64.
// Where all would take too long, it compares bodies at even intervals, from the
// first to the last. It gives how many, and their largest relative error.
func (s *Step[T]) Verify(step func() error) (compared int, worst float64, err error) {
	const maxInteractions = 1 << 28
	clear(s.Next)
	if err := step(); err != nil {
		return 0, 0, err
	}
	if i := slices.Index(s.Next, State[T]{}); i >= 0 {
		return 0, 0, fmt.Errorf("%w: body %d was left out", host.ErrWrong, i)
	}
	bodies := len(s.Now)
	errs := make([]float64, min(bodies, maxInteractions/bodies))
	body := func(i int) int { return i * (bodies - 1) / max(1, len(errs)-1) }
	parallel.For(len(errs), runtime.GOMAXPROCS(0), func(from, to int) {
		for i := from; i < to; i++ {
			errs[i] = s.relativeError(body(i))
		}
	})
	// The roundings of a long sum add up like a random walk.
	tolerance := math.Ldexp(8+math.Sqrt(float64(bodies)), 1-host.Element[T]().Precision())
	if i := slices.IndexFunc(errs, func(relativeError float64) bool { return !(relativeError <= tolerance) }); i >= 0 {
		return 0, 0, fmt.Errorf("%w: body %d misses the float64 reference by %.2g, against a limit of %.2g", host.ErrWrong, body(i), errs[i], tolerance)
	}
	return len(errs), slices.Max(errs), nil
}

// relativeError is the error in a body's next state, relative to the magnitudes of its terms.
func (s *Step[T]) relativeError(body int) (worst float64) {
	var sums, magnitudes [3]float64
	now, next := s.Now[body], s.Next[body]
	for k := range s.Now {
		var d [3]float64
		for axis := range d {
			d[axis] = float64(s.Now[k].Position[axis]) - float64(now.Position[axis])
		}
		squared := softening + d[0]*d[0] + d[1]*d[1] + d[2]*d[2]
		strength := float64(s.Masses[k]) / (squared * math.Sqrt(squared))
		for axis := range d {
			sums[axis] += strength * d[axis]
			magnitudes[axis] += strength * math.Abs(d[axis])
		}
	}
	const dt = timeStep
	for axis, a := range sums {
		x, v := float64(now.Position[axis]), float64(now.Velocity[axis])
		scale := math.Abs(v) + dt*magnitudes[axis]
		worst = max(worst, math.Abs(float64(next.Velocity[axis])-(v+a*dt))/scale,
			math.Abs(float64(next.Position[axis])-(x+v*dt+a*dt*dt/2))/(math.Abs(x)+dt*scale))
	}
	return worst
}
