package wire

// IndexSuffix ends the name of the file that keeps the states and messages which an index replay read.
const IndexSuffix = ".index"
