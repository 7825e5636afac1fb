package wire

// StatesSuffix ends the name of the file that keeps the variables and messages which a replay read at each event.
const StatesSuffix = ".states"
