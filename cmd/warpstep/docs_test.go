package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const checkout = "../.."

// manualPage is what the tests need of a page of the manual.
type manualPage struct {
	path           string
	anchors, links []string
	commands       []string // the lines of its sh blocks
	mentions       []string // all other code, line by line
}

func manualPages(t *testing.T) []manualPage {
	t.Helper()
	top, _ := filepath.Glob(filepath.Join(checkout, "*.md"))
	docs, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	if len(docs) == 0 {
		t.Fatal("there are no pages")
	}
	var pages []manualPage
	for _, path := range slices.Concat(top, docs) {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parsePage(path, source))
	}
	return pages
}

func parsePage(path string, source []byte) manualPage {
	p := manualPage{path: path}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	_ = ast.Walk(markdown.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			id, _ := node.AttributeString("id")
			p.anchors = append(p.anchors, fmt.Sprintf("%s", id))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				p.mentions = append(p.mentions, string(node.Value(source)))
			}
		case *ast.FencedCodeBlock:
			lines := strings.FieldsFunc(string(node.Lines().Value(source)), func(r rune) bool { return r == '\n' })
			// A command does not escape the test by lacking a label.
			if language := string(node.Language(source)); language == "sh" || language == "" && strings.HasPrefix(lines[0], "warpstep ") {
				p.commands = append(p.commands, lines...)
			} else {
				p.mentions = append(p.mentions, lines...)
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestDocsLinks(t *testing.T) {
	pages := manualPages(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors
	}
	listed := []string{filepath.Join(checkout, "README.md")}
	for _, p := range pages {
		for _, link := range slices.DeleteFunc(p.links, func(link string) bool { return strings.Contains(link, "://") }) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: the link %s leads nowhere", p.path, link)
			}
			if p.path == listed[0] {
				listed = append(listed, target)
			}
		}
	}
	for _, p := range pages {
		if !slices.Contains(listed, p.path) {
			t.Errorf("the README has no link to %s", p.path)
		}
	}
}

var (
	ourCommand  = regexp.MustCompile(`(?:^|\s)warpstep (.*?)(?: -- .*| #.*|  .*)?$`)
	subcommand  = regexp.MustCompile(`^[a-z-]+$`)
	longFlag    = regexp.MustCompile(`\B--([a-z][a-z-]*)`)
	makeCommand = regexp.MustCompile(`^make ([a-z][\w-]*)`)
	goPackage   = regexp.MustCompile(` \./[\w/]+`)
)

// This covers what TestDocsCommands cannot run: synopses, prose, and the commands that build and test.
func TestDocsNameWhatExists(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(checkout, "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range manualPages(t) {
		for _, code := range slices.Concat(p.commands, p.mentions) {
			if m := ourCommand.FindStringSubmatch(code); m != nil {
				if err := checkNames(m[1]); err != nil {
					t.Errorf("%s: %s: %v", p.path, code, err)
				}
			}
			if m := makeCommand.FindStringSubmatch(code); m != nil && !strings.Contains(string(makefile), "\n"+m[1]+":") {
				t.Errorf("%s: %s: the Makefile has no such target", p.path, code)
			}
			for _, folder := range goPackage.FindAllString(code, -1) {
				if _, err := os.Stat(filepath.Join(checkout, folder[1:])); err != nil && strings.HasPrefix(code, "go ") {
					t.Errorf("%s: %s: %v", p.path, code, err)
				}
			}
		}
	}
}

func checkNames(arguments string) error {
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	words := strings.Fields(arguments)
	if end := slices.IndexFunc(words, func(word string) bool { return !subcommand.MatchString(word) || word[0] == '-' }); end >= 0 {
		words = words[:end]
	}
	cmd, _, err := root.Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	for _, m := range longFlag.FindAllStringSubmatch(arguments, -1) {
		if cmd.Flag(m[1]) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), m[0])
		}
	}
	return nil
}
