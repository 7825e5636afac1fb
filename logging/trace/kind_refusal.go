package trace

// Refusal is a note. It says that an epoch ended while the goroutine was in the
// loop at Site, which cannot be checkpointed. The site's Name is "!" and the reason.
const Refusal Kind = 140

func init() { kindNames[Refusal] = "refusal" }
