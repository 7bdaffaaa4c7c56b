package reference

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/run/load"
)

// maxDataBytes is MaxElements doubles as text.
const maxDataBytes = 32 * MaxElements

// sizeField stands for the size in a data file's name.
const sizeField = "{size}"

// readData reads an array from the file that one of its keys names: raw bytes if that ends in .bin, and otherwise numbers as text.
func (f *Folder) readData(a problem.Placed, key authoring.Key, name string, size problem.Size) ([]byte, error) {
	file, data, err := authoring.ReadBytes(os.DirFS(f.Dir), f.Dir, strings.ReplaceAll(name, sizeField, size.Flag()), maxDataBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.Settings.MistakeIn(a.Role, key, "at the size %v it needs the file %s, which does not exist", size, file.Path)
	} else if err != nil {
		return nil, f.Settings.MistakeIn(a.Role, key, "%v", err)
	}
	count := a.Rows * a.Columns
	if strings.EqualFold(path.Ext(name), ".bin") {
		if len(data) != count*a.Element.Bytes() {
			return nil, f.Settings.MistakeIn(a.Role, key, "at the size %v it takes %d bytes, and %s has %d", size, count*a.Element.Bytes(), file.Path, len(data))
		}
		return data, nil
	}
	file.Text = authoring.DecodeText(data)
	values, err := numbers(file, a)
	if err == nil && len(values) != count {
		err = f.Settings.MistakeIn(a.Role, key, "at the size %v it has %d elements, and %s has %d numbers", size, count, file.Path, len(values))
	}
	return encode(a.Element, values), err
}

var decimalComma = regexp.MustCompile(`\d,\d`)

// numbers reads numbers between spaces, commas or semicolons. It passes over comments after #, over lines
// above the data that start with no number, such as a title, and over a first line that only repeats the shape.
// If numbers are then missing, a title that is mostly numbers was more likely a row with a bad cell.
func numbers(file authoring.File, a problem.Placed) (values []float64, err error) {
	number, firstLine, count := 0, 0, a.Rows*a.Columns
	var badCell error
	for line := range strings.Lines(file.Text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if decimalComma.MatchString(line) && strings.ContainsAny(strings.TrimSpace(line), ";\t") {
			return nil, file.Mistake(number, "the comma is ambiguous beside another separator: write decimals with a point")
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
		if len(values) == 0 && len(words) > 0 && isText(words[0]) {
			if numeric := slices.DeleteFunc(slices.Clone(words), isText); len(numeric) >= len(words)/2 {
				badCell = file.Mistake(number, "%.40q is no number", words[0])
			}
			continue
		}
		for _, word := range words {
			value, err := strconv.ParseFloat(word, 64)
			if err != nil || !holds(a.Element, value) {
				return nil, file.Mistake(number, "%.40q is no number that the type %v holds", word, a.Type())
			}
			values = append(values, value)
		}
		if firstLine == 0 {
			firstLine = len(values)
		}
	}
	isShape := slices.EqualFunc(values[:firstLine], a.Shape, func(value float64, extent int) bool { return value == float64(extent) })
	if isShape && len(values)-firstLine == count {
		values = values[firstLine:]
	}
	if len(values) < count && badCell != nil {
		return nil, fmt.Errorf("%w, and without its line the file has only %d of the %d numbers of %s", badCell, len(values), count, a.Role)
	}
	return values, nil
}

func isText(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err != nil
}

// Frozen is the problem at only some sizes, with the seed 0, as data files. It holds nothing of the reference, so students may have it.
func (f *Folder) Frozen(ctx context.Context, sizes []problem.Size) (map[string]string, error) {
	s, files := *f.Settings, map[string]string{}
	s.Reference, s.Sizes, s.GPUSizes, s.Arrays = "", nil, nil, slices.Clone(s.Arrays)
	for _, size := range sizes {
		if slices.Contains(s.Sizes, size) {
			continue
		}
		answer, err := f.Answer(ctx, size, 0)
		if err != nil {
			return nil, err
		}
		s.Sizes = append(s.Sizes, size)
		for i := range s.Arrays {
			a := &s.Arrays[i]
			save := func(data []byte, suffix string) string {
				if data == nil {
					return ""
				}
				name := fmt.Sprintf("data/%s/%d-%s%s.bin", sizeField, i+1, a.Name, suffix) // k and K may be one name to a file system
				files[strings.ReplaceAll(name, sizeField, size.Flag())] = string(data)
				return name
			}
			a.Range, a.File, a.Expected = nil, save(answer.Arrays[a.Name].Before, ""), save(answer.Arrays[a.Name].After, "-expected")
		}
	}
	text, err := toml.Marshal(s)
	files[problem.SettingsFile] = string(text)
	return files, err
}

// Files are all that the problem needs at its own sizes and at some more, by their paths within its folder.
func (f *Folder) Files(sizes []problem.Size) (map[string]string, error) {
	var names []string
	if f.Settings.Reference != "" {
		dir, _ := filepath.Abs(f.Dir) // as in Open
		for _, file := range load.WithHeaders(f.referencePath()) {
			name, _ := filepath.Rel(dir, file) // ReadBytes refuses one that lies outside
			names = append(names, filepath.ToSlash(name))
		}
	}
	for _, size := range slices.Concat(f.Settings.Sizes, f.Settings.GPUSizes, sizes) {
		for _, a := range f.Settings.Arrays {
			names = append(names, strings.ReplaceAll(a.File, sizeField, size.Flag()), strings.ReplaceAll(a.Expected, sizeField, size.Flag()))
		}
	}
	files := map[string]string{problem.SettingsFile: f.Settings.File.Text}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		_, data, err := authoring.ReadBytes(os.DirFS(f.Dir), f.Dir, name, maxDataBytes)
		if err != nil {
			return nil, f.Settings.Mistake("sizes", "%v", err)
		}
		files[path.Clean(strings.ReplaceAll(name, `\`, "/"))] = string(data)
	}
	return files, nil
}

// Solution is the reference's file if that is itself a solution, and otherwise "".
func (f *Folder) Solution() string {
	if _, onHost := load.Function(f.referencePath(), referenceName); onHost {
		return ""
	}
	return f.Settings.Reference
}
