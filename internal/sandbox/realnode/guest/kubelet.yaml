apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
resolvConf: ""
# The sandbox's API server has no certificate to show to a kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
# The workloads' image could not be pulled again.
imageGCHighThresholdPercent: 100
runtimeRequestTimeout: 10m
# How soon an edited Secret is seen, and a held resize is tried again. The default is a minute.
syncFrequency: 20s
