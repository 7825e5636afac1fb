package findings

import (
	"go/ast"
	"os"
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/findings/ownership"
	"github.com/ddgen/ddgen/logging/trace"
)

// packages holds the proofs of each file's package, or nil where the source is not to be had.
type packages map[string]*ownership.Package

// proof returns what the source proves of who can use the object of an operation.
func (s *sources) proof(site *trace.Site) ownership.Proof {
	if s.packages == nil {
		s.packages = packages{}
	}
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
		other := s.file(path)
		if other == nil {
			return
		}
		syntax := other.Syntax
		byPackage[syntax.Name.Name] = append(byPackage[syntax.Name.Name], syntax)
		if path == file {
			own = syntax.Name.Name
		}
	}
	proofs := ownership.Analyze(s.disk.Positions, byPackage[own])
	for _, syntax := range byPackage[own] {
		s.packages[s.disk.Positions.File(syntax.Package).Name()] = proofs
	}
}
