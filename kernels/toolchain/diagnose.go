package toolchain

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"

	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// maxFindings is enough: later errors mostly follow from the first.
const maxFindings = 10

// Each of nvcc's stages has its own way to report an error.
var (
	frontEndError     = regexp.MustCompile(`^(.+)\((\d+)\): (?:catastrophic )?[Ee]rror[^:]*: (.+)`)
	preprocessorError = regexp.MustCompile(`^(.+?):(\d+)(?::\d+)?: (?:fatal )?error: (.+)`)
	assemblerError    = regexp.MustCompile(`^ptxas .+, line (\d+); (?:error|fatal) *: (.+)`)
	placelessError    = regexp.MustCompile(`^(?:At end of source: error|ptxas error *|ptxas fatal *): (.+)`)

	unresolved     = regexp.MustCompile(`^Unresolved extern function '(.+)'`)
	strayCharacter = regexp.MustCompile(`^extended character (.) is not valid`)
	usedAt         = regexp.MustCompile(`^\s+(?:detected during )?(instantiation of .+) at line (\d+)(?: of (.+?))?\s*$`)
)

// diagnose picks the errors out of what nvcc printed. text is the PTX, if nvcc
// got that far.
func (u *unit) diagnose(out, text string) []finding.Finding {
	var findings []finding.Finding
	inError := false // the indented lines that follow are about the last finding, and not a warning
	for line := range strings.SplitSeq(out, "\n") {
		if _, _, warns := u.readWarning(line); warns {
			inError = false
		} else if f, ok := u.readError(line, text); ok {
			if kernelLaunches.MatchString(f.Message) { // the other errors may follow from it
				return []finding.Finding{dynamicParallelism(f.Position)}
			}
			if inError = len(findings) < maxFindings; !inError {
				continue
			}
			f.Kind, f.Message = finding.Compile, printable(f.Message)
			if name := captured(unresolved, f.Message); name != "" {
				f = u.undefined(name)
			} else if f.Message == "invalid multibyte character sequence" {
				f.Fix = "Save the file as UTF-8. nvcc takes other encodings only in comments."
			} else if stray := strayCharacter.FindStringSubmatch(f.Message); stray != nil {
				r, _ := utf8.DecodeRuneInString(stray[1])
				f.Message = fmt.Sprintf("the character %U (%s) cannot stand in code", r, strings.ToLower(runenames.Name(r)))
				f.Fix = "It comes from pasting out of a web page or a PDF. Replace each one with its plain form."
			}
			findings = append(findings, excuse(f))
		} else if m := usedAt.FindStringSubmatch(line); m != nil && inError && filepath.Base(m[3]) != mainFile {
			last := &findings[len(findings)-1]
			at := u.position(m[3], m[2])
			if m[3] == "" {
				at.File = last.File
			}
			last.Related = append(last.Related, finding.Note{Position: at, Text: printable(m[1])})
		}
	}
	return findings
}

func (u *unit) readError(line, text string) (finding.Finding, bool) {
	whole := ptx.Position{File: u.File}
	if m := assemblerError.FindStringSubmatch(line); m != nil {
		at, _ := strconv.Atoi(m[1])
		return finding.Finding{Position: sourceOf(text, at, whole), Message: m[2]}, true
	}
	if m := placelessError.FindStringSubmatch(line); m != nil {
		return finding.Finding{Position: whole, Message: m[1]}, !strings.Contains(m[1], "aborted due to errors")
	}
	for _, format := range []*regexp.Regexp{frontEndError, preprocessorError} {
		m := format.FindStringSubmatch(line)
		switch {
		case m == nil || strings.HasPrefix(line, " "): // quoted source is indented
			continue
		case strings.HasSuffix(m[1], "crt/host_config.h"): // nvcc refuses the host's compiler
			return finding.Finding{}, false
		case filepath.Base(m[1]) == mainFile && u.Instance != "":
			return u.badInstance(m[3]), true
		}
		return finding.Finding{Position: u.position(m[1], m[2]), Message: m[3]}, true
	}
	return finding.Finding{}, false
}

func (u *unit) badInstance(message string) finding.Finding {
	return finding.Finding{
		Kind: finding.Compile, Position: ptx.Position{File: u.File}, Message: fmt.Sprintf("%s: %s", u.Instance, message),
		Fix: "Name a __global__ template and all its arguments, as in 'sgemm<32>'.",
	}
}

func (u *unit) position(path, line string) ptx.Position {
	at := ptx.Position{File: u.name(path)}
	if filepath.Base(path) != mainFile {
		at.Line, _ = strconv.Atoi(line)
	}
	return at
}

// sourceOf finds where a line of PTX came from. The PTX is faulty, so it is
// searched and not parsed.
func sourceOf(text string, ptxLine int, otherwise ptx.Position) ptx.Position {
	lines := strings.Split(text, "\n")
	for _, line := range slices.Backward(lines[:min(ptxLine, len(lines))]) {
		var file string
		var at int
		if _, err := fmt.Sscanf(line, " .loc %s %d", &file, &at); err != nil {
			continue
		}
		for _, m := range fileDirective.FindAllStringSubmatch(text, -1) {
			if m[1] == file {
				return ptx.Position{File: strings.Trim(m[2], `"`), Line: at}
			}
		}
	}
	return otherwise
}

// printable drops control characters, since messages quote the user's source.
func printable(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, s))
}

// captured is the group that took part in the match, or "".
func captured(pattern *regexp.Regexp, line string) string {
	if m := pattern.FindStringSubmatch(line); m != nil {
		return printable(strings.Join(m[1:], ""))
	}
	return ""
}
