package seal

import "math/bits"

// A sipHash is SipHash-2-4, a keyed hash that cannot be forged without the key.
// Package crypto would grow every recorded program, and could no longer be instrumented.
type sipHash struct {
	v0, v1, v2, v3 uint64
	tail           uint64 // the bytes that do not fill a word yet
	length         uint64
}

//go:norace
func word(b []byte) uint64 {
	_ = b[7]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

func newSipHash(key *Key) *sipHash {
	k0, k1 := word(key.secret[:]), word(key.secret[8:])
	return &sipHash{v0: k0 ^ 0x736f6d6570736575, v1: k1 ^ 0x646f72616e646f6d, v2: k0 ^ 0x6c7967656e657261, v3: k1 ^ 0x7465646279746573}
}

//go:norace
func round(v0, v1, v2, v3 uint64) (_, _, _, _ uint64) {
	v0, v2 = v0+v1, v2+v3
	v1, v3 = bits.RotateLeft64(v1, 13)^v0, bits.RotateLeft64(v3, 16)^v2
	v0, v2 = bits.RotateLeft64(v0, 32)+v3, v2+v1
	return v0, bits.RotateLeft64(v1, 17) ^ v2, bits.RotateLeft64(v2, 32), bits.RotateLeft64(v3, 21) ^ v0
}

// absorb runs two rounds over a word.
//
//go:norace
func (h *sipHash) absorb(m uint64) {
	h.v0, h.v1, h.v2, h.v3 = round(round(h.v0, h.v1, h.v2, h.v3^m))
	h.v0 ^= m
}

// absorbWords is absorb for each whole word of data, with the state in registers. It returns the bytes that are left.
//
//go:norace
func (h *sipHash) absorbWords(data []byte) []byte {
	v0, v1, v2, v3 := h.v0, h.v1, h.v2, h.v3
	for h.length += uint64(len(data) &^ 7); len(data) >= 8; data = data[8:] {
		m := word(data)
		v0, v1, v2, v3 = round(round(v0, v1, v2, v3^m))
		v0 ^= m
	}
	h.v0, h.v1, h.v2, h.v3 = v0, v1, v2, v3
	return data
}

// Write implements [io.Writer].
//
//go:norace
func (h *sipHash) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if h.length%8 == 0 && len(rest) >= 8 {
			rest = h.absorbWords(rest)
			continue
		}
		h.tail |= uint64(rest[0]) << (h.length % 8 * 8)
		h.length, rest = h.length+1, rest[1:]
		if h.length%8 == 0 {
			h.absorb(h.tail)
			h.tail = 0
		}
	}
	return len(data), nil
}

func (h *sipHash) sum() uint64 {
	h.absorb(h.tail | h.length<<56)
	h.v2 ^= 0xff
	h.absorb(0)
	h.absorb(0)
	return h.v0 ^ h.v1 ^ h.v2 ^ h.v3
}
