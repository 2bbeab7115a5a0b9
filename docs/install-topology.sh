#!/bin/sh
# Installs a topology file and reconfigures Slurm. If slurmctld refuses the file, puts the old one back.
# Usage, on the controller: install-topology.sh output/CLUSTER/slurm/topology.conf [/etc/slurm]
set -eu
new=$1
folder=${2:-/etc/slurm}
installed=$folder/$(basename "$new")
restart=${RESTART:-systemctl restart slurmctld}

# A refused file can end slurmctld a moment after it has answered the reconfigure.
answers() {
    sleep 3
    scontrol ping | grep -q 'primary.* UP'
}

if [ "$installed" = "$folder/topology.conf" ] && [ -e "$folder/topology.yaml" ]; then
    echo "$folder/topology.yaml would hide topology.conf; remove it first" >&2
    exit 2
fi
if cmp -s "$new" "$installed"; then
    exit 0
fi

rm -f "$installed.old"
if [ -e "$installed" ]; then
    cp -p "$installed" "$installed.old"
fi
install -m 644 "$new" "$installed.new"
mv "$installed.new" "$installed"
if scontrol reconfigure && answers; then
    exit 0
fi

if [ -e "$installed.old" ]; then
    mv "$installed.old" "$installed"
else
    rm "$installed"
fi
if ! answers; then
    $restart
fi
echo "slurmctld refused $new; rolled back" >&2
exit 1
