package linemap

import (
	"bytes"
	"cmp"
	"errors"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
)

// An anchor ties a token of the output to a position in the original.
type anchor struct {
	printed, original token.Pos
}

// An Origin tells where a node of an edited tree belongs. It gives a place for a new node that must be
// on some line, the original for a node whose tokens keep their lines, or neither.
type Origin func(ast.Node) (place token.Pos, original ast.Node)

// Align returns printed[start:], which stands for the original from offset on, with a line directive
// at its beginning and wherever a token has drifted from its line. edited is the tree that was printed.
func (m *Map) Align(printed []byte, start, offset int, edited *ast.File, origin Origin) ([]byte, error) {
	at := m.lineStart(offset)
	fset := token.NewFileSet()
	parsed, err := parser.ParseFile(fset, "", printed, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	anchors, err := findAnchors(edited, parsed, origin)
	if err != nil {
		return nil, err
	}
	tokens := fset.File(parsed.FileStart)
	if m.options.Final {
		anchors = pinAdded(anchors, parsed, tokens)
	}
	continued := continuedLines(parsed, tokens)

	var edits []gotext.Edit
	drift, name, anchoredLine := at.line-tokens.Line(tokens.Pos(start)), at.name, 0
	for _, a := range anchors {
		line, wanted := tokens.Line(a.printed), m.locate(a.original)
		if wanted.line != line+drift || wanted.name != name {
			if line != anchoredLine && !continued[line] {
				wanted.column = 1
				offset := tokens.Offset(tokens.LineStart(line))
				edits = append(edits, gotext.Edit{Start: offset, End: offset, Text: "//" + m.directive(name, wanted) + "\n"})
			} else {
				wanted.column = max(1, wanted.column-1) // a directive sets the column of the space after it
				offset, text := tokens.Offset(a.printed), "/*"+m.directive(name, wanted)+"*/ "
				if printed[offset-1] == '/' {
					text = " " + text
				}
				edits = append(edits, gotext.Edit{Start: offset, End: offset, Text: text})
			}
			drift, name = wanted.line-line, wanted.name
		}
		anchoredLine = line
	}
	aligned := bytes.TrimRight(Excerpt(printed, start, len(printed), edits), "\n")
	if !bytes.HasPrefix(aligned, []byte("\n//line ")) {
		aligned = append([]byte(m.Resume(offset)), aligned...)
	}
	if m.options.Final {
		return aligned, nil
	}
	return reformat(aligned), nil
}

// findAnchors walks the tree that was printed and the one read back together. That
// also proves that printing did not change the program.
func findAnchors(edited, parsed *ast.File, origin Origin) ([]anchor, error) {
	before := slices.DeleteFunc(Nodes(edited.Decls), mayBeDropped)
	after := slices.DeleteFunc(Nodes(parsed.Decls), mayBeDropped)
	if !SameShape(before, after) {
		return nil, errors.New("the printed code differs from the edited code")
	}
	var anchors []anchor
	for i, node := range after {
		if pos, original := origin(before[i]); pos.IsValid() {
			if call, ok := node.(*ast.CallExpr); ok {
				anchors = append(anchors, anchor{call.Lparen, pos}) // a call is on the line of its parenthesis
			}
			anchors = append(anchors, anchor{node.Pos(), pos})
		} else if original != nil {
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
		_, isStatement := node.(ast.Stmt)
		if _, isBlock := node.(*ast.BlockStmt); !isStatement || isBlock || anchored[tokens.Line(node.Pos())] {
			continue
		}
		if next, _ := slices.BinarySearchFunc(anchors, anchor{printed: node.Pos()}, inPrintedOrder); next > 0 {
			pins = append(pins, anchor{node.Pos(), anchors[next-1].original})
			anchored[tokens.Line(node.Pos())] = true
		}
	}
	return slices.SortedStableFunc(slices.Values(append(anchors, pins...)), inPrintedOrder)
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

// Nodes lists the nodes of declarations in preorder, without comments.
func Nodes(declarations []ast.Decl) []ast.Node {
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

// SameShape reports whether two lists of [Nodes] have the same kinds of node, and the same names.
func SameShape(a, b []ast.Node) bool {
	return slices.EqualFunc(a, b, func(a, b ast.Node) bool {
		if name, ok := a.(*ast.Ident); ok {
			other, ok := b.(*ast.Ident)
			return ok && name.Name == other.Name
		}
		return reflect.TypeOf(a) == reflect.TypeOf(b)
	})
}

// reformat returns declarations as gofmt lays them out once they have their line
// directives, which change its spacing and alignment. Formatting the output
// then changes nothing. If gofmt would move a token to another line of the
// original, as it may by moving a directive, they stay as they are.
func reformat(declarations []byte) []byte {
	const clause = "package p\n"
	before := slices.Concat([]byte(clause), declarations)
	after, err := format.Source(before)
	if err != nil || !slices.Equal(tokenLines(before), tokenLines(after)) {
		return declarations
	}
	return bytes.TrimRight(after[len(clause):], "\n")
}

// tokenLines returns the file and line that the compiler gives each token of text that can be code.
func tokenLines(text []byte) (lines []token.Position) {
	for t := range gotext.Tokens(text) {
		if t.Kind != token.COMMA && t.Kind != token.SEMICOLON && t.Kind != token.COMMENT {
			lines = append(lines, token.Position{Filename: t.Filename, Line: t.Line})
		}
	}
	return lines
}
