//go:build !purego

#include "textflag.h"

// func outerFrame() (bounds *[2]uintptr, depth uintptr)
TEXT ·outerFrame(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ (TLS), R14
	MOVQ R14, bounds+0(FP)
	MOVQ 8(R14), AX
	SUBQ (BP), AX
	MOVQ AX, depth+8(FP)
	RET
