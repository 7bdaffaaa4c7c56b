package sim

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

type module struct {
	*ptx.Module
	device    *Device
	variables map[*ptx.Variable]*array // the global and constant ones
	programs  map[programKey]*program
}

type programKey struct {
	kernel    *ptx.Function
	keepOrder bool
	block     device.Dim3
}

// Load implements device.Device. A fault in the text is a *ptx.Error.
func (d *Device) Load(text string) (device.Module, error) {
	parsed, err := ptx.Parse(text)
	if err != nil {
		return nil, err
	}
	m := &module{Module: parsed, device: d, variables: map[*ptx.Variable]*array{}, programs: map[programKey]*program{}}
	variables := slices.Clone(parsed.Variables)
	for _, function := range parsed.Functions {
		variables = append(variables, function.Variables...)
	}
	for _, v := range variables {
		if v.Space != ptx.Global && v.Space != ptx.Const {
			continue
		}
		a, err := d.alloc(device.Buffer{Name: v.SourceName(), Bytes: v.Bytes}, v.Space)
		if err != nil {
			m.release()
			return nil, err
		}
		m.variables[v], a.store.Written = a, nil
	}
	for v, a := range m.variables {
		copy(a.store.Data, v.Init)
		for _, pointer := range v.Pointers {
			address, _ := m.addressOf(pointer.To)
			binary.LittleEndian.PutUint64(a.store.Data[pointer.At:], address)
		}
	}
	return m, nil
}

// addressOf gives the address of a function, or of a global or constant variable.
func (m *module) addressOf(o ptx.Operand) (uint64, bool) {
	if o.Function != nil {
		return functionTag | uint64(slices.Index(m.Functions, o.Function)), true
	}
	if a := m.variables[o.Variable]; a != nil {
		return a.Base + uint64(o.Offset), true
	}
	return 0, false
}

func (m *module) Symbol(name string) (device.Ptr, int, error) {
	for _, v := range m.Variables {
		if a := m.variables[v]; a != nil && v.Name == name {
			return device.Ptr(a.Base), a.Bytes, nil
		}
	}
	return 0, 0, fmt.Errorf("the PTX has no device variable %q", name)
}

func (m *module) Launch(ctx context.Context, request device.Launch) (*device.Result, error) {
	kernel, err := m.Kernel(request.Kernel)
	if err != nil {
		return nil, err
	}
	key := programKey{kernel, request.Trace != nil, request.Block}
	if m.device.Properties().Refuse(request, 0, 0) != nil {
		key.block = device.Dim3{} // it may be any size, and will not run
	}
	if m.programs[key] == nil {
		if m.programs[key], err = compile(m, key); err != nil {
			return nil, err
		}
	}
	result, err := m.programs[key].launch(ctx, request)
	if err == nil && request.Facts != nil {
		result.Findings = append(result.Findings, m.programs[key].subscriptFindings(request.Facts, result.Findings)...)
		finding.Sort(result.Findings)
	}
	return result, err
}

func (m *module) Close() error {
	m.release()
	return nil
}

func (m *module) release() {
	for _, a := range m.variables {
		if m.device.arrayNear(a.Base) == a {
			m.device.free(a)
		}
	}
	clear(m.variables)
}
