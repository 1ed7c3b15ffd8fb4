# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests of which processes the software source covers, in place of
# swbranch.sh. They run as root. Each worker has a name, and counts its own stops:
# see swbranch_worker.c.

# shellcheck source=swbranch.sh
. "$(dirname "${BASH_SOURCE[0]}")/swbranch.sh"

if [ "$(id -u)" != 0 ]; then
	skip "software source, other people's processes" "it needs root"
	exit 2
fi

# A guest has no compiler.
if [ -n "${BRANCH_WORKER-}" ]; then
	cp "$BRANCH_WORKER" worker
else
	build worker swbranch_worker.c -fno-inline
fi
patience=30

# NAP sleeps by timing out on a FIFO: in a guest, starting sleep(1) takes longer than the pause.
mkfifo -m 666 silence
NAP='read -rt 0.05 <>silence'

chmod 777 .
# What a worker's or perf's command line starts with. A caller may make them local.
worker_prefix=()
perf_prefix=()
cgroups=()

# soon COMMAND...: it succeeds within $patience seconds
soon() {
	local deadline=$((SECONDS + patience))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || return 1
		eval "$NAP"
	done
}

# find_cgroups: set $cgroup_root to the hierarchy that perf uses, and $own_cgroup to ours in it
find_cgroups() {
	local controller=perf_event

	cgroup_root=$(awk '$3 == "cgroup" && $4 ~ /perf_event/ { print $2; exit }' /proc/mounts)
	if [ -z "$cgroup_root" ]; then
		controller=
		cgroup_root=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
	fi
	own_cgroup=$(sed -n "s,^[0-9]*:$controller:/,,p" /proc/self/cgroup)
	[ -n "$cgroup_root" ] && [ -w "$cgroup_root/$own_cgroup" ]
}

# make_cgroup NAME: it is removed on exit
make_cgroup() {
	mkdir "$cgroup_root/$1" && cgroups=("$cgroup_root/$1" "${cgroups[@]}")
}

# start_worker NAME [MODE]
start_worker() {
	touch run
	"${worker_prefix[@]}" ./worker "$@" &
	soon test -e "$1.stops"
}

# start_worker_in CGROUP NAME [MODE]
start_worker_in() {
	# shellcheck disable=SC2016
	local worker_prefix=(sh -c 'echo $$ >"$0" && exec "$@"' "$cgroup_root/$1/cgroup.procs")

	start_worker "${@:2}"
}

end_workers() {
	rm -f run
	wait
	rm -f ./*.stops
}

clean_up() {
	local cgroup

	rm -f recording
	end_workers
	for cgroup in "${cgroups[@]}"; do
		rmdir "$cgroup"
	done
	rm -rf "$brstack_scratch"
}
trap clean_up EXIT

# were_stopped TIMES NAME...: each of those workers has been stopped at least TIMES times
were_stopped() {
	local name stops

	for name in "${@:2}"; do
		[ -e "$name.stops" ] && mapfile stops <"$name.stops" || return
		[ ${#stops[@]} -ge "$1" ] || return
	done
}

# launch_perf ARGUMENT...: "perf record" runs in the background, as $perf_pid
launch_perf() {
	rm -f perf.data
	"${perf_prefix[@]}" env perf record -B -N --no-bpf-event -o perf.data "$@" 2>record.log &
	perf_pid=$!
}

perf_has_ended() {
	! kill -0 "$perf_pid" 2>/dev/null
}

# perf_ends_or COMMAND...
perf_ends_or() {
	perf_has_ended || "$@"
}

# begin_recording ARGUMENT...: returns when the events are on, or perf has given up
begin_recording() {
	rm -f recording
	launch_perf "$@" -- bash -c ": >recording; while [ -e recording ]; do $NAP; done; :"
	soon perf_ends_or test -e recording
}

# await_visits NAME...: wait for 8 stops of each, by when any other busy worker would have had one
await_visits() {
	soon perf_ends_or were_stopped 8 "$@"
}

# end_recording: sets $perf_status. Lists in "sampled" the names that have any sample,
# and in "covered" those that have the call of leaf() in a stack.
end_recording() {
	rm -f recording run
	wait "$perf_pid"
	perf_status=$?
	command perf script -f -F comm,brstacksym 2>/dev/null | awk '
		BEGIN { printf "" >"sampled"; printf "" >"covered" }
		!sampled[$1]++ { print $1 >"sampled" }
		/ work\+0x[0-9a-f]*\/leaf\+0x0\// && !covered[$1]++ { print $1 >"covered" }'
}

# check_covered TITLE NAME...: perf succeeded, and only these workers have branches
check_covered() {
	if [ "$perf_status" = 0 ] &&
	   [ "$(printf '%s\n' "${@:2}" | sort)" = "$(sort covered)" ]; then
		pass "$1"
	else
		fail "$1" "expected: ${*:2}" "covered: $(sort covered | xargs)" \
			"status: $perf_status" "$(cat record.log)"
	fi
}

# check_never_stopped TITLE NAME...
check_never_stopped() {
	local name

	check_equal "$1" "$(printf '%s 0\n' "${@:2}")" \
		"$(for name in "${@:2}"; do echo "$name $(wc -c <"$name.stops")"; done)"
}

# check_outside TITLE NAME...: they were neither stopped nor sampled
check_outside() {
	check_never_stopped "$1 is never stopped" "${@:2}"
	check_no_match "$1 has no sample" "^($(IFS='|' && echo "${*:2}"))\$" "$(cat sampled)"
}

# check_cgroup TITLE CGROUP OPTION...: the options select CGROUP, which has a child, "inner".
# CGROUP-other is its sibling.
check_cgroup() {
	start_worker_in "$2" old
	start_worker_in "$2-other" sibling
	start_worker outsider
	begin_recording "${@:3}"
	start_worker_in "$2/inner" new
	await_visits old new
	end_recording
	check_covered "$1 covers a running process, and a new one in a cgroup below" old new
	check_outside "$1: a process in another cgroup" sibling outsider
	end_workers
}

# make_service CGROUP: the three cgroups that check_cgroup needs
make_service() {
	make_cgroup "$1" && make_cgroup "$1/inner" && make_cgroup "$1-other"
}

# check_user TITLE UID OPTION...: the options select that user
check_user() {
	local as_user=(setpriv --reuid="$2" --regid="$2" --clear-groups)

	start_worker outsider
	local worker_prefix=("${as_user[@]}")
	start_worker old
	# A shell that runs already, and has a grandchild once the recording has begun.
	rm -f waiting
	"${as_user[@]}" bash -c ": >waiting
		while [ -e run ] && [ ! -e recording ]; do $NAP; done
		(./worker descendant; :); :" &
	soon test -e waiting
	begin_recording "${@:3}"
	await_visits old descendant
	end_recording
	check_covered "$1 covers a running process, and a new descendant of another" old descendant
	check_outside "$1: another user's process" outsider
	end_workers
}
