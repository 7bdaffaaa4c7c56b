// Package alutest lists the simulator's arithmetic instructions, for tests outside sim that compare them with a GPU's.
package alutest

import "warpstep/sim/internal/alu"

// Op is one instruction's types and function.
type Op = alu.Op

// All gives every instruction by its name in PTX.
func All() map[string]Op { return alu.All() }
