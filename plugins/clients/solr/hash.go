package solr

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
)

// routeHash is that of Solr's compositeId router. In "tenant!id" and "tenant/4!user!id", each
// prefix gives the next bits from the top.
func routeHash(key []byte) int32 {
	prefixes, width := min(bytes.Count(key, []byte("!")), 2), 16
	if prefixes == 2 && bytes.IndexByte(key, '!') == len(key)-2 {
		// Solr reads "a!!" as "a!".
		key, prefixes = key[:len(key)-1], 1
	} else if prefixes == 2 {
		width = 8
	}
	hash, open := uint32(0), ^uint32(0)
	for range prefixes {
		var prefix []byte
		prefix, key, _ = bytes.Cut(key, []byte("!"))
		taken := width
		if name, digits, found := bytes.Cut(prefix, []byte("/")); found && len(name) > 0 {
			if n, err := strconv.ParseUint(string(digits), 10, 8); err == nil {
				prefix, taken = name, int(n)
			}
		}
		hash |= murmur3(prefix) & open &^ (open >> taken)
		open >>= taken
	}
	return int32(hash | murmur3(key)&open)
}

// murmur3 is MurmurHash3's x86_32 with the seed 0.
func murmur3(data []byte) uint32 {
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }
	h, size := uint32(0), uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		h = bits.RotateLeft32(h^scramble(binary.LittleEndian.Uint32(data)), 13)*5 + 0xe6546b64
	}
	var tail [4]byte
	copy(tail[:], data)
	h ^= scramble(binary.LittleEndian.Uint32(tail[:])) ^ size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
