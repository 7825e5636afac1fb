package build

import (
	"encoding/hex"
	"testing"
)

func TestOutsideInstructionsAMD64(t *testing.T) {
	// Each holds the bytes of syscall, 0f05, and must be stepped over whole.
	for name, text := range map[string]string{
		"mov $imm32":          "b80f050f05",
		"mov $imm16":          "66b80f05",
		"movabs $imm64":       "48b80f050f050f050f05",
		"movabs address":      "a10f050f050f050f05",
		"call":                "e80f050f05",
		"jne":                 "0f850f050f05",
		"lea by rip":          "488d050f050f05",
		"mov with SIB":        "8b04250f050f05",
		"movl $imm32 to disp": "c744240f050f050f",
		"test $imm32":         "f7c10f050f05",
		"neg":                 "f7980f050f05",
		"pshufb":              "660f3800800f050f05",
		"palignr":             "660f3a0f400f05",
		"vpshufd":             "c5fd70400f05",
		"vpermq":              "c4e3fd00400f05",
		"vpternlogd":          "62f37d4825400f05",
	} {
		code, _ := hex.DecodeString(text)
		if _, length := decodeAMD64(code); length != len(code) {
			t.Errorf("%s: got the length %d, want %d", name, length, len(code))
		}
		for end := range len(code) + 1 {
			if got := outsideInstructionAMD64(code[:end]); got != "" {
				t.Errorf("%s: found %s in its first %d bytes", name, got, end)
			}
		}
		if got := outsideInstructionAMD64(append(code, 0x0f, 0x05)); got != "syscall" {
			t.Errorf("%s: found %q after it, want syscall", name, got)
		}
	}
	for text, want := range map[string]bool{
		"cd80": true, "0f34": true, "0f31": true, "0f01f9": true, "480fc7f0": true, "0fc7f8": true,
		"0fa2": false, "0f01d0": false, "f0480fc70e": false, // cpuid, xgetbv, cmpxchg16b
	} {
		code, _ := hex.DecodeString(text)
		if got := outsideInstructionAMD64(code); (got != "") != want {
			t.Errorf("%s: found %q", text, got)
		}
	}
}

func TestOutsideInstructionsARM64(t *testing.T) {
	for text, want := range map[string]bool{
		"1f2003d5010000d4": true,  // nop; svc #0
		"43e03bd5":         true,  // mrs x3, cntvct_el0
		"00243bd5":         true,  // mrs x0, rndr
		"40d03bd5c0035fd6": false, // mrs x0, tpidr_el0; ret
	} {
		code, _ := hex.DecodeString(text)
		if got := outsideInstructionARM64(code); (got != "") != want {
			t.Errorf("%s: found %q", text, got)
		}
	}
}
