package main

import (
	"slices"
	"testing"
)

func TestOnlyPagesThatTheirFileStillHoldsAreReleased(t *testing.T) {
	entry := func(heading, anonymous, swap string) string {
		return heading + "\nRss:    64 kB\nAnonymous:    " + anonymous + " kB\nSwap:    " + swap + " kB\nVmFlags: rd mr\n"
	}
	got := unchangedFileMappings(
		entry("00400000-01a40000 r-xp 00000000 fe:00 77    /usr/bin/millrace", "0", "0") +
			entry("01a40000-01b00000 r--p 01640000 fe:00 77    /opt/my tools/millrace (deleted)", "0", "0") +
			entry("02000000-02100000 r--p 01700000 fe:00 77    /usr/bin/relocated", "8", "0") +
			entry("03000000-03100000 r--p 01700000 fe:00 77    /usr/bin/relocated-and-swapped", "0", "8") +
			entry("04000000-04100000 rw-p 01800000 fe:00 77    /usr/bin/writable", "0", "0") +
			entry("05000000-05100000 r-xp 00000000 00:00 0 ", "0", "0") +
			entry("06000000-06002000 r-xp 00000000 00:00 0     [vdso]", "0", "0"))
	if want := []mapping{{0x400000, 0x1a40000}, {0x1a40000, 0x1b00000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
