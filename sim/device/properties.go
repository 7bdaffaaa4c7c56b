package device

// Properties are a device's sizes and limits.
type Properties struct {
	Name         string
	Simulated    bool
	Major, Minor int // compute capability

	SMs         int
	MemoryBytes int
	L2Bytes     int

	ClockKHz       int
	MemoryClockKHz int
	MemoryBusBits  int

	MaxThreadsPerBlock int
	MaxThreadsPerSM    int
	MaxBlocksPerSM     int
	MaxBlock, MaxGrid  Dim3
	RegistersPerSM     int

	SharedBytesPerSM       int
	SharedBytesPerBlock    int // without asking for more
	MaxSharedBytesPerBlock int // after asking
	ReservedSharedBytes    int // taken from the SM for each block, by the driver
}

// Capability is the compute capability without its point: 75 for sm_75.
func (p Properties) Capability() int { return 10*p.Major + p.Minor }
