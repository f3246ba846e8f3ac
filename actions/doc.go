// Package actions changes Kubernetes workloads with care, and knows nothing of Slack.
//
// Every change takes three steps on a [Cluster]:
//
//   - [Cluster.Plan] reads the live object and says what would happen. It writes nothing.
//   - [Cluster.Apply] checks that what the plan saw still holds, and writes with a precondition.
//   - [Cluster.Follow] reports what the cluster makes of the write, until it has a verdict.
//
// A [Change] and a [Plan] are plain data. They survive a trip through JSON, so one process can
// plan, another apply and a third follow. Their JSON is a stored format: fields are only added.
//
// Every string in a plan, a progress report or a [Refusal] is plain text for a person to read, and
// may hold text from the cluster. Escaping it is the front end's job.
package actions
