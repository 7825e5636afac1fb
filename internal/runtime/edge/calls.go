package edge

// A systemCall is a row of the table that says what each system call asks and answers.
type systemCall struct {
	name      string
	effects   effect
	arguments []argument
	// choose, if not nil, returns the row for a call whose meaning depends on an argument, or nil if that is not known.
	choose func(*Call) *systemCall
}

// An effect is something that a system call may do.
type effect uint8

const (
	// private touches only the process's own memory or threads. It is really done, in a replay too.
	private effect = 1 << iota
	waits
	// puts says that the result only tells how it went.
	puts
	// reads says that the result depends on what the program has written to files.
	reads
	// opens says that the result is a new descriptor, and duplicates that it is a copy of the first argument.
	opens
	duplicates
	// alters changes a file's contents by its descriptor, which is the argument marked as the target.
	alters
)

// An argument says what one of a system call's is.
type argument struct {
	kind argumentKind
	size uintptr // of a structure, or of an element of a list
}

type argumentKind uint8

const (
	ignoredKind argumentKind = iota // it may differ in a replay, as the size of a buffer or an address may
	numberKind
	targetKind   // the descriptor of a file that the call changes
	pathKind     // a string that ends in a zero byte
	dataKind     // bytes that are put out. The next argument is their count, and the result how many went
	dataListKind // the same as a list of iovec
	bufferKind   // room for bytes. The next argument is its size, and the result how many came
	buffersKind  // the same as a list of iovec
	sizedKind    // room for as many elements as the argument before says. The result is how many came
	givenKind    // a structure that the system reads, or as many bytes as the next argument says if size is 0
	filledKind   // a structure that it writes
	listKind     // as many structures as the next argument says, which it writes
	addressKind  // room for as many bytes as the next argument points to, where the system puts their count
	sentKind     // a msghdr that is sent
	receivedKind // one that is filled
)

var (
	ignored  = argument{kind: ignoredKind}
	number   = argument{kind: numberKind}
	target   = argument{kind: targetKind}
	pathname = argument{kind: pathKind}
	data     = argument{kind: dataKind}
	dataList = argument{kind: dataListKind}
	buffer   = argument{kind: bufferKind}
	buffers  = argument{kind: buffersKind}
	counted  = argument{kind: givenKind}
	address  = argument{kind: addressKind}
	sent     = argument{kind: sentKind}
	received = argument{kind: receivedKind}
)

func given(size uintptr) argument  { return argument{givenKind, size} }
func filled(size uintptr) argument { return argument{filledKind, size} }

func call(name string, effects effect, arguments ...argument) *systemCall {
	return &systemCall{name: name, effects: effects, arguments: arguments}
}
