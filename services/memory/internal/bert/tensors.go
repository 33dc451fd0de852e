package bert

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
)

// tensorFile is a safetensors file: the length of a JSON header, the header, then the tensors' bytes.
type tensorFile struct {
	*os.File
	start   int64
	tensors map[string]struct {
		Type    string   `json:"dtype"`
		Offsets [2]int64 `json:"data_offsets"`
	}
}

var floatSizes = map[string]int{"F32": 4, "BF16": 2}

func openTensors(path string) (*tensorFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &tensorFile{File: file}
	var length int64
	err = binary.Read(file, binary.LittleEndian, &length)
	if err = cmp.Or(err, json.NewDecoder(io.LimitReader(file, length)).Decode(&f.tensors)); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a safetensors file: %w", path, err)
	}
	f.start = 8 + length
	return f, nil
}

// read fills values from a tensor, starting at one of its elements.
func (f *tensorFile) read(name string, from int, values []float32) error {
	tensor := f.tensors[name]
	size := floatSizes[tensor.Type]
	offset, raw := tensor.Offsets[0]+int64(size*from), make([]byte, size*len(values))
	if size == 0 || offset+int64(len(raw)) > tensor.Offsets[1] {
		return fmt.Errorf("%s has no tensor %s of F32 or BF16 in the size that its configuration gives", f.Name(), name)
	}
	if _, err := f.ReadAt(raw, f.start+offset); err != nil {
		return fmt.Errorf("read %s from %s: %w", name, f.Name(), err)
	}
	for i := range values {
		var whole [4]byte // a BF16 is the upper half of an F32
		copy(whole[4-size:], raw[size*i:])
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(whole[:]))
	}
	return nil
}
