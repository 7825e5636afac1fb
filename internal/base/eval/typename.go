package eval

import "strings"

// ShortTypeName returns a type, as package reflect spells it, as the program's main package would.
func ShortTypeName(name string) string {
	return respell(name, func(qualifier string) bool { return qualifier != "main" })
}

// NamesType reports whether what a user has typed, in which packages may be left out, names a type as package reflect spells it.
func NamesType(given, actual string) bool {
	keep := func(qualifier string) bool { return strings.Contains(given, qualifier+".") }
	return strings.ReplaceAll(respell(given, keep), " ", "") == strings.ReplaceAll(respell(actual, keep), " ", "")
}

// respell drops the qualifiers that keep rejects, and gives each predeclared type one name.
func respell(name string, keep func(qualifier string) bool) string {
	var result strings.Builder
	name = strings.ReplaceAll(strings.ReplaceAll(name, "interface {}", "any"), "interface{}", "any")
	for name != "" {
		end := strings.IndexAny(name, "*[](){}, ;<")
		if end < 0 {
			end = len(name)
		}
		word := name[:max(end, 1)]
		name = name[len(word):]
		switch dot := strings.LastIndexByte(word, '.'); {
		case dot > 0 && !keep(word[:dot]):
			word = word[dot+1:]
		case word == "uint8":
			word = "byte"
		case word == "rune":
			word = "int32"
		}
		result.WriteString(word)
	}
	return result.String()
}
