package rewrite

import (
	"go/ast"
	"go/constant"
	"go/types"
	"path/filepath"
	"strconv"

	"github.com/dave/dst"
)

// A Literal is a function literal that the rewriter has added, or that the compiler numbers differently because of one.
type Literal struct {
	File     string // its base name
	From, To int    // the lines that it lies within
	Owner    string // the name of the declared function around it, or "init" if it is part of a variable's declaration
	// Number is its number in the output, such as "2.1" for Owner.func2.1, and Original that in the input, or "" if it was added.
	// In a variable's declaration both leave out the outermost literal's number, which the whole package decides.
	// Both are "" for the compiler's own wrapper around a method that a go statement starts.
	Number, Original string
}

// numbering counts literals as the compiler does: in order, and afresh within each.
type numbering struct {
	prefix string
	count  int
}

func (n *numbering) next() (number string, within *numbering) {
	n.count++
	number = n.prefix + strconv.Itoa(n.count)
	return number, &numbering{prefix: number + "."}
}

// renumberedLiterals compares a declaration that has been edited with its original.
func (e *editor) renumberedLiterals(declaration dst.Decl) (found []Literal) {
	if function, ok := declaration.(*dst.FuncDecl); ok {
		if function.Body == nil {
			return nil
		}
		return e.compareLiterals(function.Name.Name, function, e.origins[function])
	}
	dst.Inspect(declaration, func(node dst.Node) bool {
		literal, ok := node.(*dst.FuncLit)
		if original, kept := e.origins[node].(*ast.FuncLit); ok && kept {
			found = append(found, e.compareLiterals("init", literal.Body, original.Body)...)
		}
		return !ok
	})
	return found
}

func (e *editor) compareLiterals(owner string, edited dst.Node, original ast.Node) (found []Literal) {
	numbers, dead := e.numberOriginals(original)
	var visit func(root dst.Node, around ast.Node, n *numbering)
	visit = func(root dst.Node, around ast.Node, n *numbering) {
		dst.Inspect(root, func(node dst.Node) bool {
			origin := e.origins[node]
			literal, isLiteral := node.(*dst.FuncLit)
			loop, isLoop := node.(*dst.RangeStmt)
			statement, isGo := origin.(*ast.GoStmt)
			switch {
			case dead[origin]:
			case e.rangesOverFunction(origin) && isLoop:
				visit(loop.Body, nil, n)
				visit(loop.X, nil, n)
			case isGo && node != root:
				if e.startsMethod(statement) {
					found = append(found, e.literalAt(origin, owner, "", ""))
				}
				visit(node, origin, n)
			case isLiteral:
				number, within := n.next()
				// Of the added literals, only those of go statements stay on a stack. The runtime knows a select's by its caller.
				if origin != nil && number != numbers[origin] {
					found = append(found, e.literalAt(origin, owner, number, numbers[origin]))
				} else if origin == nil && around != nil {
					found = append(found, e.literalAt(around, owner, number, ""))
				}
				visit(literal.Body, nil, within)
			default:
				return true
			}
			return false
		})
	}
	visit(edited, nil, new(numbering))
	return found
}

// startsMethod reports whether a go statement calls a method with no arguments. The
// compiler puts that call in a wrapper, although the rewriter needs no literal for it.
func (e *editor) startsMethod(statement *ast.GoStmt) bool {
	selector, ok := ast.Unparen(statement.Call.Fun).(*ast.SelectorExpr)
	selection := e.info.Selections[selector]
	return ok && len(statement.Call.Args) == 0 && selection != nil && selection.Kind() == types.MethodVal
}

// numberOriginals also returns the branches that the compiler drops before it counts.
func (e *editor) numberOriginals(root ast.Node) (numbers map[ast.Node]string, dead map[ast.Node]bool) {
	numbers, dead = map[ast.Node]string{}, map[ast.Node]bool{}
	var visit func(root ast.Node, n *numbering)
	visit = func(root ast.Node, n *numbering) {
		ast.Inspect(root, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				number, within := n.next()
				numbers[node] = number
				visit(node.Body, within)
				return false
			case *ast.RangeStmt:
				if e.rangesOverFunction(node) {
					visit(node.Body, n)
					visit(node.X, n)
					return false
				}
			case *ast.IfStmt:
				if value := e.info.Types[node.Cond].Value; value != nil && !constant.BoolVal(value) {
					dead[node.Body] = true
				} else if value != nil && node.Else != nil {
					dead[node.Else] = true
				}
			}
			return !dead[node]
		})
	}
	visit(root, new(numbering))
	return numbers, dead
}

// rangesOverFunction reports whether node is a loop whose body the compiler moves before its operand.
func (e *editor) rangesOverFunction(node ast.Node) bool {
	loop, ok := node.(*ast.RangeStmt)
	return ok && len(termsOf[*types.Signature](e.typeOf(loop.X))) > 0
}

func (e *editor) literalAt(node ast.Node, owner, number, original string) Literal {
	from, to := e.file.tokens.Position(node.Pos()), e.file.tokens.Position(node.End())
	return Literal{File: filepath.Base(from.Filename), From: from.Line, To: to.Line, Owner: owner, Number: number, Original: original}
}
