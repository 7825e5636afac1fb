package rewrite

import (
	"fmt"
	"go/ast"
	"go/constant"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dave/dst"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// The compiler numbers the function literals of a function in order, so one that the rewriter adds renames those after it:
//
//	go work(1)          // becomes go ddgen.Go(site, func() { work(1) })(), which is main.func1
//	defer func() {}()   // was main.func1, and is now main.func2
//
// This file lists such literals, so that package traceback can give stack traces the original names.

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
func (e *editor) renumberedLiterals(declaration dst.Decl) (found []string) {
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

func (e *editor) compareLiterals(owner string, edited dst.Node, original ast.Node) (found []string) {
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
			case e.RangesOverFunction(origin) && isLoop:
				visit(loop.Body, nil, n)
				visit(loop.X, nil, n)
			case isGo && node != root:
				// The compiler puts the call of a method with no arguments in a wrapper, although the rewriter needs no literal for it.
				if len(statement.Call.Args) == 0 && e.MethodValue(statement.Call.Fun) != nil && typed.Uninstantiated(statement.Call.Fun) == ast.Unparen(statement.Call.Fun) {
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
				if e.RangesOverFunction(node) {
					visit(node.Body, n)
					visit(node.X, n)
					return false
				}
			case *ast.IfStmt:
				if value := e.Info.Types[node.Cond].Value; value != nil && !constant.BoolVal(value) {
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

// literalAt returns the row "file,from,to,owner,number,original;" for a literal within the lines of node.
//
// owner is the declared function around it, or "init" in a variable's declaration. number is the literal's in the output,
// such as "2.1" for owner.func2.1, and original that in the input, or "" if it was added. In a variable's declaration both
// leave out the outermost literal's number, which the whole package decides. Both are "" for the compiler's own wrapper
// around a method that a go statement starts.
func (e *editor) literalAt(node ast.Node, owner, number, original string) string {
	from, to := e.file.Tokens.Position(node.Pos()), e.file.Tokens.Position(node.End())
	name := filepath.Base(from.Filename)
	// The table reaches the linker in a file of arguments, whose quoting differs between versions of Go.
	if strings.ContainsAny(name, ",|;\\'\" \t\r\n") {
		return ""
	}
	return fmt.Sprintf("%s,%d,%d,%s,%s,%s;", name, from.Line, to.Line, owner, number, original)
}
