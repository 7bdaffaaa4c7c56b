package ptx

import "strings"

// body is a function being read.
type body struct {
	*Function
	labelUses []labelUse
	locations []*location // of each instruction
	location  *location   // the latest .loc
	home      *location   // the first, which is in the function's own file
	noUnroll  bool        // a pragma awaits the next instruction
}

type labelUse struct {
	token
	target int
}

func (p *parser) functionBody(function *Function) {
	function.Defined, function.BodyOffset = true, p.token.offset+1
	p.body = &body{Function: function}
	defer func() { p.body = nil }()
	p.block()
	for _, use := range p.scope().unresolved {
		name := p.body.labelUses[use].token
		p.failAt(name, "%.60s is not declared", name.text)
	}
	p.scope().unresolved = nil
	resolved := map[*Operand]bool{} // instructions may share a table
	for _, in := range p.body.Body {
		p.body.resolveLabels(in.Operands, resolved)
	}
	p.lines.bodies = append(p.lines.bodies, p.body)
}

func (b *body) resolveLabels(operands []Operand, resolved map[*Operand]bool) {
	for i := range operands {
		switch operand := &operands[i]; {
		case operand.Kind == Label:
			operand.Target = b.labelUses[operand.Target].target
		case len(operand.Elements) > 0 && !resolved[&operand.Elements[0]]:
			resolved[&operand.Elements[0]] = true
			b.resolveLabels(operand.Elements, resolved)
		}
	}
}

func (p *parser) block() {
	defer p.nest()()
	p.expect("{")
	p.enterScope()
	for p.more() && p.token.text != "}" {
		p.statement()
	}
	p.leaveScope()
	p.expect("}")
}

func (p *parser) statement() {
	switch {
	case p.token.text == "{":
		p.block()
	case p.accept(";"):
	case p.accept(".reg"):
		p.registerDeclaration()
	case p.accept(".loc"):
		p.locDirective()
	case p.accept(".pragma"):
		p.body.noUnroll = p.body.noUnroll || p.token.text == `"nounroll"`
		p.skipPast(";")
	case p.atVariable():
		p.body.Variables = append(p.body.Variables, p.variables(false)...)
	default:
		p.instruction()
	}
}

const maxModifiers = 32

func (p *parser) instruction() {
	p.keep(1)
	in := Instruction{Guard: NoReg, Line: p.token.line, Offset: p.token.offset}
	if p.accept("@") {
		in.GuardNegated = p.accept("!")
		at := p.expectKind(word, "a predicate")
		if in.Guard = p.name(at).Reg; in.Guard == NoReg || p.body.Registers[in.Guard].Type != Pred {
			p.failAt(at, "%.60s is not a predicate", at.text)
		}
	}
	name := p.expectKind(word, "an instruction")
	if in.Guard == NoReg && p.accept(":") {
		p.label(name)
		return
	}
	parts := strings.SplitN(name.text, ".", maxModifiers+2)
	in.Mnemonic, in.Modifiers = parts[0], parts[1:]
	for p.token.kind == directive && len(in.Modifiers) <= maxModifiers {
		in.Modifiers = append(in.Modifiers, p.take().text[1:])
	}
	if len(in.Modifiers) > maxModifiers {
		p.failAt(name, "an instruction may have up to %d modifiers", maxModifiers)
	}
	in.Operands = p.operands(";")
	in.NoUnroll, p.body.noUnroll = p.body.noUnroll, false
	p.body.Body = append(p.body.Body, in)
	p.body.locations = append(p.body.locations, p.body.location)
}

func (p *parser) label(name token) {
	switch {
	case p.accept(".branchtargets"):
		p.scope().tables[name.text] = p.branchTargets()
	case p.accept(".callprototype"), p.accept(".calltargets"):
		p.skipPast(";")
		p.scope().tables[name.text] = nil
	default:
		if _, twice := p.scope().labels[name.text]; twice {
			p.failAt(name, "the label %.60s is defined twice", name.text)
		}
		p.scope().labels[name.text] = len(p.body.Body)
	}
}

const maxBranchTargets = 1024

func (p *parser) branchTargets() []Operand {
	var targets []Operand
	p.list(";", func() {
		at := p.expectKind(word, "a label")
		if len(targets) == maxBranchTargets {
			p.failAt(at, "a branch table may have up to %d targets", maxBranchTargets)
		}
		p.keep(1)
		targets = append(targets, Operand{Kind: Label, Reg: NoReg, Target: p.useLabel(at)})
	})
	return targets
}
