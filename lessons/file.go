package lessons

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

	"warpstep/kernels/toolchain"
)

// MaxFileBytes is the most that a file of a course may hold.
const MaxFileBytes = 256 << 10

// MistakeError is a mistake in a course's files.
type MistakeError struct {
	File    string
	Line    int
	Message string
}

func (e *MistakeError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// folder holds a course's files.
type folder struct {
	fs.FS
	dir      string           // as the user spelled it
	compiler toolchain.Choice // for its kernels
}

// file is a text file, with Unix line ends.
type file struct {
	path string
	text string
}

// read finds a file whatever the letter case of its name, as Windows and macOS do.
func (d folder) read(name string) (file, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if !fs.ValidPath(name) {
		return file{}, fmt.Errorf("%s is outside the course's folder", name)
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
	f := file{path: filepath.Join(d.dir, filepath.FromSlash(name))}
	switch info, err := fs.Stat(d, name); {
	case errors.Is(err, fs.ErrNotExist):
		return f, fmt.Errorf("%s: %w", f.path, fs.ErrNotExist)
	case err != nil:
		return f, fmt.Errorf("%s: %w", d.dir, err)
	case !info.Mode().IsRegular():
		return f, fmt.Errorf("%s is not a file", f.path)
	case info.Size() > MaxFileBytes:
		return f, fmt.Errorf("%s is larger than the limit of %d KiB", f.path, MaxFileBytes>>10)
	}
	data, err := fs.ReadFile(d, name)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", d.dir, err)
	}
	f.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	return f, nil
}

func (f file) mistake(line int, format string, args ...any) error {
	return &MistakeError{f.path, line, fmt.Sprintf(format, args...)}
}

func (f file) lineAt(offset int) int { return 1 + strings.Count(f.text[:offset], "\n") }

// lineOf finds a TOML key or, if it is given, a value after that key. Failing that, it is the first line.
func (f file) lineOf(key, value string) int {
	pattern := `(?ims)^[ \t]*["']?` + key + `["']?[ \t]*=`
	if value != "" {
		pattern += `.*?["']` + regexp.QuoteMeta(value) + `["']`
	}
	if found := regexp.MustCompile(pattern).FindStringIndex(f.text); found != nil {
		return f.lineAt(found[1])
	}
	return 1
}

// decode reads the file as TOML, and refuses a key that the settings lack.
func decode[T any](f file, keys string) (settings T, err error) {
	err = toml.NewDecoder(strings.NewReader(f.text)).DisallowUnknownFields().Decode(&settings)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return settings, f.mistake(line, "there is no setting %q; the settings are %s", strings.Join(unknown.Errors[0].Key(), "."), keys)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		message := strings.TrimPrefix(bad.Error(), "toml: ")
		if lines := strings.Split(f.text, "\n"); line <= len(lines) {
			message = cmp.Or(pastedCharacter(lines[line-1], column), message)
		}
		return settings, f.mistake(line, "%s", explainTypeError(message))
	}
	if err != nil {
		return settings, f.mistake(1, "%v", err)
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

// ReadText reads a file as a course's are read: in any letter case and encoding,
// and within MaxFileBytes. Messages call the folder dir.
func ReadText(files fs.FS, dir, name string) (string, error) {
	f, err := folder{FS: files, dir: dir}.read(name)
	return f.text, err
}

// ReadSettings reads a TOML file likewise. keys lists the settings, for a message.
func ReadSettings[T any](files fs.FS, dir, name, keys string) (settings T, err error) {
	f, err := folder{FS: files, dir: dir}.read(name)
	if err != nil {
		return settings, err
	}
	return decode[T](f, keys)
}
