package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
)

const (
	markDirective = "//ddgen:mark"
	maxMarkValues = 16
	maxMarkBytes  = 1000
)

// The line
//
//	//ddgen:mark merged round size=len(p.items)
//
// becomes
//
//	ddgen.Mark(site, "round size", round, ddgen.Try(func() interface{} { return len(p.items) })) //ddgen:mark …
//
// The comment finds its place as a snapshot comment does. Only an expression
// that could panic gets a function literal.

// A markValue is one of the expressions of a mark.
type markValue struct {
	label, text string
	syntax      ast.Expr
	mayPanic    bool
}

// readMark makes site a Mark if its comment is one. It reports a faulty one, and returns false.
func (f *finder) readMark(site *Site) bool {
	comment := site.Node.(*ast.Comment)
	if firstWord(comment) != markDirective {
		return true
	}
	var err error
	site.Kind = Mark
	site.Name, site.values, err = parseMark(comment.Text[len(markDirective):])
	for i := 0; i < len(site.values) && err == nil; i++ {
		err = f.checkMarkValue(&site.values[i], comment.Pos())
		if err != nil {
			err = fmt.Errorf("%s: %w", site.values[i].text, err)
		}
	}
	if err != nil {
		f.problems = append(f.problems, problem{comment.Pos(), fmt.Sprintf("%s has no effect; %v", markDirective, err)})
	}
	return err == nil
}

// parseMark reads what follows the directive.
func parseMark(text string) (name string, values []markValue, err error) {
	if len(text) > maxMarkBytes {
		return "", nil, fmt.Errorf("it is longer than %d bytes", maxMarkBytes)
	}
	text = strings.TrimSpace(text)
	name = text
	if strings.ContainsAny(text, " \t") {
		name = text[:strings.IndexAny(text, " \t")]
	}
	if !token.IsIdentifier(name) || len(name) > maxNameBytes {
		return "", nil, fmt.Errorf("a name of up to %d letters, digits and underscores must follow, as in %s merged", maxNameBytes, markDirective)
	}
	for _, word := range splitExpressions(text[len(name):]) {
		value := markValue{text: word}
		if label, rest, ok := strings.Cut(word, "="); ok && token.IsIdentifier(strings.TrimSpace(label)) && !strings.HasPrefix(rest, "=") {
			value = markValue{label: strings.TrimSpace(label), text: strings.TrimSpace(rest)}
		}
		value.syntax, err = parser.ParseExpr(value.text)
		if err != nil {
			return "", nil, fmt.Errorf("%q is not an expression; put a remark after a second //", word)
		}
		if value.label == "" {
			value.label = labelOf(value.syntax)
		}
		if slices.ContainsFunc(values, func(other markValue) bool { return other.label == value.label }) {
			return "", nil, fmt.Errorf("two values are called %s; name one, as in other=%s", value.label, value.text)
		}
		values = append(values, value)
	}
	if len(values) > maxMarkValues {
		return "", nil, fmt.Errorf("it has more than %d values", maxMarkValues)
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
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	tokens.Init(file, []byte(text), nil, scanner.ScanComments)
	start, depth, complete := 0, 0, false
	cut := func(end, next int) {
		if word := strings.TrimSpace(text[start:end]); word != "" {
			words = append(words, word)
		}
		start = next
	}
	spaceAt := func(i int) bool { return i < len(text) && (text[i] == ' ' || text[i] == '\t') }
	for {
		pos, kind, _ := tokens.Scan()
		at := file.Offset(pos)
		unary := slices.Contains([]token.Token{token.ADD, token.SUB, token.MUL, token.XOR, token.AND, token.ARROW}, kind)
		begins := kind.IsLiteral() || kind == token.LPAREN || kind == token.NOT || unary && !spaceAt(at+len(kind.String()))
		switch {
		case kind == token.EOF || kind == token.COMMENT && text[at+1] == '/':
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
}

// checkMarkValue refuses an expression that does not compile at pos, or that does more than read.
func (f *finder) checkMarkValue(value *markValue, pos token.Pos) error {
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	asArgument := &ast.CompositeLit{Type: &ast.ArrayType{Elt: &ast.InterfaceType{Methods: &ast.FieldList{}}}, Elts: []ast.Expr{value.syntax}}
	if err := types.CheckExpr(f.fset, f.pkg, pos, asArgument, info); err != nil {
		if failure, ok := errors.AsType[types.Error](err); ok {
			return errors.New(failure.Msg)
		}
		return err
	}
	for node := range ast.Preorder(value.syntax) {
		mayPanic, err := onlyReads(node, info)
		if err != nil {
			return err
		}
		value.mayPanic = value.mayPanic || mayPanic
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
		if len(termsOf[*types.Map](info.TypeOf(node.X))) > 0 {
			return false, errors.New("a mark cannot index a map, since a write at the same moment would end the program")
		}
		return true, nil
	case *ast.CallExpr:
		if info.Types[node.Fun].IsType() {
			return true, nil
		}
		if !info.Types[node.Fun].IsBuiltin() || !listed("len cap min max real imag", types.ExprString(node.Fun)) {
			return false, errors.New("a mark cannot call a function, since that could change what the program does")
		}
		if types.ExprString(node.Fun) == "len" && len(termsOf[*types.Chan](info.TypeOf(node.Args[0]))) > 0 {
			return false, errors.New("a mark cannot take the length of a channel, which a replay would not repeat")
		}
		return false, nil
	}
	return false, errors.New("a mark can hold only variables, fields, elements, constants, arithmetic, conversions, len, cap, min and max")
}

// callOfComment returns the call that stands for a snapshot comment or a mark.
func (e *editor) callOfComment(site *Site) *dst.CallExpr {
	if site.Kind == Snapshot {
		return e.record("Snapshot", site, site.pos)
	}
	var labels []string
	var arguments []dst.Expr
	for _, value := range site.values {
		text := value.text
		if value.mayPanic {
			text = fmt.Sprintf("%s.Try(func() interface{} { return %s })", e.runtime, text)
		}
		file, _ := decorator.Parse("package p; var _ = " + text) // it has been parsed before
		labels, arguments = append(labels, value.label), append(arguments, file.Decls[0].(*dst.GenDecl).Specs[0].(*dst.ValueSpec).Values[0])
	}
	names := &dst.BasicLit{Kind: token.STRING, Value: strconv.Quote(strings.Join(labels, " "))}
	return e.record("Mark", site, site.pos, append([]dst.Expr{names}, arguments...)...)
}

// namesInUse returns the identifiers of a declaration, with those of its marks.
func (e *editor) namesInUse(declaration ast.Node) map[string]bool {
	names := identifiers(declaration)
	for _, site := range e.file.sites {
		for _, value := range site.values {
			if declaration.Pos() <= site.pos && site.pos < declaration.End() {
				for _, name := range unqualified(&ast.ParenExpr{X: value.syntax}) {
					names[name.Name] = true
				}
			}
		}
	}
	return names
}
