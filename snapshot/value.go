package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A Value is a copy of a variable or a message.
//
// Only its flat parts are there: numbers, booleans, strings, and arrays and
// structs of them. A map, a slice, what lies behind a pointer, and a variable
// that goroutines share cannot be read safely while the program runs. 'ddgen snapshots' gets them from a replay.
type Value struct{ text string }

// ErrNotRead is returned for a value of which the snapshot has nothing.
var ErrNotRead = errors.New("snapshot: the value was not read")

// Decode stores the value in what target points to, as [json.Unmarshal] does,
// except that the JSON has every field of a struct under its Go name. So a
// struct with unexported fields decodes into one with exported fields of the same names.
func (v Value) Decode(target any) error {
	if v.text == "" || strings.HasPrefix(v.text, `{"$deep":`) {
		return ErrNotRead
	}
	if err := json.Unmarshal([]byte(v.text), target); err != nil {
		return fmt.Errorf("snapshot: cannot decode %s: %w", v.text, err)
	}
	return nil
}

// String returns the value as JSON, in which an object whose key begins with $ stands for what was not read.
func (v Value) String() string { return v.text }
