package process

import (
	"os"

	"github.com/ddgen/ddgen/internal/base/job"
)

// takeJob removes the job from the environment, so that neither the program nor its children see it.
func takeJob() (job.Job, error) {
	text := os.Getenv(job.Variable)
	_ = os.Unsetenv(job.Variable) // the name is valid
	return job.Parse(text)
}

func readSettings(asked job.Job) (settings job.Settings, warnings []string) {
	return job.ParseSettings(func(name string) string {
		if name == job.SnapshotEveryVariable && asked.Replay.Trace != "" { // a replay counts no messages
			return ""
		}
		return os.Getenv(name)
	})
}
