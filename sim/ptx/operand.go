package ptx

import (
	"slices"
	"strings"
)

// nest counts one level of brackets, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxNesting {
		p.failAt(p.token, "brackets are nested more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) operand() Operand {
	defer p.nest()()
	switch {
	case p.accept("["):
		return p.address()
	case p.accept("{"):
		return Operand{Kind: Vector, Reg: NoReg, Elements: p.operands("}")}
	case p.accept("("):
		return Operand{Kind: List, Reg: NoReg, Elements: p.operands(")")}
	case p.accept("!"):
		negated := p.operand()
		negated.Negated = !negated.Negated
		return negated
	case p.token.kind != word:
		constant := p.product()
		if constant.Kind == Integer {
			constant.Bits += uint64(p.displacement())
		}
		return constant
	}
	named := p.name(p.take())
	if named.Kind == Symbol {
		named.Offset = p.displacement()
	}
	if p.accept("|") {
		return Operand{Kind: Pair, Reg: NoReg, Elements: []Operand{named, p.operand()}}
	}
	return named
}

func (p *parser) operands(closer string) []Operand {
	var operands []Operand
	p.list(closer, func() {
		p.keep(1)
		operands = append(operands, p.operand())
	})
	return operands
}

func (p *parser) address() Operand {
	start, address := p.token, p.operand()
	switch address.Kind {
	case InReg:
		address.Offset = p.displacement()
	case Integer:
		address.Offset, address.Bits = int64(address.Bits), 0
	case Symbol:
	default:
		p.failAt(start, "%.40q is not a register, a variable or a number", start.text)
	}
	address.Kind = Address
	p.accept(",")
	address.Elements = p.operands("]")
	return address
}

// displacement reads any number of added and subtracted terms.
func (p *parser) displacement() int64 {
	var sum int64
	for p.accept("+") || p.token.text == "-" {
		sum += int64(p.product().Bits)
	}
	return sum
}

func (p *parser) product() Operand {
	negative := p.accept("-")
	value := p.literal()
	for value.Kind == Integer && p.accept("*") {
		value.Bits *= p.literal().Bits
	}
	switch {
	case !negative:
	case value.Kind == Single:
		value.Bits ^= 1 << 31
	case value.Kind == Double:
		value.Bits ^= 1 << 63
	default:
		value.Bits = -value.Bits
	}
	return value
}

// name resolves a word. Any that is not declared yet is taken for a label, and
// looked for when its scope ends.
func (p *parser) name(t token) Operand {
	operand := Operand{Reg: NoReg}
	switch t.text {
	case "_":
		return operand
	case "WARP_SZ":
		operand.Kind, operand.Bits = Integer, 32
		return operand
	}
	for _, scope := range slices.Backward(p.scopes) {
		if reg, ok := p.register(scope, t.text); ok {
			operand.Kind, operand.Reg = InReg, reg
		} else if v, ok := scope.variables[t.text]; ok {
			operand.Kind, operand.Variable = Symbol, v
		} else if f, ok := scope.functions[t.text]; ok {
			operand.Kind, operand.Function = Callee, f
		} else if table, ok := scope.tables[t.text]; ok {
			operand.Kind, operand.Elements = List, table
			p.keep(len(table)) // each use is an edge to each target
		}
		if operand.Kind != Sink {
			return operand
		}
	}
	switch {
	case slices.ContainsFunc(specialPrefixes, func(prefix string) bool { return strings.HasPrefix(t.text, prefix) }):
		operand.Kind, operand.Name = Special, t.text
	case p.body == nil || strings.HasPrefix(t.text, "%"):
		p.failAt(t, "%.60s is not declared", t.text)
	default:
		operand.Kind, operand.Target = Label, p.useLabel(t)
	}
	return operand
}

var specialPrefixes = strings.Fields(`%tid %ntid %ctaid %nctaid %laneid %warpid %nwarpid %smid %nsmid %gridid
	%lanemask_ %clock %globaltimer %dynamic_smem_size %total_smem_size %aggr_smem_size %reserved_smem_offset
	%cluster %nclusterid %is_explicit_cluster %envreg %pm %current_graph_exec`)
