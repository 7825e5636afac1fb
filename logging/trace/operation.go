package trace

// operations gives the words for the methods of package sync/atomic and of sync.Map:
// for a call that changed its object, which is a Store, and for one that did not, which is a Load.
var operations = map[string]struct{ store, load string }{
	"Add":              {"atomic-add", ""},
	"And":              {"atomic-and", ""},
	"Or":               {"atomic-or", ""},
	"Swap":             {"swap", ""},
	"CompareAndSwap":   {"compare-and-swap", "failed-compare-and-swap"},
	"CompareAndDelete": {"compare-and-delete", "failed-compare-and-delete"},
	"Delete":           {"delete", "delete"},
	"LoadAndDelete":    {"load-and-delete", "load-and-delete"},
	"LoadOrStore":      {"load-or-store", "load-or-store"},
	"Clear":            {"clear", ""},
	"Range":            {"", "map-range"},
}

// Action returns the word for an event of kind k at a site with that [Site.Operation].
// It is k's own name, unless that would call an add or a Delete a "store".
func (k Kind) Action(operation string) string {
	if operation != "" {
		switch words := operations[operation]; {
		case k == Store && words.store != "":
			return words.store
		case k == Load && words.load != "":
			return words.load
		}
	}
	return k.String()
}
