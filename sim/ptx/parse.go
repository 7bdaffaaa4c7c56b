package ptx

import (
	"fmt"
	"strings"
	"sync"
)

// Limits on what Parse reads.
const (
	MaxTextBytes = 16 << 20
	maxNesting   = 32
	// maxParts bounds the memory that the tree takes, which is some 200 bytes for
	// each instruction, operand and declaration. Compilers' output has about as many at MaxTextBytes.
	maxParts = 1 << 20
)

type parser struct {
	scanner
	module *Module
	lines  lineTable
	scopes []*scope // the module's, then the function's, then nested ones
	body   *body    // nil outside a function
	depth  int      // of operands and initializers
	parts  int      // so far
}

// keep counts parts of the tree.
func (p *parser) keep(parts int) {
	if p.parts += parts; p.parts > maxParts {
		p.failAt(p.token, "the PTX has more than %d instructions, operands and declarations", maxParts)
	}
}

// Parse reads a PTX file. Its error is an *Error.
func Parse(text string) (*Module, error) {
	if len(text) > MaxTextBytes {
		return nil, &Error{Line: 1, Column: 1, Message: fmt.Sprintf("the PTX is longer than the limit of %d MiB", MaxTextBytes>>20)}
	}
	p := &parser{scanner: scanner{text: text, line: 1}, module: &Module{Text: text}, lines: newLineTable()}
	p.offset = len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	p.enterScope()
	p.take()
	p.expect(".version")
	p.expectKind(number, "a version")
	for p.more() {
		p.topLevel()
	}
	if p.err != nil {
		return nil, p.err
	}
	p.lines.place()
	p.module.readAssembled()
	return p.module, nil
}

func (p *parser) topLevel() {
	switch {
	case p.accept(".target"):
		p.module.Target = p.expectKind(word, "a target").text
		for p.accept(",") {
			p.take()
		}
	case p.accept(".address_size"):
		if at := p.token; p.count() != 64 {
			p.failAt(at, "only 64-bit addresses are supported")
		}
	case p.accept(".file"):
		p.fileDirective()
	case p.accept(".section"):
		p.skipPast("}")
	case p.accept(".pragma"):
		p.skipPast(";")
	default:
		p.definition()
	}
}

func (p *parser) definition() {
	extern := false
	for p.token.text == ".extern" || p.token.text == ".visible" || p.token.text == ".weak" || p.token.text == ".common" {
		extern = p.take().text == ".extern"
	}
	switch {
	case p.token.text == ".entry" || p.token.text == ".func":
		p.function()
	case p.atVariable():
		p.module.Variables = append(p.module.Variables, p.variables(extern)...)
	default:
		p.expected("a variable or a function")
	}
}

func (p *parser) function() {
	p.keep(1)
	start := p.take()
	module := p.scopes[0]
	p.enterScope()
	declared := Function{Kernel: start.text == ".entry", Offset: start.offset, Results: p.parameters()}
	name := p.expectKind(word, "the function's name")
	declared.Name, declared.Params = name.text, p.parameters()
	p.tuning(&declared)

	// A definition fills in its prototype, which earlier calls point to.
	function := module.functions[declared.Name]
	if function == nil {
		function = new(Function)
		module.functions[declared.Name] = function
		p.module.Functions = append(p.module.Functions, function)
	}
	switch {
	case p.token.text != "{":
		p.expect(";")
		if !function.Defined {
			*function = declared
		}
	case function.Defined:
		p.failAt(name, "%.60s is defined twice", name.text)
	default:
		*function = declared
		p.functionBody(function)
	}
	p.leaveScope()
}

func (p *parser) parameters() []*Variable {
	var params []*Variable
	if p.accept("(") {
		p.list(")", func() {
			if p.token.text != ".param" {
				p.expected("a .param parameter")
			}
			params = append(params, p.declarator(p.variableHead()))
		})
	}
	return params
}

// tuning reads the directives between a function's parameters and its body.
func (p *parser) tuning(function *Function) {
	for p.token.kind == directive {
		name := p.take().text
		if name == ".pragma" {
			p.skipPast(";")
			continue
		}
		extent := [3]int{1, 1, 1}
		for i := 0; i < len(extent) && p.token.kind == number; i++ {
			extent[i] = min(p.count(), 1<<16)
			p.accept(",")
		}
		switch name {
		case ".maxntid":
			function.MaxThreads = extent[0] * extent[1] * extent[2]
		case ".reqntid":
			function.RequiredThreads = extent
		}
	}
}

// Kernels lists the module's entry points.
func (m *Module) Kernels() []*Function {
	var kernels []*Function
	for _, function := range m.Functions {
		if function.Kernel && function.Defined {
			kernels = append(kernels, function)
		}
	}
	return kernels
}

// Kernel finds an entry point by its name in the PTX, or says which there are.
func (m *Module) Kernel(name string) (*Function, error) {
	var names []string
	for _, kernel := range m.Kernels() {
		if kernel.Name == name {
			return kernel, nil
		}
		names = append(names, kernel.Name)
	}
	return nil, fmt.Errorf("the PTX has no kernel %q, only [%s]", name, strings.Join(names, " "))
}

// Code is a module's text. It is parsed when that is first needed, and only once:
// everything that is given the Code shares the Module, and must not change it.
type Code struct {
	Text  string
	Parse func() (*Module, error) `json:"-"`
}

// NewCode wraps a text.
func NewCode(text string) *Code {
	return &Code{text, sync.OnceValues(func() (*Module, error) { return Parse(text) })}
}
