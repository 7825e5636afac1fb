package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/library"
	"github.com/ddgen/ddgen/rewrite/internal/linemap"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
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
	m := linemap.New(f.File, text, linemap.Options{Renamed: options.Renamed, AbsoluteNames: options.AbsoluteNames, Final: options.Final})
	headerEdits := m.Respellings
	name, imported := "_", false
	body := append([]byte(m.Resume(headerEnd)), linemap.Excerpt(text, headerEnd, len(text), m.Respellings)...)
	if len(f.sites) > 0 {
		if f.Before(genericsVersion) {
			headerEdits = append(allowGenerics(f, text), headerEdits...)
		}
		e := &editor{source: s, file: f, constants: map[*Site]string{}}
		imported = e.chooseNames(options)
		name = e.runtime
		var err error
		body, err = e.body(text, headerEnd, m, options.Final)
		if err != nil {
			return nil, err
		}
	}

	output := bytes.TrimRight(linemap.Excerpt(text, 0, headerEnd, headerEdits), " \t\n;")
	output = append(output, '\n')
	if !imported {
		output = fmt.Appendf(output, "\nimport %s %q\n", name, options.Runtime)
	}
	if path := options.Runtime + "/snapshots"; f.needsSnapshots(path) {
		output = fmt.Appendf(output, "\nimport _ %q\n", path)
	}
	if len(bytes.TrimSpace(text[headerEnd:])) == 0 {
		return output, nil
	}
	return append(output, body...), nil
}

// endOfHeader returns the offset after the package clause and the imports, and
// after the comments and the line break that follow on their last line.
func endOfHeader(f *file, text []byte) int {
	end := f.Syntax.Name.End()
	for _, declaration := range f.Syntax.Decls[:countImports(f.Syntax)] {
		end = declaration.End()
	}
	offset := f.Tokens.Offset(end)
	for {
		rest := bytes.TrimLeft(text[offset:], " \t\r;")
		offset = len(text) - len(rest)
		switch {
		case bytes.HasPrefix(rest, []byte("/*")):
			offset += len("/*") + bytes.Index(rest[len("/*"):], []byte("*/")) + len("*/")
		case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("\n")):
			return gotext.NextLine(text, offset)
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

// body returns a line directive, the rewritten declarations and the site constants.
func (e *editor) body(text []byte, headerEnd int, m *linemap.Map, final bool) (body []byte, err error) {
	stretches := []stretch{{e.file.Syntax.Decls[countImports(e.file.Syntax):], e.file.sites, headerEnd, len(text)}}
	if final && len(m.Removals) == 0 { // with the user's line directives, a stretch would depend on the one before
		stretches = e.file.split(stretches[0], text)
	}
	e.file.literals = nil
	for _, s := range stretches {
		if len(s.sites) == 0 {
			body = append(append(body, m.Resume(s.start)...), linemap.Excerpt(text, s.start, s.end, nil)...)
			continue
		}
		edited, err := e.printStretch(s, text, m, final)
		if err != nil {
			return nil, err
		}
		body = append(body, edited...)
	}
	table := append(e.siteTable(text), e.keepImports()...)
	if !final {
		table, err = format.Source(table)
		if err != nil {
			return nil, printError{err}
		}
	}
	return slices.Concat(body, []byte("\n\n"), table), nil
}

// printStretch returns a line directive and the rewritten declarations of s.
func (e *editor) printStretch(s stretch, text []byte, m *linemap.Map, final bool) ([]byte, error) {
	e.current, e.origins, e.places = map[ast.Node]dst.Node{}, map[dst.Node]ast.Node{}, map[dst.Node]token.Pos{}
	// dst lays out by positions, which line directives and carriage returns
	// upset. So it gets a copy that has neither.
	const clause = "package p\n"
	fset := token.NewFileSet()
	plain, err := parser.ParseFile(fset, "", append([]byte(clause+"\n"), linemap.Excerpt(text, s.start, s.end, append(e.placeholders(), m.Removals...))...),
		parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, changedError(e.file)
	}
	decorating := decorator.NewDecorator(fset)
	decorated, err := decorating.DecorateFile(plain)
	if err != nil {
		return nil, printError{err}
	}
	originals := linemap.Nodes(s.declarations)
	copies := e.fillPlaceholders(linemap.Nodes(plain.Decls), decorating.Dst.Nodes)
	if !linemap.SameShape(originals, copies) {
		return nil, changedError(e.file)
	}
	for i, original := range originals {
		if node := decorating.Dst.Nodes[copies[i]]; node != nil {
			e.current[original], e.origins[node] = node, original
		}
	}

	e.edit(decorated, s.sites)

	restoring := decorator.NewRestorer()
	restored, err := restoring.RestoreFile(decorated)
	if err != nil {
		return nil, printError{err}
	}
	e.file.literals = append(e.file.literals, e.renumberedLiterals(restored, func(node ast.Node) ast.Node { return e.origins[restoring.Dst.Nodes[node]] })...)
	var firstPass bytes.Buffer
	err = format.Node(&firstPass, restoring.Fset, restored)
	printed := firstPass.Bytes()
	if err == nil && !final { // the positions that dst makes up leave some alignment for a second pass to correct
		printed, err = format.Source(printed)
	}
	if err != nil {
		return nil, printError{err}
	}
	aligned, err := m.Align(printed, len(clause), s.start, restored, func(node ast.Node) (token.Pos, ast.Node) {
		return e.places[restoring.Dst.Nodes[node]], e.origins[restoring.Dst.Nodes[node]]
	})
	if err != nil {
		return nil, printError{err}
	}
	return aligned, nil
}

// A printError says that the edited code did not survive printing.
type printError struct{ error }

// siteTable returns the declaration of the site constants. Variables would
// take part in the order of initialisation.
func (e *editor) siteTable(text []byte) []byte {
	table := fmt.Appendf(nil, "// The sites that ddgen records in this file.\nconst (\n_ = %s.%s\n\n", e.runtime, typed.VersionGuard)
	for _, s := range e.file.sites {
		position := e.file.Tokens.Position(s.pos)
		start := e.file.Tokens.Offset(e.file.Tokens.LineStart(e.file.Line(s.pos)))
		line := strings.TrimPrefix(string(text[start:gotext.NextLine(text, start)]), gotext.ByteOrderMark)
		var operation string
		if expr, ok := s.Node.(ast.Expr); ok && expr == typed.Uninstantiated(expr) {
			if function, ok := e.Info.Uses[typed.NameIn(expr)].(*types.Func); ok && function.Pkg() != nil {
				operation = library.Operation(function, s.standIn)
			}
		}
		encoded := site.Site{
			Package:  e.Types.Path(),
			Function: s.Function,
			Ordinal:  s.Ordinal,
			File:     filepath.Base(position.Filename),
			Line:     position.Line,
			Column:   position.Column,
			Name:     s.Name,
			Source:   shorten(strings.TrimSpace(line), maxSourceBytes),

			Operation: operation,
			Library:   e.library,
		}.Encode()
		table = fmt.Appendf(table, "%s = %q\n", e.constants[s], encoded)
	}
	return append(table, ")\n"...)
}

// genericsVersion is the language version given to older files. Calls of rt need
// generics, inference for function arguments, and interfaces that satisfy comparable.
// It is the oldest that a constraint can ask for, and still shares loop variables.
const genericsVersion = "go1.21"

// allowGenerics returns the edits that turn
//
//	//go:build linux || darwin
//	// +build linux darwin
//
// into
//
//	//go:build (linux || darwin) && go1.21
func allowGenerics(f *file, text []byte) []gotext.Edit {
	constraints, condition := gotext.Constraints(f.Tokens, f.Syntax)
	var wanted constraint.Expr = &constraint.TagExpr{Tag: genericsVersion}
	if condition == nil {
		return []gotext.Edit{{Text: "//go:build " + wanted.String() + "\n\n"}}
	}
	if version.Compare(constraint.GoVersion(condition), genericsVersion) > 0 {
		// A release in a +build line does not set the language version, but it
		// would here. An alternative that never holds hides it from the compiler.
		condition = &constraint.OrExpr{X: condition, Y: &constraint.TagExpr{Tag: "ddgen_never"}}
	}
	wanted = &constraint.AndExpr{X: condition, Y: wanted}
	var edits []gotext.Edit
	for _, c := range constraints {
		edits = append(edits, gotext.Edit{Start: c.Start, End: gotext.NextLine(text, c.Start)})
	}
	edits[0].Text = "//go:build " + wanted.String() + "\n"
	return edits
}
