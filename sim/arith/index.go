package arith

// Clamp keeps an index below a count, and not below 0.
func Clamp(index, count int) int { return max(min(index, count-1), 0) }

// Wrap takes an index round a ring of so many places, either way.
func Wrap(index, count int) int { return (index%count + count) % count }
