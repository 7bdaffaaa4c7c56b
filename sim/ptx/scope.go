package ptx

import (
	"strconv"
	"strings"
)

// scope holds the names declared between a pair of braces.
type scope struct {
	variables map[string]*Variable
	functions map[string]*Function
	tables    map[string][]Operand // .branchtargets, and empty ones for call prototypes
	labels    map[string]int

	// Registers are numbered on first use, so "%r<100000>" costs nothing.
	declared  map[string]registerRange
	registers map[string]Reg

	unresolved []int // indexes of body.labelUses
}

type registerRange struct {
	Type
	count int // 0 for a plain name
}

func (p *parser) scope() *scope { return p.scopes[len(p.scopes)-1] }

func (p *parser) enterScope() {
	p.scopes = append(p.scopes, &scope{
		variables: map[string]*Variable{}, functions: map[string]*Function{}, tables: map[string][]Operand{},
		labels: map[string]int{}, declared: map[string]registerRange{}, registers: map[string]Reg{},
	})
}

// leaveScope resolves the labels that the scope defines, and hands the rest outwards.
func (p *parser) leaveScope() {
	left := p.scope()
	p.scopes = p.scopes[:len(p.scopes)-1]
	for _, use := range left.unresolved {
		if target, ok := left.labels[p.body.labelUses[use].text]; ok {
			p.body.labelUses[use].target = target
		} else {
			p.scope().unresolved = append(p.scope().unresolved, use)
		}
	}
}

// useLabel returns a number that stands for the label until the body ends.
func (p *parser) useLabel(name token) int {
	use := len(p.body.labelUses)
	p.body.labelUses = append(p.body.labelUses, labelUse{token: name})
	p.scope().unresolved = append(p.scope().unresolved, use)
	return use
}

func (p *parser) registerDeclaration() {
	at := p.expectKind(directive, "a register's type")
	t := TypeNamed(strings.TrimPrefix(at.text, "."))
	if t == NoType {
		p.failAt(at, "registers of type %s are not supported", at.text)
	}
	p.list(";", func() {
		p.keep(1)
		name, count := p.expectKind(word, "a register's name").text, 0
		if p.accept("<") {
			name, count = name+"<", p.count()
			p.expect(">")
		}
		p.scope().declared[name] = registerRange{t, count}
	})
}

func (p *parser) register(in *scope, name string) (Reg, bool) {
	if reg, ok := in.registers[name]; ok {
		return reg, true
	}
	declared, ok := in.declared[name]
	if !ok {
		stem := strings.TrimRight(name, "0123456789")
		declared = in.declared[stem+"<"]
		if n, err := strconv.Atoi(name[len(stem):]); err != nil || n >= declared.count {
			return NoReg, false
		}
	}
	reg := Reg(len(p.body.Registers))
	p.body.Registers = append(p.body.Registers, Register{Name: name, Type: declared.Type})
	in.registers[name] = reg
	return reg, true
}
