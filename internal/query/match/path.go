package match

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// Find returns the one instance that a path names, such as Round[3].Merge or Round[last].Job[main.7][2].
//
// Each name chooses its instances within those before it. A number in brackets
// keeps one of them, counting from 1, and an id narrows them to that goroutine.
func (r *Result) Find(path string) (_ Instance, err error) {
	defer catch(&err)
	r.refill(r.file.Models[0].Root.At)
	var found []Instance
	for rest := path; rest != "" || found == nil; {
		done := path[:len(path)-len(rest)]
		if inside, ok := strings.CutPrefix(rest, "["); ok && found != nil {
			choice, after, closed := strings.Cut(inside, "]")
			if !closed {
				return Instance{}, fmt.Errorf(`%q lacks a "]"`, path)
			}
			found, err = narrow(found, done, choice)
			rest = after
		} else {
			if found != nil {
				rest = strings.TrimPrefix(rest, ".")
			}
			end := strings.IndexAny(rest+".", ".[")
			found, err = r.descend(found, done, rest[:end])
			rest = rest[end:]
		}
		if err != nil {
			return Instance{}, err
		}
	}
	if len(found) > 1 {
		return Instance{}, fmt.Errorf("%s names %s; choose one, as in %s[1]", display.Clean(path), display.Count(len(found), "instance"), display.Clean(path))
	}
	return found[0], nil
}

func (r *Result) descend(outer []Instance, done, name string) (found []Instance, _ error) {
	if r.file.Subject(name) == model.Unknown {
		return nil, fmt.Errorf("no model has an event, behavior or mark %q; %s", name, filter.Suggest(name, r.file.Subjects()))
	}
	for _, i := range outer {
		found = append(found, i.within(name)...)
	}
	if outer == nil {
		found, done = r.all(name), "the match"
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s holds no %s", display.Clean(done), name)
	}
	return found, nil
}

// all returns the instances of a name in every tree.
func (r *Result) all(name string) (found []Instance) {
	for _, t := range r.trees {
		for k := range t.instances(name) {
			found = append(found, Instance{t, name, int32(k), nil})
		}
	}
	return found
}

func narrow(found []Instance, done, choice string) (kept []Instance, _ error) {
	if choice == "last" {
		return found[len(found)-1:], nil
	}
	if k, err := strconv.Atoi(choice); err == nil {
		if k < 1 || k > len(found) {
			return nil, fmt.Errorf("there is no %s[%d]; they count from 1 to %d", display.Clean(done), k, len(found))
		}
		return found[k-1 : k], nil
	}
	g, err := filter.Goroutine(found[0].tree.run, choice)
	if err != nil {
		return nil, err
	}
	for _, i := range found {
		goroutines := i.tree.goroutines
		k, isMember := slices.BinarySearchFunc(goroutines, g.ID(), func(m *goroutine, id string) int { return compareIDs(m.ID(), id) })
		if !isMember || i.only != nil && i.only != goroutines[k] {
			continue
		}
		i.only = goroutines[k]
		if !i.isEmpty() {
			kept = append(kept, i)
		}
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("%s takes no part in %s", display.Clean(choice), display.Clean(done))
	}
	return kept, nil
}

// Path returns a path that [Result.Find] takes back to i.
func (i Instance) Path() string {
	t, e := i.tree, i.extent()
	if e.span == wholeNode {
		path := t.pathOf(t.ancestry(e.node))
		if i.only != nil {
			return t.narrowed(path, i.only)
		}
		return path
	}
	chain, m := t.ancestry(e.node), t.goroutines[t.spans.at(e.span).goroutine]
	place := 1
	for all, k := t.instances(i.name), i.index-1; k >= 0 && all[k].node >= chain[len(chain)-1]; k-- {
		if t.spans.at(all[k].span).goroutine == m.number {
			place++
		}
	}
	return fmt.Sprintf("%s.%s[%d]", t.narrowed(t.pathOf(chain), m), i.name, place)
}

func (t *tree) narrowed(path string, m *goroutine) string {
	return path + "[" + t.names.ID(m.Process, m.ID()) + "]"
}

// ancestry returns the nodes that have names on the way from the root to n.
func (t *tree) ancestry(n int32) (chain []int32) {
	for at := int32(0); at <= n; {
		if end := t.nodes.at(at).end; end <= n {
			at = end
			continue
		}
		if t.itemOf(at).name != "" {
			chain = append(chain, at)
		}
		at++
	}
	return chain
}

// pathOf returns the path of the last of an ancestry. It leaves out the model's name if there is only one.
func (t *tree) pathOf(chain []int32) string {
	var steps []string
	if len(t.file.Models) > 1 || len(chain) == 1 || t.itemOf(chain[1]).name == t.model.Root.Name {
		steps = append(steps, t.model.Root.Name)
	}
	for k, n := range chain[1:] {
		step := t.itemOf(n).name
		if place, count := t.placeIn(chain[k], n); count > 1 {
			step += "[" + strconv.Itoa(place) + "]"
		}
		steps = append(steps, step)
	}
	return strings.Join(steps, ".")
}

// placeIn returns the place of n among the instances of its name within outer, from 1, and how many there are.
func (t *tree) placeIn(outer, n int32) (place, count int) {
	all := t.instances(t.itemOf(n).name)
	before := func(limit int32) int { return sort.Search(len(all), func(k int) bool { return all[k].node >= limit }) }
	first := before(outer + 1)
	return before(n) - first + 1, before(t.nodes.at(outer).end) - first
}
