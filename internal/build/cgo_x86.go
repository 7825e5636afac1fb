package build

// These tables say what follows each opcode of amd64, in rows of 16 as in the opcode maps of Intel's manual.
//
//	.  nothing            p  the opcode, since this is a prefix
//	b  1 byte             m  a ModRM byte, with the address that it calls for
//	w  2 bytes            B  m and then b
//	e  3 bytes            Z  m and then z
//	d  4 bytes            t  m, and then b if the instruction is test
//	a  an address         T  m, and then z if the instruction is test
//	z  2 or 4 bytes, by the size of the operands
//	v  2, 4 or 8 bytes, likewise
const (
	oneByteOperands = "" +
		"mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbzp.mmmmbzp." + "mmmmbzp.mmmmbzp." +
		"pppppppppppppppp" + "................" + "...mppppzZbB...." + "bbbbbbbbbbbbbbbb" +
		"BZ.Bmmmmmmmmmmmm" + "................" + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw...BZe.w..b.." + "mmmm....mmmmmmmm" + "bbbbbbbbdd.b...." + "p.pp..tT......mm"
	twoByteOperands = "" + // after 0x0f
		"mmmm.........m.B" + "mmmmmmmmmmmmmmmm" + "mmmm....mmmmmmmm" + "................" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmmmmmmm" +
		"dddddddddddddddd" + "mmmmmmmmmmmmmmmm" + "...mBm.....mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

// decodeAMD64 returns the three bytes after the prefixes of the first instruction in code, and the instruction's length.
// That is at least 1 whatever the bytes are, and exceeds len(code) if the instruction is cut short.
func decodeAMD64(code []byte) (opcode [3]byte, length int) {
	const longest = 15
	var padded [2 * longest]byte
	copy(padded[:longest], code)

	at, operandSize, addressSize, wide := 0, 4, 8, false
	for ; oneByteOperands[padded[at]] == 'p'; at++ {
		wide = padded[at]&0xf8 == 0x48 // REX.W
		switch padded[at] {
		case 0x66:
			operandSize = 2
		case 0x67:
			addressSize = 4
		}
	}
	if wide {
		operandSize = 8
	}
	opcode = [3]byte(padded[at:])
	opcodeLength, operands := opcodeAMD64(padded[at:])
	at += opcodeLength

	isTest := padded[at]&0x30 == 0
	switch operands {
	case 'm', 'B', 'Z', 't', 'T':
		at += modRMLength(padded[at], padded[at+1])
	}
	switch {
	case operands == 'b', operands == 'B', operands == 't' && isTest:
		at++
	case operands == 'w':
		at += 2
	case operands == 'e':
		at += 3
	case operands == 'd':
		at += 4
	case operands == 'a':
		at += addressSize
	case operands == 'z', operands == 'Z', operands == 'T' && isTest:
		at += min(operandSize, 4)
	case operands == 'v':
		at += operandSize
	}
	return opcode, at
}

// opcodeAMD64 returns the length of an opcode with its escape bytes, and the letter for what follows it.
func opcodeAMD64(code []byte) (length int, operands byte) {
	var opcodeMap byte
	switch {
	case code[0] == 0x0f && code[1] == 0x38:
		length, opcodeMap = 3, 2
	case code[0] == 0x0f && code[1] == 0x3a:
		length, opcodeMap = 3, 3
	case code[0] == 0x0f:
		length, opcodeMap = 2, 1
	case code[0] == 0xc5: // the short form of VEX
		length, opcodeMap = 3, 1
	case code[0] == 0xc4: // VEX
		length, opcodeMap = 4, code[1]&0x1f
	case code[0] == 0x62: // EVEX
		length, opcodeMap = 5, code[1]&0x07
	default:
		return 1, oneByteOperands[code[0]]
	}
	switch opcodeMap {
	case 1:
		return length, twoByteOperands[code[length-1]]
	case 3:
		return length, 'B'
	}
	return length, 'm'
}

// modRMLength returns the length of a ModRM byte with its SIB byte, which may be next, and its displacement.
func modRMLength(modRM, next byte) int {
	mode, base, length := modRM>>6, modRM&7, 1
	if mode != 3 && base == 4 {
		base, length = next&7, 2
	}
	switch {
	case mode == 1:
		return length + 1
	case mode == 2, mode == 0 && base == 5:
		return length + 4
	}
	return length
}
