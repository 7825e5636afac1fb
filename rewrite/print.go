package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"

	"github.com/ddgen/ddgen/internal/base/site"
)

const maxSourceBytes = 200

// print returns the output for f, whose source is text:
//
//	the header, up to the last import, as it was written
//	the import of rt
//	a line directive, so that tools may add lines above it
//	the declarations
//	the site constants
//
// A file without sites keeps its declarations as they were written.
func (s *source) print(f *file, text []byte, options Options) ([]byte, error) {
	headerEnd := endOfHeader(f, text)
	m := newLineMap(f, text, options)
	at := m.locate(f.tokens.Pos(headerEnd))
	at.column = 1

	headerEdits := m.respellings
	name, imported := "_", false
	body := spliced(text, headerEnd, len(text), m.respellings)
	if len(f.sites) > 0 {
		if s.before(f, genericsVersion) {
			headerEdits = append(allowGenerics(f, text), headerEdits...)
		}
		e := &editor{
			source: s, file: f, constants: map[*Site]string{},
			current: map[ast.Node]dst.Node{}, origins: map[dst.Node]ast.Node{}, places: map[dst.Node]token.Pos{},
		}
		imported = e.chooseNames(options)
		name = e.runtime
		var err error
		body, err = e.body(text, headerEnd, at, m)
		if err != nil {
			return nil, err
		}
	}

	output := bytes.TrimRight(spliced(text, 0, headerEnd, headerEdits), " \t\n;")
	output = append(output, '\n')
	if !imported {
		output = fmt.Appendf(output, "\nimport %s %q\n", name, options.Runtime)
	}
	if path := options.Runtime + "/snapshots"; f.needsSnapshots(path) {
		output = fmt.Appendf(output, "\nimport _ %q\n", path)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return output, nil
	}
	if len(f.sites) == 0 {
		output = fmt.Appendf(output, "\n//%s\n", m.directive(at.name, at))
	}
	return append(output, body...), nil
}

// endOfHeader returns the offset after the package clause and the imports, and
// after the comments and the line break that follow on their last line.
func endOfHeader(f *file, text []byte) int {
	end := f.syntax.Name.End()
	for _, declaration := range f.syntax.Decls[:countImports(f.syntax)] {
		end = declaration.End()
	}
	offset := f.tokens.Offset(end)
	for {
		rest := bytes.TrimLeft(text[offset:], " \t\r;")
		offset = len(text) - len(rest)
		switch {
		case bytes.HasPrefix(rest, []byte("/*")):
			offset += len("/*") + bytes.Index(rest[len("/*"):], []byte("*/")) + len("*/")
		case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("\n")):
			return nextLine(text, offset)
		default:
			return offset
		}
	}
}

func countImports(syntax *ast.File) int {
	for i, declaration := range syntax.Decls {
		if block, ok := declaration.(*ast.GenDecl); !ok || block.Tok != token.IMPORT {
			return i
		}
	}
	return len(syntax.Decls)
}

// body returns a line directive, the rewritten declarations, which start at at, and the site constants.
func (e *editor) body(text []byte, headerEnd int, at location, m *lineMap) ([]byte, error) {
	// dst lays out by positions, which line directives and carriage returns
	// upset. So it gets a copy that has neither.
	const clause = "package p\n"
	fset := token.NewFileSet()
	plain, err := parser.ParseFile(fset, "", append([]byte(clause+"\n"), spliced(text, headerEnd, len(text), append(e.placeholders(), m.removals...))...),
		parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, changedError(e.file)
	}
	decorating := decorator.NewDecorator(fset)
	decorated, err := decorating.DecorateFile(plain)
	if err != nil {
		return nil, printError{err}
	}
	originals := syntaxNodes(e.file.syntax.Decls[countImports(e.file.syntax):])
	copies := e.fillPlaceholders(syntaxNodes(plain.Decls), decorating.Dst.Nodes)
	if !sameShape(originals, copies) {
		return nil, changedError(e.file)
	}
	for i, original := range originals {
		if node := decorating.Dst.Nodes[copies[i]]; node != nil {
			e.current[original], e.origins[node] = node, original
		}
	}

	e.edit(decorated)

	restoring := decorator.NewRestorer()
	restored, err := restoring.RestoreFile(decorated)
	if err != nil {
		return nil, printError{err}
	}
	var unsettled bytes.Buffer
	if err := format.Node(&unsettled, restoring.Fset, restored); err != nil {
		return nil, printError{err}
	}
	// The positions that dst makes up leave some alignment for a second pass to settle.
	printed, err := format.Source(unsettled.Bytes())
	if err != nil {
		return nil, printError{err}
	}
	aligned, err := e.align(printed, len(clause), at, restored, restoring.Dst.Nodes, m)
	if err != nil {
		return nil, printError{err}
	}
	table, err := format.Source(append(e.siteTable(text), e.keepImports()...))
	if err != nil {
		return nil, printError{err}
	}
	if !bytes.HasPrefix(aligned, []byte("\n//line ")) {
		aligned = slices.Concat([]byte("\n//"+m.directive(at.name, at)+"\n"), aligned)
	}
	return slices.Concat(settle(aligned), []byte("\n\n"), table), nil
}

// A printError says that the edited code did not survive printing.
type printError struct{ error }

// siteTable returns the declaration of the site constants. Variables would
// take part in the order of initialisation.
func (e *editor) siteTable(text []byte) []byte {
	table := fmt.Appendf(nil, "// The sites that ddgen records in this file.\nconst (\n_ = %s.%s\n\n", e.runtime, versionGuard)
	for _, s := range e.file.sites {
		position := e.file.tokens.Position(s.pos)
		start := e.file.tokens.Offset(e.file.tokens.LineStart(e.file.line(s.pos)))
		line := strings.TrimPrefix(string(text[start:nextLine(text, start)]), byteOrderMark)
		encoded := site.Site{
			Package:  e.pkg.Path(),
			Function: s.Function,
			Ordinal:  s.Ordinal,
			File:     filepath.Base(position.Filename),
			Line:     position.Line,
			Column:   position.Column,
			Name:     s.Name,
			Source:   shorten(strings.TrimSpace(line), maxSourceBytes),

			Operation: e.operationAt(s),
		}.Encode()
		table = fmt.Appendf(table, "%s = %q\n", e.constants[s], encoded)
	}
	return append(table, ")\n"...)
}
