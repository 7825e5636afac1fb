package findings

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// sources reads from disk the lines that are not sites. It uses a file only if
// that is plainly the one that ran: older than the process, with every recorded line in its place.
type sources struct {
	process  *history.Process
	files    map[string]*sourceFile
	packages packages
}

type sourceFile struct {
	text   string
	lines  []string // nil if the file is unusable
	fset   *token.FileSet
	syntax *ast.File // parsed on demand
}

func (s *sources) file(path string) *sourceFile {
	if file := s.files[path]; file != nil {
		return file
	}
	if s.files == nil {
		s.files = map[string]*sourceFile{}
	}
	file := new(sourceFile)
	s.files[path] = file
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !strings.HasSuffix(path, ".go") || info.ModTime().After(s.process.Trace.Header.Started) {
		return file
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return file
	}
	lines := strings.Split(string(text), "\n")
	for _, site := range s.process.Sites() {
		if site.File == path && (site.Line < 1 || site.Line > len(lines) ||
			!strings.HasPrefix(strings.TrimSpace(lines[site.Line-1]), strings.TrimSuffix(site.Source, "…"))) {
			return file
		}
	}
	file.text, file.lines = string(text), lines
	return file
}

// site returns a line as a site, with its text if that is to be had.
func (s *sources) site(path string, line int) *trace.Site {
	site := &trace.Site{File: path, Line: line}
	if lines := s.file(path).lines; 0 < line && line <= len(lines) {
		site.Source = strings.TrimSpace(lines[line-1])
	}
	return site
}

// inspect visits the syntax of a file, if it is usable. line gives a node's line.
func (s *sources) inspect(path string, visit func(node ast.Node, line func(ast.Node) int)) {
	file := s.file(path)
	if file.lines != nil && file.fset == nil {
		file.fset = token.NewFileSet()
		file.syntax, _ = parser.ParseFile(file.fset, path, file.text, parser.SkipObjectResolution) // it compiled
	}
	if file.syntax == nil {
		return
	}
	line := func(node ast.Node) int { return file.fset.PositionFor(node.Pos(), false).Line }
	for node := range ast.Preorder(file.syntax) {
		visit(node, line)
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
