// Package run takes a target to its report. It launches the kernel on a GPU or
// in the simulator, verifies the result, checks for mistakes, counts and times.
package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"warpstep/sim/card"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run/tuning"
	"warpstep/kernels/target"
	"warpstep/sim"
	"warpstep/sim/device"
)

// On chooses a device.
type On string

// The choices. Auto is the GPU if there is one, and otherwise the simulator.
const (
	Auto On = "auto"
	GPU  On = "gpu"
	Sim  On = "sim"
)

// ParseOn reads a choice, in either letter case.
func ParseOn(text string) (On, error) {
	on := On(strings.ToLower(text))
	if on != Auto && on != GPU && on != Sim {
		return "", errors.New("choose auto, gpu or sim")
	}
	return on, nil
}

// ErrNoGPU is wrapped when a GPU is needed and there is none.
var ErrNoGPU = gpu.ErrNoGPU

// LaunchLimit is how long a user's kernel may run on a GPU.
const LaunchLimit = 30 * time.Second

// Machine is the simulator, and the GPU if one is in use. It is safe for
// concurrent use: calls take turns.
type Machine struct {
	on         On
	noGPU      error
	properties device.Properties
	winners    tuning.Store
	turn       chan struct{}

	simulator *engine
	card      *engine // the GPU in this process, for built-in kernels
	child     *engine // the GPU in a child process, for any kernel

	stopped stoppedRun
}

// stoppedRun is the latest run that faulted or never ended. Its traces come from
// the simulator, since each would cost the GPU a child process.
type stoppedRun struct {
	target *target.Target
	size   gemm.Size
}

// Open finds the device. That can take a good part of a second with a GPU.
func Open(on On) (*Machine, error) {
	return open(on, func(m *Machine) (gpu.Device, error) {
		card, err := gpu.Open()
		if err == nil {
			m.card = newEngine(card, card)
		}
		return card, err
	})
}

// OpenIsolated is Open for a caller who will run only users' kernels, and so
// need not start the driver in this process as well.
func OpenIsolated(ctx context.Context, on On) (*Machine, error) {
	return open(on, func(m *Machine) (gpu.Device, error) { return m.startChild(ctx) })
}

func open(on On, start func(*Machine) (gpu.Device, error)) (*Machine, error) {
	m := &Machine{on: on, winners: tuning.Default(), turn: make(chan struct{}, 1), simulator: newEngine(sim.New(card.H100()), nil)}
	m.properties = m.simulator.Properties()
	if on == Sim {
		return m, nil
	}
	card, err := start(m)
	switch {
	case err == nil:
		m.properties = card.Properties()
	case on == GPU:
		return nil, errors.Join(err, m.Close())
	default:
		m.noGPU = err
	}
	return m, nil
}

func (m *Machine) startChild(ctx context.Context) (gpu.Device, error) {
	// The child outlives the call that happens to start it.
	child, err := isolate.Open(context.WithoutCancel(ctx), LaunchLimit)
	if err == nil {
		m.child = newEngine(child, child)
	}
	return child, err
}

// Properties are the GPU's, or the simulator's when no GPU is in use.
func (m *Machine) Properties() device.Properties { return m.properties }

// On is the device in use: GPU or Sim.
func (m *Machine) On() On {
	if m.properties.Simulated {
		return Sim
	}
	return GPU
}

// NoGPU says why Auto chose the simulator, or is nil.
func (m *Machine) NoGPU() error { return m.noGPU }

// Close waits for the call in progress, and releases the devices.
func (m *Machine) Close() (err error) {
	m.turn <- struct{}{}
	defer m.leave()
	for _, e := range []*engine{m.simulator, m.card, m.child} {
		if e != nil {
			err = errors.Join(err, e.Close())
		}
	}
	m.simulator, m.card, m.child = nil, nil, nil
	return err
}

// Use lends out the device on which built-in kernels run. A GPU's is a gpu.Device.
func (m *Machine) Use(use func(device.Device) error) error {
	ctx := context.Background()
	if err := m.enter(ctx); err != nil {
		return err
	}
	defer m.leave()
	e, err := m.engine(ctx, true)
	if err != nil {
		return err
	}
	return use(e.Device)
}

func (m *Machine) enter(ctx context.Context) error {
	select {
	case m.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if m.simulator == nil {
		m.leave()
		return errors.New("the devices are closed")
	}
	return nil
}

func (m *Machine) leave() { <-m.turn }

func (m *Machine) engine(ctx context.Context, builtin bool) (*engine, error) {
	switch {
	case m.On() == Sim:
		return m.simulator, nil
	case builtin && m.card != nil:
		return m.card, nil
	case m.child != nil && !m.child.spoiled:
		return m.child, nil
	case m.child != nil:
		_ = m.child.Close() // it can only repeat how it was lost
		m.child = nil
	}
	_, err := m.startChild(ctx)
	return m.child, err
}

// engineFor is where the target runs. Under Auto that is the simulator for a
// kernel that this card or driver is too old for, and the note then says so.
func (m *Machine) engineFor(ctx context.Context, t *target.Target) (e *engine, note string, err error) {
	if e, err = m.engine(ctx, t.Builtin); err != nil {
		return nil, "", err
	}
	if m.noGPU != nil && !errors.Is(m.noGPU, ErrNoGPU) { // there is a card, and its owner will wonder
		return e, RanInSimulator(m.noGPU), nil
	}
	_, err = e.load(codeOf(t, nil))
	if m.on == Auto && (errors.Is(err, gpu.ErrWrongCard) || errors.Is(err, gpu.ErrOldDriver)) {
		return m.simulator, RanInSimulator(err), nil
	}
	return e, "", err
}

// RanInSimulator is the note for one who has a GPU, and will wonder.
func RanInSimulator(why error) string { return fmt.Sprintf("It ran in the simulator: %v.", why) }
