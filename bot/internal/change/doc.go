// Package change is the life of a change: the record that describes it, every state that it can be in, every legal move between
// them, and what is due next. It does no I/O and reads no clock.
//
// Only this package assigns a state. A transition is a method of [*Record] that either makes its move or returns an error and
// changes nothing, so it can be tried again on a newer copy. [Record.Next] tells the record's replica what to do.
//
// # A step
//
// On its way to the cluster. A change that needs nobody's yes starts at applying:
//
//	confirming ──▶ approving ──▶ cleared ◀─▶ applying ──▶ applied or unknown
//	    │              │            │           │
//	    └──────────────┴─────┬──────┴───────────┘
//	                         ▼
//	      cancelled, denied, expired or failed (no write)
//
// All steps are planned and authorized first, and the gate is asked again before each. They go back in reverse order.
//
// # Its timer
//
// On the way back:
//
//	unarmed ──▶ armed ──▶ (hurried) ──▶ reverting ──▶ reverted
//	              │                       │   ▲
//	              ├──▶ overtaken          ▼   │
//	              │        │          due or failing
//	              ▼        ▼                │
//	  kept, left, lapsed, merged, superseded or deployed
//
// The less plain states:
//
//   - hurried: someone tapped Revert now.
//   - due: its deadline has come, and it stands aside for another change.
//   - overtaken: someone else was seen to overwrite the change, even during its revert, so the timer writes no more.
//   - left, lapsed: the revert found somebody's later value, or nothing to write.
//   - merged, superseded: a later change through the bot took over the way back, or ended it.
//   - deployed: a deploy declared the timed value.
//   - standing: in place of armed, for a freeze or a hold that only a person ends.
//
// Timers merge field by field. A container's request and limit of one resource are one field. An autoscaler has four: its minimum, its
// maximum, its CPU target, and the rest of its spec.
//
// # Kinds of record
//
// A record is a change, a group, a drain, a park, a hold, a follow or a freeze, and has a trail with an entry for each answer, write and
// ending. A freeze has a timer and no action.
//
// A request for a schedule is a record too. Its steps show what a run would do now, and end as scheduled with no write. Each run is a
// record named after its schedule and its start, even one that is declined, so any replica may try and one succeeds.
package change
