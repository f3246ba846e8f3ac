package podspec

import (
	"maps"
	"slices"
	"strings"
)

// roles has the roles that operators give to the members of a database or the like, and whether each takes the writes.
var roles = map[string]bool{
	"primary": true, "master": true, "leader": true, "standby-leader": true, "standby_leader": true,
	"replica": false, "secondary": false, "standby": false, "slave": false, "follower": false, "arbiter": false,
}

// Role returns the part that a pod plays among its peers, such as "primary", and whether that is the one that takes the writes.
//
// Kubernetes has no field for it. CloudNativePG, Patroni, Crunchy, KubeBlocks and the operators of Redis and MySQL each keep it in a
// label whose name ends in "role", and Vault in a label of its own.
func Role(labels map[string]string) (role string, leads bool) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value := strings.ToLower(labels[key])
		if leads, known := roles[value]; known && strings.HasSuffix(strings.ToLower(key), "role") {
			return value, leads
		}
	}
	switch labels["vault-active"] {
	case "true":
		return "leader", true
	case "false":
		return "standby", false
	}
	return "", false
}
