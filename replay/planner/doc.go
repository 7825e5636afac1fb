// Package planner finds the least that must be executed to replay a part of a recording,
// given its checkpoints and logged messages. Start with [NewPlanner] and [Planner.Plan].
//
// It runs in the ddgen command. Programs do not link it, and get only its answer, a route.
package planner
