// Package agent joins machines through NATS, so that one console can debug the
// processes of all of them and one folder can hold their traces.
//
// Each machine runs [Cluster.Serve]. A console then uses [Cluster.Survey] to
// learn who is there and who is missing, [Cluster.Dial] to reach a process's
// control point, and [Cluster.Collect] to fetch the traces.
//
// An agent serves those three requests and no other. None of them holds a path
// or a command: a process is named by an id that the agent itself gave out.
//
// All subjects begin with ddgen.CLUSTER:
//
//	survey               every agent answers with its processes
//	agent.NAME.survey    one agent does
//	agent.NAME.list      opens a link for that answer, if one message cannot hold it
//	agent.NAME.dial      opens a link to one process
//	agent.NAME.collect   opens a link on which the agent lists what it has put in the object store
//	link.ID.up, .down    the two directions of a link
package agent
