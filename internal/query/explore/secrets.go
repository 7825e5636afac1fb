package explore

import "context"

// Every run of a search gets fresh bytes from crypto/rand, since programs store what they make of them.
// Only a failure that needs certain bytes is given them again.

// freshTries is how often a failure must come with fresh bytes to be taken not to depend on them.
const freshTries = 8

// needsSecrets reports whether a bug depends on what crypto/rand returned.
func (s *explorer) needsSecrets(ctx context.Context, b *bug) (bool, error) {
	if len(b.first.journal.Secrets) == 0 {
		return false, nil
	}
	if len(b.confirmed.config.Secrets) > 0 {
		return true, nil
	}
	trials := make([]*trial, freshTries)
	for i := range trials {
		trials[i] = &trial{target: b.first.target, config: b.first.config}
	}
	err := s.runAll(ctx, trials, nil)
	for _, t := range trials {
		if t.done && !t.shows(b.finding.Fingerprint) {
			return true, err
		}
	}
	return false, err
}

// withOwnSecrets returns a copy of the trial whose config has the bytes that it read.
func (t *trial) withOwnSecrets() *trial {
	same := *t
	same.config.Secrets = t.journal.Secrets
	return &same
}
