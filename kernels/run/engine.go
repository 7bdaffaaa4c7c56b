package run

import (
	"errors"

	"warpstep/kernels/gpu"
	"warpstep/sim/device"
)

// keptModules is how many loaded modules a device holds on to.
const keptModules = 16

// engine is a device, with the modules that it has loaded.
type engine struct {
	device.Device
	gpu     gpu.Device // the same device, or nil for the simulator
	modules map[string]device.Module
	// spoiled is set once a kernel has faulted or been stopped on a GPU.
	spoiled bool
}

func newEngine(d device.Device, card gpu.Device) *engine {
	return &engine{Device: d, gpu: card, modules: map[string]device.Module{}}
}

func (e *engine) load(ptx string) (device.Module, error) {
	if module, loaded := e.modules[ptx]; loaded {
		return module, nil
	}
	if len(e.modules) == keptModules {
		if err := e.unload(); err != nil {
			return nil, err
		}
	}
	module, err := e.Load(ptx)
	if err == nil {
		e.modules[ptx] = module
	}
	return module, err
}

func (e *engine) unload() (err error) {
	for _, module := range e.modules {
		err = errors.Join(err, module.Close())
	}
	clear(e.modules)
	return err
}

// card is the GPU's name, or "" for the simulator.
func (e *engine) card() string {
	if e.gpu == nil {
		return ""
	}
	return e.Properties().Name
}
