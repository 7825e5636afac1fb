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
	calls    map[[2]string]int // by folder and name; see callsOf
}

func newSources(p *history.Process) *sources {
	return &sources{source.FilesOf(p), packages{}, map[[2]string]int{}}
}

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
	if file == nil || taken.Library {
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
	if file == nil || spawn.Library {
		return nil
	}
	name := lastName(spawn.Name)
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

// isShared reports whether several places call the function of a site, as call does. It goes
// by the name alone, in the folders of the two. Without their source, any function may be shared.
func (s *sources) isShared(site, call *trace.Site) bool {
	if s.files.At(site.File) == nil || s.files.At(call.File) == nil {
		return true
	}
	name := lastName(site.Function)
	count := s.callsOf(name, site.File)
	if filepath.Dir(call.File) != filepath.Dir(site.File) {
		count += s.callsOf(name, call.File)
	}
	return count > 1
}

// callsOf counts the calls of anything with that name in the folder of a file, but not far beyond two.
func (s *sources) callsOf(name, file string) int {
	key := [2]string{filepath.Dir(file), name}
	count, known := s.calls[key]
	if known {
		return count
	}
	for _, path := range goFilesBeside(file) {
		if count > 1 {
			break
		}
		if other := s.files.At(path); other != nil {
			for node := range ast.Preorder(other.Syntax) {
				if callsMethod(node, name) || callsFunction(node, name) {
					count++
				}
			}
		}
	}
	s.calls[key] = count
	return count
}

func callsFunction(node ast.Node, function string) bool {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := call.Fun
	if instance, ok := callee.(*ast.IndexExpr); ok {
		callee = instance.X
	}
	name, ok := callee.(*ast.Ident)
	return ok && name.Name == function
}

// goFilesBeside lists the Go files in the folder of a file, spelled as that is. It lists none if the folder cannot be read.
func goFilesBeside(file string) (paths []string) {
	folder, _ := filepath.Split(file)
	entries, err := os.ReadDir(folder)
	if err != nil || !filepath.IsAbs(file) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_' {
			paths = append(paths, folder+name)
		}
	}
	return paths
}

// packages holds the proofs of each file's package, or nil where the source is not to be had.
type packages map[string]*ownership.Package

// proof returns what the source proves of who can use the object of an operation.
func (s *sources) proof(site *trace.Site) ownership.Proof {
	site = site.Actual()
	if p := s.packageOf(site.File); p != nil {
		return p.Of(site.File, site.Line, site.Column, site.Name)
	}
	return ownership.Proof{}
}

// hasStrayUnlock reports whether the source has a function that only unlocks the lock of a site.
func (s *sources) hasStrayUnlock(site *trace.Site) bool {
	p := s.packageOf(site.File)
	return p != nil && p.HasStrayUnlock(site.Name)
}

func (s *sources) packageOf(file string) *ownership.Package {
	if _, tried := s.packages[file]; !tried {
		s.packages[file] = nil
		s.loadPackage(file)
	}
	return s.packages[file]
}

// isInLiteral reports whether the source shows a site's line to be in a function literal.
func (s *sources) isInLiteral(site *trace.Site) bool {
	file := s.files.At(site.File)
	if file == nil {
		return false
	}
	for node := range ast.Preorder(file.Syntax) {
		if literal, ok := node.(*ast.FuncLit); ok && file.LineOf(literal) <= site.Line && site.Line <= s.files.Positions.PositionFor(literal.End(), false).Line {
			return true
		}
	}
	return false
}

// loadPackage analyses the package of a file, if every Go file in its folder is plainly as it was compiled.
func (s *sources) loadPackage(file string) {
	byPackage, own := map[string][]*ast.File{}, ""
	for _, path := range goFilesBeside(file) {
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
	if own == "" {
		return
	}
	proofs := ownership.Analyze(s.files.Positions, byPackage[own])
	for _, syntax := range byPackage[own] {
		s.packages[s.files.Positions.File(syntax.Package).Name()] = proofs
	}
}
