// Package actionstest is the rig for the tests of actions: a namespace on a real control plane, a client whose requests it records, and
// the checks that those tests share. Only tests may import it.
package actionstest
