package filter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ddgen/ddgen/internal/history/display"
)

const (
	maxSuggestions = 5
	maxCandidates  = 10_000 // names compared with an unknown one
)

// An UnknownError says that a word names nothing in the run.
type UnknownError struct{ noun, word, hint string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("unknown %s %q; %s", e.noun, e.word, e.hint)
}

// lookUp returns the entities that answer to any of words, or nil if there are no words.
// A word that one catalog knows is not looked for in the later ones, so the user's names hide those of libraries.
func lookUp[T comparable](noun string, words []string, catalogs ...catalog[T]) (map[T]bool, error) {
	if len(words) == 0 {
		return nil, nil
	}
	found := map[T]bool{}
	for _, entities := range catalogs {
		used := map[string]bool{}
		for entity, names := range entities {
			for _, word := range words {
				if slices.Contains(names, word) {
					found[entity], used[word] = true, true
				}
			}
		}
		words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return used[word] })
		if len(words) == 0 {
			return found, nil
		}
	}
	hint := suggest(words[0], catalogs[0])
	for _, entities := range catalogs[1:] {
		if near := qualified(words[0], entities); near != "" {
			hint = "libraries have " + near + "; otherwise " + hint
		}
	}
	return nil, &UnknownError{noun, words[0], hint}
}

// qualified offers the names of a library's entities that would be word but for their package.
func qualified[T any](word string, entities catalog[T]) string {
	near := map[string]bool{}
	for _, names := range entities {
		if len(names) > 0 && strings.HasSuffix(names[0], "."+word) {
			near[names[0]] = true
		}
	}
	return display.List(slices.Sorted(maps.Keys(near)), maxSuggestions)
}

// suggest offers the names that are near word, or if none is, some that exist.
func suggest[T any](word string, entities catalog[T]) string {
	distances, usual := map[string]int{}, map[string]bool{}
	for _, names := range entities {
		for i, name := range names {
			if _, known := distances[name]; known || len(distances) >= maxCandidates && (i > 0 || len(usual) >= maxCandidates) {
				continue
			}
			distances[name] = levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name))
			if i == 0 {
				usual[name] = true
			}
		}
	}
	byDistance := func(a, b string) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b)) }
	near := slices.DeleteFunc(slices.SortedFunc(maps.Keys(distances), byDistance), func(name string) bool {
		return distances[name] > min((len(word)+1)/3+len(word)/4, 3) && (!usual[name] || !strings.Contains(name, word))
	})
	switch {
	case len(near) > 0:
		return "did you mean " + strings.Join(near[:min(len(near), maxSuggestions)], ", ") + "?"
	case len(usual) == 0:
		return "the run has none"
	}
	some := slices.SortedFunc(maps.Keys(usual), byDistance)
	if len(some) > maxSuggestions {
		return fmt.Sprintf("there are %s and %d more", strings.Join(some[:maxSuggestions], ", "), len(some)-maxSuggestions)
	}
	return "there are only " + strings.Join(some, ", ")
}
