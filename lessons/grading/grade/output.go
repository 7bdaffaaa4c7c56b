package grade

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/authoring"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/finding"
)

// word is a piece of a program's output. A number is one by itself, even in "1.5ms" or "x=3".
type word struct {
	text     string
	line     int
	isNumber bool
}

// numberLength is how many bytes at the start of the text spell a decimal number.
func numberLength(text string) int {
	digits := func(from int) int { return len(text) - len(strings.TrimLeft(text[from:], "0123456789")) }
	skip := func(at int, set string) int {
		return at + oneIf(at < len(text) && strings.IndexByte(set, text[at]) >= 0)
	}
	start := skip(0, "+-")
	end := digits(skip(digits(start), "."))
	if end == start || text[start:end] == "." {
		return 0
	}
	if exponent := skip(skip(end, "eE"), "+-"); skip(end, "eE") > end && digits(exponent) > exponent {
		return digits(exponent)
	}
	return end
}

// words splits an output at spaces, commas and semicolons, and around numbers.
func words(output string, ignore []string) iter.Seq[word] {
	return func(yield func(word) bool) {
		number := 0
		for line := range strings.Lines(output) {
			if number++; slices.ContainsFunc(ignore, func(text string) bool { return strings.Contains(line, text) }) {
				continue
			}
			for rest := range strings.FieldsFuncSeq(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }) {
				for rest != "" {
					end := numberLength(rest)
					isNumber := end > 0
					for !isNumber && end < len(rest) && numberLength(rest[end:]) == 0 {
						end++
					}
					if !yield(word{rest[:end], number, isNumber}) {
						return
					}
					rest = rest[end:]
				}
			}
		}
	}
}

var errNoTolerance = errors.New("the expected output holds fractions, whose last digits depend on the order of summing, " +
	"so [program] needs a setting such as: tolerance = { absolute = 1e-4, relative = 1e-4 }. To leave out lines that give times, use ignore")

func (w word) value() float64 {
	value, _ := strconv.ParseFloat(w.text, 64) // one that is too large gives an infinity
	return value
}

// matches is false for NaN, which is no number here.
func (w word) matches(want word, tolerance problem.Tolerance) bool {
	if same := strings.EqualFold(w.text, want.text); same || !w.isNumber || !want.isNumber {
		return same
	}
	got, value := w.value(), want.value()
	bound := tolerance.Absolute + tolerance.Relative*math.Abs(value)
	return math.Abs(got-value) <= bound && (bound > 0 || math.Abs(value) < 1<<53) // above that, different integers may parse alike
}

// difference is zero for a right output.
type difference struct {
	message, fix string
	few          bool // nearly all of it is right
}

// compareOutput says how an output differs from the expected one.
func compareOutput(got, want []byte, p *assignment.Program) (difference, error) {
	expected, given := authoring.DecodeText(want), authoring.DecodeText(got)
	if !isText(expected) {
		return difference{message: compareBytes(got, want)}, nil
	}
	var first string
	total, wrong, tolerance := 0, 0, *cmp.Or(p.Tolerance, new(problem.Tolerance))
	next, stop := iter.Pull(words(given, p.Ignore))
	defer stop()
	for wanted := range words(expected, p.Ignore) {
		if p.Tolerance == nil && wanted.isNumber && wanted.value() != math.Trunc(wanted.value()) {
			return difference{}, errNoTolerance
		}
		total++
		w, more := next()
		if more && w.matches(wanted, tolerance) {
			continue
		}
		if wrong++; wrong == 1 && more {
			first = fmt.Sprintf("Line %d of the output has %.40q where %.40q is expected.", w.line, w.text, wanted.text)
		} else if wrong == 1 {
			first = fmt.Sprintf("The output ends where %.40q is expected, in line %d.", wanted.text, wanted.line)
		}
	}
	if _, more := next(); more {
		if extra, only := onlyExtra(words(given, p.Ignore), words(expected, p.Ignore), tolerance); only {
			return difference{
				message: fmt.Sprintf("The output holds all that is expected, but also more, starting with %.40q in line %d.", extra.text, extra.line),
				fix:     "Print nothing else there. For messages of your own, use fprintf(stderr, ...).", few: true,
			}, nil
		}
	} else if wrong == 0 {
		return difference{}, nil
	}
	return difference{
		message: fmt.Sprintf("%s Wrong or missing: %s of %s numbers and words.", first, finding.Count(wrong), finding.Count(total)),
		few:     100*(total-wrong) >= leastPercent*total,
	}, nil
}

func isText(decoded string) bool { return !strings.ContainsAny(decoded, "\x00"+string(utf8.RuneError)) }

// answerIn takes each byte of an output that is not text for a number, as in an image.
func answerIn(output []byte, p *assignment.Program) (a answer) {
	if text := authoring.DecodeText(output); isText(text) {
		a = textAnswer(text, p.Ignore)
		a.tolerance = *cmp.Or(p.Tolerance, new(problem.Tolerance))
		return a
	}
	for _, b := range output[:min(len(output), maxAnswerNumbers)] {
		a.values = append(a.values, float64(b))
	}
	a.columns = 1
	return a
}

// maxAnswerNumbers bounds the memory for a long output, whose start then stands for it.
const maxAnswerNumbers = 1 << 22

// textAnswer takes the number of columns from the middle line, which is no heading.
func textAnswer(text string, ignore []string) answer {
	var values []float64
	var lines []int
	for w := range words(text, ignore) {
		if w.isNumber && len(values) < maxAnswerNumbers {
			values, lines = append(values, w.value()), append(lines, w.line)
		}
	}
	if len(values) == 0 {
		return answer{columns: 1}
	}
	start, _ := slices.BinarySearch(lines, lines[len(lines)/2])
	end, _ := slices.BinarySearch(lines, lines[start]+1)
	if end-start > maxColumns {
		end = start + 1
	}
	return answer{values: values, columns: end - start}
}

// onlyExtra gives the first word that is not expected, and reports whether those that are expected all follow in their order.
func onlyExtra(got, want iter.Seq[word], tolerance problem.Tolerance) (extra word, only bool) {
	next, stop := iter.Pull(want)
	defer stop()
	wanted, more := next()
	for w := range got {
		if more && w.matches(wanted, tolerance) {
			wanted, more = next()
		} else {
			extra = cmp.Or(extra, w)
		}
	}
	return extra, !more
}

// compareBytes is for an output that is not text.
func compareBytes(got, want []byte) string {
	if bytes.Equal(got, want) {
		return ""
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	return fmt.Sprintf("The output differs from byte %s on. It has %s bytes, and the expected one %s.", finding.Count(same), finding.Count(len(got)), finding.Count(len(want)))
}
