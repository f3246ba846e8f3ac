// Package alertmanager talks to Alertmanager's API, version 2, and knows by which labels an alert names a workload.
//
// Alertmanager has no authorization of its own. Whatever is read or silenced for a workload is therefore selected by the workload's
// namespace, and by its cluster where several share the server.
//
// # Which alerts are a workload's
//
// Those with its namespace, and one of these labels. Alertmanager cannot match one label or another, so each is a silence of its own
// there, with the change's record in its comment.
//
//   - deployment, statefulset, daemonset, rollout or job_name, with its name or its Jobs'.
//   - horizontalpodautoscaler, with its autoscaler's name.
//   - pod, with the shape of its pods' names. So new pods of web count, and those of web-api do not.
//   - service, job, app, app_kubernetes_io_name, workload or cronjob, with its name, unless the alert names another workload or its pod.
//     These are silenced only if such an alert fires when the silence is asked for.
//
// The last two are left out for a name of over 51 characters, but for a StatefulSet's, since its pods keep too little of it. They are
// also left out for kube-state-metrics and node-exporter, whose pods are on alerts about other things.
package alertmanager
