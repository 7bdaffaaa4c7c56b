package authoring

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Key is the path to a value in a TOML file, such as "case.2.size". Lists count from 0, however they are written.
type Key string

// Index is the key of a list's element.
func (k Key) Index(i int) Key { return Key(fmt.Sprint(k, ".", i)) }

// Join is the key of something within a table.
func (k Key) Join(inner Key) Key { return Key(strings.Trim(string(k+"."+inner), ".")) }

// Find gives the line of a key, if the file has it.
func (f File) Find(key Key) (line int, found bool) {
	offset, found := f.offsets()[key]
	return f.LineAt(offset), found
}

// LineOf gives the line of a key, or else of the nearest table around it, or else the first.
func (f File) LineOf(key Key) int {
	line, found := f.Find(key)
	if dot := strings.LastIndex(string(key), "."); !found && dot >= 0 {
		return f.LineOf(key[:dot])
	}
	return line
}

// offsets says where each key first appears. Keys are in lower case, since the decoder takes any.
func (f File) offsets() map[Key]int {
	offsets, lengths := map[Key]int{}, map[Key]int{}
	note := func(key Key, n *unstable.Node) {
		if _, seen := offsets[key]; !seen && n.Raw.Length > 0 { // a list has no position of its own
			offsets[key] = int(n.Raw.Offset)
		}
	}
	keyOf := func(key Key, n *unstable.Node) Key {
		for parts := n.Key(); parts.Next(); {
			key = key.Join(Key(strings.ToLower(string(parts.Node().Data))))
			note(key, parts.Node())
		}
		return key
	}
	var visit func(Key, *unstable.Node)
	visit = func(key Key, n *unstable.Node) {
		if n.Kind == unstable.KeyValue {
			key, n = keyOf(key, n), n.Value()
		}
		note(key, n)
		for i, children := 0, n.Children(); children.Next(); i++ {
			if n.Kind == unstable.Array {
				visit(key.Index(i), children.Node())
			} else {
				visit(key, children.Node())
			}
		}
	}
	var parser unstable.Parser
	var table Key
	for parser.Reset([]byte(f.Text)); parser.NextExpression(); {
		switch n := parser.Expression(); n.Kind {
		case unstable.Table:
			table = keyOf("", n)
		case unstable.ArrayTable:
			list := keyOf("", n)
			table = list.Index(lengths[list])
			lengths[list]++
			note(table, n.Child())
		default:
			visit(table, n)
		}
	}
	return offsets
}

// keyError is a mistake that knows its key, and not yet its file.
type keyError struct {
	key Key
	error
}

// At places an error at a key, for Locate. A key that the error already has is taken to lie within this one.
func At(key Key, err error) error {
	if _, located := errors.AsType[*MistakeError](err); located || err == nil {
		return err
	}
	inner, _ := errors.AsType[keyError](err)
	return keyError{key.Join(inner.key), err}
}

// Errorf is a new error at a key.
func Errorf(key Key, format string, args ...any) error { return At(key, fmt.Errorf(format, args...)) }

// AtText places an error of UnmarshalText at its argument. The decoder does that itself only for text in quotes.
func AtText(text []byte, err error) error {
	if err == nil {
		return nil
	}
	return unstable.NewParserError(text, "%v", err)
}

// Locate makes an error a *MistakeError at the line of its key, unless it is nil or one already.
func (f File) Locate(err error) error {
	if placed, ok := errors.AsType[keyError](At("", err)); ok {
		return f.Mistake(f.LineOf(placed.key), "%v", err)
	}
	return err
}

// Decode reads the file as TOML, and refuses a key that the settings lack.
func Decode[T any](f File, keys string) (settings T, err error) {
	err = toml.NewDecoder(strings.NewReader(f.Text)).DisallowUnknownFields().Decode(&settings)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return settings, f.Mistake(line, "there is no setting %q; the settings are %s", strings.Join(unknown.Errors[0].Key(), "."), keys)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		message := strings.TrimPrefix(bad.Error(), "toml: ")
		if lines := strings.Split(f.Text, "\n"); line <= len(lines) {
			message = cmp.Or(pastedCharacter(lines[line-1], column), message)
		}
		return settings, f.Mistake(line, "%s", explainTypeError(message, reflect.TypeFor[T]()))
	}
	if err != nil {
		return settings, f.Mistake(1, "%v", err)
	}
	return settings, nil
}

// pastedCharacter names what a word processor or a web page left where the decoder
// stopped, if anything. The decoder itself would name only its first byte.
func pastedCharacter(line string, column int) string {
	const curly = "“”„‘’"
	r, size := utf8.DecodeRuneInString(line[min(column-1, len(line)):])
	if i := strings.LastIndexAny(line, curly); i >= 0 && size <= 1 && strings.Count(line, `"`)%2 == 1 {
		r, size = utf8.DecodeRuneInString(line[i:]) // it was meant to close the text
	}
	switch {
	case strings.ContainsRune(curly, r):
		return fmt.Sprintf(`TOML does not take the curly quote %c for a quote; type a straight one, "`, r)
	case strings.Contains(line, "\u00a0"):
		return "TOML does not allow the no-break space that copying from a web page left here; type a plain one"
	case size > 1:
		return fmt.Sprintf("TOML allows %#U only within quotes; delete it, or type a plain character", r)
	}
	return ""
}

// wrongType is how the decoder names our own types, which mean nothing to an author.
var wrongType = regexp.MustCompile(`^cannot (?:decode|store) .* (\S+)$`)

func explainTypeError(message string, settings reflect.Type) string {
	match := wrongType.FindStringSubmatch(message)
	if match == nil {
		return message
	} else if t := findType(settings, strings.TrimPrefix(match[1], "*")); t != nil {
		kind, form := describe(t)
		return fmt.Sprintf("this setting wants %s, such as %s", kind, form)
	} else if strings.Contains(message, "array table") {
		return "this is no list of tables, so it takes no [[ ]]"
	}
	return "this setting wants another kind of value"
}

// findType looks for a type by its name, among those that a setting holds.
func findType(t reflect.Type, name string) (found reflect.Type) {
	switch kind := t.Kind(); {
	case t.String() == name:
		return t
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		return findType(t.Elem(), name)
	case kind == reflect.Struct:
		for _, field := range settingsOf(t) {
			found = cmp.Or(found, findType(field.Type, name))
		}
	}
	return found
}

func settingsOf(table reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(table), func(f reflect.StructField) bool {
		return !f.IsExported() || f.Anonymous || f.Tag.Get("toml") == "-"
	})
}

// describe says what kind of TOML value a type takes, and shows its form.
func describe(t reflect.Type) (kind, form string) {
	formOf := func(t reflect.Type) string { _, form := describe(t); return form }
	switch k := t.Kind(); {
	case k == reflect.Pointer:
		return describe(t.Elem())
	case k == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text in quotes", `"…"`
	case k == reflect.Bool:
		return "a truth value", "true"
	case k == reflect.Float64:
		return "a number", "0.001"
	case k == reflect.Slice:
		return "a list in [ ]", "[" + formOf(t.Elem()) + ", …]"
	case k == reflect.Array:
		return fmt.Sprint("a list of ", t.Len()), "[" + strings.Join(slices.Repeat([]string{formOf(t.Elem())}, t.Len()), ", ") + "]"
	case k == reflect.Map:
		return "a table", "{ NAME = " + formOf(t.Elem()) + " }"
	case k == reflect.Struct:
		const shown = 3
		var pairs []string
		for _, field := range settingsOf(t) {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			pairs = append(pairs, name+" = "+formOf(field.Type))
		}
		if len(pairs) > shown {
			pairs = append(pairs[:shown], "…")
		}
		return "a table", "{ " + strings.Join(pairs, ", ") + " }"
	}
	return "a whole number", "1"
}
