package gemm

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"warpstep/sim/device"
)

// Memory is the part of a device.Device that holds arrays. The host has one too.
type Memory interface {
	Alloc(device.Buffer) (device.Ptr, error)
	Free(device.Ptr) error
	Write(dst device.Ptr, src []byte) error
	Read(dst []byte, src device.Ptr) error
	Fill(dst device.Ptr, value byte, bytes int) error
}

// Operands are a problem's arrays on a device.
type Operands struct {
	*Problem
	device Memory
	arrays []array
}

type array struct {
	Arg
	at            device.Ptr
	rows, columns int
}

func (a array) rowBytes() int { return a.columns * a.Element.Bytes() }

// Place allocates the problem's arrays and fills them with zeros, which takes no time.
func (p *Problem) Place(d Memory) (*Operands, error) {
	o := &Operands{Problem: p, device: d}
	for _, arg := range p.Signature.Args {
		if !arg.Role.Pointer() {
			continue
		}
		if err := o.allocate(arg); err != nil {
			return nil, errors.Join(o.explain(err), o.Free())
		}
	}
	return o, nil
}

// Over gives arguments for arrays that the caller has placed, listed as in the signature.
func (p *Problem) Over(arrays ...device.Ptr) *Operands {
	o := &Operands{Problem: p}
	for _, at := range arrays {
		o.arrays = append(o.arrays, array{at: at})
	}
	return o
}

func (o *Operands) allocate(arg Arg) (err error) {
	a := array{Arg: arg}
	a.rows, a.columns = o.shape(arg)
	buffer := device.Buffer{Name: cmp.Or(arg.Name, string(arg.Role)), Bytes: a.rows * a.rowBytes(), ElementBytes: arg.Element.Bytes()}
	if arg.Role != Array {
		buffer.Columns = a.columns
	}
	if a.at, err = o.device.Alloc(buffer); err != nil {
		return err
	}
	o.arrays = append(o.arrays, a)
	return o.device.Fill(a.at, 0, buffer.Bytes)
}

func (o *Operands) explain(err error) error {
	if !errors.Is(err, device.ErrOutOfMemory) {
		return err
	}
	return fmt.Errorf("%w\nThe arrays for %v take %s together: choose a smaller --size", err, o.Size, humanize.IBytes(uint64(o.bytes())))
}

func (p *Problem) shape(arg Arg) (rows, columns int) {
	if rows, columns = p.Size.Shape(arg.Role); arg.Vector {
		return 1, max(rows, columns)
	}
	return rows, columns
}

// bytes is the room that the problem's arrays take.
func (p *Problem) bytes() int {
	total := 0
	for _, arg := range p.Signature.Args {
		if arg.Role.Pointer() {
			rows, columns := p.shape(arg)
			total += rows * columns * arg.Element.Bytes()
		}
	}
	return total
}

// Free releases the arrays.
func (o *Operands) Free() (err error) {
	for _, a := range o.arrays {
		err = errors.Join(err, o.device.Free(a.at))
	}
	o.arrays = nil
	return err
}

// Pointer is the address of A, B or C.
func (o *Operands) Pointer(matrix Role) device.Ptr { return o.array(matrix).at }

func (o *Operands) array(matrix Role) array {
	for _, a := range o.arrays {
		if a.Role == matrix {
			return a
		}
	}
	return array{}
}

// Args packs the kernel's parameters.
func (o *Operands) Args() [][]byte { return o.ArgsFor(o.Size) }

// ArgsFor is Args for a smaller problem that borrows these arrays.
func (o *Operands) ArgsFor(size Size) [][]byte {
	params := make([][]byte, len(o.Signature.ParamBytes))
	for i, bytes := range o.Signature.ParamBytes {
		params[i] = make([]byte, bytes)
	}
	scalars := map[Role]float64{M: float64(size.M), N: float64(size.N), K: float64(size.K), Alpha: o.Alpha, Beta: o.Beta}
	arrays := o.arrays
	for _, arg := range o.Signature.Args {
		field := params[arg.Param][arg.OffsetBytes:]
		if arg.Role.Pointer() {
			binary.LittleEndian.PutUint64(field, uint64(arrays[0].at))
			arrays = arrays[1:]
			continue
		}
		scalars[Constant] = arg.Value
		arg.Element.Encode(field, []float64{scalars[arg.Role]})
	}
	return params
}
