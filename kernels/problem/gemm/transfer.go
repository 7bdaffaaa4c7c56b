package gemm

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"warpstep/sim/arith"
	"warpstep/sim/device"
)

// inPlace is a Memory whose bytes the host can reach without copying them.
type inPlace interface {
	Bytes(at device.Ptr, bytes int) ([]byte, error)
}

const (
	chunkBytes   = 2 << 20   // of a matrix pass through the host at a time
	inPlaceBytes = 256 << 20 // are worked on between two looks at the context
	// pieceElements are worked out at a time. They stay in the nearest cache.
	pieceElements = 2 << 10
)

// Upload writes the inputs.
func (o *Operands) Upload(ctx context.Context) error {
	for _, a := range o.arrays {
		if err := o.upload(ctx, a, 0, a.rows); err != nil {
			return err
		}
	}
	return nil
}

// UploadEnds writes only the first and last rows of each array, about the given
// number of bytes at either end.
func (o *Operands) UploadEnds(ctx context.Context, bytes int) error {
	for _, a := range o.arrays {
		rows := min(bytes/a.rowBytes()+1, a.rows)
		if err := errors.Join(o.upload(ctx, a, 0, rows), o.upload(ctx, a, max(rows, a.rows-rows), a.rows)); err != nil {
			return err
		}
	}
	return nil
}

// Reset writes C again, as it was before any launch.
func (o *Operands) Reset(ctx context.Context) error { return o.upload(ctx, o.array(C), 0, o.Size.M) }

func (o *Operands) upload(ctx context.Context, a array, from, to int) error {
	size := a.Element.Bytes()
	pieces := arith.Ceil(a.columns, pieceElements) // of a row
	return o.chunks(ctx, a, from, to, true, func(first int, chunk []byte) {
		share(len(chunk)/a.rowBytes()*pieces, min(a.columns, pieceElements), func(piece int, s *scratch) {
			row, column := piece/pieces, piece%pieces*pieceElements
			values := s.values[:min(pieceElements, a.columns-column)]
			o.fill(values, a.Role, a.Element, first+row, column)
			a.Element.Encode(chunk[row*a.rowBytes()+column*size:], values)
		})
	})
}

// scan reads a matrix back, and visits each row with its starting values in
// s.values. Several rows are visited at once.
func (o *Operands) scan(ctx context.Context, a array, visit func(row int, data []byte, s *scratch)) error {
	return o.chunks(ctx, a, 0, a.rows, false, func(first int, chunk []byte) {
		share(len(chunk)/a.rowBytes(), a.columns, func(row int, s *scratch) {
			o.fill(s.values, a.Role, a.Element, first+row, 0)
			visit(first+row, chunk[row*a.rowBytes():][:a.rowBytes()], s)
		})
	})
}

// read is a stretch of a row of C as the device now holds it.
func (o *Operands) read(row, column, count int) ([]float64, error) {
	c := o.array(C)
	data, values := make([]byte, count*c.Element.Bytes()), make([]float64, count)
	err := o.device.Read(data, c.at+device.Ptr((row*c.columns+column)*c.Element.Bytes()))
	c.Element.Decode(values, data)
	return values, err
}

// chunks hands out some rows at a time, to be written or to be read.
func (o *Operands) chunks(ctx context.Context, a array, from, to int, writes bool, do func(first int, chunk []byte)) (err error) {
	near, isNear := o.device.(inPlace)
	step := max(1, inPlaceBytes/a.rowBytes())
	var chunk []byte
	if !isNear {
		step = max(1, chunkBytes/a.rowBytes())
		chunk = make([]byte, min(step, to-from)*a.rowBytes())
	}
	for first := from; first < to && err == nil; first += step {
		at, bytes := a.at+device.Ptr(first*a.rowBytes()), min(step, to-first)*a.rowBytes()
		switch err = ctx.Err(); {
		case err != nil:
		case isNear:
			if chunk, err = near.Bytes(at, bytes); err == nil {
				do(first, chunk)
			}
		case writes:
			do(first, chunk[:bytes])
			err = o.device.Write(at, chunk[:bytes])
		default:
			if err = o.device.Read(chunk[:bytes], at); err == nil {
				do(first, chunk[:bytes])
			}
		}
	}
	return err
}

// scratch is one worker's room for some elements: as they started, and as they are now.
type scratch struct{ values, now []float64 }

// share deals tasks, of so many elements each, among the cores. Each core has a
// stretch of its own, so that two seldom wait for the same new page.
func share(tasks, elements int, do func(task int, s *scratch)) {
	workers := min(runtime.GOMAXPROCS(0), tasks)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			s := &scratch{make([]float64, elements), make([]float64, elements)}
			for task := tasks * worker / workers; task < tasks*(worker+1)/workers; task++ {
				do(task, s)
			}
		})
	}
	group.Wait()
}
