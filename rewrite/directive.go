package rewrite

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/gotext"
	"github.com/ddgen/ddgen/rewrite/internal/mark"
)

// nearMiss matches attempts at a directive that Go does not count as one.
var nearMiss = regexp.MustCompile(`^(//|/\*)\s*(?i:ddgen\s*:\s*(ignore|snapshot))\s*(\*/)?$`)

// nearMark is nearMiss for a mark, which has more words.
var nearMark = regexp.MustCompile(`^(//|/\*)\s*(?i:ddgen:mark)\b`)

// readDirectives marks the file as ignored if it says so, returns the functions
// that say so, lists the snapshot and mark comments, and reports every other //ddgen: comment.
func (f *finder) readDirectives() map[ast.Decl]bool {
	documents := map[*ast.CommentGroup]ast.Decl{}
	for _, declaration := range f.file.Syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			documents[function.Doc] = function
		}
	}
	ignored := map[ast.Decl]bool{}
	for _, group := range f.file.Syntax.Comments {
		for _, comment := range group.List {
			switch word := gotext.FirstWord(comment.Text); {
			case word == "//ddgen:ignore" && comment.Pos() < f.file.Syntax.Package:
				f.file.ignored = true
			case word == "//ddgen:ignore" && documents[group] != nil:
				ignored[documents[group]] = true
			case word == "//ddgen:ignore":
				f.report(comment.Pos(), "//ddgen:ignore has no effect here; put it directly above a func declaration, or above the package clause")
			case word == snapshotDirective || word == mark.Directive:
				f.comments = append(f.comments, comment)
			case nearMiss.MatchString(comment.Text):
				f.report(comment.Pos(), "%q has no effect; write //ddgen:%s", comment.Text, strings.ToLower(nearMiss.FindStringSubmatch(comment.Text)[2]))
			case nearMark.MatchString(comment.Text):
				f.report(comment.Pos(), "%q has no effect; write %s NAME", comment.Text, mark.Directive)
			case strings.HasPrefix(word, "//ddgen:"):
				f.report(comment.Pos(), "unknown directive %q; the only ones are //ddgen:ignore, //ddgen:mark and //ddgen:snapshot", word)
			}
		}
	}
	return ignored
}

// restrictive lists the compiler directives whose promise a call of the runtime
// could break: it needs stack, allocates and writes pointers. //go:norace is not
// one, since a rewritten function still makes its own memory accesses itself.
var restrictive = []string{"//go:nosplit", "//go:systemstack", "//go:nowritebarrier", "//go:nowritebarrierrec"}

// forbiddenBy returns why the function with this doc comment cannot be rewritten, or "".
func forbiddenBy(doc *ast.CommentGroup) string {
	if doc == nil {
		return ""
	}
	for _, comment := range doc.List {
		if word := gotext.FirstWord(comment.Text); slices.Contains(restrictive, word) {
			return fmt.Sprintf("a %s function cannot call ddgen's runtime; move the operation to another function, or add //ddgen:ignore", word)
		}
	}
	return ""
}
