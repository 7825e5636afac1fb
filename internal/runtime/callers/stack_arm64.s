//go:build !purego

#include "textflag.h"

// func outerFrame() (bounds *[2]uintptr, depth uintptr)
TEXT ·outerFrame(SB), NOSPLIT|NOFRAME, $0-16
	MOVD g, R0
	MOVD R0, bounds+0(FP)
	MOVD 8(R0), R1
	MOVD (R29), R2
	SUB  R2, R1, R1
	MOVD R1, depth+8(FP)
	RET
