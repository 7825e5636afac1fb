package instrument

import (
	"go/ast"
	"go/types"
	"regexp"

	"golang.org/x/tools/go/packages"
)

var (
	// internalLink matches a link to a function of Go's runtime under which a goroutine must neither yield nor wait.
	internalLink = regexp.MustCompile(`^//go:linkname \S+ (\S*[._]procPin|runtime\.(acquirem|gopark|mcall|systemstack|stopTheWorld))\s*$`)
	// pinWrapper matches the names under which packages hand procPin on to others.
	pinWrapper = regexp.MustCompile(`^(Pin|\w*[pP]rocPin)$`)
)

// usedInternal returns the name of such a function that pkg reaches, or "". Any recorded operation may
// yield, and Go would then end the program. The stretch that must not can span functions and files.
func usedInternal(pkg *packages.Package) string {
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if match := internalLink.FindStringSubmatch(comment.Text); match != nil {
					return match[1]
				}
			}
		}
	}
	var first *ast.Ident // the least, so that every build names the same
	for name, used := range pkg.TypesInfo.Uses {
		if function, ok := used.(*types.Func); ok && isPin(function) && (first == nil || name.Pos() < first.Pos()) {
			first = name
		}
	}
	if first == nil {
		return ""
	}
	return pkg.TypesInfo.Uses[first].Pkg().Name() + "." + first.Name
}

// isPin reports whether a function has the name and the signature of procPin, beside one that undoes it.
func isPin(function *types.Func) bool {
	signature := function.Signature()
	if signature.Recv() != nil || signature.Params().Len() != 0 || signature.Results().Len() != 1 || !pinWrapper.MatchString(function.Name()) {
		return false
	}
	name := function.Name()
	return function.Pkg().Scope().Lookup(name[:len(name)-len("Pin")]+"Unpin") != nil
}
