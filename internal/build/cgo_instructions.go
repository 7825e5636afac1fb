package build

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
)

// checkInstructions fails if an object's machine code reaches outside the process with no function's help:
// if it makes a system call, or reads the processor's clock or its random numbers. It also fails for code that it cannot decode.
func checkInstructions(file *elf.File, symbols []elf.Symbol) error {
	var find func(code []byte) string
	switch file.Machine {
	case elf.EM_X86_64:
		find = outsideInstructionAMD64
	case elf.EM_AARCH64:
		find = outsideInstructionARM64
	default:
		return fmt.Errorf("cannot decode the instructions of %v", file.Machine)
	}
	starts := map[elf.SectionIndex][]uint64{}
	for _, symbol := range symbols {
		starts[symbol.Section] = append(starts[symbol.Section], symbol.Value)
	}
	for i, section := range file.Sections {
		if section.Flags&elf.SHF_EXECINSTR == 0 {
			continue
		}
		code, err := section.Data()
		if err != nil {
			return err
		}
		// Decoding begins afresh at each symbol, so a table between two functions cannot put it out of step.
		bounds := append(starts[elf.SectionIndex(i)], uint64(len(code)))
		slices.Sort(bounds)
		var start uint64
		for _, end := range bounds {
			end = min(end, uint64(len(code)))
			if name := find(code[start:end]); name != "" {
				return fmt.Errorf("has the instruction %s", name)
			}
			start = end
		}
	}
	return nil
}

// outsideInstructionARM64 returns the name of the first instruction in code that reaches outside the process, or "".
func outsideInstructionARM64(code []byte) string {
	for ; len(code) >= 4; code = code[4:] {
		word := binary.LittleEndian.Uint32(code)
		if word&0xffe0001f == 0xd4000001 {
			return "svc"
		}
		switch word &^ 0x1f { // without the register that receives the value
		case 0xd53be020, 0xd53be040, 0xd53be0a0, 0xd53be0c0:
			return "mrs of a counter"
		case 0xd53b2400, 0xd53b2420:
			return "mrs of a random number"
		}
	}
	return ""
}

// outsideInstructionAMD64 is the same for amd64. There the two bytes of a system call are common within
// other instructions, so it has to step from each instruction to the next.
func outsideInstructionAMD64(code []byte) string {
	for len(code) > 0 {
		opcode, length := decodeAMD64(code)
		switch {
		case opcode[0] == 0xcd:
			return "int"
		case opcode[0] != 0x0f:
		case opcode[1] == 0x05:
			return "syscall"
		case opcode[1] == 0x34:
			return "sysenter"
		case opcode[1] == 0x31, opcode[1] == 0x01 && opcode[2] == 0xf9:
			return "rdtsc"
		case opcode[1] == 0x33:
			return "rdpmc"
		case opcode[1] == 0xc7 && opcode[2] >= 0xf0:
			return "rdrand, rdseed or rdpid"
		}
		code = code[min(length, len(code)):]
	}
	return ""
}
