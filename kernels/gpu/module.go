//go:build linux && cgo

package gpu

// #include "driver.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"warpstep/kernels/gpu/probe"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

type module struct {
	card   *card
	handle C.CUmodule
	prober *probe.Prober
	prints bool // it calls printf or assert
}

// The driver may run PTX that our parser cannot read, so loading does without it.
var (
	targetDirective  = regexp.MustCompile(`(?m)^\s*\.target\s+sm_(\d+)([af]?)`)
	versionDirective = regexp.MustCompile(`(?m)^\s*\.version\s+(\d+\.\d+)`)
	laterTarget      = regexp.MustCompile(`requires \.target sm_(\d+)|not supported on \.target`)
)

func (c *card) Load(code *ptx.Code) (device.Module, error) {
	text := code.Text
	if target := targetDirective.FindStringSubmatch(text); target != nil {
		capability, _ := strconv.Atoi(target[1]) // too many digits give the largest int
		if err := c.supports(capability, target[2]); err != nil {
			return nil, err
		}
	}
	var handle C.CUmodule
	var log [4096]C.char
	err := c.do(func() error {
		return check(C.load_module(&handle, cString(text), &log[0], C.size_t(len(log)-1))) //nolint:gocritic // it objects to cgo's own pointer check
	})
	if err != nil {
		return nil, c.explainLoad(err, text, strings.TrimSpace(C.GoString(&log[0])))
	}
	prints := strings.Contains(text, "vprintf") || strings.Contains(text, "__assertfail")
	m := &module{card: c, handle: handle, prints: prints}
	m.prober = probe.New(c, m, code)
	return m, nil
}

// supports checks a PTX target against the card. Code for sm_90 runs on all later
// cards, for sm_100f on later ones of its family, and for sm_90a on no other.
func (c *card) supports(capability int, suffix string) error {
	p := c.properties
	own := p.Capability()
	fits, others := own >= capability, " or later"
	switch suffix {
	case "a":
		fits, others = own == capability, " exactly"
	case "f":
		fits, others = fits && p.Major == capability/10, " or later in that family"
	}
	if fits {
		return nil
	}
	return fmt.Errorf("%w: it needs compute capability %d.%d%s, and the %s has %d.%d",
		ErrWrongCard, capability/10, capability%10, others, p.Name, p.Major, p.Minor)
}

func (c *card) explainLoad(err error, text, log string) error {
	// clang does not read inline PTX, so the driver is the first to see what that needs.
	if needs := laterTarget.FindStringSubmatch(log); needs != nil {
		capability, _ := strconv.Atoi(cmp.Or(needs[1], "90"))
		if err := c.supports(capability, ""); err != nil {
			return err
		}
	}
	version := versionDirective.FindStringSubmatch(text)
	switch {
	case version != nil && errors.Is(err, status(C.CUDA_ERROR_UNSUPPORTED_PTX_VERSION)):
		return fmt.Errorf("%w: it supports CUDA %v, and this PTX (version %s) is from a later toolkit; update the driver, or compile with CUDA %[2]v",
			ErrOldDriver, c.driver, version[1])
	case log != "":
		return fmt.Errorf("%w: %s", ErrBadPTX, log)
	}
	return fmt.Errorf("loading PTX on the GPU: %w", err)
}

func (m *module) Symbol(name string) (device.Ptr, int, error) {
	var at C.CUdeviceptr
	var bytes C.size_t
	err := m.card.do(func() error { return check(C.call_cuModuleGetGlobal_v2(&at, &bytes, m.handle, cString(name))) })
	if err != nil {
		return 0, 0, fmt.Errorf("finding the variable %q: %w", name, err)
	}
	return device.Ptr(at), int(bytes), nil
}

func (m *module) Close() error {
	return errors.Join(m.prober.Close(), m.card.release(func() C.CUresult { return C.call_cuModuleUnload(m.handle) }))
}
