package main

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgramPages lets go of the program's code and constants; those in use come back from
// the page cache as they are touched. Starting runs a little of every library, Linux maps the
// neighbours of each page with it, and all that would stay resident for good.
func releaseProgramPages() {
	mappings, _ := os.ReadFile("/proc/self/smaps")
	for _, m := range unchangedFileMappings(string(mappings)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // Failing costs only memory.
	}
}

type mapping struct{ start, end uintptr }

// unchangedFileMappings lists what is read-only and can be read again from its file. A loader's
// relocations or a debugger's breakpoints make pages anonymous, and those would be lost.
func unchangedFileMappings(smaps string) (unchanged []mapping) {
	var current mapping
	var qualifies bool
	for line := range strings.Lines(smaps) {
		name, value, _ := strings.Cut(line, " ")
		switch name {
		case "Anonymous:", "Swap:":
			qualifies = qualifies && strings.TrimSpace(value) == "0 kB"
		case "VmFlags:": // The last line about each.
			if qualifies {
				unchanged = append(unchanged, current)
			}
		default:
			if from, to, begins := strings.Cut(name, "-"); begins {
				start, _ := strconv.ParseUint(from, 16, 64)
				end, _ := strconv.ParseUint(to, 16, 64)
				current = mapping{uintptr(start), uintptr(end)}
				qualifies = strings.HasPrefix(value, "r-") && strings.Contains(value, " /")
			}
		}
	}
	return unchanged
}
