package expressiontest

// This file is also compiled into the program that gives Go's answers, so it imports nothing.

// Values are what the expressions are about, under the name msg.
type Values struct {
	Base
	Int, Zero, Negative, Count int
	Int8                       int8
	Int16                      int16
	Int32                      int32
	Int64                      int64
	Uint                       uint
	Uint8                      uint8
	Uint16                     uint16
	Uint32                     uint32
	Uint64                     uint64
	Float32                    float32
	Float64, Whole             float64
	String, Broken             string
	Bool                       bool

	Bytes            []byte
	Ints, NoInts     []int
	Pair, OtherPair  [2]int8
	Stock, NoStock   map[string]int
	Names            map[uint8]string
	Bases            map[int]Base
	Ratios           map[float64]float32
	P, SameP, OtherP *Base
	NoP              *Base
	Any, Text, NoAny any
	HeldNil          any
}

// Base is embedded in [Values].
type Base struct {
	ID   int16
	Tags []string
}

// Sample returns the values.
func Sample() Values {
	p := &Base{ID: 4}
	return Values{
		Base: Base{ID: 30000, Tags: []string{"a"}},
		Int:  7, Negative: -7, Count: 63, Int8: -128, Int16: 32767, Int32: -1 << 30, Int64: 1<<53 + 1,
		Uint: 3, Uint8: 200, Uint16: 65535, Uint32: 1<<31 + 5, Uint64: 1<<64 - 1,
		Float32: 0.1, Float64: -2.5, Whole: 7, String: "héllo", Broken: "a\xff", Bool: true,
		Bytes: []byte("é!"), Ints: []int{3, 1, 2}, Pair: [2]int8{100, 2}, OtherPair: [2]int8{100, 2},
		Stock: map[string]int{"nuts": 11, "$": 1}, Names: map[uint8]string{200: "high"}, Bases: map[int]Base{7: {ID: 9}}, Ratios: map[float64]float32{7: 0.3},
		P: p, SameP: p, OtherP: &Base{ID: 4}, Any: int64(3), Text: "a", HeldNil: (*Base)(nil),
	}
}
