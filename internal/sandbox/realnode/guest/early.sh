#!/busybox sh
# The emulated machine's first process. It mounts the disks, and hands over to init.sh.
set -e
[ $$ = 1 ] || { echo "This runs only as the first process of the emulated machine."; exit 1; }

/busybox mkdir -p /dev /root
/busybox mount -t devtmpfs dev /dev
for module in /modules/*.ko; do /busybox insmod "$module"; done
/busybox mount -t ext4 /dev/vda /root
/busybox mkdir /root/seed
/busybox mount -t ext4 /dev/vdb /root/seed
exec /busybox switch_root /root /bin/busybox sh /seed/init.sh
