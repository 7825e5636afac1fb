package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/liveness"
	"github.com/ddgen/ddgen/rewrite/internal/mark"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

const snapshotDirective = "//ddgen:snapshot"

// The line
//
//	//ddgen:snapshot
//
// becomes
//
//	ddgen.Snapshot(site) //ddgen:snapshot
//
// Only the text says for sure where a comment stands. So the site's constant
// goes into the text as a statement, and the call is put around it later.

// placeholders returns the splices that give each snapshot comment its statement.
func (e *editor) placeholders() []gotext.Edit {
	var splices []gotext.Edit
	for _, site := range e.file.sites {
		if site.Kind == Snapshot || site.Kind == Mark {
			offset := e.file.Tokens.Offset(site.pos)
			splices = append(splices, gotext.Edit{Start: offset, End: offset, Text: e.constants[site] + " "})
		}
	}
	return splices
}

// fillPlaceholders makes calls of the placeholders among nodes, and returns the other nodes.
func (e *editor) fillPlaceholders(nodes []ast.Node, decorated map[ast.Node]dst.Node) []ast.Node {
	sites := map[string]*Site{}
	for _, site := range e.file.sites {
		if site.Kind == Snapshot || site.Kind == Mark {
			sites[e.constants[site]] = site
		}
	}
	var others []ast.Node
	for i, node := range nodes {
		name, ok := node.(*ast.Ident)
		if !ok || sites[name.Name] == nil {
			others = append(others, node)
		} else if statement, ok := decorated[nodes[i-1]].(*dst.ExprStmt); ok {
			site := sites[name.Name]
			statement.X, others = inPlaceOf(e.callOfComment(site), statement.X), others[:len(others)-1]
		}
	}
	return others
}

// needsSnapshots reports whether f has a new snapshot comment and does not import path yet.
func (f *file) needsSnapshots(path string) bool {
	return slices.ContainsFunc(f.sites, func(site *Site) bool { return site.Kind == Snapshot }) &&
		!gotext.Imports(f.Syntax, path)
}

// commentsIn returns the snapshot comments from start up to end.
func (f *finder) commentsIn(start, end token.Pos) []*ast.Comment {
	index := func(pos token.Pos) int {
		i, _ := slices.BinarySearchFunc(f.comments, pos, func(c *ast.Comment, pos token.Pos) int { return cmp.Compare(c.Pos(), pos) })
		return i
	}
	return f.comments[index(start):index(max(start, end))]
}

// findSnapshots makes show points of the snapshot and mark comments between the statements of node.
func (c *chooser) findSnapshots(node, parent ast.Node, around liveness.Context) {
	list, ok := typed.StatementsOf(node, parent)
	if !ok || len(c.comments) == 0 {
		return
	}
	var start, end token.Pos
	switch node := node.(type) {
	case *ast.BlockStmt:
		start, end = node.Lbrace, node.Rbrace
	case *ast.CaseClause:
		start, end = node.Colon, endOfClause(node, parent.(*ast.BlockStmt))
	case *ast.CommClause:
		start, end = node.Colon, endOfClause(node, parent.(*ast.BlockStmt))
	}
	for i := range len(list) + 1 {
		next := end
		if i < len(list) {
			next = list[i].Pos()
		}
		for _, comment := range c.commentsIn(start, next) {
			if c.file.Line(comment.Pos()) > c.file.Line(start) {
				c.handled[comment] = true
				c.points = append(c.points, showPoint{Context: around, site: &Site{Kind: Snapshot, Node: comment}, gap: liveness.Gap{Owner: node, Index: i}})
			} else if i > 0 && typed.Listed("Snapshot Mark", c.CallStatement(list[i-1])) { // an earlier rewriting made its call
				c.handled[comment] = true
			}
		}
		if i < len(list) {
			start = list[i].End()
		}
	}
}

// endOfClause returns where the next clause starts, or the statement ends.
func endOfClause(clause ast.Stmt, clauses *ast.BlockStmt) token.Pos {
	i, _ := slices.BinarySearchFunc(clauses.List, clause.Pos(), func(other ast.Stmt, pos token.Pos) int { return cmp.Compare(other.Pos(), pos) })
	if i+1 < len(clauses.List) {
		return clauses.List[i+1].Pos()
	}
	return clauses.Rbrace
}

// addSnapshot adds the site of a comment that control can reach. A statement
// elsewhere could follow a fallthrough, or the return that must end a function.
func (f *finder) addSnapshot(site *Site, at liveness.Point) bool {
	comment := site.Node.(*ast.Comment)
	directive := gotext.FirstWord(comment.Text)
	if !at.Reachable() {
		f.report(comment.Pos(), "%s has no effect here; it is never reached, so move it up", directive)
		return false
	}
	if directive == mark.Directive {
		name, values, err := mark.Read(f.Package, comment)
		if err != nil {
			f.report(comment.Pos(), "%s has no effect; %v", directive, err)
			return false
		}
		site.Kind, site.Name, site.values = Mark, name, values
	}
	return f.add(site)
}

// reportSnapshots reports the snapshot comments that no function took, outside code that is ignored.
func (f *finder) reportSnapshots(ignored map[ast.Decl]bool) {
	for declaration := range ignored {
		for _, comment := range f.commentsIn(declaration.Pos(), declaration.End()) {
			f.handled[comment] = true
		}
	}
	for _, comment := range f.comments {
		if !f.handled[comment] && !f.file.ignored {
			f.report(comment.Pos(), "%s has no effect here; put it on a line of its own, between the statements of a function", gotext.FirstWord(comment.Text))
		}
	}
}
