package loopback

import "syscall"

// An Address is an IP address with a port, or the path of a Unix socket. An IPv4 address is mapped into IPv6.
type Address struct {
	ip     [16]byte
	port   int
	path   string
	isUnix bool
}

var (
	any4  = [16]byte{10: 0xff, 11: 0xff}
	any6  = [16]byte{}
	self4 = [16]byte{10: 0xff, 11: 0xff, 12: 127, 15: 1}
	self6 = [16]byte{15: 1}
)

// AddressOf returns the zero Address for nil.
func AddressOf(sa syscall.Sockaddr) (a Address) {
	switch sa := sa.(type) {
	case *syscall.SockaddrInet4:
		a.ip, a.port = any4, sa.Port
		copy(a.ip[12:], sa.Addr[:])
	case *syscall.SockaddrInet6:
		a.ip, a.port = sa.Addr, sa.Port
	case *syscall.SockaddrUnix:
		a.path, a.isUnix = sa.Name, true
	}
	return a
}

// Sockaddr returns a as a socket of an address family has it.
func (a Address) Sockaddr(family int) syscall.Sockaddr {
	switch {
	case a.isUnix:
		return &syscall.SockaddrUnix{Name: a.path}
	case family == syscall.AF_INET:
		return &syscall.SockaddrInet4{Addr: [4]byte(a.ip[12:]), Port: a.port}
	}
	return &syscall.SockaddrInet6{Addr: a.ip, Port: a.port}
}

// Port returns 0 for a Unix socket.
func (a Address) Port() int { return a.port }

// Path returns "" for an IP address.
func (a Address) Path() string { return a.path }

// WithoutPort returns the address at which the system would choose one.
func (a Address) WithoutPort() Address { return Address{ip: a.ip} }

func (a Address) is4() bool { return [12]byte(a.ip[:12]) == [12]byte(any4[:12]) }

func (a Address) isAny() bool { return !a.isUnix && (a.ip == any4 || a.ip == any6) }

// IsSelf reports whether a is this machine's, whatever interfaces that has.
func (a Address) IsSelf() bool {
	return a.isUnix || a.isAny() || a.ip == self6 || a.is4() && a.ip[12] == 127
}

// dialed returns where a dial of a leads, and from where it comes.
func (a Address) dialed() (to, from Address) {
	if a.isUnix {
		return a, Address{path: "@", isUnix: true}
	}
	from.ip = a.ip
	if a.IsSelf() && a.is4() {
		from.ip = self4
	} else if a.IsSelf() {
		from.ip = self6
	}
	if a.isAny() {
		a.ip = from.ip
	}
	return a, from
}

// The ports that listeners get lie above those that systems hand out, so that none is another program's. A dialer's is only a label.
const (
	firstListening, numListening = 61001, 4500
	firstDialing, numDialing     = 32768, 28000
)
