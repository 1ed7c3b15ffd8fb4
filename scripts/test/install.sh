#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tests of "make install", "make uninstall" and "make deb", as TAP.
# Nothing is installed outside a scratch folder.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

chmod 755 "$SCRATCH"
PREFIX=$SCRATCH/prefix
STAGE="$SCRATCH/a stage"
UNPACKED=$SCRATCH/deb
DEBIAN_PERF=/usr/bin/perf
# The package's perf has no symbols, so its workloads are run from this copy.
SUBJECT=$SCRATCH/subject

# as_user COMMAND...: without privileges, in a home of its own, with only $PREFIX/bin added
as_user() {
	local drop=()

	[ "$(id -u)" -ne 0 ] || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	mkdir -p "$SCRATCH/home"
	chmod 777 "$SCRATCH/home"
	"${drop[@]}" env -i -C "$SCRATCH/home" HOME="$SCRATCH/home" \
		PATH="$PREFIX/bin:/usr/bin:/bin" "$@"
}

# says PATTERN COMMAND...
says() {
	"${@:2}" >"$SCRATCH/out"
	grep -qE -- "$1" "$SCRATCH/out"
}

files_in() {
	find "$1" ! -type d -printf '%P\n' | sort
}

# Another perf is there first, and must be left as it is.
installs() {
	mkdir -p "$PREFIX"/{bin,share/man/man1}
	printf '#!/bin/sh\nexit 1\n' | tee "$PREFIX/share/man/man1/perf.1" >"$PREFIX/bin/perf"
	chmod +x "$PREFIX/bin/perf"
	cp -a "$PREFIX" "$SCRATCH/before"
	(umask 077 && make install PREFIX="$PREFIX")
	cmp {"$PREFIX","$SCRATCH/before"}/bin/perf
	cp "$PREFIX/bin/brperf" "$SUBJECT"
}

names_versions() {
	local base

	base=$(sed -n 's/^\(VERSION\|PATCHLEVEL\|SUBLEVEL\) = //p' "$TREE/Makefile" | paste -sd.)
	says "^perf version $base.*\+brstack[0-9]" as_user "$@" version
}

main_job() {
	as_user "$1" record -j any,u -o job.data -- "$SUBJECT" test -w brstack 20000000
	says 'brstack_foo .* brstack_bar' as_user "$1" report -i job.data --stdio -b
	says 'call .*brstack_bar' as_user "$1" annotate -i job.data --stdio -s brstack_foo
}

# options PERF: lines of "NAME on" and "NAME OFF"
options() {
	"$1" version --build-options | sed -En 's/^ *([^ ]*): \[ *(\w*).*/\1 \2/p' | sort
}

has_debians_options() {
	local feature

	join -a 1 -a 2 -e - -o 0,1.2,2.2 <(options $DEBIAN_PERF) <(options "$1") |
		tee "$SCRATCH/options"
	grep -x 'libelf on on' "$SCRATCH/options"
	for feature in bpf_skeletons debuginfod libopencsd; do
		grep -x "$feature .* on" "$SCRATCH/options"
	done
	# Later perfs always have these, and do not list them.
	sed -Ei '/^(auxtrace|get_cpuid|glibc|syscall_table) on -$/d' "$SCRATCH/options"
	[ "$(grep -cE ' on (OFF|-)$' "$SCRATCH/options")" -eq 0 ]
}

# has_debians_helpers FOLDER: the scripts, their libraries, the dlfilters and the vDSO readers
has_debians_helpers() {
	local file

	dpkg -L linux-perf | sed -n '/tests/d; s,^/usr/lib/perf-core/,,p' >"$SCRATCH/helpers"
	grep -q scripts/python "$SCRATCH/helpers"
	while read -r file; do
		[ -e "$1/$file" ]
	done <"$SCRATCH/helpers"
}

links_only_what_it_may() {
	objdump -p "$1" | grep NEEDED >"$SCRATCH/needed"
	[ "$(grep -cE 'lib(bfd|crypto|opcodes|ssl)' "$SCRATCH/needed")" -eq 0 ]
}

# record_samples PERF...: write plain.data, and print how many samples it has
record_samples() {
	as_user "$@" record -q -e cpu-clock:u -o plain.data -- "$SUBJECT" test -w brstack 5000000
	as_user "$@" script -i plain.data -F tid | grep -c .
}

# runs_python PERF...
runs_python() {
	local samples

	samples=$(record_samples "$@")
	cat >"$SCRATCH/count.py" <<-'EOF'
		import os, sys
		core = os.environ["PERF_EXEC_PATH"]
		sys.path.append(core + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
		import perf_trace_context, Core
		seen = Core.autodict()
		def process_event(event): seen[len(seen)] = event
		def trace_end(): print(len(seen), "samples")
	EOF
	says "^$samples samples" as_user "$@" script -i plain.data -s "$SCRATCH/count.py"
	as_user cp plain.data perf.data
	says '^subject [0-9]+$' as_user "$@" script report stackcollapse
}

# runs_perl PERF...
runs_perl() {
	local samples

	samples=$(record_samples "$@")
	cat >"$SCRATCH/count.pl" <<-'EOF'
		use lib "$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib";
		use Perf::Trace::Core;
		use Perf::Trace::Context;
		use Perf::Trace::Util;
		my $seen;
		sub process_event { $seen++ }
		sub trace_end { print avg($seen, 1), " samples\n" }
	EOF
	says "^$samples samples" as_user "$@" script -i plain.data -s "$SCRATCH/count.pl"
}

# lists_scripts PERF...
lists_scripts() {
	says '^ *stackcollapse ' as_user "$@" script -l
	says '^ *rw-by-pid ' as_user "$@" script -l
}

# shellcheck disable=SC2016
has_python_module() {
	says '/lib/brstack/.* [1-9]' as_user sh -c '
		export PYTHONPATH=$(brperf --exec-path)/scripts/python
		python3 -c "import perf; print(perf.__file__, len(perf.cpu_map()))"'
}

converts_to_ctf() {
	record_samples brperf
	as_user brperf data convert -i plain.data --to-ctf ctf
	grep -aq cpu-clock "$SCRATCH/home/ctf/metadata"
}

runs_numa_bench() {
	says GB/sec as_user brperf bench numa mem -p 1 -t 1 -P 1 -l 1
}

# The server is a folder.
asks_debuginfod() {
	local id=0123456789abcdef0123456789abcdef01234567 server=$SCRATCH/debuginfod

	mkdir -p "$server/buildid/$id"
	gcc -g -Wl,--build-id=0x$id -o "$server/buildid/$id/debuginfo" -x c - <<<'int main() {}'
	strip -o "$SCRATCH/stripped" "$server/buildid/$id/debuginfo"
	as_user brperf buildid-cache --debuginfod="file://$server" -a "$SCRATCH/stripped"
	cmp "$server/buildid/$id/debuginfo" "$SCRATCH/home/.debug$SCRATCH/stripped/$id/debug"
}

# filtered FILTER: the program is attached only to the events of perf's own child
filtered() {
	"$PREFIX/bin/brperf" record -q -N --no-bpf-event -e cpu-clock:u --filter "$1" \
		-o "$SCRATCH/bpf.data" -- "$SUBJECT" test -w brstack 5000000
	"$PREFIX/bin/brperf" script -i "$SCRATCH/bpf.data" -F ip >"$SCRATCH/kept"
}

filters_with_bpf() {
	filtered 'ip > 1'
	[ -s "$SCRATCH/kept" ]
	filtered 'ip < 1'
	[ ! -s "$SCRATCH/kept" ]
}

has_every_man_page() {
	local page

	for page in "$TREE"/tools/perf/Documentation/perf{,-*}.txt; do
		[ -s "$PREFIX/share/man/man1/br$(basename "$page" .txt).1" ]
	done
	says branch-filter as_user man brperf-record
	says branch-filter as_user brperf help record
}

# shellcheck disable=SC2016
completes() {
	says '^record *$' as_user bash -c '. "$1"
		COMP_WORDS=(brperf reco) COMP_CWORD=1
		$(complete -p brperf | sed "s/.*-F //; s/ .*//")
		! complete -p perf && printf "%s\n" "${COMPREPLY[@]}"' \
		- "$PREFIX/share/bash-completion/completions/brperf"
}

# stands_alone ROOT: no link leaves it, and all outside our own folder is called brperf
stands_alone() {
	[ -z "$(find "$1" -xtype l -o -lname '/*')" ]
	files_in "$1" >"$SCRATCH/files"
	grep -q bin/brperf "$SCRATCH/files"
	grep -v 'lib/brstack/\|/brperf' "$SCRATCH/files" && return 1
	return 0
}

stages() {
	make install PREFIX=/usr DESTDIR="$STAGE"
	stands_alone "$STAGE"
	says '^/usr/lib/brstack/libexec' "$STAGE/usr/bin/brperf" --exec-path
	make uninstall PREFIX=/usr DESTDIR="$STAGE"
	[ -z "$(files_in "$STAGE")" ]
}

uninstalls() {
	make uninstall PREFIX="$PREFIX"
	diff <(files_in "$SCRATCH/before") <(files_in "$PREFIX")
}

packages() {
	make deb
	dpkg -x "$BUILD"/brperf_*.deb "$UNPACKED"
	stands_alone "$UNPACKED"
}

depends_on_its_libraries() {
	local library libraries owner

	libraries=$(objdump -p "$UNPACKED/usr/bin/brperf" | sed -n 's/^ *NEEDED *//p')
	[[ $libraries = *libelf* ]]
	for library in $libraries; do
		owner=$(dpkg -S "*/$(gcc -print-multiarch)/$library" | cut -d: -f1 | head -n 1)
		dpkg-deb -f "$BUILD"/brperf_*.deb Depends | tr -d , | tr ' ' '\n' |
			grep -Fx "$owner"
	done
}

# check_recording NAME COMMAND...
check_recording() {
	if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ]; then
		echo "ok $1 # SKIP kernel.perf_event_paranoid forbids perf to users"
	else
		check "$@"
	fi
}

# check_bpf NAME COMMAND...
check_bpf() {
	local cap_bpf=39

	if ! (("0x$(sed -n 's/^CapEff:\t//p' /proc/self/status)" >> cap_bpf & 1)); then
		echo "ok $1 # SKIP it needs CAP_BPF"
	elif ! grep -qs bpf_cast_to_kern_ctx /sys/kernel/btf/vmlinux; then
		echo "ok $1 # SKIP it needs Linux 6.3 or later, with BTF"
	else
		check "$@"
	fi
}

# check_main_job NAME PERF
check_main_job() {
	if [[ $(uname -m) != @(x86_64|aarch64) ]]; then
		echo "ok $1 # SKIP the software source needs x86-64 or arm64"
	else
		check_recording "$1" main_job "$2"
	fi
}

check "install refuses a relative PREFIX" fails_with "Give an absolute path" \
	make install PREFIX=here
check "uninstall refuses a PREFIX without brperf" fails_with "is not installed" \
	make uninstall PREFIX="$SCRATCH"
check "install leaves another perf alone" installs
check "brperf names its version and its base" names_versions brperf
check "install gives a folder for the PATH" names_versions \
	env PATH="$PREFIX/lib/brstack/bin:$PREFIX/bin" perf
check_main_job "installed, a user records, reports and annotates" brperf
check "install has every option of Debian's perf, skeletons and debuginfod" \
	has_debians_options "$PREFIX/bin/brperf"
check "install has every helper of Debian's perf" \
	has_debians_helpers "$PREFIX/lib/brstack/libexec/perf-core"
check "installed, perf lists its scripts" lists_scripts brperf
check_recording "installed, perf runs Python scripts" runs_python brperf
check_recording "installed, perf runs Perl scripts" runs_perl brperf
if [ -n "$PORT" ] && [ ! -e /usr/include/babeltrace2-ctf-writer ]; then
	echo "ok installed, perf converts to CTF # SKIP this babeltrace 2 has no headers for it"
else
	check_recording "installed, perf converts to CTF" converts_to_ctf
fi
check "installed, Python imports perf" has_python_module
check "installed, perf runs its NUMA benchmark" runs_numa_bench
check "installed, perf fetches from debuginfod" asks_debuginfod
check_bpf "installed, perf filters samples with a BPF skeleton" filters_with_bpf
check "install has every man page" has_every_man_page
check "install has completion" completes
check "uninstall removes ours, and only ours" uninstalls
check "install and uninstall honour DESTDIR" stages
check "deb holds nothing that another perf could" packages
check "deb depends on the package of each library" depends_on_its_libraries
check_main_job "from the deb, a user records, reports and annotates" "$UNPACKED/usr/bin/brperf"
check "deb has every option of Debian's perf, skeletons and debuginfod" \
	has_debians_options "$UNPACKED/usr/bin/brperf"
check "deb links neither OpenSSL nor libbfd" links_only_what_it_may "$UNPACKED/usr/bin/brperf"
check "deb is clean under lintian" lintian --fail-on error,warning "$BUILD"/brperf_*.deb

core=$UNPACKED/usr/lib/brstack/libexec/perf-core
unpacked=(env PERF_EXEC_PATH="$core" "$UNPACKED/usr/bin/brperf")
check "deb has every helper of Debian's perf" has_debians_helpers "$core"
check "from the deb, perf lists its scripts" lists_scripts "${unpacked[@]}"
check_recording "from the deb, perf runs Python scripts" runs_python "${unpacked[@]}"
check_recording "from the deb, perf runs Perl scripts" runs_perl "${unpacked[@]}"
