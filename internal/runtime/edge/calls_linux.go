//go:build amd64 || arm64

package edge

import (
	"syscall"
	"unsafe"
)

// The sizes of the kernel's structures.
const (
	intSize      = 4
	wordSize     = 8
	timeSize     = unsafe.Sizeof(syscall.Timespec{})
	statSize     = unsafe.Sizeof(syscall.Stat_t{})
	statfsSize   = unsafe.Sizeof(syscall.Statfs_t{})
	limitSize    = unsafe.Sizeof(syscall.Rlimit{})
	usageSize    = unsafe.Sizeof(syscall.Rusage{})
	statxSize    = 256
	signalSize   = 128 // siginfo_t
	termiosSize  = 36
	ifreqSize    = 40
	openHowSize  = 24
	pollSize     = 8
	selectedSize = 128 // fd_set
)

// The calls that package syscall has no numbers for, and that have one number on all architectures.
const (
	sysPidfdSendSignal = 424
	sysPidfdOpen       = 434
	sysCloseRange      = 436
	sysOpenat2         = 437
	sysFaccessat2      = 439
	sysFchmodat2       = 452
)

// systemCalls is by number. A call that it lacks makes a trace unclosed.
var systemCalls = func() []*systemCall {
	table := make([]*systemCall, sysFchmodat2+1)
	for _, rows := range []map[uintptr]*systemCall{fileCalls, socketCalls, processCalls, privateCalls, architectureCalls} {
		for trap, row := range rows {
			table[trap] = row
		}
	}
	return table
}()

var fileCalls = map[uintptr]*systemCall{
	syscall.SYS_READ:       call("read", waits|reads, number, buffer),
	syscall.SYS_PREAD64:    call("pread", waits|reads, number, buffer, ignored, number),
	syscall.SYS_READV:      call("readv", waits|reads, number, buffers),
	syscall.SYS_PREADV:     call("preadv", waits|reads, number, buffers, ignored, number),
	sysPreadv2:             call("preadv2", waits|reads, number, buffers, ignored, number, ignored, number),
	syscall.SYS_WRITE:      call("write", puts|alters, target, data),
	syscall.SYS_PWRITE64:   call("pwrite", puts|alters, target, data, ignored, number),
	syscall.SYS_WRITEV:     call("writev", puts|alters, target, dataList),
	syscall.SYS_PWRITEV:    call("pwritev", puts|alters, target, dataList, ignored, number),
	sysPwritev2:            call("pwritev2", puts|alters, target, dataList, ignored, number, ignored, number),
	syscall.SYS_OPENAT:     call("openat", opens|waits, number, pathname, number, number),
	sysOpenat2:             call("openat2", opens|waits, number, pathname, given(openHowSize)),
	sysMemfdCreate:         call("memfd_create", opens, pathname, number),
	syscall.SYS_CLOSE:      call("close", puts, number),
	sysCloseRange:          call("close_range", puts, number, number, number),
	syscall.SYS_DUP:        call("dup", duplicates, number),
	syscall.SYS_DUP3:       call("dup3", duplicates, number, number, number),
	syscall.SYS_PIPE2:      call("pipe2", 0, filled(2*intSize), number),
	syscall.SYS_LSEEK:      call("lseek", reads, number, number, number),
	syscall.SYS_FSTAT:      call("fstat", reads, number, filled(statSize)),
	sysFstatat:             call("fstatat", reads, number, pathname, filled(statSize), number),
	sysStatx:               call("statx", reads, number, pathname, number, number, filled(statxSize)),
	syscall.SYS_STATFS:     call("statfs", 0, pathname, filled(statfsSize)),
	syscall.SYS_FSTATFS:    call("fstatfs", 0, number, filled(statfsSize)),
	syscall.SYS_FACCESSAT:  call("faccessat", reads, number, pathname, number),
	sysFaccessat2:          call("faccessat2", reads, number, pathname, number, number),
	syscall.SYS_GETDENTS64: call("getdents", reads, number, buffer),
	syscall.SYS_READLINKAT: call("readlinkat", reads, number, pathname, buffer),
	syscall.SYS_GETCWD:     call("getcwd", 0, buffer),
	syscall.SYS_CHDIR:      call("chdir", 0, pathname),
	syscall.SYS_FCHDIR:     call("fchdir", 0, number),
	syscall.SYS_CHROOT:     call("chroot", 0, pathname),
	syscall.SYS_UMASK:      call("umask", 0, number),
	syscall.SYS_FLOCK:      call("flock", waits, number, number),
	syscall.SYS_FCNTL:      {choose: chooseFcntl},
	syscall.SYS_IOCTL:      {choose: chooseIoctl},
	syscall.SYS_MMAP:       {choose: chooseMmap},

	syscall.SYS_MKDIRAT:         call("mkdirat", puts, number, pathname, number),
	syscall.SYS_MKNODAT:         call("mknodat", puts, number, pathname, number, number),
	syscall.SYS_UNLINKAT:        call("unlinkat", puts, number, pathname, number),
	syscall.SYS_RENAMEAT:        call("renameat", puts, number, pathname, number, pathname),
	sysRenameat2:                call("renameat2", puts, number, pathname, number, pathname, number),
	syscall.SYS_LINKAT:          call("linkat", puts, number, pathname, number, pathname, number),
	syscall.SYS_SYMLINKAT:       call("symlinkat", puts, pathname, number, pathname),
	syscall.SYS_FCHMOD:          call("fchmod", puts, number, number),
	syscall.SYS_FCHMODAT:        call("fchmodat", puts, number, pathname, number),
	sysFchmodat2:                call("fchmodat2", puts, number, pathname, number, number),
	syscall.SYS_FCHOWN:          call("fchown", puts, number, number, number),
	syscall.SYS_FCHOWNAT:        call("fchownat", puts, number, pathname, number, number, number),
	syscall.SYS_UTIMENSAT:       call("utimensat", puts, number, pathname, given(2*timeSize), number),
	syscall.SYS_TRUNCATE:        call("truncate", puts, pathname, number),
	syscall.SYS_FTRUNCATE:       call("ftruncate", puts|alters, target, number),
	syscall.SYS_FALLOCATE:       call("fallocate", puts|alters, target, number, number, number),
	syscall.SYS_FSYNC:           call("fsync", puts, number),
	syscall.SYS_FDATASYNC:       call("fdatasync", puts, number),
	syscall.SYS_SYNC:            call("sync", puts),
	sysSyncfs:                   call("syncfs", puts, number),
	syscall.SYS_SYNC_FILE_RANGE: call("sync_file_range", puts, number, number, number, number),
	syscall.SYS_FADVISE64:       call("fadvise", puts, number, number, number, number),
	syscall.SYS_READAHEAD:       call("readahead", puts, number, number, number),
	syscall.SYS_MSYNC:           call("msync", puts),
	sysCopyFileRange:            call("copy_file_range", reads|alters, number, filled(wordSize), target, filled(wordSize), number, number),
	syscall.SYS_SPLICE:          call("splice", waits|reads|alters, number, filled(wordSize), target, filled(wordSize), number, number),
	syscall.SYS_SENDFILE:        call("sendfile", reads|alters, target, number, filled(wordSize), number),

	syscall.SYS_GETXATTR:     call("getxattr", reads, pathname, pathname, buffer),
	syscall.SYS_LGETXATTR:    call("lgetxattr", reads, pathname, pathname, buffer),
	syscall.SYS_FGETXATTR:    call("fgetxattr", reads, number, pathname, buffer),
	syscall.SYS_LISTXATTR:    call("listxattr", reads, pathname, buffer),
	syscall.SYS_LLISTXATTR:   call("llistxattr", reads, pathname, buffer),
	syscall.SYS_FLISTXATTR:   call("flistxattr", reads, number, buffer),
	syscall.SYS_SETXATTR:     call("setxattr", puts, pathname, pathname, counted, ignored, number),
	syscall.SYS_LSETXATTR:    call("lsetxattr", puts, pathname, pathname, counted, ignored, number),
	syscall.SYS_FSETXATTR:    call("fsetxattr", puts, number, pathname, counted, ignored, number),
	syscall.SYS_REMOVEXATTR:  call("removexattr", puts, pathname, pathname),
	syscall.SYS_LREMOVEXATTR: call("lremovexattr", puts, pathname, pathname),
	syscall.SYS_FREMOVEXATTR: call("fremovexattr", puts, number, pathname),

	syscall.SYS_INOTIFY_INIT1:     call("inotify_init1", opens, number),
	syscall.SYS_INOTIFY_ADD_WATCH: call("inotify_add_watch", 0, number, pathname, number),
	syscall.SYS_INOTIFY_RM_WATCH:  call("inotify_rm_watch", puts, number, number),
	syscall.SYS_EVENTFD2:          call("eventfd", opens, number, number),
	syscall.SYS_TIMERFD_CREATE:    call("timerfd_create", opens, number, number),
	syscall.SYS_TIMERFD_SETTIME:   call("timerfd_settime", 0, number, number, given(2*timeSize), filled(2*timeSize)),
	syscall.SYS_TIMERFD_GETTIME:   call("timerfd_gettime", 0, number, filled(2*timeSize)),
	syscall.SYS_PPOLL:             call("ppoll", waits, argument{listKind, pollSize}, number, filled(timeSize)),
	syscall.SYS_PSELECT6:          call("pselect", waits, number, filled(selectedSize), filled(selectedSize), filled(selectedSize), filled(timeSize)),
	// An epoll event holds a word of the program's, which may be an address, and so only the calls that wait for none are known.
	syscall.SYS_EPOLL_CREATE1: call("epoll_create1", opens, number),
}

// socketCalls are for the sockets that package net does not make, and for what the program does with the descriptors of those that it does.
var socketCalls = map[uintptr]*systemCall{
	syscall.SYS_SOCKET:      call("socket", opens, number, number, number),
	syscall.SYS_SOCKETPAIR:  call("socketpair", 0, number, number, number, filled(2*intSize)),
	syscall.SYS_BIND:        call("bind", 0, number, counted),
	syscall.SYS_LISTEN:      call("listen", 0, number, number),
	syscall.SYS_CONNECT:     call("connect", waits, number, counted),
	syscall.SYS_ACCEPT:      call("accept", opens|waits, number, address),
	syscall.SYS_ACCEPT4:     call("accept4", opens|waits, number, address, ignored, number),
	syscall.SYS_GETSOCKNAME: call("getsockname", 0, number, address),
	syscall.SYS_GETPEERNAME: call("getpeername", 0, number, address),
	syscall.SYS_GETSOCKOPT:  call("getsockopt", 0, number, number, number, address),
	syscall.SYS_SETSOCKOPT:  call("setsockopt", puts, number, number, number), // a value may hold addresses
	syscall.SYS_SHUTDOWN:    call("shutdown", puts, number, number),
	syscall.SYS_SENDTO:      call("sendto", puts, number, data, ignored, number, counted),
	syscall.SYS_RECVFROM:    call("recvfrom", waits, number, buffer, ignored, number, address),
	syscall.SYS_SENDMSG:     call("sendmsg", puts, number, sent, number),
	syscall.SYS_RECVMSG:     call("recvmsg", waits, number, received, number),
}

var processCalls = map[uintptr]*systemCall{
	syscall.SYS_GETPID:            call("getpid", 0),
	syscall.SYS_GETPPID:           call("getppid", 0),
	syscall.SYS_GETTID:            call("gettid", 0),
	syscall.SYS_GETUID:            call("getuid", 0),
	syscall.SYS_GETEUID:           call("geteuid", 0),
	syscall.SYS_GETGID:            call("getgid", 0),
	syscall.SYS_GETEGID:           call("getegid", 0),
	syscall.SYS_GETRESUID:         call("getresuid", 0, filled(intSize), filled(intSize), filled(intSize)),
	syscall.SYS_GETRESGID:         call("getresgid", 0, filled(intSize), filled(intSize), filled(intSize)),
	syscall.SYS_GETGROUPS:         {choose: chooseGetgroups},
	syscall.SYS_GETPGID:           call("getpgid", 0, number),
	syscall.SYS_SETPGID:           call("setpgid", puts, number, number),
	syscall.SYS_GETSID:            call("getsid", 0, number),
	syscall.SYS_SETSID:            call("setsid", 0),
	syscall.SYS_GETPRIORITY:       call("getpriority", 0, number, number),
	syscall.SYS_SETPRIORITY:       call("setpriority", puts, number, number, number),
	syscall.SYS_GETRLIMIT:         call("getrlimit", 0, number, filled(limitSize)),
	syscall.SYS_SETRLIMIT:         call("setrlimit", puts, number, given(limitSize)),
	syscall.SYS_PRLIMIT64:         call("prlimit", 0, number, number, given(limitSize), filled(limitSize)),
	syscall.SYS_GETRUSAGE:         call("getrusage", 0, number, filled(usageSize)),
	syscall.SYS_TIMES:             call("times", 0, filled(unsafe.Sizeof(syscall.Tms{}))),
	syscall.SYS_SYSINFO:           call("sysinfo", 0, filled(unsafe.Sizeof(syscall.Sysinfo_t{}))),
	syscall.SYS_UNAME:             call("uname", 0, filled(unsafe.Sizeof(syscall.Utsname{}))),
	syscall.SYS_SCHED_GETAFFINITY: call("sched_getaffinity", 0, number, number, argument{sizedKind, 1}),
	syscall.SYS_SCHED_SETAFFINITY: call("sched_setaffinity", puts, number),
	syscall.SYS_PRCTL:             {choose: choosePrctl},
	syscall.SYS_MLOCK:             call("mlock", puts),
	syscall.SYS_MUNLOCK:           call("munlock", puts),
	syscall.SYS_MLOCKALL:          call("mlockall", puts, number),
	syscall.SYS_MUNLOCKALL:        call("munlockall", puts),
	sysGetrandom:                  call("getrandom", 0, buffer),
	syscall.SYS_GETTIMEOFDAY:      call("gettimeofday", 0, filled(timeSize)),
	syscall.SYS_CLOCK_GETTIME:     call("clock_gettime", 0, number, filled(timeSize)),
	syscall.SYS_CLOCK_GETRES:      call("clock_getres", 0, number, filled(timeSize)),
	syscall.SYS_NANOSLEEP:         call("nanosleep", waits, given(timeSize)),
	syscall.SYS_CLOCK_NANOSLEEP:   call("clock_nanosleep", waits, number, number, given(timeSize)),
	syscall.SYS_KILL:              call("kill", 0, number, number),
	syscall.SYS_TGKILL:            call("tgkill", 0, number, number, number),
	sysPidfdOpen:                  call("pidfd_open", opens, number, number),
	sysPidfdSendSignal:            call("pidfd_send_signal", 0, number, number),
	syscall.SYS_WAIT4:             call("wait4", waits, number, filled(intSize), number, filled(usageSize)),
	syscall.SYS_WAITID:            call("waitid", waits, number, number, filled(signalSize), number, filled(usageSize)),
}

var privateCalls = map[uintptr]*systemCall{
	syscall.SYS_SCHED_YIELD:    call("sched_yield", private),
	syscall.SYS_FUTEX:          call("futex", private),
	syscall.SYS_MADVISE:        call("madvise", private),
	syscall.SYS_MUNMAP:         call("munmap", private),
	syscall.SYS_MPROTECT:       call("mprotect", private),
	syscall.SYS_MREMAP:         call("mremap", private),
	syscall.SYS_RT_SIGACTION:   call("rt_sigaction", private),
	syscall.SYS_RT_SIGPROCMASK: call("rt_sigprocmask", private),
	syscall.SYS_SIGALTSTACK:    call("sigaltstack", private),
	syscall.SYS_EXIT:           call("exit", private),
}

var (
	anonymousMapping = call("mmap", private)
	fileMapping      = call("mmap", reads, ignored, number, number, number, number, number)
)

func chooseMmap(c *Call) *systemCall {
	if c.Args[3]&syscall.MAP_ANONYMOUS != 0 {
		return anonymousMapping
	}
	return fileMapping
}

var (
	plainFcntl       = call("fcntl", 0, number, number, number)
	duplicatingFcntl = call("fcntl", duplicates, number, number, number)
	lockingFcntl     = call("fcntl", waits, number, number, filled(unsafe.Sizeof(syscall.Flock_t{})))
)

func chooseFcntl(c *Call) *systemCall {
	const ofdGetLock, ofdSetLock, ofdSetLockWait, addSeals, getSeals = 36, 37, 38, 1033, 1034
	switch c.Args[1] {
	case syscall.F_DUPFD, syscall.F_DUPFD_CLOEXEC:
		return duplicatingFcntl
	case syscall.F_GETLK, syscall.F_SETLK, syscall.F_SETLKW, ofdGetLock, ofdSetLock, ofdSetLockWait:
		return lockingFcntl
	case syscall.F_GETFD, syscall.F_SETFD, syscall.F_GETFL, syscall.F_SETFL, syscall.F_GETPIPE_SZ, syscall.F_SETPIPE_SZ, addSeals, getSeals:
		return plainFcntl
	}
	return nil
}

// ioctls has the requests whose argument is known to hold no address: those of terminals, and a few of files and interfaces.
var ioctls = func() map[uint32]*systemCall {
	const tcsetsw, tcsetsf, tcflsh, tcgets2, fileClone, getFlags, deviceSize = 0x5403, 0x5404, 0x540b, 0x802c542a, 0x40049409, 0x80086601, 0x80081272
	rows := map[uint32]*systemCall{}
	add := func(effects effect, last argument, requests ...uint32) {
		for _, request := range requests {
			rows[request] = call("ioctl", effects, number, number, last)
		}
	}
	add(0, filled(termiosSize), syscall.TCGETS)
	add(0, filled(termiosSize+8), tcgets2)
	add(puts, given(termiosSize), syscall.TCSETS, tcsetsw, tcsetsf)
	add(0, filled(wordSize), syscall.TIOCGWINSZ, deviceSize)
	add(puts, given(wordSize), syscall.TIOCSWINSZ)
	add(0, filled(intSize), syscall.TIOCINQ, syscall.TIOCOUTQ, syscall.TIOCGPGRP, syscall.TIOCGSID, syscall.TIOCGPTN, getFlags)
	add(puts, given(intSize), syscall.TIOCSPGRP, syscall.TIOCSPTLCK)
	add(puts, number, syscall.TIOCSCTTY, syscall.TIOCNOTTY, tcflsh, fileClone)
	add(0, filled(ifreqSize), syscall.SIOCGIFFLAGS, syscall.SIOCGIFMTU, syscall.SIOCGIFINDEX, syscall.SIOCGIFHWADDR, syscall.SIOCGIFADDR, syscall.SIOCGIFNAME)
	return rows
}()

func chooseIoctl(c *Call) *systemCall { return ioctls[uint32(c.Args[1])] }

var (
	plainPrctl  = call("prctl", 0, number)
	namePrctl   = call("prctl", 0, number, filled(16))
	numberPrctl = call("prctl", 0, number, filled(intSize))
)

func choosePrctl(c *Call) *systemCall {
	const setSubreaper, getSubreaper, setNoPrivileges, getNoPrivileges, setMappingName = 36, 37, 38, 39, 0x53564d41
	switch c.Args[0] {
	case syscall.PR_GET_NAME:
		return namePrctl
	case syscall.PR_GET_PDEATHSIG, getSubreaper:
		return numberPrctl
	case syscall.PR_SET_NAME, syscall.PR_SET_PDEATHSIG, syscall.PR_GET_DUMPABLE, syscall.PR_SET_DUMPABLE, syscall.PR_GET_KEEPCAPS,
		syscall.PR_SET_KEEPCAPS, syscall.PR_CAPBSET_READ, syscall.PR_SET_PTRACER, setSubreaper, setNoPrivileges, getNoPrivileges, setMappingName:
		return plainPrctl
	}
	return nil
}

var (
	countGroups = call("getgroups", 0, number)
	listGroups  = call("getgroups", 0, number, argument{sizedKind, intSize})
)

func chooseGetgroups(c *Call) *systemCall {
	if c.Args[0] == 0 {
		return countGroups
	}
	return listGroups
}
