package console

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
)

// maxNesting bounds an expression well within what the protocol carries.
const maxNesting = 100

// elided stands for the type that a literal leaves out.
const elided = "_"

// parseExpr reads a Go expression for a process to work out.
func parseExpr(text string) (*protocol.Expr, error) {
	text = strings.TrimSpace(text)
	source := text
	switch {
	case text == "":
		return nil, errUsage
	case text[0] == '{':
		source = elided + text
	case strings.HasPrefix(text, "&{"):
		source = "&" + elided + text[1:]
	}
	node, err := parser.ParseExpr(source)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, fmt.Errorf("%s is no Go expression: %s", display.Clip(text, 60), list[0].Msg)
	} else if err != nil {
		return nil, err
	}
	var t translator
	translated := t.translate(node)
	return &translated, t.err
}

// A translator keeps the first fault that it meets.
type translator struct {
	depth int
	err   error
}

func (t *translator) fail(format string, args ...any) protocol.Expr {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
	return protocol.Expr{}
}

func (t *translator) form(form protocol.Form, text string, parts ...ast.Expr) protocol.Expr {
	t.depth++
	if t.depth > maxNesting {
		return t.fail("the expression is nested more than %d deep", maxNesting)
	}
	e := protocol.Expr{Form: form, Text: text}
	for _, part := range parts {
		e.Parts = append(e.Parts, t.translate(part))
	}
	t.depth--
	return e
}

func (t *translator) translate(node ast.Expr) protocol.Expr {
	if value, err := fold(node); err != nil {
		return t.fail("%s: %w", display.Clip(types.ExprString(node), 60), err)
	} else if value != nil {
		return literalOf(value)
	}
	switch node := ast.Unparen(node).(type) {
	case *ast.Ident:
		return t.form(protocol.Name, node.Name)
	case *ast.SelectorExpr:
		if c, ok := expression.LibraryConstant(types.ExprString(node)); ok { // a duration, since the others are folded
			return t.form(protocol.Call, "time.Duration", &ast.BasicLit{Kind: token.INT, Value: c.Value.ExactString()})
		}
		return t.form(protocol.Select, node.Sel.Name, node.X)
	case *ast.IndexExpr:
		return t.form(protocol.Index, "", node.X, node.Index)
	case *ast.SliceExpr:
		parts := []ast.Expr{node.X, node.Low, node.High}
		if node.Low == nil {
			parts[1] = &ast.BasicLit{Kind: token.INT, Value: "0"}
		}
		if node.High == nil {
			parts = parts[:2]
		}
		if !node.Slice3 {
			return t.form(protocol.Slice, "", parts...)
		}
	case *ast.StarExpr:
		return t.form(protocol.Unary, "*", node.X)
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			return t.fail("an expression cannot receive; 'read' shows a channel's messages, and 'extract' takes one")
		}
		return t.form(protocol.Unary, node.Op.String(), node.X)
	case *ast.BinaryExpr:
		return t.form(protocol.Binary, node.Op.String(), node.X, node.Y)
	case *ast.CallExpr:
		function, arguments := typeText(node.Fun), node.Args
		if function == "make" && len(arguments) > 0 {
			arguments = append([]ast.Expr{ast.NewIdent(typeText(arguments[0]))}, arguments[1:]...)
		}
		return t.form(protocol.Call, function, arguments...)
	case *ast.CompositeLit:
		return t.form(protocol.Composite, typeText(node.Type), node.Elts...)
	case *ast.KeyValueExpr:
		return t.form(protocol.Keyed, "", node.Key, node.Value)
	case *ast.TypeAssertExpr:
		if node.Type != nil {
			return t.form(protocol.Assert, typeText(node.Type), node.X)
		}
	}
	return t.fail("the console cannot work out %s", display.Clip(types.ExprString(node), 60))
}

func typeText(node ast.Expr) string {
	if node == nil {
		return ""
	}
	if text := types.ExprString(ast.Unparen(node)); text != elided {
		return text
	}
	return ""
}

// cutAssignment splits text at its first = that is no part of another token.
func cutAssignment(text string) (left, right string, ok bool) {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	tokens.Init(file, []byte(text), nil, 0)
	for {
		switch at, kind, _ := tokens.Scan(); kind {
		case token.ASSIGN:
			return text[:file.Offset(at)], text[file.Offset(at)+1:], true
		case token.EOF:
			return "", "", false
		}
	}
}
