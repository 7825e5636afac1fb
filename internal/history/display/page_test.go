package display

import (
	"strings"
	"testing"
)

func TestPageShortensLists(t *testing.T) {
	for _, test := range []struct {
		items string
		limit int
		all   bool
		want  string // the table, the rows and the joined items
	}{
		{"", 2, false, ""},
		{"abc", 2, false, "\nname  note\n  a   -\n  b   -\n  c   -\nabca, b, c"},
		{"abcd", 2, false, "\nname  note\n  a   -\n  b   -\n  and 2 more; --all lists them\nab and 2 more; --all lists them\na, b and 2 more"},
		{"abc", 1, true, "\nname  note\n  a   -\n  b   -\n  c   -\nabca, b, c"},
		{"ab", 0, false, "\nname  note\n  a   -\n  b   -\naba, b"},
	} {
		var got strings.Builder
		p, items := NewPage(&got, nil, test.all), strings.Split(test.items, "")
		Table(p, []string{"name", "note"}, items, test.limit, func(item string) []string { return []string{item, ""} })
		Rows(p, " ", items, test.limit, func(item string) { p.Printf("%s", item) })
		p.Printf("%s", Some(p, items, test.limit, strings.Clone))
		if err := p.Flush(); err != nil || got.String() != test.want {
			t.Errorf("%q with limit %d, all %t: got %q, %v; want %q", test.items, test.limit, test.all, &got, err, test.want)
		}
	}
}
