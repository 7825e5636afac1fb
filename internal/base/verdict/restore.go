package verdict

// Unverified says that a restored goroutine was not in the recorded state. Places has it, and the site of its loop if one is to blame.
const Unverified Outcome = "unverified"

// Following is the state of a goroutine that waits for all earlier events, in place of those that the replay leaves out.
const Following State = "following"
