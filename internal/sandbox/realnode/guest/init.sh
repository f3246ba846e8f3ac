# Makes a node of the emulated machine. If any step fails, the machine ends.
set -e
[ $$ = 1 ] || { echo "This runs only as the first process of the emulated machine."; exit 1; }
. /seed/settings

busybox=/bin/busybox
$busybox mkdir -p /busybox /proc /sys /dev /run /tmp /var/log
$busybox mount -t proc proc /proc
$busybox --install -s /busybox
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/busybox

mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t tmpfs run /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --make-rshared /

hostname localhost
echo '127.0.0.1 localhost' >/etc/hosts
echo 'root:x:0:0::/:/busybox/sh' >/etc/passwd
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/8 dev eth0
ip route add default via 10.0.2.2
# QEMU takes pods for neighbours. Answering for them saves address translation, and with it iptables.
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/ipv4/conf/eth0/proxy_arp
echo 0 >/proc/sys/net/ipv4/neigh/eth0/proxy_delay

containerd --config /seed/containerd.toml &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
ctr --namespace k8s.io images import /seed/workload.tar

# Not by exec: the shell stays, to collect the processes that containerd's shims leave.
/seed/kubelet --config /seed/kubelet.yaml --kubeconfig /seed/kubeconfig --port "$KUBELET_PORT" --node-ip 10.0.2.15
exit 1
