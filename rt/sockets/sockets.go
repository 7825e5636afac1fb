// Package sockets is what package net calls in a program that records connections.
// Like package rt, it is not for people to use, and changes from version to version.
package sockets

import (
	"syscall"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/runtime/ops/loopback"
	"github.com/ddgen/ddgen/internal/runtime/ops/network"
	_ "github.com/ddgen/ddgen/rt" // starts the recording
)

type (
	// A Recorder opens sockets.
	Recorder = network.Recorder
	// A Socket is a recorded connection or listener.
	Socket = network.Socket
	// Callbacks are the calls of the program's functions within one operation.
	Callbacks = network.Callbacks
	// An Endpoint describes a socket.
	Endpoint = endpoint.Endpoint
)

// These carry the connections within a program that is being searched.
type (
	// A Memory is a Conn or a Listener.
	Memory = network.Memory
	// An Address is where one is.
	Address = loopback.Address
	// A Listener takes dials.
	Listener = loopback.Listener
	// A Dial makes a Conn.
	Dial = loopback.Dial
	// A Conn is one end of a connection.
	Conn = loopback.Conn
)

// ErrClosed stands for net.ErrClosed.
var ErrClosed = loopback.ErrClosed

// AddressOf converts an address of the system's.
func AddressOf(sa syscall.Sockaddr) Address { return loopback.AddressOf(sa) }

// Listen opens a Listener.
func Listen(address Address, only6 bool) (*Listener, error) { return loopback.Listen(address, only6) }

// Serves reports whether a dial is for a Listener.
func Serves(to Address) bool { return loopback.Serves(to) }
