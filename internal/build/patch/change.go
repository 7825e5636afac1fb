package patch

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

// A change edits the body of one function or method. What it adds must have no line break, and may have sites: see [sitePattern].
type change struct {
	file        string // its base name, or "" if that differs between systems
	function    string // such as "Pipe" or "(*File).read"
	parameters  string // the names that the added code relies on, or anyParameters
	first, last string // statements
	final       string // takes the place of the final return, with %s for its operands
	replace     []replacement
}

const anyParameters = "*"

// A replacement takes the place of one statement or expression of a body, or of the head of a select or of one of its cases.
type replacement struct {
	old string // as [spelling] gives it. Replacements with the same old take its occurrences in order, and must take all
	new string
}

// applyChanges returns the files of a package that the changes edit.
func applyChanges(importPath string, sources Sources, changes []change) (Sources, error) {
	files, edits := map[string]*ast.File{}, map[string][]gotext.Edit{}
	paths := slices.Sorted(maps.Keys(sources))
	for _, c := range changes {
		found := false
		for _, path := range paths {
			if !c.mayBeIn(path, sources[path]) {
				continue
			}
			var err error
			if files[path] == nil {
				files[path], err = parser.ParseFile(token.NewFileSet(), path, sources[path], parser.SkipObjectResolution)
			}
			if err != nil {
				return nil, err
			}
			if body := c.find(files[path]); body != nil {
				more, err := c.edits(files[path], sources[path], body)
				if err != nil {
					return nil, fmt.Errorf("%s %w", c.function, err)
				}
				fillSites(more, importPath, c.function, path, sources[path])
				edits[path], found = append(edits[path], more...), true
			}
		}
		if !found && c.parameters == anyParameters {
			return nil, fmt.Errorf("it has no function %s", c.function)
		} else if !found {
			return nil, fmt.Errorf("it has no function %s(%s)", c.function, strings.ReplaceAll(c.parameters, " ", ", "))
		}
	}
	changed := Sources{}
	for path := range edits {
		changed[path] = gotext.Apply(sources[path], edits[path]...)
	}
	return changed, nil
}

// mayBeIn spares most files the parser.
func (c change) mayBeIn(path string, source []byte) bool {
	if c.file != "" {
		return filepath.Base(path) == c.file
	}
	return bytes.Contains(source, []byte(" "+c.function[strings.LastIndexByte(c.function, '.')+1:]+"("))
}

// find returns the body of c's function, or nil if the file has none with those parameters.
func (c change) find(file *ast.File) *ast.BlockStmt {
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || nameOf(function) != c.function {
			continue
		}
		var names []string
		for _, field := range function.Type.Params.List {
			for _, name := range field.Names {
				names = append(names, name.Name)
			}
		}
		if c.parameters == anyParameters || strings.Join(names, " ") == c.parameters {
			return function.Body
		}
	}
	return nil
}

// nameOf spells a function as a stack trace does, without its package.
func nameOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	receiver := types.ExprString(function.Recv.List[0].Type)
	if strings.HasPrefix(receiver, "*") {
		receiver = "(" + receiver + ")"
	}
	return receiver + "." + function.Name.Name
}

func (c change) edits(file *ast.File, source []byte, body *ast.BlockStmt) (edits []gotext.Edit, err error) {
	if c.first != "" {
		edits = append(edits, insert(file, body.Lbrace+1, c.first+";"))
	}
	if c.last != "" {
		edits = append(edits, insert(file, body.Rbrace, c.last))
	}
	if c.final != "" {
		var final *ast.ReturnStmt
		if len(body.List) > 0 {
			final, _ = body.List[len(body.List)-1].(*ast.ReturnStmt)
		}
		if final == nil {
			return nil, errors.New("does not end with a return")
		}
		start, end := gotext.Offset(file, final.Pos()), gotext.Offset(file, final.End())
		edits = append(edits, gotext.Edit{Start: start, End: end, Text: fmt.Sprintf(c.final, source[start+len("return"):end])})
	}
	replaced, err := c.replacements(file, source, body)
	return append(edits, replaced...), err
}

func (c change) replacements(file *ast.File, source []byte, body *ast.BlockStmt) (edits []gotext.Edit, err error) {
	left := slices.Clone(c.replace)
	ast.Inspect(body, func(node ast.Node) bool {
		if node == nil || len(c.replace) == 0 {
			return false
		}
		text, end := spelling(file, source, node)
		matches := func(r replacement) bool { return r.old == text }
		i := slices.IndexFunc(left, matches)
		if i < 0 {
			if slices.ContainsFunc(c.replace, matches) {
				err = fmt.Errorf("has one more %q than expected", text)
			}
			return true
		}
		edit := gotext.Edit{Start: gotext.Offset(file, node.Pos()), End: gotext.Offset(file, end)}
		edit.Text = left[i].new + strings.Repeat("\n", bytes.Count(source[edit.Start:edit.End], []byte("\n")))
		edits, left = append(edits, edit), slices.Delete(left, i, i+1)
		return end != node.End()
	})
	if len(left) > 0 {
		return nil, fmt.Errorf("has no %q", left[0].old)
	}
	return edits, err
}

// spelling returns the part of node that a replacement takes the place of, with single spaces, and where that ends.
// Of a case that is its head. Of a select it is the keyword, which is spelled with the heads of its cases, so that one more does not fit.
func spelling(file *ast.File, source []byte, node ast.Node) (text string, end token.Pos) {
	end = node.End()
	switch n := node.(type) {
	case *ast.CommClause:
		end = n.Colon + 1
	case *ast.SelectStmt:
		text = "select"
		for _, clause := range n.Body.List {
			head, _ := spelling(file, source, clause)
			text += " " + head
		}
		return text, n.Pos() + token.Pos(len("select"))
	}
	return strings.Join(strings.Fields(string(source[gotext.Offset(file, node.Pos()):gotext.Offset(file, end)])), " "), end
}

func insert(file *ast.File, pos token.Pos, text string) gotext.Edit {
	return gotext.Edit{Start: gotext.Offset(file, pos), End: gotext.Offset(file, pos), Text: text}
}

// addDeclarations appends to the file with that base name all that the Go file added declares. The imports that it lacks go on the line of
// its package clause. It takes the file from changed if that has it, and puts it there. A new file would upset vet, which is shown the originals.
func addDeclarations(changed, sources Sources, host, added string) error {
	additions, err := parser.ParseFile(token.NewFileSet(), "", added, parser.ImportsOnly)
	if err != nil {
		return err
	}
	end := additions.Name.End()
	for _, declaration := range additions.Decls {
		end = declaration.End()
	}
	for path, source := range sources {
		if filepath.Base(path) != host {
			continue
		}
		if changed[path] != nil {
			source = changed[path]
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		var imports strings.Builder
		for _, spec := range additions.Imports {
			if spec.Name != nil || !importsPlainly(file, spec) {
				imports.WriteString("; import " + added[gotext.Offset(additions, spec.Pos()):gotext.Offset(additions, spec.End())])
			}
		}
		changed[path] = append(gotext.Apply(source, insert(file, file.Name.End(), imports.String())), added[gotext.Offset(additions, end):]...)
		return nil
	}
	return fmt.Errorf("it has no file %s", host)
}

// importsPlainly reports whether file imports the package of spec under its own name.
func importsPlainly(file *ast.File, spec *ast.ImportSpec) bool {
	return slices.ContainsFunc(file.Imports, func(s *ast.ImportSpec) bool {
		return s.Path.Value == spec.Path.Value && s.Name == nil
	})
}

// addField adds a field at the end of a struct type. It takes the type's file from changed if that has it, and puts it there.
func addField(changed, sources Sources, typeName, field string) error {
	for path, source := range sources {
		if !bytes.Contains(source, []byte(typeName+" struct")) {
			continue
		}
		if changed[path] != nil {
			source = changed[path]
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == typeName {
				changed[path] = gotext.Apply(source, insert(file, spec.End()-1, field))
				return nil
			}
		}
	}
	return fmt.Errorf("it has no struct %s", typeName)
}
