// Package sockets is what package net calls in a program that records connections.
// Like package rt, it is not for people to use, and changes from version to version.
package sockets

import (
	"github.com/ddgen/ddgen/internal/base/endpoint"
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
