// Package card holds what is known of each GPU that the simulator can stand for.
// Code that depends on a card is given its Profile.
package card

import "warpstep/sim/device"

// Profile is one card.
type Profile struct{ device.Properties }

// H100 is the card that is simulated unless another is chosen. The counts were recorded on one.
func H100() Profile {
	return Profile{device.Properties{
		Name: "NVIDIA H100 80GB HBM3", Major: 9, Minor: 0,
		SMs: 132, MemoryBytes: 80 << 30, L2Bytes: 50 << 20,
		ClockKHz: 1_980_000, MemoryClockKHz: 2_619_000, MemoryBusBits: 5120,
		MaxThreadsPerBlock: 1024, MaxThreadsPerSM: 2048, MaxBlocksPerSM: 32,
		MaxBlock: device.Dim3{X: 1024, Y: 1024, Z: 64}, MaxGrid: device.Dim3{X: 1<<31 - 1, Y: 65535, Z: 65535},
		RegistersPerSM:   65536,
		SharedBytesPerSM: 228 << 10, SharedBytesPerBlock: 48 << 10,
		MaxSharedBytesPerBlock: 227 << 10, ReservedSharedBytes: 1 << 10,
	}}
}
