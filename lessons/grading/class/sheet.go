package class

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSheetBytes = 32 << 20

// Sheet is a gradebook that Canvas exported, or Moodle's grading worksheet.
type Sheet struct {
	path   string
	rows   [][]string
	header int // the row of the headings
	layout

	separator    rune
	marked, crlf bool // it has a byte-order mark; its lines end as Windows's do
	notUTF8      bool // it is held as Latin-1, which gives back any encoding's bytes and reads most accents
}

// IsSheet reports whether a file is named like a spreadsheet.
func IsSheet(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".xls", ".ods"}, strings.ToLower(filepath.Ext(path)))
}

// ReadSheet finds the students, and the column for the grades. That is the one
// with the heading or, if heading is empty, the one that goes by one of the names.
func ReadSheet(path, heading string, names ...string) (*Sheet, error) {
	s, err := readSheet(path)
	if err != nil {
		return nil, err
	}
	if err := s.findColumn(heading, names); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func readSheet(path string) (*Sheet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxSheetBytes+1))
	if len(raw) > maxSheetBytes {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxSheetBytes>>20)
	}
	s := &Sheet{path: path}
	if err == nil {
		err = s.parse(raw)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// parse takes the separator under which the sheet is a platform's.
func (s *Sheet) parse(raw []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return err
	}
	s.marked, s.crlf = !bytes.Equal(data, raw), bytes.Contains(data, []byte("\r\n"))
	if s.notUTF8 = !utf8.Valid(data); s.notUTF8 {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // it maps every byte
	}
	if !bytes.Contains(data, []byte("\n")) { // Excel's "CSV (Macintosh)"
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	for _, s.separator = range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = s.separator, -1, true
		if s.rows, err = reader.ReadAll(); err == nil && (s.findCanvas() || s.findMoodle()) {
			return nil
		}
	}
	return errors.New("it is neither a Canvas gradebook, which has an ID column, nor a Moodle grading worksheet, which has " +
		"participants in its first column and the same maximum beside each grade; export it again, as CSV")
}

// Bytes is the sheet, with the separator, mark and line ends that it came with.
// But the platforms take no title above the headings, and Canvas no tabs.
func (s *Sheet) Bytes() []byte {
	var b bytes.Buffer
	writer := csv.NewWriter(&b)
	writer.Comma, writer.UseCRLF = s.separator, s.crlf
	if s.separator == '\t' {
		writer.Comma = ','
	}
	_ = writer.WriteAll(s.rows[s.header:]) // a Buffer takes anything
	data := b.Bytes()
	if s.notUTF8 {
		data, _ = encoding.ReplaceUnsupported(charmap.ISO8859_1.NewEncoder()).Bytes(data) // so it cannot fail
	}
	if s.marked {
		return append([]byte("\ufeff"), data...)
	}
	return data
}
