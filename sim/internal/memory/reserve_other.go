//go:build !linux

package memory

func reserve[T byte | claimed](count int) ([]T, error) { return make([]T, count), nil }

func release[T byte | claimed]([]T) {}

func expectAll[T byte | claimed]([]T) {}
