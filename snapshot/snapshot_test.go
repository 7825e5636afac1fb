package snapshot

import (
	"errors"
	"testing"
)

func TestWithoutDdgen(t *testing.T) {
	if state, err := Take(); state != nil || !errors.Is(err, ErrNotInstrumented) {
		t.Errorf("Take returned %v, %v", state, err)
	}
	halted, err := HaltIf(func(*State) bool { return true }, func(*State) { t.Error("it halted") })
	if halted || !errors.Is(err, ErrNotInstrumented) {
		t.Errorf("HaltIf returned %v, %v", halted, err)
	}
}

func TestDecode(t *testing.T) {
	var bag struct{ Amount int }
	if err := (Value{`{"amount":7}`}).Decode(&bag); err != nil || bag.Amount != 7 {
		t.Errorf("an unexported field decoded as %v, %v", bag, err)
	}
	for _, text := range []string{"", `{"$deep":"map[int]int"}`} {
		if err := (Value{text}).Decode(new(map[string]string)); !errors.Is(err, ErrNotRead) {
			t.Errorf("%q gave %v, want ErrNotRead", text, err)
		}
	}
	if err := (Value{`"seven"`}).Decode(new(int)); err == nil {
		t.Error("a string decoded as an int")
	}
}
