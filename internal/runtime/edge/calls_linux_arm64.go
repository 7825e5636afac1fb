package edge

import "syscall"

const (
	sysFstatat       = syscall.SYS_FSTATAT
	sysSyncfs        = syscall.SYS_SYNCFS
	sysRenameat2     = syscall.SYS_RENAMEAT2
	sysGetrandom     = syscall.SYS_GETRANDOM
	sysMemfdCreate   = syscall.SYS_MEMFD_CREATE
	sysCopyFileRange = 285
	sysPreadv2       = 286
	sysPwritev2      = 287
	sysStatx         = 291
)

var architectureCalls map[uintptr]*systemCall
