#!/bin/bash
# Branch stacks: software source, keeping the symbols of a container that exits
# SPDX-License-Identifier: GPL-2.0
#
# A container here is a mount namespace with its own ./box, which vanishes with it.

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

require containers unshare mount objcopy readelf
if ! "${AS_USER[@]}" unshare -Urm true; then
	skip containers "this user may not create namespaces"
	exit 2
fi

MILLIONS=100
mkdir box
build app optimisers_subject.c -Wl,--build-id
build other optimisers_subject.c -Wl,--build-id -Doften=elsewhere
build anonymous optimisers_subject.c -Wl,--build-id=none
id=$(readelf -n app | sed -n 's/.*Build ID: //p')
cache=.debug/.build-id/${id:0:2}/${id:2}
export PERF_CONFIG=/dev/null HOME=$PWD

# container PROGRAM MILLIONS [COMMAND]: runs it as box/app, after COMMAND
cat >container <<'EOF'
#!/bin/sh
exec unshare -Urm sh -ec \
	"mount -t tmpfs none box; cp $1 box/app; ${3:-:}; exec box/app $2" >/dev/null
EOF
chmod +x container

# keep ARGUMENT...: record with an empty build-id cache
keep() {
	rm -rf .debug
	record --no-no-buildid-cache "$@"
}

# check_kept NAME
check_kept() {
	check_match "$1: the branches have symbols" '^main\+.*/often\+0x0/' "$(entries brstacksym)"
}

keep -j any,u -- ./container app $MILLIONS "chmod u+s box/app"
check_kept "a command"
check_match "annotate has the code" 'ret.*# ' "$(perf annotate --stdio often)"
check "the copy is the program" cmp app "$cache/elf"
check "the copy is not set-uid" test -f "$cache/elf" -a ! -u "$cache/elf"
check_no_match "there is no warning" "container's" "$(cat record.log)"

keep -j any,u -- sh -c "./container app $MILLIONS; ./other $MILLIONS >/dev/null"
check "the host's programs are still cached" cmp other ".debug$PWD"/other/*/elf

keep --buildid-mmap -j any,u -- ./container app $MILLIONS
check_kept "--buildid-mmap"

cp other box/app
keep -j any,u -- ./container app $MILLIONS
check_kept "another program at that path on the host"
rm box/app

objcopy --only-keep-debug ./app app.debug
objcopy --strip-all app stripped
if [ -d /usr/lib/debug ]; then
	keep -j any,u -- ./container stripped $MILLIONS "mount -t tmpfs none /usr/lib/debug;
		install -D app.debug /usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	check_kept "a separate debug file"
else
	skip "a separate debug file" "there is no /usr/lib/debug to mount on"
fi

# The recording ends when the container does.
"${AS_USER[@]}" ./container app 10000 &
service=$!
eventually grep -qs box/app /proc/$service/maps
(eventually test -e "$cache/elf"; sleep 0.5; kill $service) &
keep -j any,u -p $service
wait
check_kept "a container that was running"

keep -j any,u -- ./container anonymous $MILLIONS
check_match "a program without a build id gets a warning" "box/app has no build id" \
	"$(cat record.log)"

keep -j any,u -- sh -c "./container app $MILLIONS; ./container other $MILLIONS"
check_match "two programs at one path get a warning" "box/app differs" "$(cat record.log)"

rm -rf .debug
record -j any,u -- ./container app $MILLIONS
check "--no-buildid-cache copies nothing" test ! -e "$cache"
check_match "but the build id is recorded" "^$id .*box/app" "$(perf buildid-list)"
finish
