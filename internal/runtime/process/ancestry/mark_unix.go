//go:build unix

package ancestry

import (
	"math"
	"runtime"
	"syscall"
)

// resource returns the soft limit that holds the mark, and what is added to the mark there.
// It survives fork, exec and a change of user. Linux has ignored its limit on file locks
// since 2.4.25. Elsewhere it is the limit on a file's size, at a size that no file has.
func resource() (number int, base uint64) {
	const linuxFileLocks = 10
	if runtime.GOOS == "linux" || runtime.GOOS == "android" {
		return linuxFileLocks, 0
	}
	return syscall.RLIMIT_FSIZE, 1 << 62
}

func readMark() uint32 {
	number, base := resource()
	var limit syscall.Rlimit
	if syscall.Getrlimit(number, &limit) != nil {
		return 0
	}
	if mark := unsigned(limit.Cur) - base; mark <= math.MaxUint32 {
		return uint32(mark)
	}
	return 0
}

func writeMark(mark uint32) {
	number, base := resource()
	var limit syscall.Rlimit
	// A lower limit is one that the user has set.
	if syscall.Getrlimit(number, &limit) == nil && unsigned(limit.Cur) >= base+tag<<hashBits {
		assign(&limit.Cur, base+uint64(mark))
		_ = syscall.Setrlimit(number, &limit)
	}
}

// Some systems' limits are signed.

func unsigned[T int64 | uint64](limit T) uint64 { return uint64(limit) }

func assign[T int64 | uint64](limit *T, value uint64) { *limit = T(value) }
