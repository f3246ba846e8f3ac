// Package engine carries out the records of one cluster: it applies them, follows them, puts them back, and takes over those of
// replicas that are gone. It knows no Slack.
//
// It is a reconciler. Each record that this replica owns has a [Job], which asks [change.Record.Next] what is due, does that I/O, and
// stores one transition.
//
// # Rules
//
//   - A field has one write in doubt. After it stores applying or reverting, a replica waits until the journal's watch delivers that
//     revision, and so knows every earlier write. If one is unresolved on the same field, the step stands aside: a change for up to a
//     minute, a revert for as long as it takes. Otherwise it stores which timers it merges with or ends, and only then writes.
//   - Only a record's replica writes, and only while it is sure to have the record. Each request of a write passes [Fence], which gives
//     it a deadline inside the replica's lease. Whoever else finds a step applying reads back. Extending a silence is the exception: it
//     sets an end, and can be repeated.
//   - What is owed is in the record until it is delivered: the last card, a notice, the Event, the audit channel's line. Only then is the
//     record closed.
//   - A record belongs to the journal that holds it, whatever the cluster is called today. One that names another of the bot's clusters
//     is never acted on. Only a hold is written elsewhere, where Argo CD runs, and only if the live Application deploys to the record's
//     cluster.
//
// # Whose value it is
//
// A timer puts back only its own value. It knows that an equal value was set again by someone else, or declared by a deploy, from:
//
//   - the journal's order of writes, for changes through the bot;
//   - its watch, which saw another value;
//   - the object's managed fields or its last applied manifest, which name a person's tool or a deploy's. They tell of counts, an
//     autoscaler's bounds, pauses, suspensions and cordons, and not of a resize, the rest of an autoscaler's spec or a custom kind's
//     count;
//   - a spec that was written twice since a revert whose outcome is unknown, where the object names nobody. This errs towards not
//     writing: two unrelated edits at that moment also make the bot leave the value.
//
// Of two writes of the same value that are in doubt together, the first to be read back takes it. A write that the bot may not read back
// ends as unknown, and still goes back if it is there at the deadline.
package engine
