package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain/cpp"
	"warpstep/kernels/toolchain/expr"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// declared is what a file and its headers declare, as the compiler sees it.
type declared struct {
	questionnaire
	launchNames []string // the problem's
	kernels     []*declaredKernel
	constants   []namedQuestion // the macros, and those outside functions
	shared      []sharedArray
}

type namedQuestion struct {
	name string
	question
}

type declaredKernel struct {
	definition
	file      *outline
	marker    question        // has an answer in each kernel that is compiled from this definition
	types     question        // a function type with the same parameters
	constants []namedQuestion // its own, and its template's
	launches  []launchQuestions
}

// sharedArray asks for the size of the whole array, then of a row, and so on down to an element.
type sharedArray struct {
	name  string
	bytes []question
}

// askAbout writes the questions. The kernel is not chosen yet, so they cover each one.
func askAbout(source target.Source, req Request, p *problem.Problem) *declared {
	d := &declared{launchNames: p.LaunchNames(), questionnaire: questionnaire{files: outlines(source, req.Includes)}}
	for _, file := range d.files {
		for _, definition := range file.kernels {
			d.kernels = append(d.kernels, d.askAboutKernel(file, definition))
		}
		d.askForShapes(file)
	}
	d.askForConstants(req.Defines)
	for _, k := range d.kernels {
		d.askForLaunches(k, req)
	}
	return d
}

func (d *declared) askAboutKernel(file *outline, definition definition) *declaredKernel {
	k, top := &declaredKernel{definition: definition, file: file}, d.at(file, file.tokens[definition.open].End())
	defer top.insert()
	k.marker = top.askValue("1")
	for _, param := range k.template {
		if name, _ := declaredName(param); name != "" && max(param.Index("typename"), param.Index("class"), param.Index("...")) < 0 {
			k.constants = append(k.constants, namedQuestion{name, top.askValue(name)})
		}
	}
	// The name of an extern "C" kernel does not give its types.
	unmangled := slices.ContainsFunc(d.files, func(o *outline) bool { return o.tokens.Index("extern", `"C"`) >= 0 })
	if types := k.paramNames(); unmangled && k.template == nil {
		for i, name := range types {
			if types[i] = "decltype(" + name + ")"; name == "" {
				types[i] = k.params[i].String()
			}
		}
		if !slices.ContainsFunc(k.params, func(param cpp.Tokens) bool { return len(param) == 1 && !slices.Contains(keywords, param[0].Text) }) {
			k.types = top.askType("void(" + strings.Join(types, ", ") + ")")
		}
	}
	return k
}

// askForConstants covers those that may be the sides of a kernel that is passed none.
func (d *declared) askForConstants(defines []string) {
	var names, macros []string
	for _, define := range defines {
		if name, value, _ := strings.Cut(define, "="); value != "" && cpp.Tokenize(value + " .")[0].Kind == cpp.Number {
			macros = append(macros, name)
		}
	}
	for _, file := range d.files {
		for _, statement := range file.declarations("const", "constexpr", "enum") {
			owner := slices.IndexFunc(d.kernels, func(k *declaredKernel) bool { return k.file == file && k.open == statement.bracket })
			after := d.at(file, statement.end)
			for _, declarator := range statement.declarators {
				name, rank := declaredName(declarator)
				switch {
				case name == "" || rank > 0 || declarator.Index("=") < 0 && declarator.Index("{") < 0:
				case file.inNamespace(statement.bracket):
					names, d.constants = append(names, name), append(d.constants, namedQuestion{name, after.askValue(name)})
				case owner >= 0 && (!d.kernels[owner].takesSizes() || slices.Contains(d.launchNames, name)):
					d.kernels[owner].constants = append(d.kernels[owner].constants, namedQuestion{name, after.askValue(name)})
				}
			}
			after.insert()
		}
	}
	for _, file := range slices.Backward(d.files) {
		macros = append(macros, file.macros(slices.Concat(names, macros))...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(macros))) {
		end := d.atEnd()
		end.text = "#ifdef " + name + "\n"
		d.constants = append(d.constants, namedQuestion{name, end.askValue(name)})
		end.text += "\n#endif"
		end.insert()
	}
}

func (d *declared) askForShapes(file *outline) {
	for _, statement := range file.declarations("__shared__") {
		after := d.at(file, statement.end)
		for _, declarator := range statement.declarators {
			name, rank := declaredName(declarator)
			if name == "" || rank == 0 || declarator.Index("[", "]") >= 0 {
				continue
			}
			array := sharedArray{name: name}
			for depth := range rank + 1 {
				array.bytes = append(array.bytes, after.askValue("sizeof("+name+strings.Repeat("[0]", depth)+")"))
			}
			d.shared = append(d.shared, array)
		}
		after.insert()
	}
}

// find gives the definition that a kernel was compiled from, or nil.
func (d *declared) find(kernel *ptx.Function) *declaredKernel {
	i := slices.IndexFunc(d.kernels, func(k *declaredKernel) bool { return d.answerIn(kernel.Name, k.marker) != nil })
	if i < 0 { // its question may have been withdrawn, with others on its line
		i = slices.IndexFunc(d.kernels, func(k *declaredKernel) bool { return d.refusals[k.marker] != "" && k.defines(kernel) })
	}
	if i < 0 {
		return nil
	}
	return d.kernels[i]
}

func (d definition) defines(kernel *ptx.Function) bool {
	return d.name == baseName(target.KernelName(kernel.Name)) && len(d.params) == len(kernel.Params)
}

// parameters gives the kernel's function type, if the compiler was asked for it, and its parameters' names.
func (d *declared) parameters(kernel *ptx.Function) (function demangle.AST, names []string) {
	k := d.find(kernel)
	if k == nil {
		return nil, nil
	}
	if answer := d.answerIn(kernel.Name, k.types); answer != nil && len(answer.Pointers) == 1 && answer.Pointers[0].To.Variable != nil {
		tree, _ := demangle.ToAST(answer.Pointers[0].To.Variable.Name)
		if instance, ok := tree.(*demangle.Template); ok {
			function = instance.Args[0]
		}
	}
	return function, k.paramNames()
}

// constantsAt gives the constants outside functions, and over them the kernel's own.
func (d *declared) constantsAt(kernel *ptx.Function) expr.Names {
	constants, asked := expr.Names{}, d.constants
	if k := d.find(kernel); k != nil {
		asked = slices.Concat(asked, k.constants)
	}
	for _, constant := range asked {
		if value, ok := valueOf(d.answerIn(kernel.Name, constant.question)); ok {
			constants[constant.name] = value
		}
	}
	return constants
}

func (d *declared) constantsNamedBy(kernel *ptx.Function) []string {
	k := d.find(kernel)
	return slices.DeleteFunc(slices.Collect(maps.Keys(d.constantsAt(kernel))), func(name string) bool {
		return k == nil || slices.Contains(k.paramNames(), name) || !k.file.mentions(k.definition, name)
	})
}

// widestElementBytes is a float4's. The members of a larger struct are not its elements.
const widestElementBytes = 16

// sharedArrays gives the shapes of the __shared__ arrays that the kernel may use. It
// leaves out those that their names and sizes cannot tell apart.
func (d *declared) sharedArrays(kernel *ptx.Function) []device.Buffer {
	var own, others []device.Buffer
	for _, array := range d.shared {
		// Each instance of a template gives an answer of its own.
		for _, whole := range d.answers[array.bytes[0]] {
			function := whole.Name[:strings.LastIndex(whole.Name, answerPrefix)]
			function = "_Z" + strings.TrimSuffix(strings.TrimRight(strings.TrimPrefix(function, "_ZZ"), "0123456789"), "E")
			switch shape := d.shape(array, function); {
			case shape.Bytes == 0 || shape.ElementBytes > widestElementBytes && shape.Outer == "":
			case whole == d.answerIn(kernel.Name, array.bytes[0]):
				own = append(own, shape)
			default:
				others = append(others, shape)
			}
		}
	}
	alike := func(a, b device.Buffer) bool { return a.Name == b.Name && a.Bytes == b.Bytes }
	all := slices.Concat(own, slices.DeleteFunc(others, func(b device.Buffer) bool {
		return slices.ContainsFunc(own, func(a device.Buffer) bool { return alike(a, b) })
	}))
	return slices.DeleteFunc(slices.Clone(all), func(a device.Buffer) bool {
		return slices.ContainsFunc(all, func(b device.Buffer) bool { return alike(a, b) && a != b })
	})
}

func (d *declared) shape(array sharedArray, function string) device.Buffer {
	b := device.Buffer{Name: array.name}
	for depth, asked := range array.bytes {
		bytes, _ := valueOf(d.answerIn(function, asked))
		switch {
		case bytes <= 0:
			return device.Buffer{}
		case depth == 0:
			b.Bytes = bytes
		case depth < len(array.bytes)-1:
			b.Outer += fmt.Sprintf("[%d]", b.ElementBytes/bytes)
		case depth > 1:
			b.Columns = b.ElementBytes / bytes
		}
		b.ElementBytes = bytes
	}
	return b
}
