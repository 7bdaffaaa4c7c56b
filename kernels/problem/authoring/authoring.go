// Package authoring reads the files that instructors write: courses, assignments and problems. It takes
// them as editors really save them, and reports a mistake by file and line.
package authoring

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the most that a file of settings, prose or code may hold.
const MaxFileBytes = 256 << 10

// MistakeError is a mistake in an author's file.
type MistakeError struct {
	File    string
	Line    int
	Message string
}

func (e *MistakeError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// File is a text file, with Unix line ends.
type File struct {
	Path string
	Text string
}

// Read gives a file of at most MaxFileBytes. Messages call the folder dir.
func Read(d fs.FS, dir, name string) (File, error) {
	f, data, err := ReadBytes(d, dir, name, MaxFileBytes)
	f.Text = DecodeText(data)
	return f, err
}

// DecodeText reads UTF-8, or UTF-16 with a byte-order mark.
func DecodeText(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot read
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
}

// ReadBytes finds a file whatever the letter case of its name, as Windows and macOS do. The File has only its Path.
func ReadBytes(d fs.FS, dir, name string, limit int64) (File, []byte, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if !fs.ValidPath(name) {
		return File{}, nil, fmt.Errorf("%s is outside the folder %s", name, dir)
	}
	if entries, err := fs.ReadDir(d, path.Dir(name)); err == nil {
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = path.Join(path.Dir(name), entry.Name())
		}
		if match, found := findName(names, name); found {
			name = match
		}
	}
	f := File{Path: filepath.Join(dir, filepath.FromSlash(name))}
	switch info, err := fs.Stat(d, name); {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil, fmt.Errorf("%s: %w", f.Path, fs.ErrNotExist)
	case err != nil:
		return f, nil, fmt.Errorf("%s: %w", dir, err)
	case !info.Mode().IsRegular():
		return f, nil, fmt.Errorf("%s is not a file", f.Path)
	case info.Size() > limit:
		return f, nil, fmt.Errorf("%s is larger than the limit of %d KiB", f.Path, limit>>10)
	}
	data, err := fs.ReadFile(d, name)
	if err != nil {
		return f, nil, fmt.Errorf("%s: %w", dir, err)
	}
	return f, data, nil
}

// Mistake is a *MistakeError at a line.
func (f File) Mistake(line int, format string, args ...any) error {
	return &MistakeError{f.Path, line, fmt.Sprintf(format, args...)}
}

// LineAt is the line that an offset is in.
func (f File) LineAt(offset int) int { return 1 + strings.Count(f.Text[:offset], "\n") }

// LineOf finds a TOML key or, if it is given, a value after that key. Failing that, it is the first line.
func (f File) LineOf(key, value string) int {
	pattern := `(?ims)^[ \t]*["']?` + key + `["']?[ \t]*=`
	if value != "" {
		pattern += `.*?["']` + regexp.QuoteMeta(value) + `["']`
	}
	if found := regexp.MustCompile(pattern).FindStringIndex(f.Text); found != nil {
		return f.LineAt(found[1])
	}
	return 1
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
		return settings, f.Mistake(line, "%s", explainTypeError(message))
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

func explainTypeError(message string) string {
	match := wrongType.FindStringSubmatch(message)
	if match == nil {
		return message
	}
	for _, kind := range [][2]string{
		{"[]", "a list in [ ]"}, {"string", "text in quotes"}, {"int", "a whole number"}, {"float", "a number"}, {"bool", "true or false"},
	} {
		if strings.HasPrefix(match[1], kind[0]) {
			return "this setting wants " + kind[1]
		}
	}
	return "this setting wants another kind of value"
}

// findName finds a name as it is spelled, or failing that in another letter case.
func findName[Name ~string](names []Name, name string) (Name, bool) {
	name = strings.TrimSpace(name)
	i := slices.Index(names, Name(name))
	if i < 0 {
		i = slices.IndexFunc(names, func(n Name) bool { return strings.EqualFold(string(n), name) })
	}
	if i < 0 {
		return "", false
	}
	return names[i], true
}

// Choose finds a name in any letter case, or gives an error that lists the names.
func Choose[Name ~string](kind string, names []Name, name string) (Name, error) {
	if match, found := findName(names, name); found {
		return match, nil
	}
	list := make([]string, len(names))
	for i, n := range names {
		list[i] = string(n)
	}
	return "", fmt.Errorf("there is no %s %q; choose from %s", kind, name, strings.Join(list, ", "))
}
