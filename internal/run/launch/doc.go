// Package launch starts every process that ddgen needs, so that it dies with ddgen.
//
// A recorded program is started as a [Task], which hands it a job. [Record] is the task of recording
// into the folder that a [Destination] opens. [Run], [Start] and [Supervise] are for other programs.
package launch
