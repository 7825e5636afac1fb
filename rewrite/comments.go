package rewrite

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/dstutil"
)

// inPlaceOf moves the comments and line breaks around old to the node that replaces it, and returns that node.
func inPlaceOf[Node dst.Node](successor Node, old dst.Node) Node {
	*successor.Decorations(), *old.Decorations() = *old.Decorations(), dst.NodeDecs{}
	return successor
}

// commentsOf returns the comments that belong to node itself, not to
// its children. It rescues them from a node that an edit drops.
func commentsOf(node dst.Node) (comments []string) {
	_, _, points := dstutil.Decorations(node)
	for _, point := range points {
		comments = append(comments, point.Decs...)
	}
	return slices.DeleteFunc(comments, func(text string) bool { return text == "\n" })
}

// commentsWithin is commentsOf for root and all the nodes under it.
func commentsWithin(root dst.Node) (comments []string) {
	dst.Inspect(root, func(node dst.Node) bool {
		if node != nil {
			comments = append(comments, commentsOf(node)...)
		}
		return true
	})
	return comments
}

// commentAbove adds comments to those above a statement, each on its own line.
func commentAbove(statement dst.Stmt, comments []string) {
	around := statement.Decorations()
	for _, text := range comments {
		around.Before = max(around.Before, dst.NewLine)
		around.Start.Append(text)
		if strings.HasPrefix(text, "/*") {
			around.Start.Append("\n")
		}
	}
}

// commentBefore puts comments in front of an argument, where a line may end.
func commentBefore(argument dst.Expr, comments []string) dst.Expr {
	argument.Decorations().Start.Prepend(comments...)
	return argument
}

// undecorated removes all comments and line breaks from expr, and returns it.
func undecorated(expr dst.Expr) dst.Expr {
	dst.Inspect(expr, func(node dst.Node) bool {
		if node != nil {
			// Every node has a field Decs, each of a type of its own.
			reflect.ValueOf(node).Elem().FieldByName("Decs").SetZero()
		}
		return true
	})
	return expr
}
