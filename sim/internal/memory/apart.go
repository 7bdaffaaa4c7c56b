package memory

import "unsafe"

// Apart makes a slice that has a page to itself, for what one core writes all the time.
// Beside something that another core reads, that core's prefetcher would keep taking it away.
func Apart[T any](length int) []T {
	const pageBytes = 4096
	return make([]T, length, max(length, pageBytes/int(unsafe.Sizeof(*new(T)))))
}

// BitsApart is NewBits for such a set.
func BitsApart(bytes int) Bits { return Apart[uint64](bytes/WordBytes + 1) }
