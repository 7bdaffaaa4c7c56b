package memory

import "unsafe"

// Padded makes a slice that has a page to itself, for what one core writes all the time.
// Beside something that another core reads, that core's prefetcher would keep taking it away.
func Padded[T any](length int) []T {
	const pageBytes = 4096
	return make([]T, length, max(length, pageBytes/int(unsafe.Sizeof(*new(T)))))
}

// PaddedBits is NewBits for such a set.
func PaddedBits(bytes int) Bits { return Padded[uint64](bytes/WordBytes + 1) }
