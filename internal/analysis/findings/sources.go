package findings

import (
	"go/ast"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// sources reads from disk the lines that are not sites. It uses a file only if that is plainly the one that ran.
type sources struct {
	process  *history.Process
	disk     source.Files
	files    map[string]*source.File
	packages packages
}

// file returns nil if the file at path is unusable.
func (s *sources) file(path string) *source.File {
	file, tried := s.files[path]
	if tried {
		return file
	}
	if s.files == nil {
		s.files = map[string]*source.File{}
	}
	file = s.disk.Read(path)
	if file != nil && !file.RanIn(s.process) {
		file = nil
	}
	s.files[path] = file
	return file
}

// site returns a line as a site, with its text if that is to be had.
func (s *sources) site(path string, line int) *trace.Site {
	site := &trace.Site{File: path, Line: line}
	if file := s.file(path); file != nil {
		site.Source = strings.TrimSpace(file.Line(line))
	}
	return site
}

// inspect visits the syntax of a file, if it is usable. line gives a node's line.
func (s *sources) inspect(path string, visit func(node ast.Node, line func(ast.Node) int)) {
	if file := s.file(path); file != nil {
		for node := range ast.Preorder(file.Syntax) {
			visit(node, file.LineOf)
		}
	}
}

// selectOf returns the select that a case belongs to, or else the case itself.
func (s *sources) selectOf(taken *trace.Site) *trace.Site {
	found := taken
	s.inspect(taken.File, func(node ast.Node, line func(ast.Node) int) {
		if statement, ok := node.(*ast.SelectStmt); ok {
			for _, clause := range statement.Body.List {
				if line(clause) == taken.Line {
					found = s.site(taken.File, line(statement))
				}
			}
		}
	})
	return found
}

// inDifferentSelects reports whether the source shows that two cases do not belong together.
func (s *sources) inDifferentSelects(a, b *trace.Site) bool {
	first, second := s.selectOf(a), s.selectOf(b)
	return first != a && second != b && first.Line != second.Line
}

// openingAdd returns the WaitGroup.Add with which the function of a go
// statement begins, or nil if it does not or is in another file.
func (s *sources) openingAdd(spawn *trace.Site) (found *trace.Site) {
	name := spawn.Name[strings.LastIndexByte(spawn.Name, '.')+1:]
	s.inspect(spawn.File, func(node ast.Node, line func(ast.Node) int) {
		var body *ast.BlockStmt
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Name.Name == name {
				body = node.Body
			}
		case *ast.GoStmt:
			if literal, ok := node.Call.Fun.(*ast.FuncLit); ok && line(node) == spawn.Line {
				body = literal.Body
			}
		}
		if body == nil || len(body.List) == 0 {
			return
		}
		first, ok := body.List[0].(*ast.ExprStmt)
		if !ok || !callsMethod(first.X, "Add") {
			return
		}
		for inner := range ast.Preorder(body) {
			if callsMethod(inner, "Done") {
				found = s.site(spawn.File, line(first))
			}
		}
	})
	return found
}

func callsMethod(node ast.Node, method string) bool {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return false
	}
	selector, ok := call.Fun.(*ast.SelectorExpr)
	return ok && selector.Sel.Name == method
}
