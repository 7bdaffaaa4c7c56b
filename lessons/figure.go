package lessons

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	goast "go/ast"
	goparser "go/parser"
	"go/token"
	"go/types"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem/authoring"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// MaxFigureBytes is the longest that a figure's formula may be.
const MaxFigureBytes = 200

// Figure is a number that a run fills in: arithmetic on the names that resolveName knows.
type Figure struct{ value evaluator }

// evaluator reads a number off the facts. It is NaN if they lack it.
type evaluator func(*Facts) float64

func constant(value float64) evaluator { return func(*Facts) float64 { return value } }

// Value is NaN if the facts are nil, or lack what the figure needs.
func (f *Figure) Value(facts *Facts) float64 {
	if facts == nil {
		return math.NaN()
	}
	return f.value(facts)
}

// Text is "…" while the facts are nil, and otherwise the Number.
func (f *Figure) Text(facts *Facts) string {
	if facts == nil {
		return "…"
	}
	return Number(f.Value(facts))
}

// Number spells a count in full, any other value to three digits, and an unknown one as "–".
func Number(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return "–"
	case size < 1e15 && (size >= 100 || value == math.Trunc(value)):
		return finding.Count(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// parseFigure reads a formula. Go's expressions spell arithmetic as C's do.
func parseFigure(formula string, lesson *Lesson) (*Figure, error) {
	if len(formula) > MaxFigureBytes {
		return nil, fmt.Errorf("a figure may have at most %d characters", MaxFigureBytes)
	}
	tree, err := goparser.ParseExpr(formula)
	if err != nil {
		return nil, fmt.Errorf("%q is not a formula: %s", formula, formulaHelp)
	}
	value, err := evaluatorOf(tree, lesson)
	return &Figure{value}, err
}

const formulaHelp = "use figures' names, numbers, + - * /, parentheses, sqrt() and floor()"

var (
	operators = map[token.Token]func(a, b float64) float64{
		token.ADD: func(a, b float64) float64 { return a + b },
		token.SUB: func(a, b float64) float64 { return a - b },
		token.MUL: func(a, b float64) float64 { return a * b },
		token.QUO: func(a, b float64) float64 { return a / b },
	}
	functions = map[string]func(float64) float64{"sqrt": math.Sqrt, "floor": math.Floor}
)

func evaluatorOf(tree goast.Expr, lesson *Lesson) (evaluator, error) {
	switch tree := tree.(type) {
	case *goast.Ident, *goast.SelectorExpr:
		return resolveName(types.ExprString(tree), lesson)
	case *goast.ParenExpr:
		return evaluatorOf(tree.X, lesson)
	case *goast.BasicLit:
		if value, err := strconv.ParseFloat(tree.Value, 64); err == nil {
			return constant(value), nil
		}
	case *goast.BinaryExpr:
		if operator := operators[tree.Op]; operator != nil {
			left, err := evaluatorOf(tree.X, lesson)
			if err != nil {
				return nil, err
			}
			right, err := evaluatorOf(tree.Y, lesson)
			return func(f *Facts) float64 { return operator(left(f), right(f)) }, err
		}
	case *goast.CallExpr:
		if function := functions[strings.ToLower(types.ExprString(tree.Fun))]; function != nil && len(tree.Args) == 1 {
			argument, err := evaluatorOf(tree.Args[0], lesson)
			return func(f *Facts) float64 { return function(argument(f)) }, err
		}
	}
	return nil, fmt.Errorf("%q is not a formula: %s", types.ExprString(tree), formulaHelp)
}

// figureNode is {{formula}} in Markdown. It has a parser of its own, so that a
// formula's * and _ are not taken for emphasis.
type figureNode struct {
	ast.BaseInline
	formula string
	closed  bool
}

var figureKind = ast.NewNodeKind("Figure")

func (*figureNode) Kind() ast.NodeKind { return figureKind }

func (n *figureNode) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

func (n *figureNode) parse(lesson *Lesson) (*Figure, error) {
	switch {
	case lesson == nil:
		return nil, errors.New("the glossary cannot hold figures")
	case !n.closed:
		return nil, errors.New("this {{ needs a }} on the same line")
	}
	return parseFigure(n.formula, lesson)
}

type figureParser struct{}

func (figureParser) Trigger() []byte { return []byte("{") }

func (figureParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest, opened := bytes.CutPrefix(line, []byte("{{"))
	if !opened {
		return nil
	}
	formula, after, closed := bytes.Cut(rest, []byte("}}"))
	block.Advance(len(line) - len(after))
	node := &figureNode{formula: string(formula), closed: closed}
	node.SetPos(segment.Start)
	return node
}

// cardFigures follow "card.".
var cardFigures = map[string]func(device.Properties) int{
	"sms":               func(p device.Properties) int { return p.SMs },
	"threads_per_block": func(p device.Properties) int { return p.MaxThreadsPerBlock },
	"threads_per_sm":    func(p device.Properties) int { return p.MaxThreadsPerSM },
	"registers_per_sm":  func(p device.Properties) int { return p.RegistersPerSM },
	"shared_per_block":  func(p device.Properties) int { return p.SharedBytesPerBlock },
	"shared_per_sm":     func(p device.Properties) int { return p.SharedBytesPerSM },
}

// kernelFigures stand alone, or follow "before.".
var kernelFigures = map[string]evaluator{
	"M":             func(f *Facts) float64 { return float64(f.Size.M) },
	"N":             func(f *Facts) float64 { return float64(f.Size.N) },
	"K":             func(f *Facts) float64 { return float64(f.Size.K) },
	"multiply_adds": func(f *Facts) float64 { return float64(f.Size.MultiplyAdds()) },
	"blocks":        func(f *Facts) float64 { return float64(f.Now.Counts.Grid.Count()) },
	"threads":       func(f *Facts) float64 { return float64(f.Now.Counts.Block.Count()) },
	"registers":     func(f *Facts) float64 { return nanIfZero(float64(f.Now.Counts.Registers)) },
	"shared_bytes":  func(f *Facts) float64 { return float64(f.Now.Counts.SharedBytes + f.Now.Counts.StaticSharedBytes) },
	"occupancy":     func(f *Facts) float64 { return 100 * f.Now.Counts.Occupancy.Fraction() },
	"blocks_per_sm": func(f *Facts) float64 { return float64(f.Now.Counts.Occupancy.Blocks) },
	"intensity":     func(f *Facts) float64 { return Intensity(f.Size.Generic(), f.Now.Counts) },
	"error":         func(f *Facts) float64 { return nanIfZero(f.Now.Accuracy.Error) },
	"tma_bytes":     tmaBytes,
	"tensor_multiply_adds": func(f *Facts) float64 {
		return simulatedWork(f, func(w *launch.Work) int64 { return w.TensorMultiplyAdds })
	},
	"tflops":        func(f *Facts) float64 { return nanIfZero(f.Now.Speed.TFLOPS) },
	"cublas_tflops": func(f *Facts) float64 { return nanIfZero(f.Now.Speed.CublasTFLOPS) },
	"milliseconds":  func(f *Facts) float64 { return nanIfZero(f.Now.Speed.Milliseconds) },
}

// trafficFigures follow "load.ARRAY." or "store.ARRAY.".
var trafficFigures = map[string]func(access.Totals) float64{
	"requests":   func(t access.Totals) float64 { return float64(t.Requests) },
	"sectors":    func(t access.Totals) float64 { return float64(t.Cost) },
	"wavefronts": func(t access.Totals) float64 { return float64(t.Cost) },
	"ideal":      func(t access.Totals) float64 { return float64(t.Ideal) },
	"each":       func(t access.Totals) float64 { return float64(t.Cost) / float64(t.Requests) },
}

// simulatedWork is a count that only the simulator makes.
func simulatedWork(f *Facts, count func(*launch.Work) int64) float64 {
	if f.Now.Counts.Work == nil {
		return math.NaN()
	}
	return float64(count(f.Now.Counts.Work))
}

func tmaBytes(f *Facts) float64 {
	if !f.Now.Target.HasEvents() {
		return 0
	}
	return simulatedWork(f, func(w *launch.Work) int64 { return w.TMABytes })
}

// nanIfZero is for values in which zero means unknown.
func nanIfZero(value float64) float64 {
	if value == 0 {
		return math.NaN()
	}
	return value
}

func lookUp[Value any](kind string, table map[string]Value, name string) (Value, error) {
	name, err := authoring.Choose(kind, slices.Sorted(maps.Keys(table)), name)
	return table[name], err
}

// resolveName resolves a figure's name when the lesson is read, so that an unknown
// one is a mistake then, and not a gap in front of a class.
func resolveName(name string, lesson *Lesson) (evaluator, error) {
	if lesson.Study != "" {
		return resolveStudyName(name, lesson.Study)
	}
	first, rest, _ := strings.Cut(name, ".")
	lesson.needsAccuracy = lesson.needsAccuracy || strings.EqualFold(cmp.Or(rest, first), "error")
	if !strings.EqualFold(first, "before") {
		return resolveKernelName(name, lesson.Kernel)
	}
	if lesson.Before == nil {
		return nil, errNoBefore
	}
	value, err := resolveKernelName(rest, lesson.Before)
	return func(f *Facts) float64 { return (&Figure{value}).Value(f.Earlier()) }, err
}

func resolveKernelName(name string, kernel *Kernel) (evaluator, error) {
	first, rest, _ := strings.Cut(name, ".")
	switch first = strings.ToLower(first); first {
	case "card":
		value, err := lookUp("figure of the card named", cardFigures, rest)
		return func(f *Facts) float64 { return float64(value(f.Card)) }, err
	case "code":
		value, err := lookUp("constant in "+kernel.Name+" named", kernel.constants, rest)
		return constant(value), err
	case access.Load.String(), access.Store.String():
		return trafficOf(first, rest, kernel)
	}
	value, err := lookUp("figure", kernelFigures, name)
	if err != nil {
		return nil, fmt.Errorf("%w, or start with before., card., code., load. or store", err)
	}
	return value, nil
}

var constantPattern = regexp.MustCompile(`(?m)(?:#define[ \t]+(\w+)[ \t]+|\b([A-Z][A-Z\d_]*) *= *)(\d+)[ \t]*(?:[,;>]|//|$)`)

// constantsIn reads whole numbers out of a source, so that the text follows the
// kernel's tuning: macros, and the first value given to each name in capitals.
func constantsIn(source string) map[string]float64 {
	constants := map[string]float64{}
	for _, match := range slices.Backward(constantPattern.FindAllStringSubmatch(source, -1)) {
		constants[match[1]+match[2]], _ = strconv.ParseFloat(match[3], 64)
	}
	return constants
}

var sharedPattern = regexp.MustCompile(`(?:__shared__|\.shared)[^;\[]*?(\w+)\s*\[[^;]*`)
var moreArraysPattern = regexp.MustCompile(`\]\s*,\s*(\w+)\s*\[`)

// arraysIn lists what a kernel's traffic can be summed over.
func arraysIn(source string) []string {
	arrays := []string{"global", "shared", "A", "B", "C"}
	for _, declaration := range sharedPattern.FindAllStringSubmatch(source, -1) {
		arrays = append(arrays, declaration[1])
		for _, more := range moreArraysPattern.FindAllStringSubmatch(declaration[0], -1) {
			arrays = append(arrays, more[1])
		}
	}
	return arrays
}

func trafficOf(op, name string, kernel *Kernel) (evaluator, error) {
	array, count, _ := strings.Cut(name, ".")
	array, err := authoring.Choose("array in "+kernel.Name+" named", kernel.arrays, array)
	if err != nil {
		return nil, err
	}
	value, err := lookUp("count", trafficFigures, count)
	return func(f *Facts) float64 { return value(Total(f.Now.Counts, op, array)) }, err
}

// Total adds up a launch's loads or stores of an array, or of "global" or "shared" memory.
func Total(counts *launch.Launch, op, array string) (total access.Totals) {
	for _, t := range counts.Arrays {
		if t.Op == op && (t.Array == array || t.Space == array) {
			total.Add(access.Totals{Requests: t.Requests, Cost: t.Cost, Ideal: t.Ideal})
		}
	}
	return total
}
