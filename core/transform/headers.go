package transform

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/sdk/abi"
)

// fewFields is how many are compared pair by pair, which needs no map.
const fewFields = 32

// onlyAdds reports whether a patch is a few strings under new names, and so can be copied as it is.
func onlyAdds(base, patch abi.Fields) bool {
	// A name is searched for only if another has had its hash.
	var hashes [256]bool
	var name []byte
	for rest := base; len(rest) > 0; {
		name, _, rest = rest.NextPair()
		hashes[hashOf(name)] = true
	}
	for rest, count := patch, 0; len(rest) > 0; count++ {
		earlier, kind := patch[:len(patch)-len(rest)], abi.Type(rest[0])
		name, _, rest = rest.NextPair()
		hash := hashOf(name)
		if kind != abi.String || count == fewFields || hashes[hash] && (has(base, name) || has(earlier, name)) {
			return false
		}
		hashes[hash] = true
	}
	return true
}

func hashOf(name []byte) byte {
	if len(name) == 0 {
		return 0
	}
	return byte(len(name))*37 + name[0]*11 + name[len(name)-1]
}

func has(fields abi.Fields, name []byte) bool {
	for len(fields) > 0 {
		var found []byte
		if found, _, fields = fields.NextPair(); bytes.Equal(found, name) {
			return true
		}
	}
	return false
}

// addHeaders gives the batch's last event a header for each name among a guest's
// fields. A header is text, so several values become a JSON array.
func addHeaders(batch *event.Batch, fields []abi.Field) {
	if len(fields) <= fewFields && distinct(fields) {
		for i := range fields {
			addHeader(batch, &fields[i])
		}
		return
	}
	byName := make(map[string][]abi.Field, len(fields))
	for _, field := range fields {
		byName[string(field.Name)] = append(byName[string(field.Name)], field)
	}
	for _, field := range fields {
		if values := byName[string(field.Name)]; len(values) == 1 {
			addHeader(batch, &values[0])
		} else if len(values) > 1 {
			batch.AddHeaderBytes(field.Name, jsonArray(values))
			delete(byName, string(field.Name))
		}
	}
}

func distinct(fields []abi.Field) bool {
	for i := range fields {
		for j := range i {
			if bytes.Equal(fields[i].Name, fields[j].Name) {
				return false
			}
		}
	}
	return true
}

func addHeader(batch *event.Batch, field *abi.Field) {
	var digits [32]byte
	if field.Type != abi.Null {
		batch.AddHeaderBytes(field.Name, text(field, digits[:0]))
	}
}

func text(field *abi.Field, scratch []byte) []byte {
	switch field.Type {
	case abi.Int:
		return strconv.AppendInt(scratch, int64(binary.LittleEndian.Uint64(field.Value)), 10)
	case abi.Float:
		return strconv.AppendFloat(scratch, math.Float64frombits(binary.LittleEndian.Uint64(field.Value)), 'f', -1, 64)
	case abi.Bool:
		return strconv.AppendBool(scratch, field.Value[0] != 0)
	case abi.Null:
		return append(scratch, "null"...)
	}
	return field.Value
}

func jsonArray(fields []abi.Field) []byte {
	values := make([]any, len(fields))
	for i, field := range fields {
		value := text(&field, nil)
		if field.Type != abi.String && field.Type != abi.Bytes && json.Valid(value) {
			values[i] = json.RawMessage(value)
		} else {
			values[i] = string(value)
		}
	}
	var array bytes.Buffer
	encoder := json.NewEncoder(&array)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(values) // Strings and valid JSON always encode.
	return bytes.TrimSuffix(array.Bytes(), []byte("\n"))
}
