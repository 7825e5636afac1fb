package rewrite

import (
	"bytes"
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/dave/dst"
)

// An anchor ties a token of the output to a position in the original.
type anchor struct {
	printed, original token.Pos
}

// align returns printed[start:] with a line directive wherever a token has
// drifted from its original line. The compiler takes printed[start] to be at at.
//
// restored is the tree that was printed, and nodes leads from it to the edited one.
func (e *editor) align(printed []byte, start int, at location, restored *ast.File, nodes map[ast.Node]dst.Node, m *lineMap) ([]byte, error) {
	fset := token.NewFileSet()
	parsed, err := parser.ParseFile(fset, "", printed, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	anchors, err := e.anchors(restored, parsed, nodes)
	if err != nil {
		return nil, err
	}
	tokens := fset.File(parsed.FileStart)
	if m.pinned {
		anchors = pinAdded(anchors, parsed, tokens)
	}
	continued := continuedLines(parsed, tokens)

	var edits []splice
	drift, name, anchoredLine := at.line-tokens.Line(tokens.Pos(start)), at.name, 0
	for _, a := range anchors {
		line, wanted := tokens.Line(a.printed), m.locate(a.original)
		if wanted.line != line+drift || wanted.name != name {
			if line != anchoredLine && !continued[line] {
				wanted.column = 1
				offset := tokens.Offset(tokens.LineStart(line))
				edits = append(edits, splice{offset, offset, "//" + m.directive(name, wanted) + "\n"})
			} else {
				wanted.column = max(1, wanted.column-1) // it is that of the space
				offset, text := tokens.Offset(a.printed), "/*"+m.directive(name, wanted)+"*/ "
				if printed[offset-1] == '/' {
					text = " " + text
				}
				edits = append(edits, splice{offset, offset, text})
			}
			drift, name = wanted.line-line, wanted.name
		}
		anchoredLine = line
	}
	return bytes.TrimRight(spliced(printed, start, len(printed), edits), "\n"), nil
}

// anchors walks the tree that was printed and the one read back together. That
// also proves that printing did not change the program.
func (e *editor) anchors(restored, parsed *ast.File, nodes map[ast.Node]dst.Node) ([]anchor, error) {
	before := slices.DeleteFunc(syntaxNodes(restored.Decls), mayBeDropped)
	after := slices.DeleteFunc(syntaxNodes(parsed.Decls), mayBeDropped)
	if !sameShape(before, after) {
		return nil, errors.New("the printed code differs from the edited code")
	}
	var anchors []anchor
	for i, node := range after {
		edited := nodes[before[i]]
		if pos, ok := e.places[edited]; ok {
			if call, ok := node.(*ast.CallExpr); ok {
				anchors = append(anchors, anchor{call.Lparen, pos}) // a call is on the line of its parenthesis
			}
			anchors = append(anchors, anchor{node.Pos(), pos})
		} else if original := e.origins[edited]; original != nil {
			anchors = appendTokens(anchors, node, original)
		}
	}
	slices.Reverse(anchors) // of the nodes that start with one token, the innermost decides
	slices.SortStableFunc(anchors, inPrintedOrder)
	return slices.CompactFunc(anchors, func(a, b anchor) bool { return a.printed == b.printed }), nil
}

// pinAdded anchors each statement that has a line with no anchor to the place of the token before it.
// It would otherwise take the number of a later line, and a debugger's breakpoint there could land in it.
func pinAdded(anchors []anchor, parsed *ast.File, tokens *token.File) []anchor {
	anchored := map[int]bool{}
	for _, a := range anchors {
		anchored[tokens.Line(a.printed)] = true
	}
	var pins []anchor
	for node := range ast.Preorder(parsed) {
		if _, ok := node.(ast.Stmt); !ok || anchored[tokens.Line(node.Pos())] {
			continue
		}
		if _, isBlock := node.(*ast.BlockStmt); isBlock {
			continue
		}
		if next, _ := slices.BinarySearchFunc(anchors, anchor{printed: node.Pos()}, inPrintedOrder); next > 0 {
			pins = append(pins, anchor{node.Pos(), anchors[next-1].original})
			anchored[tokens.Line(node.Pos())] = true
		}
	}
	anchors = append(anchors, pins...)
	slices.SortStableFunc(anchors, inPrintedOrder)
	return anchors
}

func inPrintedOrder(a, b anchor) int { return cmp.Compare(a.printed, b.printed) }

// appendTokens anchors each token that belongs to the node itself.
func appendTokens(anchors []anchor, printed, original ast.Node) []anchor {
	if literal, ok := printed.(*ast.BasicLit); ok { // it also has a position that is not a token's
		return append(anchors, anchor{literal.Pos(), original.Pos()})
	}
	from, to := reflect.ValueOf(printed).Elem(), reflect.ValueOf(original).Elem()
	for i := range from.NumField() {
		if from.Field(i).Type() == reflect.TypeFor[token.Pos]() {
			if a := (anchor{token.Pos(from.Field(i).Int()), token.Pos(to.Field(i).Int())}); a.printed.IsValid() && a.original.IsValid() {
				anchors = append(anchors, a)
			}
		}
	}
	return anchors
}

// continuedLines returns the lines that start inside a comment or a raw string.
func continuedLines(syntax *ast.File, tokens *token.File) map[int]bool {
	continued := map[int]bool{}
	mark := func(pos token.Pos, text string) {
		for i := range strings.Count(text, "\n") {
			continued[tokens.Line(pos)+i+1] = true
		}
	}
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			mark(comment.Pos(), comment.Text)
		}
	}
	for node := range ast.Preorder(syntax) {
		if literal, ok := node.(*ast.BasicLit); ok {
			mark(literal.Pos(), literal.Value)
		}
	}
	return continued
}

// syntaxNodes lists the nodes of declarations in preorder, without comments.
func syntaxNodes(declarations []ast.Decl) []ast.Node {
	var nodes []ast.Node
	for _, declaration := range declarations {
		ast.Inspect(declaration, func(node ast.Node) bool {
			if _, isComment := node.(*ast.CommentGroup); isComment || node == nil {
				return false
			}
			nodes = append(nodes, node)
			return true
		})
	}
	return nodes
}

// mayBeDropped reports whether the printer leaves out nodes like this one where they are redundant.
func mayBeDropped(node ast.Node) bool {
	switch node.(type) {
	case *ast.ParenExpr, *ast.EmptyStmt, *ast.FieldList:
		return true
	}
	return false
}

func sameShape(a, b []ast.Node) bool {
	return slices.EqualFunc(a, b, func(a, b ast.Node) bool {
		if name, ok := a.(*ast.Ident); ok {
			other, ok := b.(*ast.Ident)
			return ok && name.Name == other.Name
		}
		return reflect.TypeOf(a) == reflect.TypeOf(b)
	})
}
