package stacks

import (
	"path"
	"strings"
)

// SplitFunction turns example.com/kv.(*Store[...]).serve.func1 into example.com/kv and Store.serve, as a site has them.
// literal says that it was a function within that one.
func SplitFunction(name string) (importPath, function string, literal bool) {
	name = strings.NewReplacer("[...]", "", "(*", "", ")", "").Replace(name)
	folder, rest := path.Split(name)
	importPath, function, _ = strings.Cut(rest, ".")
	for _, suffix := range []string{".func", ".gowrap", ".deferwrap", "-range"} {
		if before, after, found := strings.Cut(function, suffix); found && after != "" && '0' <= after[0] && after[0] <= '9' {
			function, literal = before, true
		}
	}
	return folder + strings.ReplaceAll(importPath, "%2e", "."), function, literal
}
