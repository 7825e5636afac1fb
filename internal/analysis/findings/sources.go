package findings

import (
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings/ownership"
	"github.com/ddgen/ddgen/internal/analysis/source"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// sources reads from disk the lines that are not sites. It uses a file only if that is plainly the one that ran.
type sources struct {
	files    *source.Files
	packages packages
}

func newSources(p *history.Process) *sources { return &sources{source.FilesOf(p), packages{}} }

// withLine returns site, or a copy with the text of its line if it lacks that and that is to be had.
func (s *sources) withLine(site *trace.Site) *trace.Site {
	line := s.files.Line(site)
	if line == site.Source {
		return site
	}
	filled := *site
	filled.Source = line
	return &filled
}

// selectOf returns the select that a case belongs to, or else the case itself.
func (s *sources) selectOf(taken *trace.Site) *trace.Site {
	file, found := s.files.At(taken.File), taken
	if file == nil {
		return taken
	}
	isTaken := func(clause ast.Stmt) bool { return file.LineOf(clause) == taken.Line }
	for node := range ast.Preorder(file.Syntax) {
		if statement, ok := node.(*ast.SelectStmt); ok && slices.ContainsFunc(statement.Body.List, isTaken) {
			found = s.withLine(&trace.Site{File: taken.File, Line: file.LineOf(statement)})
		}
	}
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
	file := s.files.At(spawn.File)
	if file == nil {
		return nil
	}
	name := spawn.Name[strings.LastIndexByte(spawn.Name, '.')+1:]
	for node := range ast.Preorder(file.Syntax) {
		var body *ast.BlockStmt
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Name.Name == name {
				body = node.Body
			}
		case *ast.GoStmt:
			if literal, ok := node.Call.Fun.(*ast.FuncLit); ok && file.LineOf(node) == spawn.Line {
				body = literal.Body
			}
		}
		if body == nil || len(body.List) == 0 {
			continue
		}
		first, ok := body.List[0].(*ast.ExprStmt)
		if !ok || !callsMethod(first.X, "Add") {
			continue
		}
		for inner := range ast.Preorder(body) {
			if callsMethod(inner, "Done") {
				found = s.withLine(&trace.Site{File: spawn.File, Line: file.LineOf(first)})
			}
		}
	}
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

// packages holds the proofs of each file's package, or nil where the source is not to be had.
type packages map[string]*ownership.Package

// proof returns what the source proves of who can use the object of an operation.
func (s *sources) proof(site *trace.Site) ownership.Proof {
	if _, tried := s.packages[site.File]; !tried {
		s.packages[site.File] = nil
		s.loadPackage(site.File)
	}
	if p := s.packages[site.File]; p != nil {
		return p.Of(site.File, site.Line, site.Column, site.Name)
	}
	return ownership.Proof{}
}

// loadPackage analyses the package of a file, if every Go file in its folder is plainly as it was compiled.
func (s *sources) loadPackage(file string) {
	folder, _ := filepath.Split(file)
	entries, err := os.ReadDir(folder)
	if err != nil || !filepath.IsAbs(file) {
		return
	}
	byPackage, own := map[string][]*ast.File{}, ""
	for _, entry := range entries {
		name, path := entry.Name(), folder+entry.Name()
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || name[0] == '.' || name[0] == '_' {
			continue
		}
		other := s.files.At(path)
		if other == nil {
			return
		}
		syntax := other.Syntax
		byPackage[syntax.Name.Name] = append(byPackage[syntax.Name.Name], syntax)
		if path == file {
			own = syntax.Name.Name
		}
	}
	proofs := ownership.Analyze(s.files.Positions, byPackage[own])
	for _, syntax := range byPackage[own] {
		s.packages[s.files.Positions.File(syntax.Package).Name()] = proofs
	}
}
