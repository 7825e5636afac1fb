// Package mark reads a comment such as
//
//	//ddgen:mark merged round size=len(p.items)
//
// and checks that evaluating its expressions cannot change what the program does. Start at [Read].
package mark

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// Directive begins a mark.
const Directive = "//ddgen:mark"

const (
	maxValues    = 16
	maxBytes     = 1000
	maxNameBytes = 60
)

// A Value is one of the expressions of a mark.
type Value struct {
	Label, Text string
	Syntax      ast.Expr
	MayPanic    bool
}

// Read returns the name and the values of a comment in pkg that begins with [Directive].
func Read(pkg *typed.Package, comment *ast.Comment) (name string, values []Value, err error) {
	name, values, err = parse(comment.Text[len(Directive):])
	for i := range values {
		if err := check(pkg, &values[i], comment.Pos()); err != nil {
			return "", nil, fmt.Errorf("%s: %w", values[i].Text, err)
		}
	}
	return name, values, err
}

// parse reads what follows the directive.
func parse(text string) (name string, values []Value, err error) {
	if len(text) > maxBytes {
		return "", nil, fmt.Errorf("it is longer than %d bytes", maxBytes)
	}
	text = strings.TrimSpace(text)
	name = gotext.FirstWord(text)
	if !token.IsIdentifier(name) || len(name) > maxNameBytes {
		return "", nil, fmt.Errorf("a name of up to %d letters, digits and underscores must follow, as in %s merged", maxNameBytes, Directive)
	}
	for _, word := range splitExpressions(text[len(name):]) {
		value := Value{Text: word}
		if label, rest, ok := strings.Cut(word, "="); ok && token.IsIdentifier(strings.TrimSpace(label)) && !strings.HasPrefix(rest, "=") {
			value = Value{Label: strings.TrimSpace(label), Text: strings.TrimSpace(rest)}
		}
		value.Syntax, err = parser.ParseExpr(value.Text)
		if err != nil {
			return "", nil, fmt.Errorf("%q is not an expression; put a remark after a second //", word)
		}
		if value.Label == "" {
			value.Label = labelOf(value.Syntax)
		}
		if slices.ContainsFunc(values, func(other Value) bool { return other.Label == value.Label }) {
			return "", nil, fmt.Errorf("two values are called %s; name one, as in other=%s", value.Label, value.Text)
		}
		values = append(values, value)
	}
	if len(values) > maxValues {
		return "", nil, fmt.Errorf("it has more than %d values", maxValues)
	}
	return name, values, nil
}

func labelOf(expr ast.Expr) string {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		return selector.Sel.Name
	}
	return strings.ReplaceAll(types.ExprString(expr), " ", "")
}

// splitExpressions cuts text at commas, and at the spaces between one expression and the next.
// So "a -b" is two expressions, and "a - b" and "a-b" are one.
func splitExpressions(text string) (words []string) {
	start, depth, complete := 0, 0, false
	cut := func(end, next int) {
		if word := strings.TrimSpace(text[start:end]); word != "" {
			words = append(words, word)
		}
		start = next
	}
	spaceAt := func(i int) bool { return i < len(text) && (text[i] == ' ' || text[i] == '\t') }
	for t := range gotext.Tokens([]byte(text)) {
		kind, at := t.Kind, t.Offset
		unary := slices.Contains([]token.Token{token.ADD, token.SUB, token.MUL, token.XOR, token.AND, token.ARROW}, kind)
		begins := kind.IsLiteral() || kind == token.LPAREN || kind == token.NOT || unary && !spaceAt(at+len(kind.String()))
		switch {
		case kind == token.COMMENT && text[at+1] == '/':
			cut(at, at)
			return words
		case depth == 0 && kind == token.COMMA:
			cut(at, at+1)
		case depth == 0 && complete && begins && spaceAt(at-1):
			cut(at, at)
		}
		closes := kind == token.RPAREN || kind == token.RBRACK || kind == token.RBRACE
		if closes {
			depth--
		} else if kind == token.LPAREN || kind == token.LBRACK || kind == token.LBRACE {
			depth++
		}
		complete = closes || kind.IsLiteral()
	}
	cut(len(text), len(text))
	return words
}

// check refuses an expression that does not compile at pos, or that does more than read.
func check(pkg *typed.Package, value *Value, pos token.Pos) error {
	info := typed.NewInfo()
	asArgument := &ast.CompositeLit{Type: &ast.ArrayType{Elt: &ast.InterfaceType{Methods: &ast.FieldList{}}}, Elts: []ast.Expr{value.Syntax}}
	if err := types.CheckExpr(pkg.Fset, pkg.Types, pos, asArgument, info); err != nil {
		if failure, ok := errors.AsType[types.Error](err); ok {
			return errors.New(failure.Msg)
		}
		return err
	}
	for node := range ast.Preorder(value.Syntax) {
		mayPanic, err := onlyReads(node, info)
		if err != nil {
			return err
		}
		value.MayPanic = value.MayPanic || mayPanic
	}
	return nil
}

// onlyReads judges one node of a mark's expression, without its children.
func onlyReads(node ast.Node, info *types.Info) (mayPanic bool, err error) {
	switch node := node.(type) {
	case *ast.Ident:
		if _, ok := info.Uses[node].(*types.Func); ok {
			return false, errors.New("a mark cannot use a function, since that could change what the program does")
		}
		return false, nil
	case *ast.BasicLit, *ast.ParenExpr:
		return false, nil
	case *ast.SelectorExpr:
		return info.Selections[node] != nil && info.Selections[node].Indirect(), nil
	case *ast.StarExpr, *ast.TypeAssertExpr:
		return true, nil
	case *ast.BinaryExpr:
		return slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR, token.EQL, token.NEQ}, node.Op), nil
	case *ast.UnaryExpr:
		if node.Op != token.ARROW && node.Op != token.AND {
			return false, nil
		}
	case *ast.IndexExpr:
		if len(typed.TermsOf[*types.Map](info.TypeOf(node.X))) > 0 {
			return false, errors.New("a mark cannot index a map, since a write at the same moment would end the program")
		}
		return true, nil
	case *ast.CallExpr:
		if info.Types[node.Fun].IsType() {
			return true, nil
		}
		if !info.Types[node.Fun].IsBuiltin() || !typed.Listed("len cap min max real imag", types.ExprString(node.Fun)) {
			return false, errors.New("a mark cannot call a function, since that could change what the program does")
		}
		if types.ExprString(node.Fun) == "len" && len(typed.TermsOf[*types.Chan](info.TypeOf(node.Args[0]))) > 0 {
			return false, errors.New("a mark cannot take the length of a channel, which a replay would not repeat")
		}
		return false, nil
	}
	return false, errors.New("a mark can hold only variables, fields, elements, constants, arithmetic, conversions, len, cap, min and max")
}
