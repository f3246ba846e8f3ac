// Package resize has the handler of [actions.Resize], which changes the CPU and memory of running pods.
//
// What a cluster allows differs by version and by feature gate, so a plan asks the server with a dry run for each pod. A pod counts as
// resized only once its node reports the new size.
package resize
