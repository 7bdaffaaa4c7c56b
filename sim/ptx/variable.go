package ptx

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

func (p *parser) atVariable() bool {
	return p.token.kind == directive && spaceNamed(p.token.text[1:]) != Generic
}

// variables reads one declaration, which may name several.
func (p *parser) variables(extern bool) []*Variable {
	head := p.variableHead()
	head.Extern = extern
	var declared []*Variable
	p.list(";", func() { declared = append(declared, p.declarator(head)) })
	return declared
}

// variableHead reads what stands before a name. Bytes is that of one element.
func (p *parser) variableHead() Variable {
	start := p.token
	head := Variable{Space: spaceNamed(strings.TrimPrefix(p.take().text, "."))}
	elements, pointee := 1, false
	for p.token.kind == directive {
		switch name := p.take().text[1:]; name {
		case "align":
			// After .ptr, this is the alignment of what the parameter points to.
			if align := p.count(); !pointee {
				head.Align = align
			}
		case "ptr":
			pointee = true
		case "v2", "v4":
			elements = int(name[1] - '0')
		case "attribute":
			p.expect("(")
			head.Managed = p.token.text == ".managed"
			p.skipPast(")")
		default:
			head.Type = max(head.Type, TypeNamed(name))
		}
	}
	head.Bytes = head.Type.Bytes() * elements
	if head.Align == 0 {
		head.Align = head.Bytes
	}
	switch {
	case head.Bytes == 0:
		p.failAt(start, "this variable has no type that memory can hold")
	case head.Align&(head.Align-1) != 0 || head.Align > maxAlign:
		p.failAt(start, "an alignment must be a power of two, up to %d", maxAlign)
	}
	return head
}

const maxAlign = 1 << 16

func (p *parser) declarator(head Variable) *Variable {
	p.keep(1)
	name := p.expectKind(word, "a variable's name")
	v := &head
	v.Name = name.text
	for p.accept("[") {
		length := 0
		if p.token.text != "]" {
			length = p.count()
		}
		if v.Bytes *= length; v.Bytes > math.MaxInt32 {
			p.failAt(name, "%.60s is larger than the limit of 2 GiB", v.Name)
		}
		p.expect("]")
	}
	p.scope().variables[v.Name] = v
	if p.accept("=") {
		p.initializer(v)
		if v.Bytes == 0 {
			v.Bytes = len(v.Init)
		}
		if last := len(v.Pointers) - 1; len(v.Init) > v.Bytes || last >= 0 && v.Pointers[last].At+pointerBytes > v.Bytes {
			p.failAt(name, "%.60s has more values than room", v.Name)
		}
	}
	return v
}

func (p *parser) initializer(v *Variable) {
	defer p.nest()()
	if p.accept("{") {
		p.list("}", func() { p.initializer(v) })
		return
	}
	start := p.token
	value := p.initialValue()
	if value.To.Kind == Integer && p.accept("(") {
		p.maskedByte(v, value.To.Bits)
		return
	}
	raw, constant := value.To.Constant(v.Type)
	switch {
	case value.isAddress() && v.Type.Bytes() == pointerBytes:
		p.addPointer(v, value)
	case !constant || v.Type == B128:
		p.failAt(start, "%.60s cannot start with this value", v.Name)
		return
	}
	v.Init = binary.LittleEndian.AppendUint64(v.Init, raw)[:len(v.Init)+v.Type.Bytes()]
}

const pointerBytes = 8

// initialValue reads a constant or an address.
func (p *parser) initialValue() Pointer {
	if !p.accept("generic") {
		return Pointer{To: p.operand()}
	}
	p.expect("(")
	value := p.operand()
	p.expect(")")
	value.Offset += p.displacement()
	return Pointer{To: value, Generic: true}
}

func (v Pointer) isAddress() bool { return v.To.Kind == Symbol || v.To.Kind == Callee }

func (p *parser) addPointer(v *Variable, pointer Pointer) {
	p.keep(1)
	pointer.At = len(v.Init)
	v.Pointers = append(v.Pointers, pointer)
}

// maskedByte reads the rest of "0xFF00(value)". That is how a pointer in a packed
// struct is given: a byte at a time, from the lowest.
func (p *parser) maskedByte(v *Variable, mask uint64) {
	start, value, index := p.token, p.initialValue(), bits.TrailingZeros64(mask)/8
	p.expect(")")
	switch last := len(v.Pointers) - 1; {
	case v.Type.Bytes() != 1 || index == pointerBytes || mask != 0xff<<(8*index):
		p.failAt(start, "a mask must pick one byte, for an array of bytes")
	case value.isAddress() && index == 0:
		p.addPointer(v, value)
	case value.To.Kind != Integer && (last < 0 || v.Pointers[last].At+index != len(v.Init)):
		p.failAt(start, "the bytes of an address must stand together, from the lowest")
	}
	v.Init = append(v.Init, byte(value.To.Bits>>(8*index)))
}
