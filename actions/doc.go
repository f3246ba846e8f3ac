// Package actions is the vocabulary in which Deckhand talks about Kubernetes. It is plain data, does no I/O, and knows nothing of Slack.
//
// A [Change] is an [Action], such as [Scale], on a [Target]. Package operate turns it into a [Plan], applies that for a [Receipt], and
// reports its [Progress]. Packages inspect, logs and why return the values that describe a cluster, such as [Pod] and [Diagnosis].
//
// Changes and plans survive a trip through JSON, so one process can plan, another apply and a third follow. That JSON is stored, and
// hashed for the names of records and buttons: keys keep their names and their order, and a new one is optional and goes last.
//
// Every string in a plan, a progress report or a [Refusal] is plain text for a person to read, and may contain text from the cluster.
// Escaping it is the front end's job.
package actions
