package edge

import "syscall"

const (
	sysFstatat       = syscall.SYS_NEWFSTATAT
	sysSyncfs        = 306
	sysRenameat2     = 316
	sysGetrandom     = 318
	sysMemfdCreate   = 319
	sysCopyFileRange = 326
	sysPreadv2       = 327
	sysPwritev2      = 328
	sysStatx         = 332
)

// architectureCalls are the older forms of some calls, which newer architectures lack.
var architectureCalls = map[uintptr]*systemCall{
	syscall.SYS_OPEN:         call("open", opens|waits, pathname, number, number),
	syscall.SYS_STAT:         call("stat", reads, pathname, filled(statSize)),
	syscall.SYS_LSTAT:        call("lstat", reads, pathname, filled(statSize)),
	syscall.SYS_ACCESS:       call("access", reads, pathname, number),
	syscall.SYS_READLINK:     call("readlink", reads, pathname, buffer),
	syscall.SYS_MKDIR:        call("mkdir", puts, pathname, number),
	syscall.SYS_RMDIR:        call("rmdir", puts, pathname),
	syscall.SYS_UNLINK:       call("unlink", puts, pathname),
	syscall.SYS_RENAME:       call("rename", puts, pathname, pathname),
	syscall.SYS_LINK:         call("link", puts, pathname, pathname),
	syscall.SYS_SYMLINK:      call("symlink", puts, pathname, pathname),
	syscall.SYS_CHMOD:        call("chmod", puts, pathname, number),
	syscall.SYS_CHOWN:        call("chown", puts, pathname, number, number),
	syscall.SYS_LCHOWN:       call("lchown", puts, pathname, number, number),
	syscall.SYS_UTIME:        call("utime", puts, pathname, given(2*wordSize)),
	syscall.SYS_UTIMES:       call("utimes", puts, pathname, given(2*timeSize)),
	syscall.SYS_FUTIMESAT:    call("futimesat", puts, number, pathname, given(2*timeSize)),
	syscall.SYS_DUP2:         call("dup2", duplicates, number, number),
	syscall.SYS_PIPE:         call("pipe", 0, filled(2*intSize)),
	syscall.SYS_POLL:         call("poll", waits, argument{listKind, pollSize}, number),
	syscall.SYS_SELECT:       call("select", waits, number, filled(selectedSize), filled(selectedSize), filled(selectedSize), filled(timeSize)),
	syscall.SYS_INOTIFY_INIT: call("inotify_init", opens),
	syscall.SYS_GETPGRP:      call("getpgrp", 0),
	syscall.SYS_TIME:         call("time", 0, filled(wordSize)),
}
