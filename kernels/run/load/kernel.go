package load

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"warpstep/kernels/target"
	"warpstep/sim/ptx"
)

// ErrNoSuchKernel is wrapped when the file has kernels, but none of the name asked for.
var ErrNoSuchKernel = errors.New("has no kernel called")

// ErrTemplate is wrapped when the kernel is a template that nothing instantiates.
var ErrTemplate = errors.New("has a template, which needs its arguments")

// kernelsOf lists the user's own.
func kernelsOf(module *ptx.Module) []*ptx.Function {
	return slices.DeleteFunc(slices.Clone(module.Functions), func(f *ptx.Function) bool {
		return !f.Kernel || !f.Defined || strings.HasPrefix(f.Name, callPrefix)
	})
}

func chooseKernel(module *ptx.Module, source *outline, wanted string) (*ptx.Function, error) {
	kernels := kernelsOf(module)
	matches := kernels
	if wanted != "" {
		matches = matching(kernels, wanted)
	}
	var choices []string
	for _, kernel := range kernels {
		name := target.KernelName(kernel.Name)
		if len(matching(kernels, name)) > 1 { // overloads differ only in their mangled names
			name = kernel.Name
		}
		choices = append(choices, name)
	}
	unused := unusedTemplates(source, kernels)
	if len(matches) == 1 && (wanted != "" || len(unused) == 0) {
		return matches[0], nil
	}
	choices = append(choices, unused...)
	why := errors.New("has several kernels")
	switch {
	case len(choices) == 0:
		return nil, fmt.Errorf("%s has no kernel: no function in it is __global__", source.Name)
	case len(matches) == 0 && len(unused) > 0 && (wanted == "" || strings.HasPrefix(unused[0], wanted+"<")):
		why = ErrTemplate
	case len(matches) == 0:
		why = fmt.Errorf("%w %q", ErrNoSuchKernel, wanted)
	}
	return nil, &UsageError{fmt.Errorf("%s %w", source.Name, why), "; choose with\n  --kernel '" + strings.Join(choices, "'\n  --kernel '") + "'"}
}

// matching finds the kernels with the name, which may leave out spaces, a
// namespace, or a template's arguments if that leaves no doubt.
func matching(kernels []*ptx.Function, wanted string) []*ptx.Function {
	for _, spell := range []func(string) string{plainInstance, baseName} {
		found := slices.DeleteFunc(slices.Clone(kernels), func(f *ptx.Function) bool {
			return f.Name != wanted && spell(target.KernelName(f.Name)) != spell(wanted)
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

var instanceNoise = regexp.MustCompile(`\s|\b__|(\d)[uUlL]+\b`)

// plainInstance spells "f<__half, 32u>" as a user would: "f<half,32>".
func plainInstance(name string) string { return instanceNoise.ReplaceAllString(name, "$1") }

// baseName drops a namespace and a template's arguments.
func baseName(name string) string {
	name, _, _ = strings.Cut(name, "<")
	return strings.TrimSpace(name[strings.LastIndex(name, ":")+1:])
}

// unusedTemplates suggests an instance of each kernel template that has none.
func unusedTemplates(file *outline, kernels []*ptx.Function) []string {
	var instances []string
	for _, d := range file.kernels {
		// One within an #if may not be there at all.
		if len(d.template) == 0 || len(matching(kernels, d.name)) > 0 || len(kernels) > 0 && file.places[d.open].branch != 0 {
			continue
		}
		args := make([]string, len(d.template))
		for i, param := range d.template {
			switch {
			case param.At(0, "typename"), param.At(0, "class"):
				args[i] = "float"
			case param.Index("bool") >= 0:
				args[i] = "true"
			default:
				args[i] = "32"
			}
		}
		instances = append(instances, d.name+"<"+strings.Join(args, ", ")+">")
	}
	return instances
}

func firstLine(source target.Source, kernel *ptx.Function) int {
	for i := range kernel.Body {
		if in := &kernel.Body[i]; IsPTX(source.Name) {
			return in.Line
		} else if in.Source.File == source.Name {
			return in.Source.Line
		}
	}
	return 0
}
